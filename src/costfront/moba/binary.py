"""What the problems with two classes share: a pair of cuts on each line."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from costfront._checks import check_share
from costfront._typing import FloatArray, IntArray
from costfront._warnings import warn
from costfront.decisions.confusion import Confusion
from costfront.moba.caps import Limits
from costfront.moba.cuts import Cuts
from costfront.moba.family import AbstentionProblem, FrontType
from costfront.moba.front import describe_caps
from costfront.moba.line import Line, error_rate
from costfront.moba.space import RuleSpace


class PairSpace(RuleSpace):
    """The counts of all lines are pooled. Class 0 is the positive one."""

    cuts_per_line = 2

    def __init__(self, groups: Sequence[Cuts], limits: Limits) -> None:
        self.groups = groups
        lines = [Line(c.values, np.column_stack([c.pos, c.neg]), c.ends()) for c in groups]
        super().__init__(lines, limits)

    def confusion(self, cuts: IntArray) -> Confusion:
        (fn, tn), (pos, neg) = (self.count_below(side).T for side in self.bands(cuts))
        n_pos, n_neg = self.limits.class_sizes
        return Confusion(tp=n_pos - pos, fn=fn, rp=pos - fn, fp=n_neg - neg, tn=tn, rn=neg - tn)

    def objectives(self, cuts: IntArray) -> FloatArray:
        c = self.confusion(cuts)
        return np.column_stack([error_rate(c.fp, c.tn), error_rate(c.fn, c.tp)])


class BinaryProblem(AbstentionProblem[FrontType]):
    """A member of the family with a positive and a negative class."""

    _space: PairSpace

    # Read-only, since the exact front is cached.
    max_reject_pos = property(lambda self: self._space.limits.caps[0])
    max_reject_neg = property(lambda self: self._space.limits.caps[1])
    pos_label = property(lambda self: self._space.groups[0].labels.positive)
    n_pos = property(lambda self: int(self._space.limits.class_sizes[0]))
    n_neg = property(lambda self: int(self._space.limits.class_sizes[1]))

    @property
    def class_sizes(self) -> tuple[int, ...]:
        """The examples that each objective is a rate of: the negatives, then the positives."""
        return self.n_neg, self.n_pos

    @property
    def scores(self) -> FloatArray:
        return np.concatenate([group.rows()[0] for group in self._space.groups])

    @property
    def y(self) -> Any:
        return np.concatenate([group.rows()[1] for group in self._space.groups])

    def _arguments(self) -> dict[str, Any]:
        names = "scores", "y", "max_reject_pos", "max_reject_neg", "max_reject", "pos_label"
        return {name: getattr(self, name) for name in names}

    def _front_fields(self, cuts: IntArray) -> dict[str, Any]:
        return {
            "thresholds": self._space.thresholds(cuts),
            "confusion": self._space.confusion(cuts),
            "max_reject_pos": self.max_reject_pos,
            "max_reject_neg": self.max_reject_neg,
            "max_reject": self.max_reject,
            "labels": self._space.groups[0].labels,
        }

    def _describe(self) -> str:
        return f"{self.n_pos} positives, {self.n_neg} negatives, {describe_caps(self)}"


def binary_limits(
    cuts: Cuts, pos: float, neg: float, total: float | None, confidence: float | None = None
) -> Limits:
    """Check the caps of the two classes, and count what they allow."""
    caps = check_share("max_reject_pos", pos), check_share("max_reject_neg", neg)
    return Limits.build(caps, (cuts.n_pos, cuts.n_neg), total, confidence)


def warn_if_backwards(cuts: Cuts) -> None:
    """Warn where negatives outrank positives by more than chance explains."""
    noise = np.sqrt((cuts.n_pos + cuts.n_neg + 1) / (12 * cuts.n_pos * cuts.n_neg))
    if (auc := cuts.auc()) < 0.5 - min(3 * noise, 0.1):
        warn(
            f"The scores rank the classes backwards (ROC AUC {auc:.2f} for the positive class "
            f"{cuts.labels.positive!r}). pos_label may be wrong, or the scores need negating."
        )
