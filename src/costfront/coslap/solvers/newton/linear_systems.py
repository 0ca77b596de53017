"""Ways to solve a system in the Hessian: a factor, conjugate gradients, and preconditioners."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack

from costfront.common.types import BoolArray, FloatArray
from costfront.coslap.objective.function import Hessian

MAX_CG_STEPS = 2000
LEAST_DIAGONAL = 1e-100  # stands in for the 0 of a column without curvature

# If rounding has made a matrix indefinite, a multiple of its diagonal is added to it. The multiple
# starts at the first value, and grows tenfold after each failure while it is below the second.
_FIRST_DAMPING = 1e-15
_MAX_DAMPING = 1e3

_TINY = 1e-300  # stands in for a divisor of 0
_LEAST_CENTRED = 1e-10  # If centring leaves less than this share of a diagonal entry, it is noise.

Operator = Callable[[FloatArray], FloatArray]


def cholesky_factor(matrix: FloatArray) -> FloatArray:
    """Return an array whose upper triangle R has RᵀR = matrix. The rest of it is not zeroed.

    If `matrix` is not positive definite, its diagonal is raised in place and it is factored again.
    If the largest damping fails too, the unfinished factor is returned without an error.
    """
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
    """Solve product(x) = right, starting from 0, and return x and the number of steps taken.

    It stops at a relative residual of `accuracy`, after `max_steps` steps, or at a direction whose
    curvature is not positive.
    """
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
    """Build a diagonal-plus-rank-one preconditioner for the Hessian plus the diagonal `added`.

    `free` marks the variables that may move, and True stands for all of them.

    The Hessian is that of the centred columns, plus a multiple of the outer product of the columns'
    means, which are weighted by the rows' curvatures. The preconditioner keeps the diagonal of the
    first part and the whole of the second. The second matters because sparse columns cannot be
    centred in the data, and their mean is then by far the direction of greatest curvature.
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
        """Eliminate the intercept, which leaves a diagonal system in the centred columns."""
        solution = np.empty_like(residual)
        coef = np.multiply(mean, -residual[-1], out=solution[:-1])
        coef += residual[:-1]
        coef *= scale
        solution[-1] = residual[-1] / total - mean @ coef
        return solution

    return solve
