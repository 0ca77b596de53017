"""The rule with a pair of thresholds for each group."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from pandas.api.types import is_list_like

from costfront.common.checks import listing, read_only
from costfront.common.tables import as_pandas, check_aligned
from costfront.common.types import FloatArray, IntArray, Label, LabelArray
from costfront.decisions.confusion import Confusion
from costfront.decisions.labels import (
    Labels,
    at_least_one_row,
    check_scores,
    label_column,
    labeled_scores,
    sorted_labels,
)
from costfront.decisions.rule import BaseRule, Rule, count_decisions, decisions_between
from costfront.decisions.spellings import find_names, is_declared, usual_spellings


@dataclass(frozen=True, eq=False, repr=False)
class GroupedRule(BaseRule):
    """A `Rule` for each group. `rule[group]` gives one of them.

    Parameters
    ----------
    groups : array-like of shape (n_groups,)
        The groups' names.
    thresholds : array-like of shape (n_groups, 2)
        t1 ≤ t2 of each.
    labels : tuple, optional
        The negative and the positive label. A rule that a problem finds has them.

    Examples
    --------
    >>> import costfront as cf
    >>> rule = cf.GroupedRule(["Oslo", "Riga"], [[0.2, 0.4], [0.6, 0.8]])
    >>> rule["Riga"]
    Rule(t1=0.6, t2=0.8)
    """

    groups: NDArray[Any]
    thresholds: FloatArray
    labels: Labels | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        groups = np.array(as_groups(self.groups))
        thresholds = np.array(self.thresholds, dtype=np.float64)
        if thresholds.shape != (len(groups), 2) or not pd.Index(groups).is_unique:
            raise ValueError(
                f"A rule needs one row (t1, t2) for each of {len(set(groups))} distinct groups, "
                f"got thresholds of shape {thresholds.shape} for {len(groups)} groups."
            )
        t1, t2 = thresholds.T
        crossed = ~(t1 <= t2)  # unlike t1 > t2, this catches NaN
        if crossed.any():
            raise ValueError(f"A rule needs t1 <= t2, which fails for {listing(groups[crossed])}.")
        object.__setattr__(self, "groups", read_only(groups))
        object.__setattr__(self, "thresholds", read_only(thresholds))
        if self.labels:
            object.__setattr__(self, "labels", Labels(*self.labels))

    def __repr__(self) -> str:
        return f"GroupedRule(thresholds for {listing(self.groups, 5)})"

    def __getitem__(self, group: Label) -> Rule:
        (position,) = find_groups(_objects([group]), 1, self.groups)
        t1, t2 = self.thresholds[position]
        return Rule(t1, t2, labels=self.labels)

    def to_frame(self) -> pd.DataFrame:
        """The thresholds as a table.

        Returns
        -------
        DataFrame
            The columns `t1` and `t2`, with a row per group.
        """
        index = pd.Index(self.groups, name="group")
        return pd.DataFrame(self.thresholds.copy(), index=index, columns=["t1", "t2"])

    def decide(self, scores: ArrayLike, groups: ArrayLike) -> NDArray[np.int8]:
        """Decide each row by its group's thresholds.

        Parameters
        ----------
        scores, groups : array-like of shape (n,)
            Each row's score and group. A group that the rule has not seen is refused, by name.

        Returns
        -------
        ndarray of shape (n,)
            +1 for positive, -1 for negative and 0 for reject, whatever the labels are.

        Examples
        --------
        >>> import costfront as cf
        >>> rule = cf.GroupedRule(["Oslo", "Riga"], [[0.2, 0.4], [0.6, 0.8]])
        >>> rule.decide([0.5, 0.5, 0.7], ["Oslo", "Riga", "Riga"]).tolist()
        [1, -1, 0]
        """
        check_aligned(scores=scores, groups=groups)
        return self._decide(scores, groups)

    def evaluate(
        self, scores: ArrayLike, y: ArrayLike, groups: ArrayLike, *, pos_label: Label = None
    ) -> Confusion:
        """Count the outcomes on labeled scores.

        Parameters
        ----------
        scores, y, groups : array-like of shape (n,)
            Each row's score, true label and group.
        pos_label : optional
            The positive class; by default the rule's own.

        Returns
        -------
        Confusion
            Pooled over the groups.
        """
        check_aligned(scores=scores, y=y, groups=groups)
        values, positive, _ = labeled_scores(at_least_one_row(scores), y, pos_label, self.labels)
        return count_decisions(self._decide(values, groups), positive)

    def _decide(self, scores: ArrayLike, groups: Any) -> NDArray[np.int8]:
        values = check_scores(at_least_one_row(scores))
        groups = as_pandas(groups)
        is_one_tuple = isinstance(groups, tuple) and len(values) == 1 and len(groups) > 1
        if is_one_tuple or not is_list_like(groups):
            groups = _objects([groups])
        codes = find_groups(groups, len(values), self.groups)
        t1, t2 = self.thresholds[codes].T
        return decisions_between(values, t1, t2)


def as_groups(groups: Any) -> Any:
    """Keep each tuple of a list as one group's name. NumPy would spread it over columns."""
    if not isinstance(groups, list | tuple):
        return groups
    if any(isinstance(group, tuple) and len(group) > 1 for group in groups):
        return _objects(groups)
    return groups


def _objects(items: Sequence[Label]) -> NDArray[Any]:
    return np.fromiter(items, dtype=object, count=len(items))


def sorted_groups(groups: Any, n_rows: int, name: str = "groups") -> tuple[IntArray, NDArray[Any]]:
    """Each row's group number, and the sorted groups, each in its commonest spelling."""
    groups = as_pandas(groups)
    codes, names = sorted_labels(as_groups(groups), n_rows, name)
    if is_declared(groups):
        return codes, names
    usual = usual_spellings(names.tolist(), np.bincount(codes))
    kept, merged = np.unique(usual, return_inverse=True)
    return merged[codes], read_only(names[kept])


class Split(NamedTuple):
    """The rows that fit a model, and those that it then scores."""

    train: IntArray
    test: IntArray


def check_groups_apart(codes: IntArray, names: LabelArray, train: IntArray, test: IntArray) -> None:
    """Refuse a split that has rows of one group on both sides."""
    on_both_sides = np.intersect1d(codes[train], codes[test])
    if len(on_both_sides):
        raise ValueError(
            f"cv puts the groups {listing(names[on_both_sides], 3)} on both sides of a split, so "
            "the model would be judged on what it has seen. Pass a number as cv, or a splitter "
            "that uses groups, such as StratifiedGroupKFold."
        )


def find_groups(groups: Any, n_rows: int, known: LabelArray) -> IntArray:
    """Each row's position among the known groups."""
    values = label_column(as_groups(groups), n_rows, "groups")
    codes = find_names(values, known.tolist())
    unseen = codes < 0
    if unseen.any():
        raise ValueError(
            f"The rule has no thresholds for the groups {listing(pd.unique(values[unseen]))}. "
            f"It knows {listing(known)}. Check the spelling, or decide those rows by a pooled rule."
        )
    return codes
