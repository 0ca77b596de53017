"""Grouped MOBA past the exact limit: the proven gaps, and what it takes to prove them."""

import tracemalloc
from functools import partial
from time import perf_counter

import numpy as np
import pandas as pd
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.optimize import minimize

import costfront as cf

from timing import race, report, shrink

QUICK = shrink(__doc__) > 1
ROUNDS = 1 if QUICK else 3
COSTS = [  # a rejection costs more than a right answer, and less than a wrong one
    cf.Costs(fp=1, fn=1, rp=0.3, rn=0.3),
    cf.Costs(fp=1, fn=3, rp=0.3, rn=0.3),
    cf.Costs(fp=5, fn=40, rp=1, rn=1),
]


def proven_gaps(name: str) -> dict[str, float]:
    started = perf_counter()
    problem = cf.get_problem(name)
    row = {"variables": problem.n_var, "load (s)": perf_counter() - started}
    front = problem.solve("isotonic")
    row |= {"rules": len(front), "gap": problem.gap(front)}
    excesses = []
    for costs in COSTS:
        rule = problem.cheapest(costs, exact=False)
        paid = rule.evaluate(problem.scores, problem.y, problem.row_groups).expected_cost(costs)
        excesses.append(paid / problem.cost_bound(costs) - 1)
    return row | {"cost over bound": max(excesses)}


def both_fronts(rows: tuple[np.ndarray, ...]) -> tuple[cf.GroupedFront, np.ndarray]:
    problem = cf.GroupedMOBAProblem(*rows)  # a new one, since a problem keeps its work
    return problem.solve("isotonic"), problem.outer_front()


def synthetic(n: int, n_groups: int) -> tuple[np.ndarray, ...]:
    random = np.random.default_rng(0)
    y = random.random(n) < 0.3
    groups = random.integers(n_groups, size=n)
    return random.normal(1.5 * y + random.normal(size=n_groups)[groups]), y, groups


def peak_megabytes(work) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


names = ["large/chess-king"] if QUICK else cf.list_problems("large").sort_values("variables").index
table = pd.DataFrame([proven_gaps(name) for name in names], index=names)
print(table.to_string(float_format="{:.2g}".format))

widest = cf.get_problem("large/chess-king" if QUICK else "large/fars-state-age")
rows = widest.scores, widest.y, widest.row_groups
n_evals = 200 if QUICK else 1000
search = partial(minimize, widest.form("quantiles"), NSGA2(), ("n_eval", n_evals), seed=0)
work = {"both fronts": partial(both_fronts, rows), f"NSGA-II, {n_evals:,} evaluations": search}
report(repr(widest), race(work, ROUNDS), work["both fronts"])

sizes, n_groups = ((5000, 10_000), 10) if QUICK else ((100_000, 1_000_000), 1000)
work = {f"{n:,} rows": partial(both_fronts, synthetic(n, n_groups)) for n in sizes}
print(f"\nBoth fronts of synthetic scores in {n_groups:,} groups")
for name, seconds in race(work, ROUNDS).items():
    print(f"  {name:16} {seconds:6.2f} s {peak_megabytes(work[name]):6.0f} MB")
