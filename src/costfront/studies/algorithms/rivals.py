"""The algorithms of the published runs, for you to rerun. None is tuned to our problems.

NSGA-II, GDE3 and C-TAEA are pymoo's, with its defaults. The others are our own implementations.
Each is a function `algorithm(task, seed)` for any pymoo problem with bounds, and its task ends it.
"""

from itertools import count
from typing import Any

import moocore
import numpy as np
from pymoo.algorithms.moo.ctaea import CTAEA
from pymoo.algorithms.moo.gde3 import GDE3
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.optimize import minimize
from pymoo.util.ref_dirs import get_reference_directions
from scipy import optimize

from costfront.common.types import FloatArray

POPULATION = 100
_PARTITIONS = {2: 99, 3: 12, 4: 6, 5: 4, 6: 3, 7: 3}  # by objectives, for about 100 directions
_LEAST_STEP = 1e-9  # below which moves are mostly rounding
_REACH = 0.9  # of the way from equal weights to one objective alone


def ctaea(task: Any, seed: int) -> None:
    """pymoo's C-TAEA. It is a function, since its directions depend on the number of objectives."""
    partitions = _PARTITIONS.get(task.n_obj, 2)
    directions = get_reference_directions("uniform", task.n_obj, n_partitions=partitions)
    with np.errstate(divide="ignore", invalid="ignore"):
        minimize(task, CTAEA(directions), ("n_eval", task.n_evals), seed=seed)


def random_search(task: Any, seed: int) -> None:
    """Uniform points of the box."""
    random = np.random.default_rng(seed)
    while True:
        task.evaluate(random.uniform(task.xl, task.xu, (POPULATION, task.n_var)))


def coordinate_search(task: Any, seed: int) -> None:
    """Redraw up to 100 variables one at a time, and then keep all the gains at once.

    A point's cost is a weighted sum of its objectives, plus a multiplier times each constraint.
    """
    random = np.random.default_rng(seed)
    size = min(task.n_var, POPULATION)
    x = random.uniform(task.xl, task.xu)
    values = np.hstack(_score(task, x[None]))  # its objectives, then its constraints
    multipliers = np.ones(task.n_ieq_constr)
    for spent in count(1, size + 1):
        prices = np.r_[_sweep(task, spent), multipliers]
        chosen = random.choice(task.n_var, size, replace=False)
        redrawn = random.uniform(task.xl[chosen], task.xu[chosen])
        copies = np.tile(x, (size, 1))
        copies[np.arange(size), chosen] = redrawn
        of_copies = np.hstack(_score(task, copies))

        merged = x.copy()
        gains = of_copies @ prices < values @ prices
        merged[chosen[gains]] = redrawn[gains]
        # Gains add up only where the problem is separable, so one alone may do better.
        tried = np.vstack([np.hstack(_score(task, merged[None])), of_copies])
        best = (tried @ prices).argmin()
        x = copies[best - 1] if best else merged
        values = tried[[best]]

        is_broken = values[0, task.n_obj :] > 0
        multipliers = (multipliers * np.where(is_broken, 1.2, 1 / 1.2)).clip(1e-3, 1e3)


def evolution_strategy(task: Any, seed: int) -> None:
    """A (μ/μ, λ) strategy whose one step size adapts by its path, with Hansen's (2016) defaults.

    Points are ranked by their violation, and then by a weighted sum of their objectives.
    """
    random = np.random.default_rng(seed)
    n = task.n_var
    size = 4 + int(3 * np.log(n))
    shares = np.log((size + 1) / 2) - np.log(np.arange(1, size // 2 + 1))
    shares /= shares.sum()
    mu = 1 / (shares @ shares)
    rate = (mu + 2) / (n + mu + 5)
    damping = 1 + rate + 2 * max(np.sqrt((mu - 1) / (n + 1)) - 1, 0)
    random_length = np.sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n**2))

    mean = random.random(n)  # in the unit cube
    step = 0.3
    path = np.zeros(n)
    for spent in count(0, size):
        points = (mean + step * random.standard_normal((size, n))).clip(0, 1)
        F, G = _score(task, _in_box(task, points))
        best = np.lexsort([F @ _sweep(task, spent), _violation(G)])[: len(shares)]
        move = shares @ points[best] - mean
        mean += move
        path = (1 - rate) * path + np.sqrt(rate * (2 - rate) * mu) * move / step
        step *= np.exp(rate / damping * (np.linalg.norm(path) / random_length - 1))
        step = max(step, _LEAST_STEP)


def competitive_swarm(task: Any, seed: int) -> None:
    """After LMOCSO (Tian, Zheng, Zhang and Jin, 2020): the loser of each pair follows the winner.

    The update, the mutation and the shift-based fitness are theirs. Survivors are chosen by
    violation, dominance and that fitness, where they use reference vectors.
    """
    random = np.random.default_rng(seed)
    half = POPULATION // 2
    X = random.random((POPULATION, task.n_var))  # in the unit cube
    V = np.zeros_like(X)
    F, G = _score(task, _in_box(task, X))
    while True:
        survivors = _best_first(F, G)[:POPULATION]
        winners, losers = survivors[np.sort(random.permutation(POPULATION).reshape(2, half), 0)]
        inertia, pull = random.random((2, half, 1))
        velocity = inertia * V[losers] + pull * (X[winners] - X[losers])
        moved = X[losers] + velocity + inertia * (velocity - V[losers])
        offspring = np.vstack([moved, X[winners]])

        # Polynomial mutation of one variable in each, with the usual index of 20.
        draws = random.uniform(-1, 1, POPULATION)
        mutated = np.arange(POPULATION), random.integers(task.n_var, size=POPULATION)
        offspring[mutated] += np.sign(draws) * (1 - np.abs(draws) ** (1 / 21))
        offspring = offspring.clip(0, 1)

        new_F, new_G = _score(task, _in_box(task, offspring))
        X = np.vstack([X[survivors], offspring])
        V = np.vstack([V[survivors], velocity, V[winners]])
        F = np.vstack([F[survivors], new_F])
        G = np.vstack([G[survivors], new_G])


def gradient_search(task: Any, seed: int) -> None:
    """Short runs of scipy's L-BFGS-B on a weighted sum, each from where the last one ended.

    The task must give `dF`. Its constraints play no part in the search.
    """
    x = np.random.default_rng(seed).uniform(task.xl, task.xu)
    bounds = optimize.Bounds(task.xl, task.xu)
    spent = 0

    def weighted_sum(x: FloatArray, weights: FloatArray) -> tuple[float, FloatArray]:
        nonlocal spent
        spent += 2  # A point with its gradients costs two evaluations.
        F, dF = task.evaluate(x.clip(task.xl, task.xu), return_values_of=["F", "dF"])
        if not np.isfinite(dF).all():
            raise ValueError("This problem has no gradients. Use a trade-off instance")
        return weights @ F, weights @ dF

    while True:
        x = optimize.minimize(
            weighted_sum,
            x,
            args=(_sweep(task, spent),),
            method="L-BFGS-B",
            jac=True,
            bounds=bounds,
            options={"maxfun": POPULATION},
        ).x


def _score(task: Any, X: FloatArray) -> tuple[FloatArray, FloatArray]:
    return task.evaluate(X, return_values_of=["F", "G"])


def _in_box(task: Any, points: FloatArray) -> FloatArray:
    return np.minimum(task.xl + points * (task.xu - task.xl), task.xu)


def _violation(G: FloatArray) -> FloatArray:
    return G.clip(0).sum(axis=1)


def _sweep(task: Any, spent: int) -> FloatArray:
    """The objectives' weights. In one run they go from equal to each objective and back."""
    objective, phase = divmod(task.n_obj * spent / task.n_evals, 1)
    lean = _REACH * (1 - abs(2 * phase - 1))
    weights = np.full(task.n_obj, (1 - lean) / task.n_obj)
    weights[int(objective) % task.n_obj] += lean
    return weights


def _best_first(F: FloatArray, G: FloatArray) -> Any:
    """By violation, by dominance, and then by the least shift that lets another point dominate."""
    violation = _violation(G)
    scaled = F / np.maximum(np.ptp(F, axis=0), 1e-300)
    shifts = np.linalg.norm((scaled[None] - scaled[:, None]).clip(0), axis=2)
    shifts[np.eye(len(F), dtype=bool) | (violation[None] > violation[:, None])] = np.inf
    ranks = moocore.pareto_rank(np.where(violation[:, None] > 0, F.max(axis=0), F))
    return np.lexsort([-shifts.min(axis=1), ranks, violation])


RIVALS = {
    "NSGA-II": NSGA2(),
    "GDE3": GDE3(),
    "C-TAEA": ctaea,
    "random search": random_search,
    "coordinate search": coordinate_search,
    "evolution strategy": evolution_strategy,
    "competitive swarm": competitive_swarm,
}
#: For the problems that have gradients.
GRADIENT_RIVALS = {"gradient search": gradient_search}
