"""Multi-class rules: a line for each predicted class, rejected from its start up to a cut."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from costfront.common.types import FloatArray, IntArray, LabelArray
from costfront.decisions.multiclass import MulticlassConfusion
from costfront.moba.core.lines import Lines, outer_thresholds
from costfront.moba.core.space import RuleSpace, error_rate
from costfront.moba.limits.caps import Caps
from costfront.moba.multiclass.exact import feasible_combinations, improvable
from costfront.multiobjective.dominance import efficient


def class_lines(scores: FloatArray, true: IntArray) -> Lines:
    """For each predicted class, the highest scores of its rows."""
    n_classes = scores.shape[1]
    highest = scores.max(axis=1)
    lines = Lines.sort(highest, true, n_classes, scores.argmax(axis=1), n_classes)
    # The first cut lies below all columns, so that it rejects next to nothing on new rows either.
    spanned = np.unique(np.append(highest, scores.min()))
    return replace(lines, shared_ends=outer_thresholds(spanned[0], spanned[-1], len(spanned)))


def class_confusion(lines: Lines, cuts: IntArray) -> MulticlassConfusion:
    """The counts of each rule. The last two axes are the true and the predicted class."""
    rejected = lines.below[cuts].swapaxes(1, 2)
    predicted = lines.below[lines.last].T
    return MulticlassConfusion(predicted - rejected, rejected.sum(axis=2))


class ClassSpace(RuleSpace):
    """The rules for some scores, with the rows that they were made from."""

    cuts_per_line = 1

    def __init__(self, scores: FloatArray, true: IntArray, classes: LabelArray, caps: Caps) -> None:
        super().__init__(class_lines(scores, true), caps)
        self.scores = scores
        self.true = true
        self.classes = classes

    def bands(self, cuts: IntArray) -> tuple[IntArray, IntArray]:
        return np.broadcast_to(self.lines.first, cuts.shape), cuts

    def confusion(self, cuts: IntArray) -> MulticlassConfusion:
        return class_confusion(self.lines, cuts)

    def objectives(self, cuts: IntArray) -> FloatArray:
        return self._error_rates(self._right_above[cuts], self.lines.count_below(cuts))

    def measure(self, cuts: IntArray) -> tuple[FloatArray, FloatArray]:
        rejected = self.lines.count_below(cuts)
        return self._error_rates(self._right_above[cuts], rejected), self.caps.excess(rejected)

    def without_rejection(self) -> IntArray:
        return np.array([self.lines.first])

    def exact(self) -> IntArray:
        cuts, rejected = feasible_combinations(self.lines, self.caps)
        right = self._right_above[cuts]
        keep = ~improvable(self.lines, self.caps, cuts, rejected, right)
        cuts, rejected, right = cuts[keep], rejected[keep], right[keep]
        F = self._error_rates(right, rejected)
        return cuts[efficient(F, rejected.sum(axis=1), cuts.sum(axis=1))].astype(np.int64)

    @cached_property
    def _right_above(self) -> IntArray:
        """For each cut, the rows above it that are of its line's own class."""
        lines = self.lines
        own_class = lines.line_of_cut
        in_line = lines.below[lines.last[own_class], own_class]
        below = lines.below[np.arange(len(own_class)), own_class]
        return (in_line - below).astype(np.int32)

    def _error_rates(self, right: IntArray, rejected: IntArray) -> FloatArray:
        return error_rate(self.caps.class_sizes - rejected - right, right)
