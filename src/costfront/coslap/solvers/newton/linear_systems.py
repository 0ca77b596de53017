"""Ways to solve a system in the Hessian: a factor, conjugate gradients, and preconditioners."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack

from costfront.common.types import BoolArray, FloatArray
from costfront.coslap.objective.function import Hessian

MAX_CG_STEPS = 2000
LEAST_DIAGONAL = 1e-100  # stands in for the 0 of a column without curvature

# Where rounding has made a matrix indefinite, so large a share of its diagonal is added to it.
_FIRST_DAMPING = 1e-15
_MAX_DAMPING = 1e3

_TINY = 1e-300  # stands in for a divisor of 0
_LEAST_CENTRED = 1e-10  # If centring leaves less than this share of a diagonal entry, it is noise.

Operator = Callable[[FloatArray], FloatArray]


def cholesky_factor(matrix: FloatArray) -> FloatArray:
    """An upper triangle R with RᵀR = matrix, whose diagonal is raised if that is not definite."""
    # LAPACK is called directly, since scipy's checks take longer than a small factor does.
    factor, failed = lapack.dpotrf(matrix.T, clean=False)
    damping = _FIRST_DAMPING
    while failed and damping < _MAX_DAMPING:
        matrix[np.diag_indices_from(matrix)] += damping * (matrix.diagonal() + LEAST_DIAGONAL)
        factor, failed = lapack.dpotrf(matrix.T, clean=False)
        damping *= 10
    return factor


def cholesky_solver(matrix: FloatArray) -> Operator:
    factor = cholesky_factor(matrix)
    return lambda right: lapack.dpotrs(factor, right)[0]


def conjugate_gradients(
    product: Operator, right: FloatArray, precondition: Operator, accuracy: float, max_steps: float
) -> tuple[FloatArray, int]:
    """Solve to a relative residual of `accuracy`. Also gives the steps taken."""
    x = np.zeros_like(right)
    residual = right.copy()
    goal = accuracy**2 * (right @ right)
    direction = np.zeros_like(right)
    last_squared_norm = np.inf  # so that the first direction is the preconditioned residual
    steps = 0
    while residual @ residual > goal and steps < max_steps:
        preconditioned = precondition(residual)
        squared_norm = float(residual @ preconditioned)
        direction *= squared_norm / last_squared_norm
        direction += preconditioned
        last_squared_norm = squared_norm

        along = product(direction)
        steps += 1
        curvature = direction @ along
        if not curvature > 0:  # lost to rounding
            break
        length = squared_norm / curvature
        x += length * direction
        residual -= length * along
    return x, steps


def diagonal_solver(
    hessian: Hessian, added: FloatArray | float, free: BoolArray | bool
) -> Operator:
    """A preconditioner for the Hessian plus a diagonal, on the free variables.

    The Hessian is that of the centred columns, plus the outer product of the columns' means. This
    solves with the diagonal of the first part, and the whole of the second. Sparse columns cannot
    be centred, and their common mean is by far the Hessian's steepest direction.
    """
    d = hessian.rows.d
    total = max(hessian.curvatures.sum(), _TINY)
    diagonal = hessian.diagonal
    mean = hessian.column_sums / total
    centred = np.maximum(diagonal - total * mean**2, _LEAST_CENTRED * diagonal)
    scale = (free / np.maximum(centred + added, LEAST_DIAGONAL))[:d]
    mean = mean[:d]

    if not hessian.rows.has_intercept:  # by Sherman and Morrison's formula
        scaled_mean = scale * mean
        weight = total / (1 + total * (mean @ scaled_mean))
        return lambda residual: scale * residual - weight * (scaled_mean @ residual) * scaled_mean

    def solve(residual: FloatArray) -> FloatArray:
        """Eliminating the intercept leaves the centred columns alone."""
        solution = np.empty_like(residual)
        coef = np.multiply(mean, -residual[-1], out=solution[:-1])
        coef += residual[:-1]
        coef *= scale
        solution[-1] = residual[-1] / total - mean @ coef
        return solution

    return solve
