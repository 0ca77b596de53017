"""The fronts of the problems with two classes."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from costfront.common.types import FloatArray
from costfront.decisions.confusion import Confusion, Metric, tabulate
from costfront.decisions.costs import Costs, check_costs
from costfront.decisions.labels import Labels
from costfront.moba.core.front import BaseFront, RuleType
from costfront.moba.limits.error_rates import ErrorLimits


@dataclass(frozen=True, eq=False, repr=False)
class TwoClassFront(BaseFront[RuleType]):
    """A front of rules for a positive and a negative class."""

    thresholds: FloatArray
    confusion: Confusion
    max_reject_pos: float
    max_reject_neg: float
    labels: Labels
    history: list[Any] = field(default_factory=list)
    max_reject: float | None = field(default=None, kw_only=True)

    def pickled_state(self) -> dict[str, Any]:
        return vars(self) | {"labels": tuple(self.labels)}

    def restore_state(self, state: dict[str, Any]) -> None:
        super().restore_state(state | {"labels": Labels(*state["labels"])})

    @property
    def F(self) -> FloatArray:
        """The objectives (fpr, fnr), of shape (n_rules, 2)."""
        return np.column_stack([self.confusion.fpr, self.confusion.fnr])

    def best(
        self,
        metric: Metric | Costs = "gmean",
        *,
        max_reject: float = 1.0,
        max_fnr: float | None = None,
        max_fpr: float | None = None,
        confidence: float | None = None,
    ) -> RuleType:
        """The rule with the highest metric; of equal ones, that which rejects least.

        Parameters
        ----------
        metric : {"gmean", "accuracy", "balanced_accuracy", "f1"}, callable or Costs
            A property of `Confusion`, or a function from one to a number. With `Costs` the
            cheapest rule is the best.
        max_reject : float
            Consider only the rules of this front that reject at most this share of all examples.
            The problem's own `max_reject` finds better ones, since it is a true constraint.
        max_fnr, max_fpr : float, optional
            Consider only the rules whose error rate, among the classified positives or
            negatives, is at most this.
        confidence : float, optional
            Make `max_fnr` and `max_fpr` hold on new data with this probability, and not just on
            the front's own scores. Not for a grouped front.

        Returns
        -------
        Rule or GroupedRule

        Raises
        ------
        UnmetLimitsError
            If no rule qualifies. The message gives the best limits that can be met.

        Examples
        --------
        >>> import costfront as cf
        >>> scores, y = [1, 2, 3, 4, 5, 6, 7, 8], [0, 0, 1, 0, 1, 0, 1, 1]
        >>> problem = cf.MOBAProblem(scores, y, max_reject_pos=0.25, max_reject_neg=0.25)
        >>> front = problem.exact_front()
        >>> front.best("gmean", max_fnr=0.1)
        Rule(t1=2.5, t2=4.5)
        >>> front.best(lambda confusion: -confusion.fpr)
        Rule(t1=4.5, t2=6.5)
        """
        errors = self.check_errors(ErrorLimits.build(max_fnr, max_fpr, confidence))
        allowed = self.rejecting_at_most(max_reject)
        candidates = Confusion(**{name: v[allowed] for name, v in vars(self.confusion).items()})
        within = errors.allows(candidates)
        if not within.any():
            raise errors.refusal("rule on this front", candidates)
        return self.best_of(allowed[within], metric)

    def cheapest(
        self,
        costs: Costs,
        *,
        max_reject: float = 1.0,
        max_fnr: float | None = None,
        max_fpr: float | None = None,
        confidence: float | None = None,
    ) -> RuleType:
        """The rule of least expected cost on this front.

        The objectives do not count rejections, so the problem's `cheapest` can find a cheaper one.

        Parameters
        ----------
        costs : Costs
            The price of each outcome.
        max_reject, max_fnr, max_fpr, confidence : float, optional
            As in `best`.

        Returns
        -------
        Rule or GroupedRule

        Examples
        --------
        >>> import costfront as cf
        >>> scores, y = [1, 2, 3, 4, 5, 6, 7, 8], [0, 0, 1, 0, 1, 0, 1, 1]
        >>> problem = cf.MOBAProblem(scores, y, max_reject_pos=0.25, max_reject_neg=0.25)
        >>> problem.exact_front().cheapest(cf.Costs(fp=5, fn=1, rp=0.2, rn=0.2))
        Rule(t1=4.5, t2=6.5)
        """
        return self.best(
            check_costs(costs),
            max_reject=max_reject,
            max_fnr=max_fnr,
            max_fpr=max_fpr,
            confidence=confidence,
        )

    def check_errors(self, errors: ErrorLimits) -> ErrorLimits:
        return errors

    def measures(self, confusion: Confusion) -> pd.DataFrame:
        return tabulate(confusion)

    def describe(self) -> str:
        return describe_caps(self)

    def checked_table(self, confusion: Confusion) -> pd.DataFrame:
        pos = confusion.rpr > self.max_reject_pos
        neg = confusion.rnr > self.max_reject_neg
        broken = pos | neg | self.over_total(confusion)
        return self.make_table(confusion).assign(
            pos_cap_broken=pos, neg_cap_broken=neg, cap_broken=broken
        )


def describe_caps(holder: Any) -> str:
    """The caps of a two-class problem or front, as they would be passed."""
    caps = {
        name: getattr(holder, name) for name in ("max_reject_pos", "max_reject_neg", "max_reject")
    }
    return ", ".join(f"{name}={cap:g}" for name, cap in caps.items() if cap is not None)
