"""The trade-off front and the capped fit, against single fits and against Clarabel.

Clarabel gets each fit in the scaling that suits it, and is stopped after 10 seconds. For the front
it is timed on five of the weights, spread evenly, and that time is scaled up to all of them.
"""

import tracemalloc
from functools import partial

import numpy as np
from scipy.special import expit
from threadpoolctl import threadpool_limits

import costfront as cf
from costfront.coslap.objective.loss import softplus

from timing import race, ships, shrink

divisor = shrink(__doc__)
is_quick = divisor > 1
rounds = 1 if is_quick else 3
MOST_FOR_CLARABEL = 1000  # variables
CLARABEL = {"time_limit": 10}


def names(kind):
    return [f"{kind}/breast-cancer"] if is_quick else cf.list_problems(kind).index


def at_weight(problem, w):
    """The problem whose objective is a multiple of w L₊ + (1 - w) L₋ + P."""
    share = np.mean(problem.y > 0)
    cost = problem.phi * share + (1 - problem.phi) * (1 - share)
    total = w / share + (1 - w) / (1 - share)
    penalties = {
        name: getattr(problem, name) / cost / total for name in ("lambda_h", "lambda_g", "l1")
    }
    return problem.replace(phi=w / share / total, **penalties)


def bare_losses(problem, V):
    scores = problem.X @ np.ascontiguousarray(V[:, : problem.n_features].T)
    return np.ones(len(problem.y)) @ softplus(-problem.y[:, None] * scores)


def peak(work):
    tracemalloc.start()
    work()
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return most


def front_row(name):
    tradeoff = cf.get_problem(name)
    problem = tradeoff.problem
    V = np.random.default_rng(0).uniform(tradeoff.xl, tradeoff.xu, (100, tradeoff.n_var))
    work = {
        "fit": lambda: problem.solve("newton"),
        "front": lambda: problem.tradeoff().solve("newton"),
        "score": lambda: tradeoff.evaluate(V),
        "bare": lambda: bare_losses(problem, V),
    }
    times = race(work, rounds, burst=2)
    n_fits = len(tradeoff.pareto_front())
    against = "-"
    if tradeoff.n_var <= MOST_FOR_CLARABEL:
        weights = expit(np.quantile(tradeoff._proof.t, [0.1, 0.3, 0.5, 0.7, 0.9]))
        fits = {w: partial(at_weight(problem, w).solve, **CLARABEL) for w in weights}
        against = f"{np.mean(list(race(fits, 1).values())) * n_fits / times['front']:,.0f}"
    gap = cf.list_problems("tradeoff").loc[name, "gap"]
    print(
        f"{name:32}{gap:9.1e}{n_fits:6}{times['front']:9.3f}{times['front'] / times['fit']:11.1f}"
        f"{against:>11}{times['score'] / times['bare']:16.2f}",
        flush=True,
    )


def capped_row(name):
    capped = cf.get_problem(name)
    problem = capped.problem
    work = {
        "fit": lambda: problem.solve("newton"),
        "capped": lambda: problem.capped(capped.cap).solve("newton"),
    }
    times = race(work, rounds, burst=2)
    runs = cf.studies.compare_solvers(capped, ["newton", "CLARABEL"], progress=False, **CLARABEL)
    ours, theirs = runs["status"]
    seconds = runs["solve_time"].fillna(CLARABEL["time_limit"]).iloc[1]
    print(
        f"{name:32}{len(capped.y):7}{times['capped']:9.3f}{times['capped'] / times['fit']:11.1f}"
        f"{seconds / times['capped']:11,.0f}  {ours} / {theirs}",
        flush=True,
    )


def growth():
    """On synthetic ships."""
    sizes = 20_000 // divisor, 200_000 // divisor
    problems = [cf.CosLapLRProblem(*ships(n)[:2], lambda_g=0, fit_intercept=True) for n in sizes]
    tradeoffs = [problem.tradeoff() for problem in problems]
    V = np.random.default_rng(0).normal(size=(100, tradeoffs[0].n_var))
    jobs = {
        "front": lambda k: problems[k].tradeoff(),
        "capped fit": lambda k: problems[k].capped(0.1).solve("newton"),
        "scoring 100 points": lambda k: tradeoffs[k].evaluate(V),
    }
    print(f"\nFrom {sizes[0]:,} synthetic rows to {sizes[1]:,}:")
    for label, job in jobs.items():
        small, large = partial(job, 0), partial(job, 1)
        times = race({"small": small, "large": large}, rounds, burst=2)
        slower = times["large"] / times["small"]
        print(f"  {label:20}{slower:5.1f} x the time,{peak(large) / peak(small):5.1f} x the memory")


with threadpool_limits(1):
    print(f"{'':32}      gap  fits  seconds  cold fits  x Clarabel  scoring / bare")
    for name in names("tradeoff"):
        front_row(name)
    print(f"\n{'':32}   rows  seconds  plain fits x Clarabel  status of newton / Clarabel")
    for name in names("capped"):
        capped_row(name)
    growth()
