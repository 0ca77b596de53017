"""The Lipschitz constant of the gradient."""

import numpy as np
from scipy.linalg import eigvalsh
from scipy.sparse.linalg import LinearOperator, eigsh

from costfront.common.types import Matrix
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
    hessian = Hessian(rows, f.loss.weights / 4, f.quadratic, Meter())
    size = rows.n_variables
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
