"""The exact Pareto front, by branch and bound over pairs of cuts.

Moving either cut up past negatives alone, or down past positives alone, improves one objective
and leaves the other. So in an efficient rule each cut is at a corner of the ROC curve, unless a
cap stops it. The rules that a cap stops are listed outright. The pairs of corners are searched
in square blocks: fpr falls and fnr rises with both cuts, so a block's two extreme pairs bound it,
and a block whose bounds are dominated is dropped whole.
"""

import numpy as np

from costfront.common.types import BoolArray, FloatArray, IntArray
from costfront.moba.core.space import error_rate
from costfront.moba.two_class.roc import Roc
from costfront.multiobjective.dominance import efficient

_BATCH = 2**13  # blocks split at once: their arrays stay in the cache

Pairs = tuple[IntArray, IntArray]  # lower cuts, and the upper cuts that go with them


class _Staircase:
    """The least fnr seen to the left of each of many fpr values, for dominance in O(1).

    It may miss a dominated point, but it never flags one that is not.
    """

    def __init__(self, size: int) -> None:
        self.size = size
        self.least = np.full(size + 2, np.inf)
        self.unsettled = 0

    def add(self, fpr: FloatArray, fnr: FloatArray) -> None:
        np.minimum.at(self.least, self._step(fpr) + 1, fnr)
        self.unsettled += len(fpr)
        if self.unsettled > self.size // 4:
            self.settle()

    def settle(self) -> None:
        """Let each point count for all steps to its right, which takes a pass over them."""
        np.minimum.accumulate(self.least, out=self.least)
        self.unsettled = 0

    def admits(self, fpr: FloatArray, fnr: FloatArray) -> BoolArray:
        return fnr < self.least[self._step(fpr)]

    def _step(self, fpr: FloatArray) -> IntArray:
        return (fpr * self.size).astype(np.int64)


def exact_pairs(roc: Roc, reach: IntArray) -> Pairs:
    """The efficient pairs among all (i, j) with i ≤ j ≤ reach[i]."""
    lower, upper = roc.useful()

    # The two rules that give one answer to all, and those in which a cap stops either cut.
    first_to_reach = np.r_[0, np.cumsum(np.bincount(reach, minlength=roc.last + 1))]
    i = np.r_[0, roc.last, lower, first_to_reach[upper]]
    j = np.r_[0, roc.last, reach[lower], upper]
    fpr, fnr = roc.objectives(i, j)
    stairs = _Staircase(2 * roc.n_neg)
    stairs.add(fpr, fnr)
    stairs.settle()
    keep = stairs.admits(fpr, fnr)

    found = _search_corners(roc, roc.corners(), reach, stairs)
    return _efficient(roc, [(i[keep], j[keep]), *found])


def _search_corners(
    roc: Roc, corners: IntArray, reach: IntArray, stairs: _Staircase
) -> list[Pairs]:
    """The feasible pairs of corners that may be efficient. Here a and b number the corners."""
    fn = roc.pos[corners].astype(np.float64)
    tn = roc.neg[corners].astype(np.float64)
    tp = roc.n_pos - fn
    fp = roc.n_neg - tn
    furthest = corners.searchsorted(reach[corners], side="right") - 1
    last = len(corners) - 1

    # Each entry holds a side length, and the lowest pair (a, b) of some blocks of that size.
    origin = np.zeros(1, dtype=np.int64)
    stack: list[tuple[int, IntArray, IntArray]] = [(2 << last.bit_length(), origin, origin)]
    found: list[Pairs] = []
    n_found = 0
    room = len(reach) + 4 * _BATCH
    most_blocks = min(_BATCH, len(corners) ** 2)
    a_offsets = np.tile([0, 0, 1, 1], most_blocks)
    b_offsets = np.tile([0, 1, 0, 1], most_blocks)
    while stack:
        # Split each block in four, and keep the parts that hold a feasible pair.
        side, a, b = stack.pop()
        side //= 2
        a = a.repeat(4) + side * a_offsets[: 4 * len(a)]
        b = b.repeat(4) + side * b_offsets[: 4 * len(b)]
        a_high = np.minimum(a + (side - 1), last)
        b_high = np.minimum(b + (side - 1), furthest[a_high])
        live = np.flatnonzero((a <= b) & (b <= b_high))
        a, b, a_high, b_high = a[live], b[live], a_high[live], b_high[live]

        # No pair of a block has a lower fpr than its highest, or a lower fnr than its lowest.
        fpr = error_rate(fp[b_high], tn[a_high])
        fnr = error_rate(fn[a], tp[b])
        live = np.flatnonzero(stairs.admits(fpr, fnr))
        a, b = a[live], b[live]

        if side > 1:
            # The rule of each block that rejects most is the likeliest to prune the others.
            widest = np.minimum(b_high[live], furthest[a])
            stairs.add(error_rate(fp[widest], tn[a]), error_rate(fn[a], tp[widest]))
            for start in range(0, len(a), _BATCH):
                stack.append((side, a[start : start + _BATCH], b[start : start + _BATCH]))
        elif len(a):
            stairs.add(fpr[live], fnr[live])
            found.append((corners[a], corners[b]))
            n_found += len(a)
            if n_found > room:  # keeps memory linear in the scores and the front
                i, j = _efficient(roc, found)
                found = [(i, j)]
                n_found = 0
                room = max(room, 2 * len(i))
    return found


def _efficient(roc: Roc, batches: list[Pairs]) -> Pairs:
    i, j = map(np.concatenate, zip(*batches, strict=True))
    rows = efficient(np.column_stack(roc.objectives(i, j)), roc.rejected(i, j), i)
    return i[rows], j[rows]
