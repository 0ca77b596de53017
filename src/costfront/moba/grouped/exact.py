"""The exact front and the exact cheapest rule of a grouped problem.

Each function builds a table over the counts of all groups together (see `tables.py`), picks cells
of it, and gives the cuts that lead to them: an array of shape (rules, groups, 2), in each group's
own numbering.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from costfront.common.conditions import TooLargeError
from costfront.common.types import FloatArray, IntArray
from costfront.decisions.confusion import Confusion
from costfront.decisions.costs import Costs
from costfront.moba.core.space import error_rate
from costfront.moba.grouped.tables import GroupChoices, Table, optimise, unreachable
from costfront.moba.limits.caps import Caps
from costfront.moba.limits.error_rates import ErrorLimits
from costfront.moba.two_class.roc import Roc
from costfront.multiobjective.dominance import efficient

MAX_TABLE_BYTES = 10**8
MAX_WORK = 4 * 10**11  # a table's bytes times the distinct scores, each of which takes a pass
_COST_ROUNDING = 1e-14  # relative: costs that differ by less are equal
_FRONT_REMEDY = 'At any size, solve("isotonic") comes near it, and outer_front() bounds it.'
_COST_REMEDY = "At any size, cheapest(costs, exact=False) comes near it, and cost_bound bounds it."


def front_pairs(groups: Sequence[Roc], caps: Caps) -> IntArray:
    """The cuts of each efficient rule."""
    counts = _CountTable(groups, caps, "The exact front", _FRONT_REMEDY)

    def choose(table: Table) -> IntArray:
        # FN and RP fix fnr, so of their cells only the one with the least fpr can be efficient.
        all_rn = np.arange(table.shape[2])
        over_total = np.add.outer(np.arange(table.shape[1]), all_rn) > caps.total
        best_rn = np.empty(table.shape[:2], dtype=np.int64)
        least_fpr = np.empty(table.shape[:2])
        for depth, not_tn in enumerate(table):
            fpr = error_rate(not_tn - all_rn, counts.n_neg - not_tn.astype(np.int64))
            fpr[over_total | (not_tn > counts.n_neg)] = np.inf
            best_rn[depth] = fpr.argmin(axis=1)
            least_fpr[depth] = fpr.min(axis=1)

        fn, rp = np.nonzero(np.isfinite(least_fpr))
        rn = best_rn[fn, rp]
        F = np.column_stack([least_fpr[fn, rp], error_rate(fn, counts.n_pos - fn - rp)])
        # As on one line, the last tie goes to the rule with the lowest cuts.
        height = fn + counts.n_neg - table[fn, rp, rn].astype(np.int64)
        if counts.mirrored:
            height = -height
        return np.column_stack([fn, rp, rn])[efficient(F, rp + rn, height)]

    return counts.pairs(choose, Roc.useful)


def cheapest_pairs(groups: Sequence[Roc], caps: Caps, costs: Costs) -> IntArray:
    """The cuts of the one rule of least cost.

    The table has no depth, and holds the least cost of the classified examples for each (RP, RN).
    """
    most_rp, most_rn = caps.per_class()
    n_cells = (most_rp + 1) * (most_rn + 1)
    _check_size("The cheapest rule", _COST_REMEDY, groups, n_cells * np.dtype(np.float64).itemsize)

    def choices(roc: Roc) -> GroupChoices:
        below = costs.fn * roc.pos + costs.tn * roc.neg
        above = costs.tp * (roc.n_pos - roc.pos) + costs.fp * (roc.n_neg - roc.neg)
        return GroupChoices(roc, *_worth_trying(costs, roc), np.zeros_like(roc.pos), below, above)

    def choose(table: Table) -> IntArray:
        rp, rn = np.indices(table.shape[1:]).reshape(2, -1)
        classifying = table.ravel()
        rejecting = costs.rp * rp + costs.rn * rn
        total = np.where(rp + rn > caps.total, np.inf, classifying + rejecting)
        best = total.argmin()
        rounding = _COST_ROUNDING * (abs(classifying[best]) + abs(rejecting[best]))
        best = np.where(total <= total[best] + rounding, rp + rn, np.inf).argmin()
        return np.array([[0, rp[best], rn[best]]])

    return optimise([choices(roc) for roc in groups], (most_rp, most_rn), choose)


def cheapest_pairs_within(
    groups: Sequence[Roc], caps: Caps, costs: Costs, errors: ErrorLimits
) -> IntArray:
    """As `cheapest_pairs` under limits on the errors, or no pairs where no rule meets them."""
    if costs.fp < costs.tn or costs.fn < costs.tp:
        raise ValueError(
            "With max_fnr or max_fpr, a grouped problem needs errors that cost at least as much "
            "as right answers. Check that fp ≥ tn and fn ≥ tp."
        )
    counts = _CountTable(groups, caps, "The cheapest rule under limits on the errors", _COST_REMEDY)

    def choose(table: Table) -> IntArray:
        # The cheapest cell of each depth, and its cost.
        cells = []
        least = []
        for depth, not_tn in enumerate(table):
            rp, rn = np.nonzero(not_tn <= counts.n_neg)
            confusion = counts.confusion(depth, rp, rn, not_tn[rp, rn].astype(np.int64))
            allowed = np.flatnonzero(errors.allows(confusion) & (rp + rn <= caps.total))
            if len(allowed):
                cost = confusion.expected_cost(costs)[allowed]
                best = allowed[_cheapest(cost, (rp + rn)[allowed])]
                cells.append((depth, rp[best], rn[best]))
                least.append(cost.min())
        if not cells:
            return np.empty((0, 3), dtype=np.int64)
        rejected = np.array([rp + rn for _, rp, rn in cells])
        return np.array([cells[_cheapest(np.array(least), rejected)]])

    return counts.pairs(choose, partial(_worth_trying, costs))


class _CountTable:
    """The table of the best pooled counts, indexed by (FN, RP, RN).

    For given FN, RP and RN, fewer false positives are better. So the table holds the least
    FP + RN, which the lower cuts alone decide, at the depth FN. Where the positives are the
    larger class, the table is smaller with the classes' roles exchanged.
    """

    def __init__(self, groups: Sequence[Roc], caps: Caps, purpose: str, remedy: str) -> None:
        self.groups = groups
        self.n_pos, self.n_neg = caps.class_sizes.tolist()
        self.most_rejected = caps.per_class()
        self.mirrored = self.n_pos > self.n_neg
        if self.mirrored:
            self.groups = [roc.mirrored() for roc in groups]
            self.n_pos, self.n_neg = self.n_neg, self.n_pos
            self.most_rejected.reverse()
        self.dtype = np.dtype(np.uint16 if self.n_neg < unreachable(np.uint16) else np.uint32)
        most_rp, most_rn = self.most_rejected
        n_cells = (self.n_pos + 1) * (most_rp + 1) * (most_rn + 1)
        _check_size(purpose, remedy, groups, n_cells * self.dtype.itemsize)

    def confusion(self, depth: int, rp: IntArray, rn: IntArray, not_tn: IntArray) -> Confusion:
        """What some cells of one depth stand for, in the user's classes."""
        fn = np.full(len(rp), depth)
        tp = self.n_pos - fn - rp
        fp = not_tn - rn
        tn = self.n_neg - not_tn
        if self.mirrored:
            return Confusion(tp=tn, fn=fp, rp=rn, fp=fn, tn=tp, rn=rp)
        return Confusion(tp=tp, fn=fn, rp=rp, fp=fp, tn=tn, rn=rn)

    def pairs(
        self,
        choose: Callable[[Table], IntArray],
        cuts_to_try: Callable[[Roc], tuple[IntArray, IntArray]],
    ) -> IntArray:
        """The cuts behind the cells that `choose` picks."""
        choices = []
        for roc in self.groups:
            not_tn = (roc.n_neg - roc.neg).astype(self.dtype)
            nothing = np.zeros_like(not_tn)
            choices.append(GroupChoices(roc, *cuts_to_try(roc), roc.pos, not_tn, nothing))
        pairs = optimise(choices, self.most_rejected, choose)
        if not self.mirrored:
            return pairs
        last = np.array([roc.last for roc in self.groups])
        return last[:, None] - pairs[:, :, ::-1]


def _worth_trying(costs: Costs, roc: Roc) -> tuple[IntArray, IntArray]:
    """The lower and the upper cuts among which a cheapest rule is found."""
    if costs.tn <= min(costs.rn, costs.fp) and costs.tp <= min(costs.rp, costs.fn):
        return roc.useful()
    every_cut = np.arange(roc.last + 1)
    return every_cut, every_cut


def _cheapest(cost: FloatArray, rejected: IntArray) -> int:
    """The position of the least cost; of those equal up to rounding, that which rejects least."""
    tied = np.isclose(cost, cost.min(), rtol=_COST_ROUNDING, atol=0)
    return int(np.where(tied, rejected, np.inf).argmin())


def _check_size(purpose: str, remedy: str, groups: Sequence[Roc], size: int) -> None:
    n_scores = sum(roc.last for roc in groups)
    limit = min(MAX_TABLE_BYTES, MAX_WORK // n_scores)
    if size > limit:
        raise TooLargeError(
            f"{purpose} needs a table of {size / 1e6:,.1f} MB, and the limit for {n_scores:,} "
            f"distinct scores is {limit / 1e6:,.1f} MB. {remedy}"
        )
