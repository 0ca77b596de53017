"""The trade-off problem in the unit cube, behind an affine map, so that it stays convex."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from costfront.common.types import FloatArray
from costfront.coslap.classwise.front import tradeoff_values
from costfront.multiobjective.forms import Form, Scramble, Values, check_points, shaped_like

_WIDENING = 1.5  # The box grows by this factor, to hold the old one after a half-radius shift.


class ScrambledTradeoff(Form):
    """The variables are shuffled and flipped, and each is shifted so that 0 is off the centre."""

    form_name = "scrambled"

    def __init__(self, problem: Any, seed: int) -> None:
        super().__init__(problem, xl=0.0, xu=1.0, n_ieq_constr=2)
        self.seed = seed
        self._scramble = Scramble.draw(self.n_var, seed)
        radius = problem._proof.radius
        centre = radius * (self._scramble.shapes - 0.5)
        self._low = problem._within_bounds(centre - _WIDENING * radius)
        self._high = problem._within_bounds(centre + _WIDENING * radius)
        self._width = self._high - self._low

    def variables(self, X: ArrayLike | None) -> FloatArray:
        """Each point in the problem's own variables, as its `front` takes them."""
        return shaped_like(X, self.decode(X))

    def decode(self, X: ArrayLike | None) -> FloatArray:
        straight = self._scramble.undo(check_points(X, self.n_var))
        points = self._low + straight * self._width
        if self.problem._is_bounded:  # Rounding must not take a point of the cube past a bound.
            np.minimum(points, self._high, out=points, where=straight <= 1)
        return points

    def encode(self, points: ArrayLike) -> FloatArray:
        offsets = check_points(points, self.n_var) - self._low
        return self._scramble.apply(offsets / np.where(self._width > 0, self._width, 1))

    def violation(self, X: FloatArray, G: FloatArray) -> FloatArray:
        if self.problem._is_bounded:
            return self.problem.violation(self.decode(X), G)
        return super().violation(X, G)

    def values(self, X: FloatArray, asked: Collection[str]) -> Values:
        values = tradeoff_values(X, asked, self._score)
        if "variables" in asked:
            values["variables"] = self.decode(X.real)
        return values

    def _score(self, X: FloatArray, with_gradients: bool) -> tuple[FloatArray, Any]:
        F, dF = self.problem._score(self.decode(X), with_gradients)
        if with_gradients:
            dF[..., self._scramble.source] = dF * (self._scramble.signs * self._width)
        return F, dF
