"""The front of a `MOBAProblem`."""

from __future__ import annotations

from dataclasses import dataclass

import pandas as pd
from numpy.typing import ArrayLike

from costfront.common.types import FloatArray, Label
from costfront.decisions.rule import Rule
from costfront.moba.two_class.front import TwoClassFront
from costfront.moba.two_class.space import one_line, pooled_confusion


@dataclass(frozen=True, eq=False, repr=False)
class Front(TwoClassFront[Rule]):
    """The trade-off between the two error rates: rules within the caps, in order of rising fpr.

    From each rule to the next, fpr rises and fnr falls. A front is never empty. `len`, indexing
    and iteration give its rules. A `MOBAProblem` makes it, in `exact_front`, `solve` or `front`.

    Attributes
    ----------
    thresholds : ndarray of shape (n_rules, 2)
        (t1, t2), midway between neighbouring distinct scores.
    F : ndarray of shape (n_rules, 2)
        The objectives, fpr and fnr.
    confusion : Confusion
        What each rule did on the problem's scores: every field is an array.
    max_reject_pos, max_reject_neg, max_reject : float
        The caps that were asked for. The last may be None.
    labels : tuple
        The negative and the positive label.
    history : list
        pymoo's snapshot of each generation, after `solve(save_history=True)`.

    Examples
    --------
    >>> import costfront as cf
    >>> scores, y = [1, 2, 3, 4, 5, 6, 7, 8], [0, 0, 1, 0, 1, 0, 1, 1]
    >>> problem = cf.MOBAProblem(scores, y, max_reject_pos=0.25, max_reject_neg=0.25)
    >>> front = problem.exact_front()
    >>> len(front), front[0]
    (3, Rule(t1=4.5, t2=6.5))
    >>> front.to_frame()["reject_rate"].tolist()
    [0.25, 0.0, 0.25]
    """

    def evaluate(self, scores: ArrayLike, y: ArrayLike, *, pos_label: Label = None) -> pd.DataFrame:
        """Try every rule on other scores.

        Parameters
        ----------
        scores, y : array-like of shape (n,)
            New scores from the same model, and their true labels.
        pos_label : optional
            The positive class; by default the front's own.

        Returns
        -------
        DataFrame
            The table of `to_frame` on these scores, with the columns `pos_cap_broken`,
            `neg_cap_broken` and `cap_broken` (either of them, or `max_reject`).
        """
        line, _ = one_line(scores, y, pos_label, self.labels)
        return self.checked_table(pooled_confusion(line, line.locate(self.thresholds)))

    def make_rule(self, thresholds: FloatArray) -> Rule:
        return Rule(*thresholds, labels=self.labels)

    def threshold_names(self) -> list[str]:
        return ["t1", "t2"]
