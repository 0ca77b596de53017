"""Labeled scores in rising order, and the cuts between them.

Cut i has the i lowest distinct scores below it. Every threshold makes one of these cuts, so a
search over thresholds is a search over cuts.
"""

from typing import Any, NamedTuple

import numpy as np

from costfront._checks import read_only
from costfront._typing import FloatArray, IntArray
from costfront.decisions.confusion import rate

# Two different fractions with denominators up to 2²⁶ differ by 2⁻⁵² or more, so they round to
# different floats. Comparing error rates as floats is then the same as comparing the counts.
MAX_CLASS_SIZE = 2**26

BOUND = 1e300  # pymoo's operators add and subtract the bounds of a variable
_LARGEST = np.finfo(np.float64).max


class Line(NamedTuple):
    """The m distinct scores; each class's count below each of the m + 1 cuts; and the
    thresholds that stand for the first cut and the last."""

    values: FloatArray
    below: IntArray
    ends: tuple[float, float]

    def bounds(self) -> tuple[float, float]:
        """The ends, but for infinite and nearly infinite scores."""
        if max(map(abs, self.ends)) < BOUND:
            return self.ends
        moderate = self.values[np.abs(self.values) < BOUND]
        return outer_thresholds(moderate) if len(moderate) else (-1.0, 1.0)


def sort_scores(scores: FloatArray, classes: Any, n_classes: int) -> tuple[FloatArray, IntArray]:
    """The distinct scores, and a column per class of how many lie below each cut."""
    order = np.argsort(scores)
    scores, classes = scores[order], classes[order]
    firsts = np.flatnonzero(np.r_[True, scores[1:] != scores[:-1], True])[: len(scores) + 1]
    below = np.array([np.r_[0, np.cumsum(classes == k)][firsts] for k in range(n_classes)]).T
    if (size := below[-1].max()) > MAX_CLASS_SIZE:
        raise ValueError(
            f"One class has {size:,} scores, and the limit is {MAX_CLASS_SIZE:,}. Use a sample."
        )
    return read_only(scores[firsts[:-1]]), read_only(below)


def outer_thresholds(values: FloatArray) -> tuple[float, float]:
    """Thresholds below and above all of the distinct scores, by half their mean gap."""
    low, high = values[0], values[-1]
    pad = (high / 2 - low / 2) / (len(values) - 1) if high > low else 0.5
    with np.errstate(over="ignore"):
        first = min(max(low - pad, -_LARGEST), np.nextafter(low, -np.inf))
        last = min(max(high + pad, np.nextafter(high, np.inf)), _LARGEST)
    return float(first), float(last)


def midpoints(low: FloatArray, high: FloatArray) -> FloatArray:
    """A threshold between each two neighbouring scores."""
    middle = low / 2 + high / 2
    # The midpoint of neighbouring floats can round up, to the wrong side of the cut.
    return np.where((low <= middle) & (middle < high), middle, low)


def error_rate(wrong: Any, right: Any) -> FloatArray:
    """wrong / (wrong + right), or 1 where both are 0."""
    return rate(wrong, wrong + right, 1.0)
