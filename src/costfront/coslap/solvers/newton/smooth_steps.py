"""Newton steps for a smooth objective, with or without a d×d matrix."""

from functools import cached_property

import numpy as np

from costfront.common.types import FloatArray
from costfront.coslap.matrices import MAX_DENSE_FEATURES
from costfront.coslap.objective.function import Hessian, Objective, Point
from costfront.coslap.solvers.newton.line_search import Iterate, backtrack
from costfront.coslap.solvers.newton.linear_systems import (
    MAX_CG_STEPS,
    Operator,
    cholesky_solver,
    conjugate_gradients,
    diagonal_solver,
)
from costfront.coslap.solvers.newton.single_precision import SinglePrecision

# Where a factor costs fewer products than this, conjugate gradients cannot be quicker.
_CHEAP_FACTOR = 3
# The intercept's gradient gets extra weight in the error if the rows' RMS norm exceeds this.
_SHORT_ROW = 30
# The diagonal preconditioner is computed anew after a system that took more products than this.
_FEW_PRODUCTS = 30
# A factor is used again after a step whose decrement was at most this share of f, and this many
# times smaller than the decrement before.
_SHORT_STEP = 3e-3
_FAST_FALL = 100
_RAISE = 3  # The preconditioner adds this multiple of the Hessian's median diagonal entry.
_MEDIAN_SAMPLE = 1000  # That median is taken over at most this many evenly spaced entries.
# A system is solved to at most this relative residual, unless a larger one would reach the goal.
_ROUGHEST = 0.3


class SmoothSteps:
    """Computes the Newton steps of one smooth solve, and keeps what later steps can reuse.

    The Newton systems are solved by conjugate gradients, until together they have cost as much as a
    Cholesky factor would. Then the factor is made, it preconditions the later systems, and the
    count starts again. Where a factor is very cheap, every system is solved directly instead.
    """

    def __init__(self, f: Objective) -> None:
        self.f = f
        self.factor_cost = np.inf  # in products
        if f.rows.n_variables <= MAX_DENSE_FEATURES:
            self.factor_cost = f.rows.gram_cost()
        self.spent = 0  # products since the last factor
        self.last_products = 0  # products for the last system
        self.factor: Operator | None = None
        self.diagonal: Operator | None = None
        self.first_norm = 0.0  # The first iterative step sets this to the norm of its gradient.
        self.last_decrement = np.inf
        self.earlier_decrement = np.inf

    def restart(self, f: Objective) -> None:
        """Turn to an objective that differs only in the rows' weights. The factor is kept."""
        self.f = f
        self.last_decrement = np.inf
        self.earlier_decrement = np.inf

    def error(self, point: Point, gradient: FloatArray, goal: float) -> float:
        """Estimate the gap as ‖∇f‖² / (4 min(λ_H, 1)).

        Without an intercept f is 2λ_H-strongly convex, so this is an upper bound on the gap. `goal`
        is unused, and is there to match `ProximalSteps.error`.
        """
        rows = self.f.rows
        squared = float(gradient @ gradient)
        if rows.has_intercept:
            # `duality_gap`, which certifies the answer, rescales the rows' residuals until the
            # intercept's gradient is 0. That moves the coefficients' gradient by about the
            # intercept's gradient times the norm of a row.
            row_length = rows.norm / np.sqrt(rows.n)
            squared = max(squared, (gradient[-1] * row_length / _SHORT_ROW) ** 2)
        return squared / (4 * min(self.f.quadratic.lambda_h, 1))

    def advance(self, point: Point, gradient: FloatArray, reduction: float) -> Iterate | None:
        """Return the next iterate, or None if the line search fails.

        `reduction` is goal / error, the factor by which the error has yet to shrink.
        """
        if self.factor_cost < _CHEAP_FACTOR:
            step = self._direct(point, gradient)
        else:
            step = self._iterative(self.f.hessian(point), gradient, reduction)
        self.earlier_decrement = self.last_decrement
        self.last_decrement = float(gradient @ step)
        return backtrack(self.f, point, self.f.point(point.w - step), self.last_decrement)

    def _direct(self, point: Point, gradient: FloatArray) -> FloatArray:
        # After a short step, and while steps shrink fast, the last Hessian is as good as a new one.
        short = min(_SHORT_STEP * point.value, self.earlier_decrement / _FAST_FALL)
        if self.factor is None or self.last_decrement > short:
            self.factor = cholesky_solver(self.f.hessian(point).matrix())
        return self.factor(gradient)

    def _iterative(self, hessian: Hessian, gradient: FloatArray, reduction: float) -> FloatArray:
        norm = float(np.linalg.norm(gradient))
        if not self.first_norm:
            self.first_norm = norm
        # A residual that falls as √‖∇f‖ keeps convergence superlinear. But the error is a squared
        # gradient, so a residual a little below √reduction already ends the solve.
        superlinear = min(_ROUGHEST, np.sqrt(norm / self.first_norm))
        accuracy = max(superlinear, 0.7 * np.sqrt(reduction))

        budget = min(self.factor_cost - self.spent, MAX_CG_STEPS)
        if budget > 0:
            precondition = self.factor or self._cheap_preconditioner(hessian)
            product = self._product(hessian)
            step, steps = conjugate_gradients(product, gradient, precondition, accuracy, budget)
            self.spent += steps
            self.last_products = steps
            if self.spent < self.factor_cost:
                return step
        self.factor = cholesky_solver(hessian.matrix())
        self.spent = 0
        return self.factor(gradient)

    def _product(self, hessian: Hessian) -> Operator:
        if self._single_precision is None:
            return hessian.dot
        return self._single_precision.product(hessian)

    @cached_property
    def _single_precision(self) -> SinglePrecision | None:
        return SinglePrecision(self.f) if SinglePrecision.suits(self.f) else None

    def _cheap_preconditioner(self, hessian: Hessian) -> Operator:
        if self.diagonal is None or self.last_products > _FEW_PRODUCTS:
            # A column with few nonzeros has a tiny diagonal entry, and dividing by that would slow
            # conjugate gradients down. Adding a constant to every entry limits the scaling.
            diagonal = hessian.diagonal
            typical = np.median(diagonal[:: len(diagonal) // _MEDIAN_SAMPLE + 1])
            self.diagonal = diagonal_solver(hessian, _RAISE * typical, free=True)
        return self.diagonal
