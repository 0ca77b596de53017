"""Newton's method with a backtracking line search, for every form of the problem."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import sparse

from costfront.common.types import FloatArray
from costfront.coslap.objective.function import Objective, Point
from costfront.coslap.objective.products import second_thread
from costfront.coslap.solution import Proposal
from costfront.coslap.solvers.newton import row_space
from costfront.coslap.solvers.newton.line_search import ROUNDING
from costfront.coslap.solvers.newton.proximal_steps import ProximalSteps
from costfront.coslap.solvers.newton.smooth_steps import SmoothSteps

TOL = 1e-13
MAX_ITER = 500

_MAX_STALLS = 3  # The solve ends after this many consecutive steps without progress.

# A problem of at least this size starts from the optimum of a sample of its rows.
_MANY_ROWS = 5000
_MANY_ENTRIES = 10**5
_SAMPLE_TOL = 1e-2

Steps = SmoothSteps | ProximalSteps


def minimise(
    f: Objective,
    w0: FloatArray | None = None,
    tol: float = TOL,
    max_iter: int = MAX_ITER,
    callback: Callable[[FloatArray], object] | None = None,
) -> Proposal:
    """Minimise f until its error is below tol × f, or stops falling."""
    with second_thread(f.rows.X):
        if w0 is not None or not row_space.suits(f):
            return descend(steps_for(f), best_start(f, w0, max_iter), tol, max_iter, callback)
        w, n_first = row_space.descend_in_row_space(f, tol, max_iter, callback)
        found = descend(steps_for(f), f.point(w), tol, max_iter - n_first, callback)
        return found._replace(n_iter=n_first + (found.n_iter or 0))


def steps_for(f: Objective) -> Steps:
    return SmoothSteps(f) if f.separable is None else ProximalSteps(f, f.separable)


def descend(
    steps: Steps,
    point: Point,
    tol: float,
    max_iter: int = MAX_ITER,
    callback: Callable[[FloatArray], object] | None = None,
) -> Proposal:
    """Take Newton steps from `point` until the error is at most tol × f, or stops falling.

    `steps` holds the objective and the state that carries over between steps, such as a factor.
    The result has `hit_limit` set if `max_iter` steps were not enough.
    """
    gradient = steps.f.gradient(point)
    decrement = np.inf
    least_error = np.inf
    stalls = 0
    for n_iter in range(max_iter + 1):
        goal = tol * point.value
        error = steps.error(point, gradient, goal)
        if error <= goal:
            break

        # A step has stalled if it is too small to show in f, and has not cut the error either.
        if decrement <= ROUNDING * point.value and error > least_error / 4:
            stalls += 1
        else:
            stalls = 0
        least_error = min(least_error, error)
        if stalls == _MAX_STALLS:
            break
        if n_iter == max_iter:
            return Proposal(point.w, n_iter, hit_limit=True)

        better = steps.advance(point, gradient, goal / error)
        if better is None:
            break
        point, gradient, decrement = better
        if callback is not None:
            callback(point.w)
    return Proposal(point.w, n_iter)


def best_start(f: Objective, w0: FloatArray | None, max_iter: int) -> Point:
    """Choose the starting point.

    A given w0 is projected onto the bounds, and is used if f is lower there than at `f.start()`.
    Without w0, a dense problem with many rows starts from a rough optimum of a sample of them.
    """
    if w0 is not None:
        default = f.at(f.start())
        given = f.at(f.project(w0))
        return given if given.value < default.value else default

    sample = _sample(f) if max_iter else None
    if sample is not None:
        point = f.at(minimise(sample, None, _SAMPLE_TOL, max_iter).x)
        # A sample that missed an outlier can do worse than w = 0, where each row's loss is log 2.
        if point.value < np.log(2) * f.loss.total:
            return point
    return f.point(f.start())  # The meter counts this and the first gradient as one pass.


def _sample(f: Objective) -> Objective | None:
    """f on evenly spaced rows of each class, or None where a sample would not help."""
    n, d = f.rows.X.shape
    if n < _MANY_ROWS or n * d < _MANY_ENTRIES:
        return None
    if sparse.issparse(f.rows.X):  # A sample misses the rare columns.
        return None
    wanted = max(int(3 * np.sqrt(n * d)), 30 * d)
    per_class = min(wanted, n // 8)
    if per_class < 3 * d:  # So few rows could not estimate d coefficients.
        return None

    loss = f.loss
    chosen = []
    factors = []
    for sign, class_weight in zip((-1, 1), loss.class_totals(loss.weights), strict=True):
        members = np.flatnonzero(loss.signs == sign)
        picked = members[:: math.ceil(len(members) / per_class)]
        picked_weight = loss.weights[picked].sum()
        if not picked_weight:
            return None
        chosen.append(picked)
        # Each class keeps its whole weight, so the penalty counts as much as it does in f.
        factors.append(np.full(len(picked), class_weight / picked_weight))
    return replace(f, loss=loss.take(np.concatenate(chosen), np.concatenate(factors)))
