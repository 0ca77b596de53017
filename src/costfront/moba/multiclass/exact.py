"""The multi-class rules as cuts, and their exact front.

Rejecting a right answer alone never helps. So in an efficient rule each threshold is below all of
its scores, or just past a wrong answer. Those choices are combined class by class, within the caps.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from costfront._conditions import TooLargeError
from costfront._typing import BoolArray, FloatArray, IntArray
from costfront.decisions.multiclass import MulticlassConfusion
from costfront.moba.core.indicators import efficient
from costfront.moba.core.lines import Line, error_rate, outer_thresholds, sort_scores
from costfront.moba.core.space import RuleSpace

MAX_ENTRIES = 3 * 10**7  # the feasible combinations times the classes


def class_lines(scores: FloatArray, true: IntArray) -> list[Line]:
    """For each predicted class, the highest scores of its rows."""
    predicted, highest = scores.argmax(axis=1), scores.max(axis=1)
    # The first cut lies below all columns, so that it rejects next to nothing on new rows either.
    floor, ceiling = outer_thresholds(np.unique(np.append(highest, scores.min())))
    lines = []
    for k in range(scores.shape[1]):
        values, below = sort_scores(highest[predicted == k], true[predicted == k], scores.shape[1])
        lines.append(Line(values, below, (floor, ceiling)))
    return lines


def class_confusion(lines: Sequence[Line], cuts: IntArray) -> MulticlassConfusion:
    """The counts for rows that hold each line's own cut."""
    rejected = np.stack([line.below[cut] for line, cut in zip(lines, cuts.T, strict=True)], axis=2)
    predicted = np.stack([line.below[-1] for line in lines], axis=1)
    return MulticlassConfusion(predicted - rejected, rejected.sum(axis=2))


class ClassSpace(RuleSpace):
    """A line for each predicted class, rejected from its start up to a cut."""

    cuts_per_line = 1

    def confusion(self, cuts: IntArray) -> MulticlassConfusion:
        return class_confusion(self.lines, cuts - self.first)

    def objectives(self, cuts: IntArray) -> FloatArray:
        return self._error_rates(self._right(cuts), self.count_below(cuts))

    def exact(self) -> IntArray:
        cuts, rejected = self._combinations()
        right = self._right(cuts)
        keep = ~self._improvable(cuts, rejected, right)
        cuts, rejected = cuts[keep], rejected[keep]
        F = self._error_rates(right[keep], rejected)
        return cuts[efficient(F, rejected.sum(axis=1), cuts.sum(axis=1))].astype(np.int64)

    def _right(self, cuts: IntArray) -> IntArray:
        return self._right_above[cuts]

    @cached_property
    def _right_above(self) -> IntArray:
        own = [line.below[:, k] for k, line in enumerate(self.lines)]
        return np.concatenate([below[-1] - below for below in own]).astype(np.int32)

    def _error_rates(self, right: IntArray, rejected: IntArray) -> FloatArray:
        return error_rate(self.limits.class_sizes - rejected - right, right)

    def _combinations(self) -> tuple[IntArray, IntArray]:
        """Every feasible choice of useful cuts, with the rejections of each class."""
        n_classes = len(self.lines)
        cuts: Any = np.empty((1, 0), np.int32)
        rejected: Any = np.zeros((1, n_classes), np.int32)
        for k, (_, below, _) in enumerate(self.lines):
            wrong = below.sum(axis=1) - below[:, k]
            useful = np.flatnonzero(np.r_[True, np.diff(wrong) > 0])
            used = self.limits.usage(below[useful])
            room = self.limits.counts - self.limits.usage(rejected)
            fits = np.min(
                [u.searchsorted(r, "right") for u, r in zip(used.T, room.T, strict=True)], axis=0
            )
            if (total := int(fits.sum())) * n_classes > MAX_ENTRIES:
                raise TooLargeError(
                    f"The exact front would compare {total:,} rules or more, and the limit for "
                    f"{n_classes} classes is {MAX_ENTRIES // n_classes:,}. Use fewer rows or "
                    "tighter caps."
                )
            chosen = useful[np.arange(total) - np.repeat(np.cumsum(fits) - fits, fits)]
            new = (self.first[k] + chosen).astype(np.int32)
            cuts = np.column_stack([cuts.repeat(fits, axis=0), new])
            rejected = rejected.repeat(fits, axis=0) + below.astype(np.int32).take(chosen, axis=0)
        return cuts, rejected

    def _improvable(self, cuts: IntArray, rejected: IntArray, right: IntArray) -> BoolArray:
        """Whether a rule can reject one more wrong answer, and no right one, within the caps.

        That lowers an error rate, unless its class has no right answer left. Most rules can, and
        dropping them is much quicker than comparing them.
        """
        found = np.zeros(len(cuts), dtype=bool)
        can_gain = (self.limits.counts[: len(self.lines)] > rejected) & (right > 0)
        can_gain &= rejected.sum(axis=1, keepdims=True) < self.limits.total
        for k, (_, below, _) in enumerate(self.lines):
            step = np.diff(below, axis=0, append=below[-1:])
            lone_wrong = np.where((step.sum(axis=1) == 1) & (step[:, k] == 0), step.argmax(1), -1)
            victim = lone_wrong[cuts[:, k] - self.first[k]]
            found |= (victim >= 0) & can_gain[np.arange(len(cuts)), victim]
        return found
