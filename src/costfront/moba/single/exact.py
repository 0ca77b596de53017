"""The exact Pareto front, by branch and bound over pairs of cuts.

Moving either cut up past negatives alone, or down past positives alone, improves one objective
and leaves the other. So in an efficient rule each cut is at a corner of the ROC curve, unless a
cap stops it. The rules that a cap stops are listed outright. The pairs of corners are searched
in square blocks: fpr falls and fnr rises with both cuts, so a block's two extreme pairs bound it,
and a block whose bounds are dominated is dropped whole.
"""

import numpy as np

from costfront._typing import BoolArray, FloatArray, IntArray
from costfront.moba.binary.roc import Cuts
from costfront.moba.core.indicators import efficient
from costfront.moba.core.lines import error_rate

_BATCH = 2**13  # blocks split at once: their arrays stay in the cache


class _Staircase:
    """The least fnr seen to the left of each of many fpr values, for dominance in O(1).

    It may miss a dominated point, but it never flags one that is not.
    """

    def __init__(self, size: int) -> None:
        self.size = size
        self.least = np.full(size + 2, np.inf)
        self.unsettled = 0

    def add(self, fpr: FloatArray, fnr: FloatArray) -> None:
        np.minimum.at(self.least, (fpr * self.size).astype(np.intp) + 1, fnr)
        self.unsettled += len(fpr)
        if self.unsettled > self.size // 4:
            self.settle()

    def settle(self) -> None:
        np.minimum.accumulate(self.least, out=self.least)
        self.unsettled = 0

    def admits(self, fpr: FloatArray, fnr: FloatArray) -> BoolArray:
        return fnr < self.least[(fpr * self.size).astype(np.intp)]


def exact_pairs(cuts: Cuts, reach: IntArray) -> tuple[IntArray, IntArray]:
    """The efficient pairs among all (i, j) with i ≤ j ≤ reach[i]."""
    m = len(cuts.values)
    lower, upper = cuts.useful()
    first_to_reach = np.r_[0, np.cumsum(np.bincount(reach, minlength=m + 1))]
    i = np.r_[0, m, lower, first_to_reach[upper]]
    j = np.r_[0, m, reach[lower], upper]

    stairs = _Staircase(2 * cuts.n_neg)
    fpr, fnr = cuts.objectives(i, j)
    stairs.add(fpr, fnr)
    stairs.settle()
    keep = stairs.admits(fpr, fnr)
    corners = np.intersect1d(lower, upper, assume_unique=True)
    a, b = _search(cuts, corners, reach, stairs)
    return _efficient(cuts, np.r_[i[keep], a], np.r_[j[keep], b])


def _search(
    cuts: Cuts, corners: IntArray, reach: IntArray, stairs: _Staircase
) -> tuple[IntArray, IntArray]:
    """The feasible pairs of corners that may be efficient."""
    last = len(corners) - 1
    fn, tn = cuts.pos[corners].astype(np.float64), cuts.neg[corners].astype(np.float64)
    tp, fp = cuts.n_pos - fn, cuts.n_neg - tn
    far = corners.searchsorted(reach[corners], side="right") - 1

    origin = np.zeros(1, dtype=np.int64)
    # Each entry is a side, and the lowest pairs of some blocks of that side.
    stack: list[tuple[int, IntArray, IntArray]] = [(2 << last.bit_length(), origin, origin)]
    found_i, found_j, n_found, room = [], [], 0, len(reach) + 4 * _BATCH
    while stack:
        side, a, b = stack.pop()
        side //= 2
        a = np.add.outer(a, [0, 0, side, side]).ravel()
        b = np.add.outer(b, [0, side, 0, side]).ravel()
        a_high = np.minimum(a + (side - 1), last)
        b_high = np.minimum(b + (side - 1), far[a_high])
        live = np.flatnonzero((a <= b) & (b <= b_high))
        a, b, a_high, b_high = a[live], b[live], a_high[live], b_high[live]

        fpr, fnr = error_rate(fp[b_high], tn[a_high]), error_rate(fn[a], tp[b])
        live = np.flatnonzero(stairs.admits(fpr, fnr))
        a, b = a[live], b[live]
        if side > 1:
            # The rule of each block that rejects most is the likeliest to prune the others.
            widest = np.minimum(b_high[live], far[a])
            stairs.add(error_rate(fp[widest], tn[a]), error_rate(fn[a], tp[widest]))
            starts = range(0, len(a), _BATCH)
            stack += [(side, a[k : k + _BATCH], b[k : k + _BATCH]) for k in starts]
        elif len(a):
            stairs.add(fpr[live], fnr[live])
            found_i.append(corners[a])
            found_j.append(corners[b])
            n_found += len(a)
            if n_found > room:  # keeps memory linear in the scores and the front
                i, j = _efficient(cuts, np.concatenate(found_i), np.concatenate(found_j))
                found_i, found_j, n_found, room = [i], [j], 0, max(room, 2 * len(i))
    return np.concatenate([origin, *found_i]), np.concatenate([origin, *found_j])


def _efficient(cuts: Cuts, i: IntArray, j: IntArray) -> tuple[IntArray, IntArray]:
    rows = efficient(np.column_stack(cuts.objectives(i, j)), cuts.rejected(i, j), i)
    return i[rows], j[rows]
