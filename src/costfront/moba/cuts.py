"""Labeled scores as a sorted list, in which a rule is a pair of cuts.

Cut i has the i lowest distinct scores below it. The rule (i, j), i ≤ j, calls those negative,
calls the scores above cut j positive, and rejects the rest.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from costfront._checks import read_only
from costfront._typing import FloatArray, IntArray
from costfront.decisions.confusion import Confusion
from costfront.decisions.labels import Labels, labeled_scores
from costfront.decisions.rule import Rule

# Two different fractions with denominators up to 2²⁶ differ by 2⁻⁵² or more, so they round to
# different floats. Comparing error rates as floats is then the same as comparing the counts.
MAX_CLASS_SIZE = 2**26

_LARGEST = np.finfo(np.float64).max


def error_rate(wrong: Any, right: Any) -> FloatArray:
    """wrong / (wrong + right), or 1 where both are 0."""
    total = wrong + right
    return np.divide(wrong, total, out=np.ones(total.shape), where=total > 0)


@dataclass(frozen=True, eq=False)
class Cuts:
    """The m distinct scores, and how many of each class lie below each of the m + 1 cuts."""

    values: FloatArray
    pos: IntArray
    neg: IntArray
    labels: Labels

    @classmethod
    def build(
        cls, scores: ArrayLike, y: ArrayLike, pos_label: Any = None, known: Labels | None = None
    ) -> Self:
        """Check and sort the user's scores."""
        values, positive, labels = labeled_scores(scores, y, pos_label, known)
        if (size := max(positive.sum(), (~positive).sum())) > MAX_CLASS_SIZE:
            raise ValueError(
                f"One class has {size:,} scores, and the limit is {MAX_CLASS_SIZE:,}. Use a sample."
            )
        order = np.argsort(values)
        values = values[order]
        below = np.flatnonzero(np.r_[True, values[1:] != values[:-1], True])[: len(values) + 1]
        pos = np.r_[0, np.cumsum(positive[order])][below]
        return cls(read_only(values[below[:-1]]), read_only(pos), read_only(below - pos), labels)

    @property
    def n_pos(self) -> int:
        return int(self.pos[-1])

    @property
    def n_neg(self) -> int:
        return int(self.neg[-1])

    def locate(self, thresholds: FloatArray) -> IntArray:
        """The cut that each threshold makes."""
        return self.values.searchsorted(thresholds, side="right")

    def thresholds(self, cut: IntArray) -> FloatArray:
        """A threshold for each cut, midway between its neighbouring scores."""
        low = self.values[np.maximum(cut - 1, 0)]
        high = self.values[np.minimum(cut, len(self.values) - 1)]
        middle = low / 2 + high / 2
        # The midpoint of neighbouring floats can round up, to the wrong side of the cut.
        middle = np.where((low <= middle) & (middle < high), middle, low)
        first, last = self.ends()
        return np.where(cut == 0, first, np.where(cut == len(self.values), last, middle))

    def ends(self) -> tuple[float, float]:
        """Thresholds below and above all scores, by half their mean gap."""
        low, high = self.values[0], self.values[-1]
        pad = (high / 2 - low / 2) / (len(self.values) - 1) if high > low else 0.5
        with np.errstate(over="ignore"):
            first = min(max(low - pad, -_LARGEST), np.nextafter(low, -np.inf))
            last = min(max(high + pad, np.nextafter(high, np.inf)), _LARGEST)
        return float(first), float(last)

    def rule(self, i: int, j: int) -> Rule:
        """The rule for one pair of cuts."""
        t1, t2 = self.thresholds(np.array([i, j]))
        return Rule(t1, t2, labels=self.labels)

    def objectives(self, i: IntArray, j: IntArray) -> tuple[FloatArray, FloatArray]:
        """fpr and fnr among the classified examples (eq. 5)."""
        return (
            error_rate(self.n_neg - self.neg[j], self.neg[i]),
            error_rate(self.pos[i], self.n_pos - self.pos[j]),
        )

    def rejected(self, i: IntArray, j: IntArray) -> IntArray:
        """How many examples lie between the cuts."""
        return self.pos[j] - self.pos[i] + self.neg[j] - self.neg[i]

    def confusion(self, i: IntArray, j: IntArray) -> Confusion:
        """The six counts, an entry per pair."""
        fn, tn, pos, neg = self.pos[i], self.neg[i], self.pos[j], self.neg[j]
        return Confusion(
            tp=self.n_pos - pos, fn=fn, rp=pos - fn, fp=self.n_neg - neg, tn=tn, rn=neg - tn
        )

    def reach(self, limits: tuple[int, int]) -> IntArray:
        """For each i, the furthest j that rejects at most so many positives and negatives."""
        return np.minimum(furthest(self.pos, limits[0]), furthest(self.neg, limits[1]))

    def auc(self) -> float:
        """The area under the ROC curve."""
        outranked = np.diff(self.pos) * (self.neg[:-1] + self.neg[1:])
        return float(outranked.sum() / (2 * self.n_pos * self.n_neg))


def furthest(counts: IntArray, limit: int) -> IntArray:
    """For each i, the last j with counts[j] - counts[i] ≤ limit, in linear time."""
    last_with_at_most = np.cumsum(np.bincount(counts)) - 1
    return last_with_at_most[np.minimum(counts + limit, counts[-1])]


def efficient(cuts: Cuts, i: IntArray, j: IntArray) -> tuple[IntArray, IntArray]:
    """The non-dominated pairs by rising fpr. Of equal ones, that which rejects least."""
    fpr, fnr = cuts.objectives(i, j)
    order = np.argsort(fpr)
    order = order[fnr[order] == np.minimum.accumulate(fnr[order])]  # few are left to sort fully
    i, j, fpr, fnr = i[order], j[order], fpr[order], fnr[order]
    order = np.lexsort((i, cuts.rejected(i, j), fnr, fpr))
    least = np.minimum.accumulate(fnr[order])
    order = order[np.r_[True, least[1:] < least[:-1]]]
    return i[order], j[order]
