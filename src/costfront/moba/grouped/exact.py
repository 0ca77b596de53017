"""The exact front and the exact cheapest rule of a grouped problem."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from costfront._conditions import TooLargeError
from costfront._typing import FloatArray, IntArray
from costfront.decisions.confusion import Confusion
from costfront.decisions.costs import Costs
from costfront.moba.binary.roc import Cuts
from costfront.moba.core.indicators import efficient
from costfront.moba.core.lines import error_rate
from costfront.moba.grouped.tables import Table, Walk, optimise, unreachable
from costfront.moba.limits.caps import Limits
from costfront.moba.limits.error_rates import ErrorLimits

MAX_TABLE_BYTES = 10**8
MAX_WORK = 4 * 10**11  # a table's bytes times the distinct scores, each of which takes a pass


def front_pairs(groups: Sequence[Cuts], limits: Limits) -> IntArray:
    """Each group's pair of cuts for each efficient rule, of shape (rules, groups, 2)."""
    counts = _Counts(groups, limits, "The exact front")
    n_pos, n_neg = counts.sizes

    def choose(table: Table) -> IntArray:
        rejected = np.arange(table.shape[2])
        over = np.add.outer(np.arange(table.shape[1]), rejected) > limits.total
        best_rn, least = np.empty(table.shape[:2], dtype=np.int64), np.empty(table.shape[:2])
        for depth, above in enumerate(table):
            rates = error_rate(above - rejected, n_neg - above.astype(np.int64))
            rates[over | (above > n_neg)] = np.inf
            best_rn[depth], least[depth] = rates.argmin(axis=1), rates.min(axis=1)
        fn, rp = np.nonzero(np.isfinite(least))
        rn, fpr = best_rn[fn, rp], least[fn, rp]
        negative = fn + n_neg - table[fn, rp, rn].astype(np.int64)
        F = np.column_stack([fpr, error_rate(fn, n_pos - fn - rp)])
        return np.column_stack([fn, rp, rn])[
            efficient(F, rp + rn, -negative if counts.mirrored else negative)
        ]

    return counts.pairs(choose, Cuts.useful)


def cheapest_pairs_within(
    groups: Sequence[Cuts], limits: Limits, costs: Costs, errors: ErrorLimits
) -> IntArray:
    """As `cheapest_pairs` under limits on the errors, or no pairs where no rule meets them."""
    if costs.fp < costs.tn or costs.fn < costs.tp:
        raise ValueError(
            "With max_fnr or max_fpr, a grouped problem needs errors that cost at least as much "
            "as right answers. Check that fp ≥ tn and fn ≥ tp."
        )
    counts = _Counts(groups, limits, "The cheapest rule under limits on the errors")

    def choose(table: Table) -> IntArray:
        cells, least = [], []  # the cheapest of each depth
        for depth, above in enumerate(table):
            rp, rn = np.nonzero(above <= counts.sizes[1])
            c = counts.confusion(depth, rp, rn, above[rp, rn].astype(np.int64))
            if len(able := np.flatnonzero(errors.allows(c) & (rp + rn <= limits.total))):
                cost = c.expected_cost(costs)[able]
                best = able[_cheapest(cost, (rp + rn)[able])]
                cells.append((depth, rp[best], rn[best]))
                least.append(cost.min())
        if not cells:
            return np.empty((0, 3), dtype=np.int64)
        rejected = np.array([rp + rn for _, rp, rn in cells])
        return np.array([cells[_cheapest(np.array(least), rejected)]])

    return counts.pairs(choose, partial(_worth_trying, costs))


class _Counts:
    """The table of all the pooled counts that are worth having.

    For given FN, RP and RN, fewer false positives are better. So the table holds the least
    FP + RN, which the lower cuts alone decide, at the depth FN. Where the positives are the
    larger class, the table is smaller with the classes' roles exchanged.
    """

    def __init__(self, groups: Sequence[Cuts], limits: Limits, what: str) -> None:
        self.groups, self.sizes, self.most = groups, limits.class_sizes.tolist(), limits.per_class()
        self.mirrored = self.sizes[0] > self.sizes[1]
        if self.mirrored:
            self.groups = [_mirror(group) for group in groups]
            self.sizes, self.most = self.sizes[::-1], self.most[::-1]
        self.dtype = np.dtype(np.uint16 if self.sizes[1] < unreachable(np.uint16) else np.uint32)
        cells = (self.sizes[0] + 1) * (self.most[0] + 1) * (self.most[1] + 1)
        _check_size(what, groups, cells, self.dtype)

    def confusion(self, depth: int, rp: IntArray, rn: IntArray, above: IntArray) -> Confusion:
        """What some cells of one depth stand for, in the user's classes."""
        own = self.sizes[0] - depth - rp, np.full(len(rp), depth), rp
        other = self.sizes[1] - above, above - rn, rn
        (tp, fn, rp), (tn, fp, rn) = (other, own) if self.mirrored else (own, other)
        return Confusion(tp=tp, fn=fn, rp=rp, fp=fp, tn=tn, rn=rn)

    def pairs(
        self,
        choose: Callable[[Table], IntArray],
        tried: Callable[[Cuts], tuple[IntArray, IntArray]],
    ) -> IntArray:
        """The cuts behind the cells that `choose` picks, where each group has the cuts `tried`."""
        walks = []
        for c in self.groups:
            above_lower = (c.n_neg - c.neg).astype(self.dtype)
            walks.append(Walk(c, *tried(c), c.pos, above_lower, np.zeros_like(above_lower)))
        pairs = optimise(walks, self.most, choose)
        last = np.array([len(group.values) for group in self.groups])[:, None]
        return last - pairs[:, :, ::-1] if self.mirrored else pairs


def _worth_trying(costs: Costs, cuts: Cuts) -> tuple[IntArray, IntArray]:
    """The lower and the upper cuts among which a cheapest rule is found."""
    if costs.tn <= min(costs.rn, costs.fp) and costs.tp <= min(costs.rp, costs.fn):
        return cuts.useful()
    return np.arange(len(cuts.pos)), np.arange(len(cuts.pos))


def _cheapest(cost: FloatArray, rejected: IntArray) -> int:
    """The position of the least cost; of those equal up to rounding, that which rejects least."""
    tied = np.isclose(cost, cost.min(), rtol=1e-14, atol=0)
    return int(np.where(tied, rejected, np.inf).argmin())


def cheapest_pairs(groups: Sequence[Cuts], limits: Limits, costs: Costs) -> IntArray:
    """Each group's pair of cuts in the rule of least cost, of shape (1, groups, 2).

    The table holds the least cost of the classified examples for each (RP, RN).
    """
    most = limits.per_class()
    _check_size("The cheapest rule", groups, (most[0] + 1) * (most[1] + 1), np.dtype(np.float64))

    def walk(c: Cuts) -> Walk:
        below = costs.fn * c.pos + costs.tn * c.neg
        above = costs.tp * (c.n_pos - c.pos) + costs.fp * (c.n_neg - c.neg)
        return Walk(c, *_worth_trying(costs, c), 0 * c.pos, below, above)

    def choose(table: Table) -> IntArray:
        rp, rn = np.indices(table.shape[1:])
        rejecting = costs.rp * rp + costs.rn * rn
        total = np.where(rp + rn > limits.total, np.inf, table[0] + rejecting)
        best = total.argmin()
        rounding = 1e-14 * (abs(table.flat[best]) + abs(rejecting.flat[best]))
        best = np.where(total <= total.flat[best] + rounding, rp + rn, np.inf).argmin()
        return np.array([[0, rp.flat[best], rn.flat[best]]])

    return optimise([walk(group) for group in groups], most, choose)


def _mirror(cuts: Cuts) -> Cuts:
    """The same rules with the scores negated and the classes exchanged."""
    pos, neg = cuts.n_neg - cuts.neg[::-1], cuts.n_pos - cuts.pos[::-1]
    return replace(cuts, values=-cuts.values[::-1], pos=pos, neg=neg)


def _check_size(what: str, groups: Sequence[Cuts], cells: int, dtype: np.dtype) -> None:
    size, n_scores = cells * dtype.itemsize, sum(len(group.values) for group in groups)
    if size > (limit := min(MAX_TABLE_BYTES, MAX_WORK // n_scores)):
        raise TooLargeError(
            f"{what} needs a table of {size / 1e6:,.1f} MB, and the limit for {n_scores:,} "
            f"distinct scores is {limit / 1e6:,.1f} MB. Use fewer rows or tighter caps."
        )
