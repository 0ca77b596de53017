"""The grouped MOBA problem."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from costfront._tables import check_aligned
from costfront._typing import IntArray
from costfront.decisions.costs import Costs, check_costs
from costfront.decisions.grouped import GroupedRule
from costfront.decisions.labels import labeled_scores, sorted_labels
from costfront.moba.binary import BinaryProblem, PairSpace, binary_limits, warn_if_backwards
from costfront.moba.cuts import Cuts
from costfront.moba.errors import ErrorLimits
from costfront.moba.grouped.exact import cheapest_pairs, cheapest_pairs_within, front_pairs
from costfront.moba.grouped.front import GroupedFront


class GroupedSpace(PairSpace):
    """A line for each group."""

    names: NDArray[Any]

    def exact(self) -> IntArray:
        return self.numbered(front_pairs(self.groups, self.limits))

    def numbered(self, pairs: IntArray) -> IntArray:
        """Rows of cuts in the one sequence, from each group's own cuts."""
        return (pairs + self.first[:, None]).reshape(len(pairs), -1)


class GroupedMOBAProblem(BinaryProblem[GroupedFront]):
    """MOBA with a pair of thresholds for each group, such as a port, a flag or a branch.

    The counts of all groups are pooled, and MOBA's objectives and caps apply to the pooled counts.
    With one group it is `MOBAProblem`. The variables are t1 and t2 of each group in turn.

    Parameters
    ----------
    scores, y, max_reject_pos, max_reject_neg, max_reject, pos_label
        As in `MOBAProblem`.
    groups : array-like of shape (n,)
        Each row's group. A group may have one row, or rows of one class.

    Attributes
    ----------
    groups : ndarray
        The distinct groups, sorted.
    scores, y, row_groups : ndarray
        The rows, by group and then by rising score.
    n_pos, n_neg, allowed_rejections
        As in `MOBAProblem`.
    """

    _space: GroupedSpace

    def __init__(
        self,
        scores: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike,
        *,
        max_reject_pos: float = 0.2,
        max_reject_neg: float = 0.2,
        max_reject: float | None = None,
        pos_label: Any = None,
    ) -> None:
        check_aligned(scores=scores, groups=groups)
        values, positive, labels = labeled_scores(scores, y, pos_label)
        codes, names = sorted_labels(groups, len(values), "groups")
        pooled = Cuts.sort(values, positive, labels)
        limits = binary_limits(pooled, max_reject_pos, max_reject_neg, max_reject)
        warn_if_backwards(pooled)
        members = np.split(np.argsort(codes), np.cumsum(np.bincount(codes))[:-1])
        space = GroupedSpace([Cuts.sort(values[k], positive[k], labels) for k in members], limits)
        space.names = names
        super().__init__(space)

    _rebuild = __init__

    @property
    def groups(self) -> NDArray[Any]:
        return self._space.names

    @property
    def row_groups(self) -> NDArray[Any]:
        return np.repeat(self.groups, [c.n_pos + c.n_neg for c in self._space.groups])

    def __repr__(self) -> str:
        groups = f"{len(self.groups)} group{'s' * (len(self.groups) > 1)}"
        return f"GroupedMOBAProblem({groups}, {self._describe()})"

    def cheapest(
        self,
        costs: Costs,
        *,
        max_fnr: float | None = None,
        max_fpr: float | None = None,
        confidence: float | None = None,
    ) -> GroupedRule:
        """The cheapest of all feasible rules; of equal ones, that which rejects least.

        Parameters
        ----------
        costs : Costs
        max_fnr, max_fpr : float, optional
            Limits on the pooled error rates. With them, the size limit is that of `exact_front`.
        confidence : None
            Refused: its promise covers one pair of thresholds only.

        Returns
        -------
        GroupedRule

        Raises
        ------
        ValueError
            Past the size that the manual states. `solve().cheapest(costs)` still works there.
        """
        errors = ErrorLimits.build(max_fnr, max_fpr, confidence).for_groups()
        task = self._space.groups, self._space.limits, check_costs(costs)
        pairs = cheapest_pairs_within(*task, errors) if errors.given else cheapest_pairs(*task)
        if not len(pairs):
            raise errors.refusal("feasible rule", self.exact_front().confusion)
        return self._front(self._space.numbered(pairs))[0]

    def _front(self, cuts: IntArray) -> GroupedFront:
        return GroupedFront(**self._front_fields(cuts), groups=self.groups)

    def _arguments(self) -> dict[str, Any]:
        return super()._arguments() | {"groups": self.row_groups}
