"""The front of a grouped problem."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike, NDArray

from costfront.common.tables import check_aligned
from costfront.common.types import FloatArray, Label
from costfront.decisions.grouped import GroupedRule, find_groups
from costfront.decisions.labels import check_scores, encode_labels
from costfront.moba.limits.error_rates import ErrorLimits
from costfront.moba.two_class.front import TwoClassFront
from costfront.moba.two_class.space import binary_lines, pooled_confusion


@dataclass(frozen=True, eq=False, repr=False)
class GroupedFront(TwoClassFront[GroupedRule]):
    """The `Front` of a `GroupedMOBAProblem`: rules within the caps, in order of rising fpr.

    It is never empty. `len`, indexing and iteration give its rules, each a `GroupedRule`.

    Attributes
    ----------
    thresholds : ndarray of shape (n_rules, 2 × n_groups)
        t1 and t2 of each group in turn.
    groups : ndarray
        The groups, sorted.
    F, confusion, max_reject_pos, max_reject_neg, max_reject, labels, history
        As in `Front`. The counts are pooled over the groups.

    Examples
    --------
    >>> import costfront as cf
    >>> scores, y = [1, 2, 3, 4, 5, 6], [0, 1, 1, 0, 0, 1]
    >>> ports = ["Oslo", "Oslo", "Oslo", "Riga", "Riga", "Riga"]
    >>> front = cf.GroupedMOBAProblem(scores, y, ports).exact_front()
    >>> front.to_frame()[["t1[Oslo]", "t1[Riga]", "fpr", "fnr"]]
       t1[Oslo]  t1[Riga]  fpr  fnr
    0       1.5       5.5  0.0  0.0
    """

    groups: NDArray[Any] = field(kw_only=True)

    def evaluate(
        self, scores: ArrayLike, y: ArrayLike, groups: ArrayLike, *, pos_label: Label = None
    ) -> pd.DataFrame:
        """Try every rule on other scores.

        Parameters
        ----------
        scores, y, groups : array-like of shape (n,)
            Each new row's score, true label and group. A group that is new is refused.
        pos_label : optional
            The positive class; by default the front's own.

        Returns
        -------
        DataFrame
            As from `Front.evaluate`.
        """
        check_aligned(scores=scores, y=y, groups=groups)
        values = check_scores(scores)
        positive, _ = encode_labels(y, len(values), pos_label, self.labels)
        codes = find_groups(groups, len(values), self.groups)
        lines = binary_lines(values, positive, codes, len(self.groups))
        return self.checked_table(pooled_confusion(lines, lines.locate(self.thresholds)))

    def check_errors(self, errors: ErrorLimits) -> ErrorLimits:
        return errors.for_groups()

    def make_rule(self, thresholds: FloatArray) -> GroupedRule:
        return GroupedRule(self.groups, thresholds.reshape(-1, 2), labels=self.labels)

    def threshold_names(self) -> list[str]:
        return [f"{name}[{group}]" for group in self.groups for name in ("t1", "t2")]
