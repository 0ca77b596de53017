"""FISTA and SAGA: our implementations of two baselines, in the user's own variables.

Both stop once the duality gap of their own iterate is below `tol` × the objective, and each check
of it is charged a pass. With a `tol` of 0 they never check, and stop when their moves are rounding.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from costfront.common.checks import check_count, check_number, listing
from costfront.common.types import FloatArray, Matrix
from costfront.coslap.objective.certificate import duality_gap
from costfront.coslap.objective.function import Objective
from costfront.coslap.objective.lipschitz import row_curvatures
from costfront.coslap.objective.loss import slope
from costfront.coslap.solution import Proposal, Solution
from costfront.coslap.solvers.entry import Entry
from costfront.coslap.solvers.program import Callback, Program

_TOL = 1e-7
_FISTA_ITERATIONS = 20_000
_SAGA_EPOCHS = 1000
_ROUNDING = 1e-14  # of the variables, or of the objective

# The gap is checked whenever the iterations have grown by this factor, and by at least this count.
_CHECK_FACTOR = 1.1
_CHECK_INTERVAL = 10

_RELAXATION = 0.8  # FISTA lowers its estimate of the Lipschitz constant so much before each step.


def run_fista(
    program: Program,
    *,
    x0: ArrayLike | Solution | None = None,
    max_iter: int = _FISTA_ITERATIONS,
    **options: Any,
) -> Proposal:
    start = program.start(x0)
    return _follow(program.f, start, _fista(program, start), max_iter, **options)


def run_saga(
    program: Program,
    *,
    x0: ArrayLike | Solution | None = None,
    max_iter: int = _SAGA_EPOCHS,
    seed: int = 0,
    **options: Any,
) -> Proposal:
    """An iteration is an epoch."""
    start = program.start(x0)
    random = np.random.default_rng(check_count("seed", seed, 0))
    return _follow(program.f, start, _saga(program, start, random), max_iter, **options)


ENTRIES = [
    Entry(
        "fista",
        run_fista,
        takes_cap=False,
        iteration_limit=("max_iter", _FISTA_ITERATIONS),
        finest={"tol": 0},
    ),
    Entry(
        "saga",
        run_saga,
        takes_cap=False,
        takes_seed=True,
        iteration_limit=("max_iter", _SAGA_EPOCHS),
        finest={"tol": 0},
    ),
]


def _follow(
    f: Objective,
    x: FloatArray,
    iterates: Iterator[FloatArray],
    max_iter: int,
    tol: float = _TOL,
    callback: Callback | None = None,
    **unknown: object,
) -> Proposal:
    """Take iterates from a method until one is accurate enough."""
    if unknown:
        raise TypeError(
            f"There is no option {listing(unknown)}. fista and saga take x0, tol, max_iter and "
            "callback, and saga a seed."
        )
    tol = check_number("tol", tol, 0)
    next_check: float = _CHECK_INTERVAL
    for n_iter in range(1, check_count("max_iter", max_iter, 0) + 1):
        before = x
        x = next(iterates)
        if callback is not None:
            callback(x.copy())
        if n_iter < next_check:
            continue

        next_check = max(_CHECK_FACTOR * n_iter, n_iter + _CHECK_INTERVAL)
        if tol:
            point = f.at(f.rows.centred(x))
            is_done = duality_gap(f, point) <= tol * point.value
        else:
            is_done = np.abs(x - before).max() <= _ROUNDING * np.abs(x).max()
        if is_done:
            return Proposal(x, n_iter)
    return Proposal(x, max_iter, hit_limit=True)


def _prox(f: Objective, x: FloatArray, step: float) -> FloatArray:
    return x if f.separable is None else f.separable.prox(x, step)


def _fista(program: Program, x: FloatArray) -> Iterator[FloatArray]:
    """Beck and Teboulle (2009), with an adaptive step, restarted where momentum points uphill.

    The restart is that of O'Donoghue and Candès (2015). Testing a step takes the value at its end,
    which is a pass beside that for the gradient.
    """
    f = program.f
    greatest = program.lipschitz or 1.0
    lipschitz = greatest
    ahead = x
    momentum = 1.0
    while True:
        before = x
        value, gradient = f.user_value_and_gradient(ahead)
        lipschitz *= _RELAXATION
        while True:
            x = _prox(f, ahead - gradient / lipschitz, 1 / lipschitz)
            move = x - ahead
            curvature_term = lipschitz / 2 * (move @ move)
            if lipschitz >= greatest:  # which is safe anywhere
                break
            # A test that rounding could decide proves nothing, so the step then gets shorter.
            if curvature_term > _ROUNDING * value:
                reached = f.smooth_value(f.at(f.rows.centred(x)))
                if reached <= value + gradient @ move + curvature_term:
                    break
            lipschitz = min(2 * lipschitz, greatest)
        yield x

        if move @ (x - before) < 0:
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

    steepness = row_curvatures(f, X)
    # Half of the draws are uniform, so that every row's stored gradient is refreshed often.
    chances = (1 / n + steepness / steepness.sum()) / 2 if steepness.any() else np.full(n, 1 / n)
    of_row = (steepness / chances).max()
    of_all = program.lipschitz or 1.0
    n_batches = round(n / np.clip(of_row / of_all, 1, n))
    step = 1 / (of_all + 3 * of_row * n_batches / n)

    residuals = np.zeros(n)  # Row i's last gradient was residuals[i] times that row.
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
            change = fresh - residuals[batch]
            scaled = change * factors[start:stop]

            direction = total.copy()
            direction[:d] += transposed(scaled) + f.quadratic.dot(x[:d])
            direction[d:] += scaled.sum()
            x = _prox(f, x - step * direction, step)
            residuals[batch] = fresh
            total[:d] += transposed(change)
            total[d:] += change.sum()
        yield x


def _products(X: Matrix, start: int, stop: int) -> tuple[Any, Any]:
    """Functions that multiply by some rows, and by their transpose. scipy's slices are slow."""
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
