"""The grouped and multi-class problems: the cost of an exact front, and how hard they are.

The timed scores are synthetic. The instances of the last table are real.
"""

from functools import partial

import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.algorithms.soo.nonconvex.random_search import RandomSearch
from pymoo.optimize import minimize

import costfront as cf

from timing import race, report, shrink

QUICK = shrink(__doc__) > 1
SCALE, ROUNDS, EVALS = (0.1, 1, 200) if QUICK else (1, 3, 10_000)


def grouped(n: int) -> cf.GroupedMOBAProblem:
    random, y = np.random.default_rng(0), np.arange(n) < n / 4
    return cf.GroupedMOBAProblem(random.normal(1.5 * y), y, random.integers(50, size=n))


def three_classes(n: int) -> cf.MulticlassMOBAProblem:
    y = np.arange(n) % 3  # At this separation half of the highest scores are wrong.
    return cf.MulticlassMOBAProblem(np.random.default_rng(0).normal(0.55 * np.eye(3)[y]), y)


for make, sizes in ((grouped, (750, 1500, 2250)), (three_classes, (750, 1500, 3000))):
    for n in (round(size * SCALE) for size in sizes):
        exact = partial(lambda make, n: make(n).exact_front(), make, n)
        search = partial(minimize, make(n).form("quantiles"), NSGA2(), ("n_eval", EVALS), seed=1)
        times = race({"exact front": exact, f"NSGA-II, {EVALS:,} evaluations": search}, ROUNDS)
        report(f"{make.__name__}, {n:,} rows, {len(exact()):,} rules", times, exact)

    tasks = {
        n: make(max(round(n * SCALE**2), 600)).form("quantiles") for n in (1500, 15_000, 1_500_000)
    }
    X = np.random.default_rng(0).random((100, tasks[1500].n_var))
    work = {f"{len(task.problem.y):,} rows": partial(task.evaluate, X) for task in tasks.values()}
    report(f"{make.__name__}: scoring 100 points", race(work, 9, 5), work[next(iter(work))])

suite = cf.list_problems("grouped").sort_values("variables")
algorithms = {"NSGA-II": NSGA2(), "random search": RandomSearch()}
table = cf.studies.compare_algorithms(
    suite[:1] if QUICK else suite,
    algorithms,
    seeds=range(1 if QUICK else 5),
    n_evals=EVALS,
    form="quantiles",
    n_jobs=1 if QUICK else -1,
    progress=False,
)
medians = table.pivot_table("hv_ratio", "problem", "algorithm", "median", sort=False)
medians["lead"] = medians["NSGA-II"] - medians["random search"]
print(
    "\nMedian hypervolume ratio", suite[["variables"]].join(medians, how="inner").round(3), sep="\n"
)
hard = (medians["lead"] >= 0.05) & (medians["NSGA-II"] < 0.97)
print(f"NSGA-II leads by 0.05 and is below 0.97 on {hard.sum()} of {len(hard)} instances.")
