"""The front of a multi-class problem."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from costfront._tables import check_aligned
from costfront._typing import FloatArray
from costfront.decisions.confusion import METRICS
from costfront.decisions.multiclass import (
    MulticlassConfusion,
    MulticlassRule,
    check_class_scores,
    find_classes,
)
from costfront.moba.front import BaseFront
from costfront.moba.multiclass.space import class_confusion, class_lines


@dataclass(frozen=True, eq=False, repr=False)
class MulticlassFront(BaseFront[MulticlassRule]):
    """Feasible, non-dominated rules of a `MulticlassMOBAProblem`, in sorted order. Never empty.

    `len`, indexing and iteration give its rules.

    Attributes
    ----------
    thresholds : ndarray of shape (n_rules, n_classes)
    confusion : MulticlassConfusion
        What each rule did on the problem's scores.
    classes : ndarray
    max_reject_class : dict
    max_reject : float or None
        The caps that were asked for.
    history : list
        pymoo's snapshot of each generation, after `solve(save_history=True)`.
    """

    thresholds: FloatArray
    confusion: MulticlassConfusion
    classes: NDArray[Any]
    max_reject_class: dict[Any, float]
    max_reject: float | None = None
    history: list[Any] = field(default_factory=list)

    @property
    def F(self) -> FloatArray:
        """Each class's error rate, of shape (n_rules, n_classes)."""
        return self.confusion.error_rates

    def evaluate(self, scores: ArrayLike, y: ArrayLike) -> pd.DataFrame:
        """Try every rule on other scores.

        Parameters
        ----------
        scores : array-like of shape (n, n_classes)
        y : array-like of shape (n,)

        Returns
        -------
        DataFrame
            The table of `to_frame` on these scores, with the column `cap_broken`.
        """
        check_aligned(scores=scores, y=y)
        values = check_class_scores(scores, self.classes)
        lines = class_lines(values, find_classes(y, len(values), self.classes))
        cuts = [
            line.values.searchsorted(own, "right")
            for line, own in zip(lines, self.thresholds.T, strict=True)
        ]
        confusion = class_confusion(lines, np.column_stack(cuts))
        broken = (confusion.reject_rates > list(self.max_reject_class.values())).any(axis=1)
        return self._table(confusion).assign(cap_broken=broken | self._over_total(confusion))

    def _rule(self, thresholds: FloatArray) -> MulticlassRule:
        return MulticlassRule(self.classes, thresholds)

    def _describe(self) -> str:
        return f"{len(self.classes)} classes"

    def _threshold_names(self) -> list[str]:
        return [f"t[{label}]" for label in self.classes]

    def _measures(self, confusion: MulticlassConfusion) -> pd.DataFrame:
        per_class = {"error": confusion.error_rates, "reject": confusion.reject_rates}
        columns = {
            f"{name}[{label}]": column
            for name, rates in per_class.items()
            for label, column in zip(self.classes, rates.T, strict=True)
        }
        return pd.DataFrame(columns | {m: getattr(confusion, m) for m in ("reject_rate", *METRICS)})
