"""The counts of one line of two classes, which are all that the exact methods need.

The pair of cuts (i, j), i ≤ j, calls the scores below cut i negative, calls those above cut j
positive, and rejects the rest.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.optimize import isotonic_regression

from costfront.common.types import FloatArray, IntArray
from costfront.decisions.confusion import Confusion
from costfront.moba.core.lines import Lines
from costfront.moba.core.space import error_rate


@dataclass(frozen=True, eq=False)
class Roc:
    """A ROC curve in counts: the positives and the negatives below each cut, from 0 up to all."""

    pos: IntArray
    neg: IntArray

    @classmethod
    def of(cls, lines: Lines, line: int = 0) -> Self:
        """The curve of one of the lines."""
        return cls(*np.ascontiguousarray(lines.counts(line).T))

    @classmethod
    def from_steps(cls, pos: Any, neg: Any) -> Self:
        """The curve, given how many positives and negatives have each distinct score."""
        return cls(np.r_[0, np.cumsum(pos)], np.r_[0, np.cumsum(neg)])

    @property
    def n_pos(self) -> int:
        return int(self.pos[-1])

    @property
    def n_neg(self) -> int:
        return int(self.neg[-1])

    @property
    def last(self) -> int:
        """The cut above all scores."""
        return len(self.pos) - 1

    def mirrored(self) -> Self:
        """The curve with the scores negated and the classes exchanged. Cut i becomes last - i."""
        return type(self)(pos=self.n_neg - self.neg[::-1], neg=self.n_pos - self.pos[::-1])

    def useful(self) -> tuple[IntArray, IntArray]:
        """The useful cuts: lower ones just below a positive, upper ones just above a negative.

        Any other cut can move so as to reject less and lose nothing. The ends count as useful.
        """
        lower = np.r_[np.diff(self.pos) > 0, True]
        upper = np.r_[True, np.diff(self.neg) > 0]
        return np.flatnonzero(lower), np.flatnonzero(upper)

    def corners(self) -> IntArray:
        """The cuts that are useful both as lower and as upper ones."""
        return np.intersect1d(*self.useful(), assume_unique=True)

    def hull(self) -> IntArray:
        """The cuts at the convex hull's vertices. Between them the share of positives rises."""
        sizes = np.diff(self.pos + self.neg)
        return isotonic_regression(np.diff(self.pos) / sizes, weights=sizes).blocks

    def objectives(self, i: IntArray, j: IntArray) -> tuple[FloatArray, FloatArray]:
        """fpr and fnr among the classified examples (eq. 5)."""
        fpr = error_rate(self.n_neg - self.neg[j], self.neg[i])
        fnr = error_rate(self.pos[i], self.n_pos - self.pos[j])
        return fpr, fnr

    def rejected(self, i: IntArray, j: IntArray) -> IntArray:
        """How many examples lie between the cuts."""
        return self.pos[j] - self.pos[i] + self.neg[j] - self.neg[i]

    def confusion(self, i: Any, j: Any) -> Confusion:
        """The six counts, an entry per pair."""
        return confusion_from_counts(
            lower=(self.pos[i], self.neg[i]),
            upper=(self.pos[j], self.neg[j]),
            sizes=(self.n_pos, self.n_neg),
        )

    def reach(self, pos: int, neg: int, total: int | None = None) -> IntArray:
        """For each i, the furthest j that rejects at most so many of each class, and in all."""
        reach = np.minimum(_furthest(self.pos, pos), _furthest(self.neg, neg))
        if total is None:
            return reach
        return np.minimum(reach, _furthest(self.pos + self.neg, total))

    def auc(self) -> float:
        """The area under the curve."""
        outranked = np.diff(self.pos) * (self.neg[:-1] + self.neg[1:])
        return float(outranked.sum() / (2 * self.n_pos * self.n_neg))


def confusion_from_counts(lower: Any, upper: Any, sizes: Any) -> Confusion:
    """The six counts, from (positives, negatives) below the lower cut, the upper cut and in all."""
    fn, tn = lower
    pos, neg = upper
    n_pos, n_neg = sizes
    return Confusion(tp=n_pos - pos, fn=fn, rp=pos - fn, fp=n_neg - neg, tn=tn, rn=neg - tn)


def _furthest(counts: IntArray, limit: int) -> IntArray:
    """For each i, the last j with counts[j] - counts[i] ≤ limit, in linear time."""
    last_with_at_most = np.cumsum(np.bincount(counts)) - 1
    return last_with_at_most[np.minimum(counts + limit, counts[-1])]
