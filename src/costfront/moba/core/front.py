"""A set of efficient rules, and ways to choose one."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd

from costfront.common.checks import check_share, read_only
from costfront.common.stored import Stored
from costfront.common.types import FloatArray, IntArray
from costfront.decisions.confusion import Metric, merit
from costfront.decisions.costs import Costs

RuleType = TypeVar("RuleType")


class BaseFront(Stored, Generic[RuleType]):
    """What the fronts of all MOBA problems share. Each kind is a frozen dataclass."""

    thresholds: FloatArray
    confusion: Any
    max_reject: float | None

    def __post_init__(self) -> None:
        for array in (self.thresholds, *vars(self.confusion).values()):
            read_only(array)

    def restore_state(self, state: dict[str, Any]) -> None:
        super().restore_state({"max_reject": None} | state)
        self.__post_init__()

    @property
    def F(self) -> FloatArray:
        raise NotImplementedError

    def make_rule(self, thresholds: FloatArray) -> RuleType:
        raise NotImplementedError

    def threshold_names(self) -> list[str]:
        raise NotImplementedError

    def measures(self, confusion: Any) -> pd.DataFrame:
        raise NotImplementedError

    def describe(self) -> str:
        raise NotImplementedError

    def __len__(self) -> int:
        return len(self.thresholds)

    def __getitem__(self, index: int) -> RuleType:
        return self.make_rule(self.thresholds[operator.index(index)])

    def __iter__(self) -> Iterator[RuleType]:
        return map(self.make_rule, self.thresholds)

    def __repr__(self) -> str:
        rules = "1 rule" if len(self) == 1 else f"{len(self)} rules"
        return f"{type(self).__name__}({rules}, {self.describe()})"

    def to_frame(self) -> pd.DataFrame:
        """The front as a table.

        Returns
        -------
        DataFrame
            A row per rule, with its thresholds, rates and metrics on the problem's scores.
        """
        return self.make_table(self.confusion)

    def best(self, metric: Metric | Costs = "gmean", *, max_reject: float = 1.0) -> RuleType:
        """The rule with the highest metric; of equal ones, that which rejects least.

        Parameters
        ----------
        metric : {"gmean", "accuracy", "balanced_accuracy", "f1"}, callable or Costs
            A property of `MulticlassConfusion`, or a function from one to a number. `Costs` are
            for two-class fronts only.
        max_reject : float
            Consider only the rules of this front that reject at most this share of all examples.
            The problem's own `max_reject` finds better ones, since it is a true constraint.

        Returns
        -------
        MulticlassRule

        Examples
        --------
        >>> import costfront as cf
        >>> scores = [[0.8, 0.1, 0.1], [0.4, 0.3, 0.3], [0.1, 0.8, 0.1], [0.1, 0.1, 0.8]]
        >>> y = ["cat", "dog", "dog", "fox"]
        >>> front = cf.MulticlassMOBAProblem(scores, y, max_reject_class=0.5).exact_front()
        >>> front.best("balanced_accuracy").decide(scores).tolist()
        [0, -1, 1, 2]
        """
        return self.best_of(self.rejecting_at_most(max_reject), metric)

    def rejecting_at_most(self, max_reject: float) -> IntArray:
        rejected = self.confusion.reject_rate
        allowed = np.flatnonzero(rejected <= check_share("max_reject", max_reject))
        if not allowed.size:
            raise ValueError(
                f"No rule on this front rejects at most {max_reject:g}: the least is "
                f"{rejected.min():.4g}. Raise max_reject, or give it to the problem itself."
            )
        return allowed

    def best_of(self, allowed: IntArray, metric: Metric | Costs) -> RuleType:
        values = merit(self.confusion, metric)[allowed]
        tied = allowed[np.isclose(values, values.max(), rtol=1e-15, atol=0)]
        return self[tied[self.confusion.reject_rate[tied].argmin()]]

    def make_table(self, confusion: Any) -> pd.DataFrame:
        thresholds = pd.DataFrame(self.thresholds, columns=self.threshold_names(), copy=True)
        return thresholds.join(self.measures(confusion))

    def over_total(self, confusion: Any) -> Any:
        """Whether each rule breaks the cap on all rejections."""
        cap = 1 if self.max_reject is None else self.max_reject
        return confusion.reject_rate > cap
