"""Which points of a set are not dominated, and which few of them can stand for the rest."""

from typing import Any

import moocore
import numpy as np

from costfront.common.types import FloatArray, IntArray


def efficient(F: FloatArray, *ties: Any) -> IntArray:
    """The rows of F that are not dominated, in sorted order. Of equal rows, the least in `ties`."""
    if F.shape[1] <= 2:
        return _efficient_in_plane(F[:, 0], F[:, -1], ties)
    rows = np.flatnonzero(moocore.is_nondominated(F, keep_weakly=True))
    keys = [*F[rows].T, *(tie[rows] for tie in ties)]
    rows = rows[np.lexsort(keys[::-1])]
    is_new = np.r_[True, np.diff(F[rows], axis=0).any(axis=1)]
    return rows[is_new]


def _efficient_in_plane(x: FloatArray, y: FloatArray, ties: tuple[Any, ...]) -> IntArray:
    """One sort by x does nearly all the work. Only the rows that share an x need the other keys.

    With moocore in its place, the exact front of a million scores takes half as long again.
    """
    rows = np.argsort(x)
    heights = y[rows]
    rows = rows[heights == np.minimum.accumulate(heights)]

    same_x = np.diff(x[rows]) == 0
    shares_x = np.r_[False, same_x] | np.r_[same_x, False]
    sharing = rows[shares_x[: len(rows)]]
    keys = [x[sharing], y[sharing], *(tie[sharing] for tie in ties), sharing]
    rows[shares_x[: len(rows)]] = sharing[np.lexsort(keys[::-1])]

    least = np.minimum.accumulate(y[rows])
    return rows[np.diff(least, prepend=np.inf) < 0]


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
