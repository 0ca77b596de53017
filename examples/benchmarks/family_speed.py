"""The grouped and multi-class problems: the cost of an exact front, on synthetic scores."""

from functools import partial

import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.optimize import minimize

import costfront as cf

from timing import race, report, shrink

QUICK = shrink(__doc__) > 1
SCALE = 0.1 if QUICK else 1
ROUNDS = 1 if QUICK else 3
EVALS = 200 if QUICK else 10_000


def grouped(n: int) -> cf.GroupedMOBAProblem:
    random = np.random.default_rng(0)
    y = np.arange(n) < n / 4
    return cf.GroupedMOBAProblem(random.normal(1.5 * y), y, random.integers(50, size=n))


def three_classes(n: int) -> cf.MulticlassMOBAProblem:
    y = np.arange(n) % 3
    means = 0.55 * np.eye(3)[y]  # At this separation half of the highest scores are wrong.
    return cf.MulticlassMOBAProblem(np.random.default_rng(0).normal(means), y)


def exact_front(make, n: int):
    return make(n).exact_front()  # of a new problem, since a problem keeps its front


for make, sizes in ((grouped, (750, 1500, 2250)), (three_classes, (750, 1500, 3000))):
    for size in sizes:
        n = round(size * SCALE)
        exact = partial(exact_front, make, n)
        search = partial(minimize, make(n).form("quantiles"), NSGA2(), ("n_eval", EVALS), seed=1)
        times = race({"exact front": exact, f"NSGA-II, {EVALS:,} evaluations": search}, ROUNDS)
        report(f"{make.__name__}, {n:,} rows, {len(exact()):,} rules", times, exact)

    row_counts = [max(round(size * SCALE**2), 600) for size in (1500, 15_000, 1_500_000)]
    tasks = [make(n).form("quantiles") for n in row_counts]
    X = np.random.default_rng(0).random((100, tasks[0].n_var))
    work = {f"{len(task.problem.y):,} rows": partial(task.evaluate, X) for task in tasks}
    smallest = next(iter(work.values()))
    report(f"{make.__name__}: scoring 100 points", race(work, 9, 5), smallest)
