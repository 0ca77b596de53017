"""Scores of two classes as a sorted list, in which a rule is a pair of cuts.

The rule (i, j), i ≤ j, calls the scores below cut i negative, calls those above cut j positive,
and rejects the rest.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from costfront._typing import BoolArray, FloatArray, IntArray
from costfront.decisions.confusion import Confusion
from costfront.decisions.labels import Labels, labeled_scores
from costfront.decisions.rule import Rule
from costfront.moba.core.lines import error_rate, midpoints, outer_thresholds, sort_scores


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
        return cls.sort(*labeled_scores(scores, y, pos_label, known))

    @classmethod
    def sort(cls, scores: FloatArray, positive: BoolArray, labels: Labels) -> Self:
        """Sort scores that have been checked."""
        values, below = sort_scores(scores, positive, 2)
        return cls(values, below[:, 1], below[:, 0], labels)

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
        first, last = self.ends()
        inner = np.where(cut == len(self.values), last, midpoints(low, high))
        return np.where(cut == 0, first, inner)

    def ends(self) -> tuple[float, float]:
        """Thresholds below and above all scores."""
        return outer_thresholds(self.values)

    def rows(self) -> tuple[FloatArray, Any]:
        """The scores in rising order, and their labels."""
        counts = np.column_stack([np.diff(self.neg), np.diff(self.pos)])
        labels = np.repeat(np.tile(self.labels, len(counts)), counts.ravel())
        return np.repeat(self.values, counts.sum(axis=1)), labels

    def useful(self) -> tuple[IntArray, IntArray]:
        """The lower cuts that have a positive next above, and the upper with a negative below.

        Any other cut can move so as to reject less and lose nothing. The ends count as useful.
        """
        lower, upper = np.r_[np.diff(self.pos) > 0, True], np.r_[True, np.diff(self.neg) > 0]
        return np.flatnonzero(lower), np.flatnonzero(upper)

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

    def reach(self, pos: int, neg: int, total: int | None = None) -> IntArray:
        """For each i, the furthest j that rejects at most so many of each class, and in all."""
        reach = np.minimum(_furthest(self.pos, pos), _furthest(self.neg, neg))
        return reach if total is None else np.minimum(reach, _furthest(self.pos + self.neg, total))

    def auc(self) -> float:
        """The area under the ROC curve."""
        outranked = np.diff(self.pos) * (self.neg[:-1] + self.neg[1:])
        return float(outranked.sum() / (2 * self.n_pos * self.n_neg))


def _furthest(counts: IntArray, limit: int) -> IntArray:
    """For each i, the last j with counts[j] - counts[i] ≤ limit, in linear time."""
    last_with_at_most = np.cumsum(np.bincount(counts)) - 1
    return last_with_at_most[np.minimum(counts + limit, counts[-1])]
