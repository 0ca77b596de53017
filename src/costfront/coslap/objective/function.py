"""The loss and the penalty together: the value and derivatives that solvers use."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from costfront.common.types import FloatArray, IntArray
from costfront.coslap.objective.loss import Fit, Loss
from costfront.coslap.objective.minibatch import MiniBatches
from costfront.coslap.objective.penalty import Quadratic, Separable
from costfront.coslap.objective.rows import Rows


class Meter:
    """Counts the rows that a solver reads, which divided by n are its passes.

    A study gives each run a meter with a `check`, which is called before every reading and ends the
    run by raising. Outside a study the count goes unread.
    """

    def __init__(self, check: Callable[[], None] | None = None, deadline: float = np.inf) -> None:
        self.rows = 0
        self.check = check
        self.deadline = deadline  # in seconds, for a cone solver, which never calls `read`
        self.is_traced = False  # whether the study scores every iterate
        self.has_budget = False  # whether it limits the run's passes or time
        self.was_bypassed = False  # whether the solver took the matrix of rows itself

    @property
    def in_study(self) -> bool:
        return self.check is not None

    def read(self, rows: int) -> None:
        if self.check is not None:
            self.check()
        self.rows += rows


class Point(NamedTuple):
    """A vector of variables, with the whole objective there."""

    w: FloatArray
    value: float
    fit: Fit
    penalty_gradient: FloatArray  # of the quadratic terms, Pβ


@dataclass
class Objective:
    """f(w) = loss + quadratic + separable. The derivatives are those of the first two."""

    loss: Loss
    quadratic: Quadratic
    separable: Separable | None = None
    meter: Meter = field(default_factory=Meter)
    # A gradient, many Hessian products or the certificate usually follow at the same point.
    _last: Point | None = field(default=None, init=False)
    _last_descent: tuple[Point, FloatArray] | None = field(default=None, init=False)
    _last_batch: tuple[IntArray, Objective] | None = field(default=None, init=False)

    @property
    def rows(self) -> Rows:
        return self.loss.rows

    def start(self) -> FloatArray:
        """β = 0 with the intercept that is best for it, or the nearest point within the bounds."""
        w = np.zeros(self.rows.n_variables)
        if self.rows.has_intercept:
            negatives, positives = self.loss.class_totals(self.loss.weights)
            w[-1] = np.log(positives / negatives)
        return self.project(w)

    def project(self, w: FloatArray) -> FloatArray:
        """The nearest point within the bounds."""
        if self.separable is None:
            return w
        return self.separable.project(w)

    def is_feasible(self, w: FloatArray) -> bool:
        """Whether w is within the bounds. Centring moves only the intercept, which has none."""
        return self.separable is None or bool((self.separable.project(w) == w).all())

    def at(self, w: FloatArray) -> Point:
        """Evaluate f, which counts as a pass over the rows."""
        self.meter.read(self.rows.n)
        return self.point(w)

    def point(self, w: FloatArray, scores: FloatArray | None = None) -> Point:
        """Evaluate f and count no pass: a derivative follows and is charged, or w is scored.

        A caller that has the rows' `scores` at w may hand them over, and they are overwritten.
        """
        last = self._last
        if last is not None and (last.w == w).all():
            return last
        fit = self.loss.at(w) if scores is None else self.loss.of_scores(scores)
        coef = w[: self.rows.d]
        penalty_gradient = self.quadratic.dot(coef)
        value = fit.value + self._quadratic_value(coef, penalty_gradient)
        if self.separable is not None:
            value += self.separable.value(w)
        point = Point(w.copy(), float(value), fit, penalty_gradient)
        self._last = point  # Another thread may replace it at once, so it is not read back.
        return point

    def smooth_value(self, point: Point) -> float:
        """The first two terms. Taking a large L1 term off the whole would lose their digits."""
        return point.fit.value + self._quadratic_value(
            point.w[: self.rows.d], point.penalty_gradient
        )

    def _quadratic_value(self, coef: FloatArray, penalty_gradient: FloatArray) -> float:
        # Rounding can make a huge graph term indefinite. It is never below 0.
        ridge = self.quadratic.lambda_h * (coef @ coef)
        return float(max(0.5 * (coef @ penalty_gradient), ridge))

    def gradient(self, point: Point) -> FloatArray:
        """Pβ - Σ uᵢαᵢyᵢaᵢ."""
        self.meter.read(self.rows.n)
        gradient = -self.descent(point)
        gradient[: self.rows.d] += point.penalty_gradient
        return gradient

    def descent(self, point: Point) -> FloatArray:
        """Minus the loss's gradient. The last is kept, since the certificate needs it again."""
        last = self._last_descent
        if last is None or last[0] is not point:
            last = self._last_descent = point, self.loss.descent(point.fit.alpha)
        return last[1]

    def user_gradient(self, x: FloatArray) -> FloatArray:
        """The gradient at, and with respect to, the user's variables."""
        return self.rows.uncentred_derivative(self.gradient(self.point(self.rows.centred(x))))

    def user_hessian(self, x: FloatArray) -> FloatArray:
        """The same for the Hessian."""
        centred = self.hessian(self.point(self.rows.centred(x))).matrix()
        chain_rule = self.rows.uncentred_derivative
        hessian = chain_rule(chain_rule(centred).T)  # along each axis
        return (hessian + hessian.T) / 2

    def user_value_and_gradient(self, x: FloatArray) -> tuple[float, FloatArray]:
        """The same with the value of the smooth part, for one pass."""
        point = self.point(self.rows.centred(x))
        return self.smooth_value(point), self.rows.uncentred_derivative(self.gradient(point))

    def user_hvp(self, x: FloatArray, v: FloatArray) -> FloatArray:
        """The same for the Hessian times a vector."""
        hessian = self.hessian(self.point(self.rows.centred(x)))
        return self.rows.uncentred_derivative(hessian.dot(self.rows.centred(v)))

    def on_batch(self, batch: IntArray | int) -> Objective:
        """f with its loss averaged over some rows alone, which are all that it is charged for."""
        positions = np.array(batch, ndmin=1)
        last = self._last_batch  # Conjugate gradients ask for one batch many times.
        if last is not None and np.array_equal(last[0], positions):
            return last[1]
        f = replace(self, loss=self.loss.take(positions, self.rows.n / len(positions)))
        self._last_batch = positions, f
        return f

    def batch_gradient(self, x: FloatArray, batch: IntArray | int) -> FloatArray:
        """The gradient for some rows, or for one, in the user's variables and not in w."""
        if isinstance(batch, int):
            self.meter.read(1)
            return self._batches.of_row(x, batch)
        self.meter.read(len(batch))
        return self._batches.of_rows(x, batch)

    @cached_property
    def _batches(self) -> MiniBatches:
        return MiniBatches(self.loss, self.quadratic)

    def hessian(self, point: Point) -> Hessian:
        """P + Σ uᵢαᵢ(1 - αᵢ)aᵢaᵢᵀ."""
        return Hessian(self.rows, self.loss.curvatures(point.fit.alpha), self.quadratic, self.meter)


@dataclass
class Hessian:
    """P + Aᵀ diag(curvatures) A, which is formed only on request."""

    rows: Rows
    curvatures: FloatArray
    quadratic: Quadratic
    meter: Meter

    def dot(self, v: FloatArray) -> FloatArray:
        self.meter.read(self.rows.n)
        product = self.rows.gram_dot(self.curvatures, v)
        product[: self.rows.d] += self.quadratic.dot(v[: self.rows.d])
        return product

    def matrix(self) -> FloatArray:
        self.meter.read(self.rows.n)
        return self.quadratic.add_to(self.rows.gram(self.curvatures), self.rows.d)

    @cached_property
    def diagonal(self) -> FloatArray:
        self.meter.read(self.rows.n)
        diagonal = self.rows.gram_diagonal(self.curvatures) + self.quadratic.diagonal()
        if self.rows.has_intercept:
            return np.append(diagonal, self.curvatures.sum())
        return diagonal

    @cached_property
    def column_sums(self) -> FloatArray:
        """Aᵀ curvatures."""
        self.meter.read(self.rows.n)
        return self.rows.combine(self.curvatures)

    def keep(self, columns: IntArray) -> Hessian:
        """Its part for some coefficients, and the intercept."""
        return replace(self, rows=self.rows.keep(columns), quadratic=self.quadratic.keep(columns))
