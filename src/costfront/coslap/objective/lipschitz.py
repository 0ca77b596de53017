"""The Lipschitz constant of the gradient."""

import numpy as np
from scipy.linalg import eigvalsh
from scipy.sparse.linalg import LinearOperator, eigsh

from costfront._typing import Matrix
from costfront.coslap.objective.function import Hessian, Meter, Objective
from costfront.coslap.objective.rows import Rows

_MAX_EXACT = 1000  # variables


def lipschitz_constant(f: Objective, X: Matrix) -> float:
    """The largest eigenvalue of the Hessian at 0, where every row's curvature is at its peak, ¼."""
    rows = Rows(X, f.rows.has_intercept)
    hessian, size = Hessian(rows, f.loss.weights / 4, f.quadratic, Meter()), rows.n_variables
    if size <= _MAX_EXACT:
        return float(eigvalsh(hessian.matrix())[-1] * (1 + 1e-10))
    # Lanczos approaches it from below, to a relative 10⁻⁶, from a start that misses no direction.
    start = np.random.default_rng(0).normal(size=size)
    if not hessian.dot(start).any():
        return 0.0
    operator = LinearOperator((size, size), hessian.dot, dtype=np.float64)
    return float(eigsh(operator, 1, which="LA", v0=start, tol=1e-6)[0][0] * (1 + 1e-3))
