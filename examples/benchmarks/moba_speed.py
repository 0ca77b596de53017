"""MOBA's exact front and NSGA-II, on synthetic Gaussian scores: 30% positive, both caps 0.2."""

from functools import partial

import numpy as np
from pymoo.optimize import minimize
from pymoo.problems import get_problem

import costfront as cf

from timing import race, report, shrink

SHRINK = shrink(__doc__)
ROUNDS = 5 if SHRINK == 1 else 1


def sample(n: int, separation: float) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(0)
    y = random.random(n) < 0.3
    return random.normal(separation * y), y


def exact(scores: np.ndarray, y: np.ndarray) -> np.ndarray:
    return cf.MOBAProblem(scores, y).exact_front().F


def enumerate_pairs(scores: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Score every feasible pair of cuts, a row of them at a time, and keep the non-dominated."""
    labels = y[np.argsort(scores)]
    # The counts below and above each cut.
    fn = np.r_[0, np.cumsum(labels)]
    tn = np.r_[0, np.cumsum(~labels)]
    tp = fn[-1] - fn
    fp = tn[-1] - tn
    # For each lower cut, the first upper cut that rejects over a fifth of a class.
    pos_ends = fn.searchsorted(fn + fn[-1] // 5, side="right")
    neg_ends = tn.searchsorted(tn + tn[-1] // 5, side="right")
    ends = np.minimum(pos_ends, neg_ends)
    fpr = np.concatenate([fp[i:end] / (fp[i:end] + tn[i]) for i, end in enumerate(ends)])
    fnr = np.concatenate([fn[i] / (tp[i:end] + fn[i]) for i, end in enumerate(ends)])

    # A quick pass drops most dominated points, and an exact one settles the ties.
    order = np.argsort(fpr)
    order = order[fnr[order] == np.minimum.accumulate(fnr[order])]
    F = np.unique(np.column_stack([fpr[order], fnr[order]]), axis=0)
    lowest_so_far = np.minimum.accumulate(F[:, 1])
    return F[np.r_[True, F[1:, 1] < lowest_so_far[:-1]]]


for kind, separation in (("informative", 1.5), ("uninformative", 0)):
    scores, y = sample(10_000 // SHRINK, separation)
    assert np.array_equal(exact(scores, y), enumerate_pairs(scores, y))
    work = {
        "exact front, sort included": partial(exact, scores, y),
        "the paper's NSGA-II": partial(cf.MOBAProblem(scores, y).solve, seed=1, form="plain"),
        "enumeration": partial(enumerate_pairs, scores, y),
    }
    title = f"{len(y):,} {kind} scores, {len(exact(scores, y)):,} rules"
    report(title, race(work, ROUNDS), partial(exact, scores, y))

    small = sample(10**5 // SHRINK, separation)
    large = sample(10**6 // SHRINK, separation)
    work = {f"{len(part[1]):,} scores": partial(exact, *part) for part in (small, large)}
    sizes = " and ".join(f"{len(run()):,}" for run in work.values())
    report(f"Growth, {kind}: {sizes} rules", race(work, ROUNDS), partial(exact, *large))

problem = cf.MOBAProblem(*sample(10**6 // SHRINK, 1.5))
generations = "n_gen", 100 // SHRINK
run = partial(minimize, algorithm=cf.paper_nsga2(), termination=generations, seed=1)
work = {
    "pymoo's BNH": partial(run, get_problem("bnh")),
    "MOBAProblem, through minimize": partial(run, problem),
    "MOBAProblem.solve": partial(problem.solve, termination=generations, seed=1),
}
report(f"NSGA-II, {10**6 // SHRINK:,} scores", race(work, 9), work["MOBAProblem.solve"])
