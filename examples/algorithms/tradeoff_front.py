"""How near do NSGA-II, a gradient method and cvxpy's weighted fits come to one proven front?

It saves tradeoff.png: the front, and the sensitivity and specificity of its models.
"""

import cvxpy as cp
import matplotlib.pyplot as plt
import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2

import costfront as cf

tradeoff = cf.get_problem("tradeoff/german")
problem = tradeoff.problem
positive = problem.y > 0


def weighted_fits(weights):
    """Minimise w L₊ + (1 - w) L₋ + P, which is the paper's fit at another φ."""
    share = positive.mean()
    mean_cost = problem.phi * share + (1 - problem.phi) * (1 - share)
    for w in weights:
        total = w / share + (1 - w) / (1 - share)
        scale = 1 / (mean_cost * total)
        penalties = {"lambda_h": scale * problem.lambda_h, "lambda_g": scale * problem.lambda_g}
        yield np.asarray(problem.replace(phi=w / share / total, **penalties).solve(cp.CLARABEL))


budget = ("n_eval", 10_000)
fronts = {
    "NSGA-II": tradeoff.solve(NSGA2(), budget, seed=0),
    "gradient search": tradeoff.solve(cf.studies.rivals.gradient_search, budget, seed=0),
    "cvxpy's fits": tradeoff.front(list(weighted_fits(np.linspace(0.35, 0.65, 21)))),
}

figure, (losses, rates) = plt.subplots(1, 2, figsize=(10, 4.2), layout="constrained")
losses.plot(*tradeoff.outer_front().T, color="0.2", linewidth=1, label="proven bound")
for (name, front), look in zip(fronts.items(), [".", ".", "kx"], strict=True):
    print(f"{name:16}{len(front):5} models lack {tradeoff.gap(front):6.2%} of the hypervolume")
    losses.plot(*front.F.T, look, markersize=5, label=name)
    called_positive = problem.X @ front.X[:, :-1].T + front.X[:, -1] > 0
    sensitivity = called_positive[positive].mean(axis=0)
    specificity = 1 - called_positive[~positive].mean(axis=0)
    rates.plot(sensitivity, specificity, look, markersize=5)
losses.set(xlabel="loss on positives, with penalties", ylabel="loss on negatives, with penalties")
losses.legend()
rates.set(xlabel="sensitivity, on the fitted rows", ylabel="specificity, on the fitted rows")
figure.suptitle("tradeoff/german")
figure.savefig("tradeoff.png", dpi=120)
