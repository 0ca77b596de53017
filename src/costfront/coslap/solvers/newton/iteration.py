"""Newton's method with a backtracking line search, for every form of the problem."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import sparse

from costfront._typing import FloatArray
from costfront.coslap.objective.function import Objective, Point
from costfront.coslap.solvers.newton.proximal_steps import CompositeSteps
from costfront.coslap.solvers.newton.smooth_steps import SmoothSteps
from costfront.coslap.solvers.proposal import Proposal

_ROUNDING = 16 * np.finfo(np.float64).eps


def newton(
    f: Objective,
    w0: FloatArray | None = None,
    tol: float = 1e-13,
    max_iter: int = 500,
    callback: Callable[[FloatArray], object] | None = None,
) -> Proposal:
    """Minimise f until its error, which tracks the gap, is below tol × f or stops falling."""
    point = _start(f, w0, max_iter)
    steps = SmoothSteps(f) if f.separable is None else CompositeSteps(f, f.separable, tol)
    decrement, least, stalls = np.inf, np.inf, 0
    for n_iter in range(max_iter + 1):
        gradient = f.gradient(point)
        if (error := steps.error(point, gradient)) <= tol * point.value:
            break
        # Once the steps are lost in the rounding of f, only the error shows progress.
        stalls = stalls + 1 if decrement <= _ROUNDING * point.value and error > least / 4 else 0
        least = min(least, error)
        if stalls == 3:
            break
        if n_iter == max_iter:
            return Proposal(point.w, n_iter, hit_limit=True)
        target, decrement = steps.propose(point, gradient, tol * point.value / error)
        better = _line_search(f, point, target, decrement)
        if better is None:
            break
        point = better
        if callback is not None:
            callback(point.w)
    return Proposal(point.w, n_iter)


def _start(f: Objective, w0: FloatArray | None, max_iter: int) -> Point:
    """The better of w0 and the default start. For many rows that is the optimum of a sample."""
    if w0 is not None:
        w0 = w0 if f.separable is None else f.separable.project(w0)
        return min(f.at(f.start()), f.at(w0), key=lambda candidate: candidate.value)
    n, d = f.rows.n, f.rows.d
    per_class = min(max(int(3 * np.sqrt(n * d)), 30 * d), n // 8)
    # A sample of sparse rows misses the rare columns.
    if max_iter == 0 or n < 5000 or n * d < 10**5 or per_class < 3 * d or sparse.issparse(f.rows.X):
        return f.at(f.start())
    classes = np.flatnonzero(f.loss.signs < 0), np.flatnonzero(f.loss.signs > 0)
    chosen = [rows[:: -(-len(rows) // per_class)] for rows in classes]
    totals = f.loss.class_totals(f.loss.weights)
    sampled = [f.loss.weights[rows].sum() for rows in chosen]
    if not all(sampled):
        return f.at(f.start())
    factors = np.repeat(np.divide(totals, sampled), list(map(len, chosen)))
    sample = replace(f, loss=f.loss.take(np.concatenate(chosen), factors))
    point = f.at(newton(sample, None, 1e-2, max_iter).x)
    # log 2 for each row is the value at 0. A sample that missed an outlier can do worse.
    return point if point.value < np.log(2) * sum(totals) else f.at(f.start())


def _line_search(f: Objective, point: Point, target: FloatArray, decrement: float) -> Point | None:
    length, w = 1.0, target
    for _ in range(60):
        trial = f.at(w)
        if trial.value <= point.value * (1 + _ROUNDING) - 1e-4 * length * decrement:
            return trial
        length /= 2
        w = point.w + length * (target - point.w)
    return None
