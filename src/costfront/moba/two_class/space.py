"""Rules for two classes: a pair of cuts on each line, with the counts of all lines pooled."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from costfront.common.types import BoolArray, FloatArray, IntArray, Label
from costfront.decisions.confusion import Confusion
from costfront.decisions.labels import Labels, labeled_scores
from costfront.decisions.rule import Rule
from costfront.moba.core.lines import BOUND, Lines
from costfront.moba.core.space import RuleSpace, error_rate
from costfront.moba.two_class.roc import confusion_from_counts


def binary_lines(
    scores: FloatArray, positive: BoolArray, groups: IntArray | None = None, n_groups: int = 1
) -> Lines:
    """The lines of checked rows. Class 0 is the positive one."""
    return Lines.sort(scores, ~positive, 2, groups, n_groups)


def one_line(
    scores: ArrayLike, y: ArrayLike, pos_label: Label = None, known: Labels | None = None
) -> tuple[Lines, Labels]:
    """Check and sort the user's scores."""
    values, positive, labels = labeled_scores(scores, y, pos_label, known)
    return binary_lines(values, positive), labels


def rule_at(line: Lines, pair: tuple[Any, Any], labels: Labels) -> Rule:
    """The rule for a pair of cuts on a single line."""
    t1, t2 = line.thresholds(np.array(pair))
    return Rule(t1, t2, labels=labels)


def pooled_confusion(lines: Lines, cuts: IntArray) -> Confusion:
    """The six counts, with an entry for each rule."""
    lower, upper = _bands(cuts)
    return confusion_from_counts(
        lines.count_below(lower).T, lines.count_below(upper).T, lines.class_sizes
    )


def _bands(cuts: IntArray) -> tuple[IntArray, IntArray]:
    # Crossed thresholds are infeasible, and are scored as t1 = t2.
    upper = cuts[:, 1::2]
    return np.minimum(cuts[:, ::2], upper), upper


class PairSpace(RuleSpace):
    """On each line a rule rejects what lies between its two cuts."""

    cuts_per_line = 2

    def bands(self, cuts: IntArray) -> tuple[IntArray, IntArray]:
        return _bands(cuts)

    def confusion(self, cuts: IntArray) -> Confusion:
        return pooled_confusion(self.lines, cuts)

    def objectives(self, cuts: IntArray) -> FloatArray:
        return self._count(cuts)[0]

    def measure(self, cuts: IntArray) -> tuple[FloatArray, FloatArray]:
        F, rejected = self._count(cuts)
        return F, self.caps.excess(rejected)

    def _count(self, cuts: IntArray) -> tuple[FloatArray, IntArray]:
        """Each rule's fpr and fnr, and its rejections of each class, from one count."""
        lower, upper = _bands(cuts)
        called_negative = self.lines.count_below(lower)
        not_positive = self.lines.count_below(upper)
        called_positive = self.lines.class_sizes - not_positive
        fn, tn = called_negative.T
        tp, fp = called_positive.T
        F = error_rate(np.array([fp, fn]), np.array([tn, tp])).T.copy()
        return F, not_positive - called_negative

    def at_quantiles(self, quantiles: FloatArray) -> IntArray:
        """Each pair is sorted, so that t1 ≤ t2 always holds."""
        cuts = super().at_quantiles(quantiles)
        lower = np.minimum(cuts[:, ::2], cuts[:, 1::2])
        np.maximum(cuts[:, ::2], cuts[:, 1::2], out=cuts[:, 1::2])
        cuts[:, ::2] = lower
        return cuts

    def without_rejection(self) -> IntArray:
        """The two rules that call every row positive, and every row negative."""
        return np.repeat([self.lines.first, self.lines.last], 2, axis=1)

    @property
    def n_constraints(self) -> int:
        return super().n_constraints + len(self.lines)

    def score(self, thresholds: FloatArray) -> tuple[FloatArray, FloatArray]:
        """G holds each class's cap, each t1 - t2, and then the cap on all."""
        F, excess = super().score(thresholds)
        t1 = thresholds[:, ::2]
        t2 = thresholds[:, 1::2]
        crossing = t1.clip(-BOUND, BOUND) - t2.clip(-BOUND, BOUND)
        crossing[(crossing == 0) & (t1 > t2)] = BOUND  # a crossing that clipping made vanish
        return F, np.hstack([excess[:, :2], crossing, excess[:, 2:]])
