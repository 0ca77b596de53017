"""A paper's experimental section: a new algorithm against the published runs of the rivals.

The page, the tables, the figures and a report.tex for pdflatex go to results/paper.
"""

import argparse

import numpy as np

import costfront as cf

POPULATION = 50


def climbers(task, seed):
    """Untuned hill climbers, each with its own weights. A step redraws about two variables."""
    random = np.random.default_rng(seed)
    weights = random.dirichlet(np.ones(task.n_obj), POPULATION)
    shape = POPULATION, task.n_var
    X = random.uniform(task.xl, task.xu, shape)
    F, G = task.evaluate(X)
    while True:  # evaluating ends the run when the budget is spent
        # Each climber moves to the least violation, and among those to its best weighted sum.
        violation = np.tile(G.clip(0).sum(axis=1), (POPULATION, 1))
        kept = np.lexsort([weights @ F.T, violation])[:, 0]
        redrawn = random.random(shape) < 2 / task.n_var
        steps = np.where(redrawn, random.uniform(task.xl, task.xu, shape), X[kept])
        new_F, new_G = task.evaluate(steps)
        X = np.vstack([steps, X[kept]])
        F = np.vstack([new_F, F[kept]])
        G = np.vstack([new_G, G[kept]])


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--quick", action="store_true", help="one instance and two seeds")
if parser.parse_args().quick:
    cf.benchmark(
        "grouped/cmc-age", climbers, "results/paper", seeds=range(2), n_evals=1000, n_jobs=1
    )
else:
    cf.benchmark("grouped", climbers, "results/paper")
