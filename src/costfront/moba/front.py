"""A set of efficient rules, and ways to choose one."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from costfront._checks import check_share, read_only
from costfront._stored import Stored
from costfront._typing import FloatArray
from costfront.decisions.confusion import Confusion, Metric, merit, tabulate
from costfront.decisions.costs import Costs, check_costs
from costfront.decisions.labels import Labels
from costfront.decisions.rule import Rule
from costfront.moba.cuts import Cuts


@dataclass(frozen=True, eq=False, repr=False)
class Front(Stored):
    """Feasible, non-dominated rules with distinct objectives, sorted by fpr. Never empty.

    A `MOBAProblem` makes these. `len`, indexing and iteration give its rules.

    Attributes
    ----------
    thresholds : ndarray of shape (n_rules, 2)
        (t1, t2), midway between neighbouring distinct scores.
    confusion : Confusion
        What each rule did on the problem's scores: every field is an array.
    max_reject_pos, max_reject_neg : float
        The caps that were asked for.
    labels : tuple
        The negative and the positive label.
    history : list
        pymoo's snapshot of each generation, after `solve(save_history=True)`.
    """

    thresholds: FloatArray
    confusion: Confusion
    max_reject_pos: float
    max_reject_neg: float
    labels: Labels
    history: list[Any] = field(default_factory=list)

    def __post_init__(self) -> None:
        for array in (self.thresholds, *vars(self.confusion).values()):
            read_only(array)

    def _state(self) -> dict[str, Any]:
        return vars(self) | {"labels": tuple(self.labels)}

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state | {"labels": Labels(*state["labels"])})
        self.__post_init__()

    @property
    def F(self) -> FloatArray:
        """The objectives (fpr, fnr), of shape (n_rules, 2)."""
        return np.column_stack([self.confusion.fpr, self.confusion.fnr])

    def __len__(self) -> int:
        return len(self.thresholds)

    def __getitem__(self, index: int) -> Rule:
        t1, t2 = self.thresholds[operator.index(index)]
        return Rule(t1, t2, labels=self.labels)

    def __iter__(self) -> Iterator[Rule]:
        return (self[index] for index in range(len(self)))

    def __repr__(self) -> str:
        return (
            f"Front({len(self)} rule{'s' * (len(self) > 1)}, "
            f"max_reject_pos={self.max_reject_pos:g}, max_reject_neg={self.max_reject_neg:g})"
        )

    def to_frame(self) -> pd.DataFrame:
        """A row per rule: t1, t2, and its rates, metrics and counts."""
        return self._table(self.confusion)

    def evaluate(self, scores: ArrayLike, y: ArrayLike, *, pos_label: Any = None) -> pd.DataFrame:
        """The table of `to_frame` on other scores, saying where a cap is broken.

        It adds the columns `pos_cap_broken`, `neg_cap_broken` and `cap_broken` (either).
        """
        cuts = Cuts.build(scores, y, pos_label, self.labels)
        table = self._table(cuts.confusion(*cuts.locate(self.thresholds).T))
        pos, neg = table["rpr"] > self.max_reject_pos, table["rnr"] > self.max_reject_neg
        return table.assign(pos_cap_broken=pos, neg_cap_broken=neg, cap_broken=pos | neg)

    def cheapest(self, costs: Costs) -> Rule:
        """The rule of least expected cost on this front.

        The objectives do not count rejections, so `MOBAProblem.cheapest` can find a cheaper one.
        """
        return self.best(check_costs(costs))

    def best(self, metric: Metric | Costs = "gmean", *, max_reject: float = 1.0) -> Rule:
        """The rule with the highest metric; of equal ones, that which rejects least.

        Parameters
        ----------
        metric : {"gmean", "accuracy", "balanced_accuracy", "f1"}, callable or Costs
            A callable takes one rule's `Confusion` and returns a number.
        max_reject : float
            Consider only the rules that reject at most this share of all examples.
        """
        rejected = self.confusion.reject_rate
        allowed = np.flatnonzero(rejected <= check_share("max_reject", max_reject))
        if not allowed.size:
            raise ValueError(
                f"No rule on this front rejects at most {max_reject:g}: the least is "
                f"{rejected.min():.4g}. Raise max_reject, or solve again with lower caps."
            )
        values = merit(self.confusion, metric)[allowed]
        tied = allowed[np.isclose(values, values.max(), rtol=1e-15, atol=0)]
        return self[tied[rejected[tied].argmin()]]

    def _table(self, confusion: Confusion) -> pd.DataFrame:
        thresholds = pd.DataFrame(self.thresholds, columns=["t1", "t2"], copy=True)
        return thresholds.join(tabulate(confusion))


def hypervolume(F: FloatArray) -> float:
    """The area that a front's objectives dominate, up to the point (1, 1)."""
    return float(np.diff(F[:, 0], append=1) @ (1 - F[:, 1]))
