"""FISTA and SAGA: our implementations of two baselines, in the user's own variables.

Both stop once the duality gap of their own iterate is small. Each look at it is charged a pass.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from costfront.common.checks import check_count, check_number, listing
from costfront.common.types import FloatArray, Matrix
from costfront.coslap.objective.certificate import duality_gap
from costfront.coslap.objective.function import Objective
from costfront.coslap.objective.loss import slope
from costfront.coslap.program import Program
from costfront.coslap.solution import Proposal
from costfront.coslap.solvers.interface import Task

_TOL = 1e-7  # of the gap, relative to the objective
_LOOKS = 1.1  # The gap is looked at whenever the iterations have grown by this factor,
_FIRST_LOOK = 10  # and by at least so many.


def run_fista(task: Task, *, x0: Any = None, max_iter: int = 20_000, **options: Any) -> Proposal:
    start = _start(task.program, x0)
    return _follow(task.program.f, start, _fista(task.program, start), max_iter, **options)


def run_saga(
    task: Task, *, x0: Any = None, max_iter: int = 1000, seed: int = 0, **options: Any
) -> Proposal:
    """An iteration is an epoch."""
    start = _start(task.program, x0)
    random = np.random.default_rng(check_count("seed", seed, 0))
    return _follow(task.program.f, start, _saga(task.program, start, random), max_iter, **options)


def _start(program: Program, x0: Any) -> FloatArray:
    return program.start() if x0 is None else program.f.project(program.vector(x0))


def _follow(
    f: Objective,
    x: FloatArray,
    iterates: Iterator[FloatArray],
    max_iter: int,
    tol: float = _TOL,
    callback: Callable[[FloatArray], object] | None = None,
    **unknown: Any,
) -> Proposal:
    if unknown:
        raise TypeError(
            f"There is no option {listing(unknown)}. fista and saga take x0, tol, max_iter and "
            "callback, and saga a seed."
        )
    tol = check_number("tol", tol, 0)
    next_look: float = _FIRST_LOOK
    for n_iter in range(1, check_count("max_iter", max_iter, 0) + 1):
        x = next(iterates)
        if callback is not None:
            callback(x.copy())
        if n_iter >= next_look:
            point = f.at(f.rows.centred(x))
            if duality_gap(f, point) <= tol * point.value:
                return Proposal(x, n_iter)
            next_look = max(_LOOKS * n_iter, n_iter + _FIRST_LOOK)
    return Proposal(x, max_iter, hit_limit=True)


def _prox(f: Objective, x: FloatArray, step: float) -> FloatArray:
    return x if f.separable is None else f.separable.prox(x, step)


def _fista(program: Program, x: FloatArray) -> Iterator[FloatArray]:
    """Beck and Teboulle (2009), restarted where the momentum points uphill.

    The restart is that of O'Donoghue and Candès (2015).
    """
    f = program.f
    step = 1 / (program.lipschitz or 1.0)
    ahead = x
    momentum = 1.0
    while True:
        before = x
        x = _prox(f, ahead - step * f.user_gradient(ahead), step)
        yield x
        if (ahead - x) @ (x - before) > 0:
            momentum = 1.0
        following = (1 + np.sqrt(1 + 4 * momentum**2)) / 2
        ahead = x + (momentum - 1) / following * (x - before)
        momentum = following


def _saga(program: Program, x: FloatArray, random: np.random.Generator) -> Iterator[FloatArray]:
    """Defazio, Bach and Lacoste-Julien (2014), on mini-batches that favour the steep rows.

    With L the gradient's Lipschitz constant and R a drawn row's, a batch of b rows allows the step
    1 / (L + 3R/b). Up to b = R/L, a larger batch thus costs next to nothing in passes.
    """
    f = program.f
    loss = f.loss
    X = program.X
    n, d = X.shape
    has_intercept = f.rows.has_intercept

    f.meter.read(n)
    squares = X.power(2).sum(axis=1) if sparse.issparse(X) else np.einsum("ij,ij->i", X, X)
    steepness = loss.weights * (squares + has_intercept) / 4
    # Half of the draws are uniform, so that no row's memory grows old.
    chances = (1 / n + steepness / steepness.sum()) / 2 if steepness.any() else np.full(n, 1 / n)
    of_row = (steepness / chances).max()
    of_all = program.lipschitz or 1.0
    n_batches = round(n / np.clip(of_row / of_all, 1, n))
    step = 1 / (of_all + 3 * of_row * n_batches / n)

    pulls = np.zeros(n)  # Row i's last gradient was pulls[i] times that row.
    total = np.zeros(len(x))
    while True:
        # A row that is drawn twice for one batch is read once, and counts twice.
        batch_of_draw = np.arange(n) * n_batches // n
        draws = batch_of_draw * n + random.choice(n, n, p=chances)
        draws, counts = np.unique(draws, return_counts=True)
        drawn = draws % n
        factors = counts / (np.bincount(batch_of_draw)[draws // n] * chances[drawn])
        epoch = X[drawn]
        f.meter.read(n)
        for start, stop in pairwise(draws.searchsorted(n * np.arange(n_batches + 1))):
            batch = drawn[start:stop]
            times, transposed = _products(epoch, start, stop)
            scores = times(x[:d]) + (x[-1] if has_intercept else 0)
            fresh = -loss.signed_weights[batch] * slope(loss.signs[batch] * scores)
            change = fresh - pulls[batch]
            scaled = change * factors[start:stop]

            direction = total.copy()
            direction[:d] += transposed(scaled) + f.quadratic.dot(x[:d])
            direction[d:] += scaled.sum()
            x = _prox(f, x - step * direction, step)
            pulls[batch] = fresh
            total[:d] += transposed(change)
            total[d:] += change.sum()
        yield x


def _products(X: Matrix, start: int, stop: int) -> tuple[Any, Any]:
    """Those with a few rows, and with their transpose. scipy's slices would take far longer."""
    if not sparse.issparse(X):
        return X[start:stop].dot, X[start:stop].T.dot
    ends = X.indptr[start : stop + 1]
    rows = np.arange(stop - start).repeat(ends[1:] - ends[:-1])
    columns = X.indices[ends[0] : ends[-1]].astype(np.intp)
    entries = X.data[ends[0] : ends[-1]]
    return (
        lambda v: np.bincount(rows, entries * v[columns], stop - start),
        lambda u: np.bincount(columns, entries * u[rows], X.shape[1]),
    )
