"""What a study costs beyond its runs: a trace, many short runs, single points, and memory."""

import tracemalloc
from time import perf_counter

import numpy as np
from pymoo.problems.multi import ZDT1

import costfront as cf

from timing import race, shrink

SHRINK = shrink(__doc__)
QUICK = SHRINK > 1


def descent(problem, callback=lambda x: None):
    x = np.zeros(problem.n_variables)
    step = 1 / problem.lipschitz
    for _ in range(500 // SHRINK):
        x = x - step * problem.gradient(x)
        callback(x)
    return x


def random_search(task, seed):
    random = np.random.default_rng(seed)
    while True:
        task.evaluate(random.random((100, task.n_var)))


def reported_time(problem, solver, trace):
    """The seconds of a pass, since a traced solver goes on to a finer tolerance."""
    table = cf.studies.compare_solvers(problem, solver, trace=trace, repeats=3, progress=False)
    return table.solve_time.iloc[-1] / table.passes.iloc[-1]


print("The reported time of a pass with a trace, against that without: the median of paired turns")
solvers = {"newton": "newton", "L-BFGS-B": "scipy:L-BFGS-B", "descent": descent}
turns = {"coslap/breast-cancer": 21, "coslap/page-blocks0": 21, "coslap/sylva": 5}
if QUICK:
    turns = {"coslap/breast-cancer": 1}
for name, n_turns in turns.items():
    problem = cf.get_problem(name)
    for label, solver in solvers.items():
        traced = []
        untraced = []
        for _ in range(n_turns):
            traced.append(reported_time(problem, solver, trace=True))
            untraced.append(reported_time(problem, solver, trace=False))
        change = np.median(np.divide(traced, untraced)) - 1
        plain = np.median(untraced)
        print(f"  {name:22} {label:9} {change:+7.1%} of {1e3 * plain:7.2f} ms", flush=True)

seeds = range(2000 // SHRINK)
print(f"{len(seeds):,} short runs. Scoring counts as outside, so a share is an upper bound.")
convex = cf.get_problem("coslap/breast-cancer")
moba = cf.get_problem("moba/pima")
studies = {
    "L-BFGS-B": lambda **how: cf.studies.compare_solvers(convex, "scipy:L-BFGS-B", **how),
    "NSGA-II": lambda **how: cf.studies.compare_algorithms(
        moba, cf.paper_nsga2(), n_evals=100, **how
    ),
}
for label, study in studies.items():
    for limit in [None] if QUICK else [None, 10]:
        # A study of one run shows what it takes to start, which with a limit is a new process.
        started = perf_counter()
        study(seeds=[0], time_limit=limit, progress=False)
        start_up = perf_counter() - started

        started = perf_counter()
        inside = study(seeds=seeds, time_limit=limit, progress=False).solve_time
        total = perf_counter() - started
        outside = total - inside.sum()
        print(
            f"  {label:9} {1e3 * inside.mean():5.1f} ms each, time_limit={limit}: outside "
            f"{outside / total:.1%}, which is {start_up:.1f} s to start and "
            f"{1e3 * (outside - start_up) / len(seeds):.1f} ms a run"
        )


def one_at_a_time(task, seed):
    zdt1 = ZDT1(n_var=task.n_var)
    points = np.random.default_rng(seed).random((200, task.n_var))
    work = {
        "task": lambda: [task.evaluate(x) for x in points],
        "ZDT1": lambda: [zdt1.evaluate(x) for x in points],
    }
    ours, theirs = race(work, 1 if QUICK else 11).values()
    print(f"  {task.n_var:4} variables {1e6 * ours / len(points):5.0f} us {ours / theirs:5.1f} x")


print("One point at a time through a study's task, against pymoo's ZDT1")
suite = cf.list_problems().query("kind in ('grouped', 'multiclass', 'large', 'tradeoff')")
for name in suite.query("variables <= 128").index[: 1 if QUICK else None]:
    print(f"  {name:32}", end="")
    cf.studies.compare_algorithms(name, one_at_a_time, seeds=[0], progress=False)

print("Peak memory of one run of random search on grouped/german-purpose")
grouped = cf.get_problem("grouped/german-purpose")
grouped.exact_front()
for n_evals in (10**4 // SHRINK, 10**6 // SHRINK):
    tracemalloc.start()
    cf.studies.compare_algorithms(
        grouped, random_search, seeds=[0], n_evals=n_evals, form="quantiles", progress=False
    )
    print(f"  {n_evals:9,} evaluations {tracemalloc.get_traced_memory()[1] / 1e6:6.2f} MB")
    tracemalloc.stop()
