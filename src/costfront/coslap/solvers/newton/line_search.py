"""From the point that a Newton step aims at to one that is lower."""

from typing import NamedTuple

import numpy as np

from costfront.common.types import FloatArray
from costfront.coslap.objective.certificate import rounding
from costfront.coslap.objective.function import Objective, Point

ROUNDING = 16 * np.finfo(np.float64).eps  # of f, relative to it

_SUFFICIENT_DECREASE = 1e-4  # Armijo's share of the promised decrease
_MAX_HALVINGS = 60


class Iterate(NamedTuple):
    """A point, its gradient, and the decrease that the step to it promised."""

    point: Point
    gradient: FloatArray
    decrement: float


def backtrack(f: Objective, point: Point, target: FloatArray, decrement: float) -> Iterate | None:
    """Halve the step until f falls enough, up to rounding. None if it never does."""
    length = 1.0
    w = target  # not point.w plus a step, which could miss an exact zero or a bound
    for _ in range(_MAX_HALVINGS):
        trial = f.point(w)  # It shares its pass with the gradient, as in `value_and_gradient`.
        required = _SUFFICIENT_DECREASE * length * decrement
        if trial.value <= point.value * (1 + ROUNDING) - required:
            return Iterate(trial, f.gradient(trial), decrement)
        # Where columns far from 0 cancel, f is too coarse to judge a step that the slopes need.
        if length == 1 and max(decrement, trial.value - point.value) <= rounding(f, point):
            return Iterate(trial, f.gradient(trial), decrement)
        f.meter.read(f.rows.n)
        length /= 2
        w = point.w + length * (target - point.w)
    return None
