"""The front of a multi-class problem."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike, NDArray

from costfront.common.tables import check_aligned
from costfront.common.types import FloatArray
from costfront.decisions.confusion import METRICS
from costfront.decisions.multiclass import (
    MulticlassConfusion,
    MulticlassRule,
    check_class_scores,
    find_classes,
)
from costfront.moba.core.front import BaseFront
from costfront.moba.multiclass.space import class_confusion, class_lines


@dataclass(frozen=True, eq=False, repr=False)
class MulticlassFront(BaseFront[MulticlassRule]):
    """The trade-off between the classes' error rates: the front of a `MulticlassMOBAProblem`.

    Its rules are within the caps, and each is better than any other for some class. They are
    sorted by their error rates. It is never empty. `len`, indexing and iteration give its rules.

    Attributes
    ----------
    thresholds : ndarray of shape (n_rules, n_classes)
        The threshold of each predicted class.
    F : ndarray of shape (n_rules, n_classes)
        The objectives: the error rate of each true class.
    confusion : MulticlassConfusion
        What each rule did on the problem's scores.
    classes : ndarray
        The sorted labels.
    max_reject_class : dict
        The cap of each class.
    max_reject : float or None
        The cap on all rejections.
    history : list
        pymoo's snapshot of each generation, after `solve(save_history=True)`.

    Examples
    --------
    >>> import costfront as cf
    >>> scores = [[0.8, 0.1, 0.1], [0.4, 0.3, 0.3], [0.1, 0.8, 0.1], [0.1, 0.1, 0.8]]
    >>> y = ["cat", "dog", "dog", "fox"]
    >>> front = cf.MulticlassMOBAProblem(scores, y, max_reject_class=0).exact_front()
    >>> front.F.tolist()  # with no rejections, one of the two dogs is called a cat
    [[0.0, 0.5, 0.0]]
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
            New scores from the same model.
        y : array-like of shape (n,)
            Their true labels.

        Returns
        -------
        DataFrame
            The table of `to_frame` on these scores, with the column `cap_broken`.
        """
        check_aligned(scores=scores, y=y)
        values = check_class_scores(scores, self.classes)
        lines = class_lines(values, find_classes(y, len(values), self.classes))
        confusion = class_confusion(lines, lines.locate(self.thresholds))
        broken = (confusion.reject_rates > list(self.max_reject_class.values())).any(axis=1)
        return self.make_table(confusion).assign(cap_broken=broken | self.over_total(confusion))

    def make_rule(self, thresholds: FloatArray) -> MulticlassRule:
        return MulticlassRule(self.classes, thresholds)

    def describe(self) -> str:
        return f"{len(self.classes)} classes"

    def threshold_names(self) -> list[str]:
        return [f"t[{label}]" for label in self.classes]

    def measures(self, confusion: MulticlassConfusion) -> pd.DataFrame:
        per_class = {"error": confusion.error_rates, "reject": confusion.reject_rates}
        columns = {
            f"{name}[{label}]": column
            for name, rates in per_class.items()
            for label, column in zip(self.classes, rates.T, strict=True)
        }
        return pd.DataFrame(columns | {m: getattr(confusion, m) for m in ("reject_rate", *METRICS)})
