"""The grouped MOBA problem."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from costfront.common.tables import check_aligned
from costfront.common.types import FloatArray, IntArray, Label, LabelArray
from costfront.decisions.costs import Costs
from costfront.decisions.grouped import GroupedRule, sorted_groups
from costfront.decisions.labels import labeled_scores
from costfront.decisions.spellings import declare
from costfront.moba.core.lines import Lines
from costfront.moba.grouped.exact import cheapest_pairs, cheapest_pairs_within, front_pairs
from costfront.moba.grouped.front import GroupedFront
from costfront.moba.grouped.sandwich import Sandwich
from costfront.moba.limits.caps import Caps
from costfront.moba.limits.error_rates import ErrorLimits
from costfront.moba.two_class.problem import TwoClassProblem, binary_caps, warn_if_backwards
from costfront.moba.two_class.roc import Roc
from costfront.moba.two_class.space import PairSpace, binary_lines


class GroupedSpace(PairSpace):
    """A line for each group."""

    def __init__(self, lines: Lines, caps: Caps, names: LabelArray) -> None:
        super().__init__(lines, caps)
        self.names = names

    @cached_property
    def rocs(self) -> list[Roc]:
        return [Roc.of(self.lines, group) for group in range(len(self.lines))]

    @cached_property
    def sandwich(self) -> Sandwich:
        return Sandwich(self, self.rocs)

    def exact(self) -> IntArray:
        return self.efficient(self.numbered(front_pairs(self.rocs, self.caps)))

    def numbered(self, pairs: IntArray) -> IntArray:
        """Rules as rows of cuts numbered across all lines, from cuts numbered within each group."""
        return (pairs + self.lines.first[:, None]).reshape(len(pairs), -1)


class GroupedMOBAProblem(TwoClassProblem[GroupedFront, GroupedRule]):
    """MOBA with a pair of thresholds for each group, such as a port, a flag or a branch.

    The counts of all groups are pooled, and MOBA's objectives and caps apply to the pooled counts.
    With one group it is `MOBAProblem`. The variables are t1 and t2 of each group in turn.

    Parameters
    ----------
    scores, y, max_reject_pos, max_reject_neg, max_reject, pos_label
        As in `MOBAProblem`.
    groups : array-like of shape (n,)
        Each row's group, which may be a tuple. A group may have one row, or rows of one class.
        Names that differ only in letter case or spacing are one group, unless their dtype is
        `category`.

    Attributes
    ----------
    groups : ndarray
        The distinct groups, sorted.
    scores, y, row_groups : ndarray
        The rows, by group and then by rising score.
    n_pos, n_neg, allowed_rejections
        As in `MOBAProblem`.

    Examples
    --------
    >>> import costfront as cf
    >>> scores, y = [1, 2, 3, 4, 5, 6], [0, 1, 1, 0, 0, 1]
    >>> ports = ["Oslo", "Oslo", "Oslo", "Riga", "Riga", "Riga"]
    >>> problem = cf.GroupedMOBAProblem(scores, y, ports)
    >>> rule = problem.exact_front().best("gmean")
    >>> rule["Oslo"], rule["Riga"]  # no single threshold is right for both
    (Rule(t1=1.5, t2=1.5), Rule(t1=5.5, t2=5.5))
    """

    space: GroupedSpace

    def __init__(
        self,
        scores: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike,
        *,
        max_reject_pos: float | None = None,
        max_reject_neg: float | None = None,
        max_reject: float | None = None,
        pos_label: Label = None,
    ) -> None:
        check_aligned(scores=scores, y=y, groups=groups)
        values, positive, self.labels = labeled_scores(scores, y, pos_label)
        codes, names = sorted_groups(groups, len(values))
        lines = binary_lines(values, positive, codes, len(names))
        caps = binary_caps(lines, max_reject_pos, max_reject_neg, max_reject)
        warn_if_backwards(Roc.of(binary_lines(values, positive)), self.labels)
        super().__init__(GroupedSpace(lines, caps, names))

    @property
    def groups(self) -> NDArray[Any]:
        """The distinct groups, sorted."""
        return self.space.names

    @property
    def row_groups(self) -> NDArray[Any]:
        """The group of each of `scores`."""
        lines = self.space.lines
        return np.repeat(self.groups, lines.below[lines.last].sum(axis=1))

    def __repr__(self) -> str:
        groups = "1 group" if len(self.groups) == 1 else f"{len(self.groups)} groups"
        return f"GroupedMOBAProblem({groups}, {self.describe()})"

    def exact_cheapest(self, costs: Costs, errors: ErrorLimits) -> GroupedRule:
        space = self.space
        if errors.for_groups().given:
            pairs = cheapest_pairs_within(space.rocs, space.caps, costs, errors)
        else:
            pairs = cheapest_pairs(space.rocs, space.caps, costs)
        if not len(pairs):
            raise errors.refusal("feasible rule", self.exact_front().confusion)
        return self.make_front(self.space.numbered(pairs))[0]

    def nearly_cheapest(self, costs: Costs, errors: ErrorLimits) -> GroupedRule:
        return self.make_front(self.space.sandwich.cheapest(costs, errors.for_groups()))[0]

    def bound_on_cost(self, costs: Costs, errors: ErrorLimits) -> float:
        return self.space.sandwich.cost_bound(costs, errors.for_groups())

    def isotonic_front(self) -> GroupedFront:
        return self.make_front(self.space.sandwich.inner_front())

    def bound_on_front(self) -> FloatArray:
        return self.space.sandwich.outer_front.copy()

    def make_front(self, cuts: IntArray) -> GroupedFront:
        return GroupedFront(**self.front_fields(cuts), groups=self.groups)

    def arguments(self) -> dict[str, Any]:
        return super().arguments() | {"groups": self.row_groups}

    def restore_state(self, state: dict[str, Any]) -> None:
        # The stored groups are already distinct, so names that look alike must not be merged now.
        arguments = state["arguments"] | {"groups": declare(state["arguments"]["groups"])}
        super().restore_state(state | {"arguments": arguments})
