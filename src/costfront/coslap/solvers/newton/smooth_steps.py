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

_DIRECT_PRICE = 3  # of a factor, in products. Below it, conjugate gradients cannot win.
_SHORT_ROW = 30  # a length up to which the gradient alone tracks the gap closely enough
_FEW_STEPS = 30  # of conjugate gradients, within which an old diagonal still serves
_SHORT_STEP = 3e-3  # a promised decrease, relative to the objective
_FAST_FALL = 100  # the ratio of one promised decrease to the next
_ROUGHEST = 0.3  # the relative residual of the first systems


class SmoothSteps:
    """The steps of one solve.

    Each Newton system is solved by conjugate gradients, until they have cost as much as a Cholesky
    factor would. Then the factor is made, and it preconditions the later systems.
    """

    def __init__(self, f: Objective) -> None:
        self.f = f
        self.price = np.inf  # of a factor
        if f.rows.n_variables <= MAX_DENSE_FEATURES:
            self.price = f.rows.gram_price()
        self.spent = 0  # products since the last factor
        self.last_steps = 0  # products for the last system
        self.factor: Operator | None = None
        self.diagonal: Operator | None = None
        self.first_size = 0.0  # of the gradient
        self.last_decrement = np.inf
        self.earlier_decrement = np.inf

    def restart(self, f: Objective) -> None:
        """Go on with the same rows and penalties under other weights, and the old factor."""
        self.f = f
        self.last_decrement = np.inf
        self.earlier_decrement = np.inf

    def error(self, point: Point, gradient: FloatArray, goal: float) -> float:
        """‖∇f‖² / 4λ_H, which tracks the gap."""
        rows = self.f.rows
        squared = float(gradient @ gradient)
        if rows.has_intercept:
            # The gap's dual point balances the classes, which moves the other slopes by about the
            # intercept's times a row's length.
            row_length = rows.norm / np.sqrt(rows.n)
            squared = max(squared, (gradient[-1] * row_length / _SHORT_ROW) ** 2)
        return squared / (4 * min(self.f.quadratic.lambda_h, 1))

    def advance(self, point: Point, gradient: FloatArray, needed: float) -> Iterate | None:
        """The next iterate, or None if none is lower. The error must fall by `needed`."""
        if self.price < _DIRECT_PRICE:
            step = self._direct(point, gradient)
        else:
            step = self._iterative(self.f.hessian(point), gradient, needed)
        self.earlier_decrement = self.last_decrement
        self.last_decrement = float(gradient @ step)
        return backtrack(self.f, point, point.w - step, self.last_decrement)

    def _direct(self, point: Point, gradient: FloatArray) -> FloatArray:
        # After a short step, and while steps shrink fast, the last Hessian is as good as a new one.
        short = min(_SHORT_STEP * point.value, self.earlier_decrement / _FAST_FALL)
        if self.factor is None or self.last_decrement > short:
            self.factor = cholesky_solver(self.f.hessian(point).matrix())
        return self.factor(gradient)

    def _iterative(self, hessian: Hessian, gradient: FloatArray, needed: float) -> FloatArray:
        size = float(np.linalg.norm(gradient))
        if not self.first_size:
            self.first_size = size
        # A residual that falls as √‖∇f‖ keeps convergence superlinear. But the error is a squared
        # gradient, so a residual a little below √needed already ends the solve.
        superlinear = min(_ROUGHEST, np.sqrt(size / self.first_size))
        accuracy = max(superlinear, 0.7 * np.sqrt(needed))

        budget = min(self.price - self.spent, MAX_CG_STEPS)
        if budget > 0:
            precondition = self.factor or self._cheap_preconditioner(hessian)
            product = self._product(hessian)
            step, steps = conjugate_gradients(product, gradient, precondition, accuracy, budget)
            self.spent += steps
            self.last_steps = steps
            if self.spent < self.price:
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
        if self.diagonal is None or self.last_steps > _FEW_STEPS:
            self.diagonal = diagonal_solver(hessian)
        return self.diagonal
