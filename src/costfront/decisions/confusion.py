"""The confusion matrix with rejection, and the measures that follow from it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from costfront.common.checks import check_choice
from costfront.common.stored import Stored
from costfront.common.types import FloatArray
from costfront.decisions.costs import Costs, check_costs

COUNTS = ("tp", "fn", "rp", "fp", "tn", "rn")
RATES = ("fpr", "fnr", "rpr", "rnr", "reject_rate")
METRICS = ("accuracy", "balanced_accuracy", "gmean", "f1")


def rate(count: Any, total: Any, empty: float) -> Any:
    """count / total, or `empty` where the total is 0."""
    share = np.where(total > 0, count / np.maximum(total, 1), empty)
    if share.ndim == 0:
        return float(share)
    return share


@dataclass(frozen=True)
class Confusion(Stored):
    """What a rule did with each class (Table 1 of the MOBA paper).

    Error rates and metrics count classified examples only. Reject rates and the expected
    cost count whole classes. Inside a `Front` each count is an array, one entry per rule.

    Parameters
    ----------
    tp, fn, rp : int
        Positives called positive, called negative, and rejected.
    fp, tn, rn : int
        Negatives called positive, called negative, and rejected.

    Attributes
    ----------
    fpr, fnr, tpr, tnr : float
        The shares of wrong and of right answers in each class.
    rpr, rnr, reject_rate : float
        The shares of the positives, of the negatives and of all examples that are rejected.
    accuracy, balanced_accuracy, gmean, f1 : float
        The metrics by which a front's `best` can choose.

    Examples
    --------
    >>> import costfront as cf
    >>> confusion = cf.Confusion(tp=6, fn=2, rp=2, fp=1, tn=9, rn=0)
    >>> confusion.fnr, confusion.fpr, confusion.reject_rate
    (0.25, 0.1, 0.1)
    """

    tp: Any
    fn: Any
    rp: Any
    fp: Any
    tn: Any
    rn: Any

    @property
    def fpr(self) -> Any:
        """FP / (FP + TN), or 1 where no negative is classified."""
        return rate(self.fp, self.fp + self.tn, 1.0)

    @property
    def fnr(self) -> Any:
        """FN / (FN + TP), or 1 where no positive is classified."""
        return rate(self.fn, self.fn + self.tp, 1.0)

    @property
    def tpr(self) -> Any:
        """Sensitivity, 1 - fnr."""
        return rate(self.tp, self.fn + self.tp, 0.0)

    @property
    def tnr(self) -> Any:
        """Specificity, 1 - fpr."""
        return rate(self.tn, self.fp + self.tn, 0.0)

    @property
    def rpr(self) -> Any:
        """The share of positives rejected."""
        return rate(self.rp, self.tp + self.fn + self.rp, 0.0)

    @property
    def rnr(self) -> Any:
        """The share of negatives rejected."""
        return rate(self.rn, self.fp + self.tn + self.rn, 0.0)

    @property
    def reject_rate(self) -> Any:
        """The share of all examples rejected."""
        return rate(self.rp + self.rn, self._n_examples, 0.0)

    @property
    def accuracy(self) -> Any:
        """The share of classified examples that are right."""
        return rate(self.tp + self.tn, self._classified, 0.0)

    @property
    def balanced_accuracy(self) -> Any:
        """(tpr + tnr) / 2, which the MOBA paper calls AUC."""
        return (self.tpr + self.tnr) / 2

    @property
    def gmean(self) -> Any:
        """√(tpr × tnr)."""
        return (self.tpr * self.tnr) ** 0.5

    @property
    def f1(self) -> Any:
        """2 TP / (2 TP + FP + FN)."""
        return rate(2 * self.tp, 2 * self.tp + self.fp + self.fn, 0.0)

    @property
    def _classified(self) -> Any:
        return self.tp + self.fn + self.fp + self.tn

    @property
    def _n_examples(self) -> Any:
        return self._classified + self.rp + self.rn

    def expected_cost(self, costs: Costs) -> Any:
        """The cost per example, rejected ones included (eq. 3 of the MOBA paper).

        Parameters
        ----------
        costs : Costs
            The price of each outcome.

        Returns
        -------
        float
            Or, inside a front, an array with an entry per rule.
        """
        check_costs(costs)
        total = sum(getattr(costs, name) * getattr(self, name) for name in COUNTS)
        return rate(total, self._n_examples, 0.0)


Metric = str | Callable[[Any], float]


def tabulate(confusion: Confusion) -> pd.DataFrame:
    """A row per rule, with every count, rate and metric."""
    return pd.DataFrame({name: getattr(confusion, name) for name in RATES + METRICS + COUNTS})


def merit(confusion: Any, criterion: Metric | Costs) -> FloatArray:
    """A value per rule, the higher the better."""
    if isinstance(criterion, Costs):
        if not isinstance(confusion, Confusion):
            raise TypeError("Costs price two classes. For more, pass a function of the confusion.")
        return -confusion.expected_cost(criterion)
    if not callable(criterion):
        return getattr(confusion, check_choice("metric", criterion, METRICS))
    values = np.array([float(criterion(one)) for one in _each_rule(confusion)])
    if np.isnan(values).any():
        raise ValueError("The metric returned NaN. Make it return -inf for a rule to avoid.")
    return values


def _each_rule(confusion: Any) -> Iterator[Any]:
    """The confusion of each rule of a front, with Python's integers where a field is one count."""
    fields = []
    for counts in vars(confusion).values():
        if counts.ndim == 1:
            counts = counts.tolist()
        fields.append(counts)
    return map(type(confusion), *fields)
