"""The exact front and the exact cheapest rule of a grouped problem."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from costfront._typing import IntArray
from costfront.decisions.costs import Costs
from costfront.moba.caps import Limits
from costfront.moba.cuts import Cuts
from costfront.moba.grouped.tables import Table, Walk, optimise, unreachable
from costfront.moba.indicators import efficient
from costfront.moba.line import error_rate
from costfront.moba.space import TooLargeError

MAX_TABLE_BYTES = 10**8
MAX_WORK = 4 * 10**11  # a table's bytes times the distinct scores, each of which takes a pass


def front_pairs(groups: Sequence[Cuts], limits: Limits) -> IntArray:
    """Each group's pair of cuts for each efficient rule, of shape (rules, groups, 2).

    For given FN, RP and RN, fewer false positives are better. So the table holds the least
    FP + RN, which the lower cuts alone decide, at the depth FN.
    """
    (n_pos, n_neg), most = limits.class_sizes.tolist(), limits.per_class()
    mirrored = n_pos > n_neg  # The table is then smaller with the classes' roles exchanged.
    if mirrored:
        groups, n_pos, n_neg, most = [_mirror(group) for group in groups], n_neg, n_pos, most[::-1]
    dtype = np.dtype(np.uint16 if n_neg < unreachable(np.uint16) else np.uint32)
    _check_size("The exact front", groups, (n_pos + 1) * (most[0] + 1) * (most[1] + 1), dtype)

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
            efficient(F, rp + rn, -negative if mirrored else negative)
        ]

    walks = [
        Walk(c, *c.useful(), c.pos, (c.n_neg - c.neg).astype(dtype), np.zeros(len(c.neg), dtype))
        for c in groups
    ]
    pairs = optimise(walks, most, choose)
    last = np.array([len(group.values) for group in groups])[:, None]
    return last - pairs[:, :, ::-1] if mirrored else pairs


def cheapest_pairs(groups: Sequence[Cuts], limits: Limits, costs: Costs) -> IntArray:
    """Each group's pair of cuts in the rule of least cost, of shape (1, groups, 2).

    The table holds the least cost of the classified examples for each (RP, RN).
    """
    most = limits.per_class()
    _check_size("The cheapest rule", groups, (most[0] + 1) * (most[1] + 1), np.dtype(np.float64))
    right_is_best = costs.tn <= min(costs.rn, costs.fp) and costs.tp <= min(costs.rp, costs.fn)

    def walk(c: Cuts) -> Walk:
        every = np.arange(len(c.pos))
        lower, upper = c.useful() if right_is_best else (every, every)
        above = costs.tp * (c.n_pos - c.pos) + costs.fp * (c.n_neg - c.neg)
        return Walk(c, lower, upper, 0 * every, costs.fn * c.pos + costs.tn * c.neg, above)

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
