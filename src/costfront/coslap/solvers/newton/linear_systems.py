"""Ways to solve a system in the Hessian: a factor, conjugate gradients, and preconditioners."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack

from costfront.common.types import FloatArray
from costfront.coslap.objective.function import Hessian

MAX_CG_STEPS = 2000
LEAST_DIAGONAL = 1e-100  # stands in for the 0 of a column without curvature

# Shares of the diagonal that are added to it, to make a matrix definite.
_FIRST_DAMPING = 1e-15
_MAX_DAMPING = 1e3

_TINY = 1e-300  # stands in for a divisor of 0
_LEAST_CENTRED = 1e-10  # of a diagonal entry. What centring leaves below this is rounding.
_MEDIAN_SAMPLE = 1000  # entries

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
    last_size = np.inf  # so that the first direction is the first guess
    steps = 0
    while residual @ residual > goal and steps < max_steps:
        guess = precondition(residual)
        size = float(residual @ guess)
        direction *= size / last_size
        direction += guess
        last_size = size

        product_ = product(direction)
        steps += 1
        curvature = direction @ product_
        if not curvature > 0:  # lost to rounding
            break
        length = size / curvature
        x += length * direction
        residual -= length * product_
    return x, steps


def diagonal_solver(hessian: Hessian) -> Operator:
    """A preconditioner: the Hessian's diagonal, as it would be if the columns were centred.

    Most sparse columns cannot be centred, and would otherwise all be tied to the intercept.
    """
    diagonal = hessian.diagonal
    if not hessian.rows.has_intercept:
        scale = 1 / _damped(diagonal)
        return lambda residual: scale * residual

    # Eliminating the intercept centres each column on its mean, weighted by the curvatures.
    hessian.meter.read(hessian.rows.n)
    total = max(diagonal[-1], _TINY)
    mean = hessian.rows.combine(hessian.curvatures)[:-1] / total
    centred = np.maximum(diagonal[:-1] - total * mean**2, _LEAST_CENTRED * diagonal[:-1])
    scale = 1 / _damped(centred)

    def solve(residual: FloatArray) -> FloatArray:
        solution = np.empty_like(residual)
        coef = np.multiply(mean, -residual[-1], out=solution[:-1])
        coef += residual[:-1]
        coef *= scale
        solution[-1] = residual[-1] / total - mean @ coef
        return solution

    return solve


def _damped(diagonal: FloatArray) -> FloatArray:
    """Scale the large columns down, but do not blow up the rare ones, which costs steps."""
    typical = np.median(diagonal[:: len(diagonal) // _MEDIAN_SAMPLE + 1])
    return np.maximum(diagonal + 10 * typical, _TINY)
