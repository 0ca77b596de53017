"""The line search: it shortens a Newton step until the objective falls enough."""

from typing import NamedTuple

import numpy as np

from costfront.common.types import FloatArray
from costfront.coslap.objective.certificate import rounding
from costfront.coslap.objective.function import Objective, Point

ROUNDING = 16 * np.finfo(np.float64).eps  # the rounding error of f's value, relative to that value

SUFFICIENT_DECREASE = 1e-4  # the share of its decrement by which a step must lower f (Armijo)
MAX_HALVINGS = 60


class Iterate(NamedTuple):
    """A point, its gradient, and the decrement of the step that led to it."""

    point: Point
    gradient: FloatArray
    decrement: float


def backtrack(f: Objective, point: Point, target: Point, decrement: float) -> Iterate | None:
    """Halve the step to `target` until f falls enough, up to rounding. None if it never does."""
    length = 1.0
    trial = target  # Adding a step to point.w could miss an exact zero or a bound by rounding.
    for _ in range(MAX_HALVINGS):
        # The meter counts one pass for each trial: in `f.gradient` if it is accepted, else below.
        required = SUFFICIENT_DECREASE * length * decrement
        if trial.value <= point.value * (1 + ROUNDING) - required:
            return Iterate(trial, f.gradient(trial), decrement)
        # Where the terms of the scores are huge and cancel, the value of f is too coarse to show a
        # small gain. The full step is then trusted, since it still brings the gradient down.
        if length == 1 and max(decrement, trial.value - point.value) <= rounding(f, point):
            return Iterate(trial, f.gradient(trial), decrement)
        f.meter.read(f.rows.n)
        length /= 2
        trial = f.point(point.w + length * (target.w - point.w))
    return None
