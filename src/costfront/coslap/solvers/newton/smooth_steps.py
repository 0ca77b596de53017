"""Newton directions for a smooth objective, with or without a d×d matrix."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from costfront._typing import FloatArray
from costfront.coslap.objective.function import Hessian, Objective, Point

MAX_FACTORED = 10_000  # variables. A d×d matrix is then 800 MB.
MAX_CG_STEPS = 2000
_SKETCH = 8  # sampled rows per variable
_FEW_STEPS = 30  # of conjugate gradients, within which an old diagonal still serves

Operator = Callable[[FloatArray], FloatArray]


def cholesky_solver(matrix: FloatArray) -> Operator:
    """Solve with a matrix, raising its diagonal where rounding has made it indefinite."""
    factor, failed = lapack.dpotrf(matrix.T, clean=False)
    damping = 1e-15
    while failed and damping < 1e3:
        matrix[np.diag_indices_from(matrix)] += damping * (matrix.diagonal() + 1e-100)
        factor, failed = lapack.dpotrf(matrix.T, clean=False)
        damping *= 10
    return lambda right: lapack.dpotrs(factor, right)[0]


def conjugate_gradients(
    product: Operator, right: FloatArray, precondition: Operator, accuracy: float, most: float
) -> tuple[FloatArray, int]:
    """Solve to a relative residual, in at most so many steps. Also gives the steps taken."""
    x, residual, goal = np.zeros_like(right), right.copy(), accuracy**2 * (right @ right)
    direction, last, steps = x, np.inf, 0
    while residual @ residual > goal and steps < most:
        guess = precondition(residual)
        size = float(residual @ guess)
        direction, last = guess + size / last * direction, size
        image, steps = product(direction), steps + 1
        if not (bend := direction @ image) > 0:
            break
        x = x + size / bend * direction
        residual -= size / bend * image
    return x, steps


def diagonal_solver(hessian: Hessian) -> Operator:
    """A preconditioner: the Hessian's diagonal, as it would be if the columns were centred.

    Sparse columns cannot be centred, and they would otherwise all be tied to the intercept.
    """
    diagonal = hessian.diagonal
    if not hessian.rows.has_intercept:
        scale = 1 / _damped(diagonal)
        return lambda residual: scale * residual
    hessian.meter.read(hessian.rows.n)
    total = max(diagonal[-1], 1e-300)
    mean = hessian.rows.combine(hessian.bends)[:-1] / total
    scale = 1 / _damped(np.maximum(diagonal[:-1] - total * mean**2, 1e-10 * diagonal[:-1]))

    def solve(residual: FloatArray) -> FloatArray:
        coef = scale * (residual[:-1] - mean * residual[-1])
        return np.append(coef, residual[-1] / total - mean @ coef)

    return solve


def _damped(diagonal: FloatArray) -> FloatArray:
    """Scale the large columns down, but do not blow up the rare ones, which costs steps."""
    return np.maximum(diagonal + 10 * np.median(diagonal[:: len(diagonal) // 1000 + 1]), 1e-300)


def sketch_solver(hessian: Hessian) -> Operator:
    """A preconditioner: the factor of a sample's Hessian, with the whole diagonal.

    The diagonal stands in for the rare columns that the sample has missed.
    """
    matrix = hessian.sketch(_SKETCH * hessian.rows.n_variables).matrix()
    np.fill_diagonal(matrix, np.maximum(matrix.diagonal(), hessian.diagonal))
    return cholesky_solver(matrix)


class SmoothSteps:
    """Solves each Newton system by conjugate gradients until they have cost as much as a Cholesky
    factor would. Then it makes the factor, which also preconditions the later systems."""

    def __init__(self, f: Objective) -> None:
        self.f, self.first_size = f, 0.0
        self.price = f.rows.gram_price() if f.rows.n_variables <= MAX_FACTORED else np.inf
        self.factor: Operator | None = None
        self.diagonal: Operator | None = None
        self.spent, self.last_steps, self.decrements = 0, 0, (np.inf, np.inf)

    def error(self, point: Point, gradient: FloatArray) -> float:
        """‖∇f‖² / 4λ_H, which tracks the gap."""
        return float(gradient @ gradient) / (4 * min(self.f.quadratic.lambda_h, 1))

    def propose(
        self, point: Point, gradient: FloatArray, needed: float
    ) -> tuple[FloatArray, float]:
        """The next point and the decrease that it promises. The error must fall by `needed`."""
        if self.price < 3:
            step = self._direct(point, gradient)
        else:
            step = self._iterative(self.f.hessian(point), gradient, needed)
        self.decrements = self.decrements[1], float(gradient @ step)
        return point.w - step, self.decrements[1]

    def _direct(self, point: Point, gradient: FloatArray) -> FloatArray:
        before, last = self.decrements
        # After a short step, and while steps shrink fast, the last Hessian is as good as a new one.
        if self.factor is None or last > min(3e-3 * point.value, before / 100):
            self.factor = cholesky_solver(self.f.hessian(point).matrix())
        return self.factor(gradient)

    def _iterative(self, hessian: Hessian, gradient: FloatArray, needed: float) -> FloatArray:
        size = float(np.linalg.norm(gradient))
        self.first_size = self.first_size or size
        accuracy = max(min(0.3, np.sqrt(size / self.first_size)), 0.7 * np.sqrt(needed))
        if (most := min(self.price - self.spent, MAX_CG_STEPS)) > 0:
            precondition = self.factor or self._rough(hessian)
            step, steps = conjugate_gradients(hessian.dot, gradient, precondition, accuracy, most)
            self.spent, self.last_steps = self.spent + steps, steps
            if self.spent < self.price:
                return step
        self.factor, self.spent = cholesky_solver(hessian.matrix()), 0
        return self.factor(gradient)

    def _rough(self, hessian: Hessian) -> Operator:
        """A cheap preconditioner. Columns that overlap in many sparse rows need their products."""
        rows = hessian.rows
        if sparse.issparse(rows.X) and self.price < 200 and rows.n > 4 * _SKETCH * rows.d:
            return sketch_solver(hessian)
        if self.diagonal is None or self.last_steps > _FEW_STEPS:
            self.diagonal = diagonal_solver(hessian)
        return self.diagonal
