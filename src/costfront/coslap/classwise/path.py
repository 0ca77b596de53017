"""A path of fits as the weights of the two classes vary, each warm-started from earlier fits."""

import math
from bisect import bisect, insort
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from costfront.common.types import FloatArray
from costfront.coslap.classwise.losses import ClassLosses
from costfront.coslap.objective.certificate import lower_bound
from costfront.coslap.objective.function import Objective, Point
from costfront.coslap.solvers.newton.iteration import (
    MAX_ITER,
    Steps,
    best_start,
    descend,
    steps_for,
)

_MOST_MAGNIFIED = 4  # the factor by which a start may magnify the errors of earlier fits
_FIRST_SLOPE = 0.6  # a first guess at the slope in t of `log_odds_of(loss)`. With β = 0 it is 1.
_LONGEST_STEP = 4.0  # A step in t is at most this, or |t| if that is larger.


class WeightedFit(NamedTuple):
    """The fit at t, the logarithm of the positives' weight over the negatives'."""

    t: float
    w: FloatArray
    losses: FloatArray
    penalty: float


class Path:
    """Minimises `weights(t)` times the two losses, plus P. L₊ falls and L₋ rises with t."""

    def __init__(self, losses: ClassLosses, weights: Callable[[float], FloatArray]) -> None:
        self.losses = losses
        self.weights = weights
        self.fits: list[WeightedFit] = []  # by t
        self._steps: Steps | None = None
        self._last: tuple[Objective, Point]

    def fit(self, t: float, tol: float, w0: FloatArray | None = None) -> WeightedFit:
        """Solve at t, to a relative gap of `tol`. Only the first fit may start from w0."""
        f = self.losses.weighted(self.weights(t))
        if self._steps is None:
            self._steps = steps_for(f)
            start = best_start(f, w0, MAX_ITER)
        else:
            self._steps.restart(f)
            start = f.point(f.project(self._guess(t)))
            # A guess far along the path can be worse than none.
            if start.value > math.log(2) * f.loss.total:
                start = best_start(f, start.w, MAX_ITER)
        point = f.point(descend(self._steps, start, tol).x)
        self._last = f, point

        fit = WeightedFit(t, point.w, *self.losses.split(point))
        self.fits = [other for other in self.fits if other.t != t]
        insort(self.fits, fit, key=lambda each: each.t)
        return fit

    def last_floor(self) -> float:
        """A value that the last fit's objective is proven never to fall below."""
        return lower_bound(*self._last)

    def _guess(self, t: float) -> FloatArray:
        """A start at t, by the highest-degree polynomial through nearby fits that is stable."""
        position = bisect(self.fits, t, key=lambda each: each.t)
        around = self.fits[max(position - 2, 0) : position + 2]
        around.sort(key=lambda each: abs(each.t - t))
        for size in range(len(around), 1, -1):
            nodes = around[:size]
            shares = [
                math.prod((t - other.t) / (one.t - other.t) for other in nodes if other is not one)
                for one in nodes
            ]
            if sum(map(abs, shares)) <= _MOST_MAGNIFIED:
                guess = np.dot(shares, [one.w for one in nodes])
                return self._on_same_face(guess, nodes[0].w, nodes[1].w)
        guess = around[0].w.copy()
        if self.losses.rows.has_intercept:
            guess[-1] += _FIRST_SLOPE * (t - around[0].t)
        return guess

    def _on_same_face(self, guess: FloatArray, one: FloatArray, other: FloatArray) -> FloatArray:
        """Keep each variable on which two fits agree exactly, as at 0 or a bound, at that value."""
        if self.losses.separable is None:
            return guess
        return np.where(one == other, one, guess)


def log_odds_of(loss: float) -> float:
    """The score whose logistic loss this is. Along the path it is nearly linear in t."""
    loss = max(loss, 1e-300)
    return loss + math.log(-math.expm1(-loss))


class RootSearch:
    """Secant steps towards the root of a rising function of t, kept within what is bracketed."""

    def __init__(self, limit: float) -> None:
        self._limit = limit  # of |t|
        self._low = -math.inf
        self._high = math.inf
        self._last: tuple[float, float] | None = None
        self._slope = _FIRST_SLOPE

    def next(self, t: float, value: float, noise: float = 0.0) -> float:
        """The next t to try, given the value at t. Its sign is trusted only beyond `noise`."""
        if value < -noise:
            self._low = max(self._low, t)
        elif value > noise:
            self._high = min(self._high, t)

        is_slow = False
        if self._last is not None and self._last[0] != t:
            earlier_t, earlier = self._last
            secant = (value - earlier) / (t - earlier_t)
            self._slope = secant if secant > 0 else self._slope / 4
            is_slow = abs(value) > max(0.7 * abs(earlier), noise)
        self._last = t, value

        longest = max(_LONGEST_STEP, abs(t))
        step = min(max(-value / self._slope, -longest), longest)
        target = t + step
        is_bracketed = math.isfinite(self._high - self._low)
        if is_bracketed and (is_slow or not self._low < target < self._high):
            return (self._low + self._high) / 2
        return min(max(target, -self._limit), self._limit)
