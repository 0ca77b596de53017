"""What the problems with two classes share: a pair of cuts on each line."""

from collections.abc import Sequence
from typing import Any, Generic

import numpy as np

from costfront._checks import check_share
from costfront._conditions import BackwardsScoresWarning, warn
from costfront._typing import FloatArray, IntArray
from costfront.decisions.confusion import Confusion
from costfront.decisions.costs import Costs, check_costs
from costfront.moba.binary.roc import Cuts
from costfront.moba.core.front import RuleType
from costfront.moba.core.lines import Line, error_rate
from costfront.moba.core.problem import AbstentionProblem, FrontType
from costfront.moba.core.space import RuleSpace
from costfront.moba.limits.caps import Limits
from costfront.moba.limits.error_rates import ErrorLimits
from costfront.moba.single.front import describe_caps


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


class BinaryProblem(AbstentionProblem[FrontType], Generic[FrontType, RuleType]):
    """A member of the family with a positive and a negative class."""

    _space: PairSpace

    # The settings are read-only, since the exact front is cached.
    @property
    def max_reject_pos(self) -> float:
        """The share of the positives that may be rejected."""
        return self._space.limits.caps[0]

    @property
    def max_reject_neg(self) -> float:
        """The share of the negatives that may be rejected."""
        return self._space.limits.caps[1]

    @property
    def pos_label(self) -> Any:
        """The label of the positive class."""
        return self._space.groups[0].labels.positive

    @property
    def n_pos(self) -> int:
        """The number of positives."""
        return int(self._space.limits.class_sizes[0])

    @property
    def n_neg(self) -> int:
        """The number of negatives."""
        return int(self._space.limits.class_sizes[1])

    @property
    def class_sizes(self) -> tuple[int, ...]:
        """The examples that each objective is a rate of: the negatives, then the positives."""
        return self.n_neg, self.n_pos

    @property
    def scores(self) -> FloatArray:
        """The scores in rising order; with groups, group by group."""
        return np.concatenate([group.rows()[0] for group in self._space.groups])

    @property
    def y(self) -> Any:
        """The label of each of `scores`."""
        return np.concatenate([group.rows()[1] for group in self._space.groups])

    def cheapest(
        self,
        costs: Costs,
        *,
        max_fnr: float | None = None,
        max_fpr: float | None = None,
        confidence: float | None = None,
    ) -> RuleType:
        """The rule of least expected cost within the caps; of equal ones, that which rejects least.

        Parameters
        ----------
        costs : Costs
            The price of each outcome.
        max_fnr, max_fpr, confidence : float, optional
            Limits on the error rates, as in `Front.best`. This `confidence` is theirs alone: the
            problem's own covers the caps on rejections. A grouped problem refuses it.

        Returns
        -------
        Rule or GroupedRule
            It need not be on the front, whose objectives do not count rejections.

        Raises
        ------
        ValueError
            If no rule meets the limits; the message gives the best that can be met. Also if a
            grouped problem is past the size that the manual states, which with limits is that of
            `exact_front`. `solve().cheapest(costs)` still works there.

        Examples
        --------
        >>> import costfront as cf
        >>> scores, y = [1, 2, 3, 4, 5, 6, 7, 8], [0, 0, 1, 0, 1, 0, 1, 1]
        >>> problem = cf.MOBAProblem(scores, y, max_reject_pos=0.25, max_reject_neg=0.25)
        >>> problem.cheapest(cf.Costs(fp=1, fn=5, rp=0.2, rn=0.2))  # a missed positive costs most
        Rule(t1=2.5, t2=4.5)
        """
        errors = ErrorLimits.build(max_fnr, max_fpr, confidence)
        return self._cheapest(check_costs(costs), errors)

    def _cheapest(self, costs: Costs, errors: ErrorLimits) -> RuleType:
        raise NotImplementedError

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
            f"{cuts.labels.positive!r}). pos_label may be wrong, or the scores need negating.",
            BackwardsScoresWarning,
        )
