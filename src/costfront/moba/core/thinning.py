"""Fewer points of a front of two objectives, which keep nearly all of its hypervolume."""

import numpy as np

from costfront._typing import FloatArray, IntArray


def thin(F: FloatArray, most: int) -> IntArray:
    """At most so many rows of a sorted front, with both of its ends.

    The area lost between two kept points is about the product of their differences. The sum of
    those areas is least where all are equal, so the points are spaced evenly in Σ √(Δf₁ Δf₂).
    """
    if len(F) <= most:
        return np.arange(len(F))
    steps = np.sqrt(np.abs(np.diff(F, axis=0).prod(axis=1)))
    distance = np.r_[0, np.cumsum(steps)]
    return np.unique(distance.searchsorted(np.linspace(0, distance[-1], most)))
