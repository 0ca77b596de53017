"""Lipschitz constants of the gradient, and of each row's own."""

import numpy as np
from scipy.linalg import eigvalsh
from scipy.sparse.linalg import LinearOperator, eigsh
from sklearn.utils.extmath import row_norms

from costfront.common.types import FloatArray, Matrix
from costfront.coslap.objective.function import Hessian, Meter, Objective
from costfront.coslap.objective.rows import Rows

_MAX_EXACT = 1000  # variables
_LANCZOS_TOL = 1e-6
# Relative margins that make each estimate an upper bound.
_EXACT_MARGIN = 1e-10
_LANCZOS_MARGIN = 1e-3


def lipschitz_constant(f: Objective, X: Matrix) -> float:
    """The largest eigenvalue of the Hessian at 0, where every row's curvature is at its peak, ¼."""
    rows = Rows(X, f.rows.has_intercept)
    return _largest_eigenvalue(Hessian(rows, f.loss.weights / 4, f.quadratic, Meter()))


def row_curvatures(f: Objective, X: Matrix) -> FloatArray:
    """The largest eigenvalue of each row's term in that Hessian. It takes a pass."""
    f.meter.read(f.rows.n)
    squared_lengths = row_norms(X, squared=True) + f.rows.has_intercept
    return f.loss.weights * squared_lengths / 4


def row_lipschitz_constants(f: Objective, X: Matrix) -> FloatArray:
    """Those of the gradients in which one row stands for all, and the penalties count in full."""
    of_penalties = 2 * f.quadratic.lambda_h
    if f.quadratic.graph is not None:
        no_rows = Rows(X[:0], has_intercept=False)
        of_penalties = _largest_eigenvalue(Hessian(no_rows, np.empty(0), f.quadratic, Meter()))
    return f.rows.n * row_curvatures(f, X) + of_penalties


def _largest_eigenvalue(hessian: Hessian) -> float:
    size = hessian.rows.n_variables
    if size <= _MAX_EXACT:
        largest = eigvalsh(hessian.matrix())[-1]
        return float(largest * (1 + _EXACT_MARGIN))

    # Lanczos approaches it from below, from a start that misses no direction.
    start = np.random.default_rng(0).normal(size=size)
    if not hessian.dot(start).any():
        return 0.0
    operator = LinearOperator((size, size), hessian.dot, dtype=np.float64)
    (largest,), _ = eigsh(operator, 1, which="LA", v0=start, tol=_LANCZOS_TOL)
    return float(largest * (1 + _LANCZOS_MARGIN))
