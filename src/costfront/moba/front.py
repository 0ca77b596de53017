"""A set of efficient rules, and ways to choose one."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from costfront._checks import check_share, read_only
from costfront._stored import Stored
from costfront._typing import FloatArray, IntArray
from costfront.decisions.confusion import Confusion, Metric, merit, tabulate
from costfront.decisions.costs import Costs, check_costs
from costfront.decisions.labels import Labels
from costfront.decisions.rule import Rule
from costfront.moba.cuts import Cuts
from costfront.moba.errors import ErrorLimits

RuleType = TypeVar("RuleType")


class BaseFront(Stored, Generic[RuleType]):
    """What the fronts of the whole family share. Each kind is a frozen dataclass."""

    thresholds: FloatArray
    confusion: Any
    max_reject: float | None

    def __post_init__(self) -> None:
        for array in (self.thresholds, *vars(self.confusion).values()):
            read_only(array)

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore({"max_reject": None} | state)
        self.__post_init__()

    @property
    def F(self) -> FloatArray:
        raise NotImplementedError

    def _rule(self, thresholds: FloatArray) -> RuleType:
        raise NotImplementedError

    def _threshold_names(self) -> list[str]:
        raise NotImplementedError

    def _measures(self, confusion: Any) -> pd.DataFrame:
        raise NotImplementedError

    def _describe(self) -> str:
        raise NotImplementedError

    def __len__(self) -> int:
        return len(self.thresholds)

    def __getitem__(self, index: int) -> RuleType:
        return self._rule(self.thresholds[operator.index(index)])

    def __iter__(self) -> Iterator[RuleType]:
        return map(self._rule, self.thresholds)

    def __repr__(self) -> str:
        rules = f"{len(self)} rule{'s' * (len(self) > 1)}"
        return f"{type(self).__name__}({rules}, {self._describe()})"

    def to_frame(self) -> pd.DataFrame:
        """A row per rule, with its thresholds, rates and metrics."""
        return self._table(self.confusion)

    def best(self, metric: Metric | Costs = "gmean", *, max_reject: float = 1.0) -> RuleType:
        """The rule with the highest metric; of equal ones, that which rejects least.

        Parameters
        ----------
        metric : {"gmean", "accuracy", "balanced_accuracy", "f1"}, callable or Costs
            A callable takes one rule's confusion and returns a number.
        max_reject : float
            Consider only the rules of this front that reject at most this share of all examples.
            The problem's own `max_reject` finds better ones, since it is a true constraint.

        Returns
        -------
        rule
        """
        return self._best_of(self._rejecting_at_most(max_reject), metric)

    def _rejecting_at_most(self, max_reject: float) -> IntArray:
        rejected = self.confusion.reject_rate
        allowed = np.flatnonzero(rejected <= check_share("max_reject", max_reject))
        if not allowed.size:
            raise ValueError(
                f"No rule on this front rejects at most {max_reject:g}: the least is "
                f"{rejected.min():.4g}. Raise max_reject, or give it to the problem itself."
            )
        return allowed

    def _best_of(self, allowed: IntArray, metric: Metric | Costs) -> RuleType:
        values = merit(self.confusion, metric)[allowed]
        tied = allowed[np.isclose(values, values.max(), rtol=1e-15, atol=0)]
        return self[tied[self.confusion.reject_rate[tied].argmin()]]

    def _table(self, confusion: Any) -> pd.DataFrame:
        thresholds = pd.DataFrame(self.thresholds, columns=self._threshold_names(), copy=True)
        return thresholds.join(self._measures(confusion))

    def _over_total(self, confusion: Any) -> Any:
        return confusion.reject_rate > (1 if self.max_reject is None else self.max_reject)


@dataclass(frozen=True, eq=False, repr=False)
class BinaryFront(BaseFront[RuleType]):
    """A front of rules for a positive and a negative class."""

    thresholds: FloatArray
    confusion: Confusion
    max_reject_pos: float
    max_reject_neg: float
    labels: Labels
    history: list[Any] = field(default_factory=list)
    max_reject: float | None = field(default=None, kw_only=True)

    def _state(self) -> dict[str, Any]:
        return vars(self) | {"labels": tuple(self.labels)}

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state | {"labels": Labels(*state["labels"])})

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
            A callable takes one rule's confusion and returns a number.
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
        rule

        Raises
        ------
        ValueError
            If no rule qualifies. The message gives the best limits that can be met.

        Examples
        --------
        >>> import costfront as cf
        >>> problem = cf.get_problem("moba/german")
        >>> rule = problem.exact_front().best("gmean", max_fnr=0.1, confidence=0.95)
        >>> rule.evaluate(problem.scores, problem.y).fnr < 0.06  # well within, to be safe
        True
        """
        errors = self._check_errors(ErrorLimits.build(max_fnr, max_fpr, confidence))
        allowed = self._rejecting_at_most(max_reject)
        candidates = Confusion(**{name: v[allowed] for name, v in vars(self.confusion).items()})
        if not (within := errors.allows(candidates)).any():
            raise errors.refusal("rule on this front", candidates)
        return self._best_of(allowed[within], metric)

    def cheapest(self, costs: Costs, **limits: float | None) -> RuleType:
        """The rule of least expected cost on this front.

        The objectives do not count rejections, so the problem's `cheapest` can find a cheaper one.

        Parameters
        ----------
        costs : Costs
        **limits
            `max_reject`, `max_fnr`, `max_fpr` and `confidence`, as in `best`.

        Returns
        -------
        rule
        """
        return self.best(check_costs(costs), **limits)  # type: ignore[arg-type]

    def _check_errors(self, errors: ErrorLimits) -> ErrorLimits:
        return errors

    def _measures(self, confusion: Confusion) -> pd.DataFrame:
        return tabulate(confusion)

    def _describe(self) -> str:
        return describe_caps(self)

    def _checked_table(self, confusion: Confusion) -> pd.DataFrame:
        pos, neg = confusion.rpr > self.max_reject_pos, confusion.rnr > self.max_reject_neg
        broken = pos | neg | self._over_total(confusion)
        return self._table(confusion).assign(
            pos_cap_broken=pos, neg_cap_broken=neg, cap_broken=broken
        )


@dataclass(frozen=True, eq=False, repr=False)
class Front(BinaryFront[Rule]):
    """Feasible, non-dominated rules with distinct objectives, sorted by fpr. Never empty.

    A `MOBAProblem` makes these. `len`, indexing and iteration give its rules.

    Attributes
    ----------
    thresholds : ndarray of shape (n_rules, 2)
        (t1, t2), midway between neighbouring distinct scores.
    confusion : Confusion
        What each rule did on the problem's scores: every field is an array.
    max_reject_pos, max_reject_neg, max_reject : float
        The caps that were asked for. The last may be None.
    labels : tuple
        The negative and the positive label.
    history : list
        pymoo's snapshot of each generation, after `solve(save_history=True)`.
    """

    def evaluate(self, scores: ArrayLike, y: ArrayLike, *, pos_label: Any = None) -> pd.DataFrame:
        """Try every rule on other scores.

        Parameters
        ----------
        scores, y : array-like of shape (n,)
        pos_label : optional
            By default the front's own.

        Returns
        -------
        DataFrame
            The table of `to_frame` on these scores, with the columns `pos_cap_broken`,
            `neg_cap_broken` and `cap_broken` (either of them, or `max_reject`).
        """
        cuts = Cuts.build(scores, y, pos_label, self.labels)
        return self._checked_table(cuts.confusion(*cuts.locate(self.thresholds).T))

    def _rule(self, thresholds: FloatArray) -> Rule:
        return Rule(*thresholds, labels=self.labels)

    def _threshold_names(self) -> list[str]:
        return ["t1", "t2"]


def describe_caps(holder: Any) -> str:
    """The caps of a two-class problem or front, as they would be passed."""
    caps = {
        name: getattr(holder, name) for name in ("max_reject_pos", "max_reject_neg", "max_reject")
    }
    return ", ".join(f"{name}={cap:g}" for name, cap in caps.items() if cap is not None)
