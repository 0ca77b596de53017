"""Dynamic programming over groups, on tables indexed by the pooled counts.

A table holds the least value that the groups so far can reach for each (depth, RP, RN), where RP
and RN are the rejected positives and negatives. The *depth* is a third count of the caller's
choice, such as the false negatives. A group is added by walking its cuts upwards while keeping a
second table, of the rules whose reject band is still open.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from costfront.common.types import IntArray
from costfront.moba.two_class.roc import Roc

Table = NDArray[Any]

_KEPT_BYTES = 400 * 2**20  # Past this, tables are computed again in place of being kept.
_SLAB_BYTES = 2**20  # Tables are filled in slabs of this size, so that three fit in the cache.


class GroupChoices(NamedTuple):
    """The pairs of cuts that one group may take, with i from `lower` and j from `upper`.

    The pair (i, j) adds below[i] + above[j] to the value, and depth[i] to the depth.
    """

    roc: Roc
    lower: IntArray
    upper: IntArray
    depth: IntArray
    below: NDArray[Any]
    above: NDArray[Any]


def unreachable(dtype: DTypeLike) -> Any:
    """Marks an unreachable cell: above all real values, yet adding any of them cannot overflow."""
    if np.dtype(dtype).kind == "f":
        return np.inf
    return np.iinfo(dtype).max // 2


def optimise(
    groups: Sequence[GroupChoices],
    most_rejected: Sequence[int],
    choose: Callable[[Table], IntArray],
) -> IntArray:
    """Each group's cuts for the cells that `choose` picks from the last table.

    `choose` returns a row (depth, RP, RN) per cell. The result has shape (cells, groups, 2).
    """
    most_rp, most_rn = most_rejected
    dtype = groups[0].below.dtype
    before_any_group = np.full((1, most_rp + 1, most_rn + 1), unreachable(dtype), dtype)
    before_any_group[0, 0, 0] = 0
    _, pairs = _trace(before_any_group, groups, choose)
    return pairs


def _trace(
    table: Table, groups: Sequence[GroupChoices], choose: Callable[[Table], IntArray]
) -> tuple[IntArray, IntArray]:
    """Add the groups to `table`, choose cells, and trace them back: their origins and cuts."""
    depths = len(table) + np.cumsum([group.depth[-1] for group in groups])
    if len(groups) > 1 and depths.sum() * table[0].nbytes > _KEPT_BYTES:
        # Trace the later half first. The earlier half's tables are then computed a second time.
        half = len(groups) // 2
        middle, later = _trace(reduce(_add_group, groups[:half], table), groups[half:], choose)
        cells, earlier = _trace(table, groups[:half], lambda _: middle)
        return cells, np.concatenate([earlier, later], axis=1)

    tables = list(accumulate(groups, _add_group, initial=table))
    cells = choose(tables.pop())
    pairs = []
    for group in reversed(groups):
        cells, pair = _step_back(tables.pop(), group, cells)
        pairs.append(pair)
    return cells, np.stack(pairs[::-1], axis=1)


def _add_group(table: Table, group: GroupChoices) -> Table:
    """The next table. It is filled in slabs of a few depths, each by one walk up the cuts."""
    n_depths = len(table) + group.depth[-1]
    result = np.full((n_depths, *table.shape[1:]), unreachable(table.dtype), table.dtype)
    counts = list(zip(group.roc.pos.tolist(), group.roc.neg.tolist(), strict=True))

    # Each stop of the walk is a lower cut, with the upper cuts from there to the next lower one.
    closings = np.split(group.upper, group.upper.searchsorted(group.lower))[1:]
    depths = group.depth[group.lower].tolist()
    stops = list(zip(group.lower.tolist(), closings, depths, strict=True))

    thickness = max(_SLAB_BYTES // table[0].nbytes, 1)
    for top in range(0, n_depths, thickness):
        slab = result[top : top + thickness]
        open_bands = None  # the rules whose band has opened, and reaches up to `previous`
        previous = 0
        for i, uppers, depth in stops:
            if not top - len(table) < depth < top + len(slab) + table.shape[1]:
                continue  # no band that opens here or is still open can end in this slab

            # A band either opens at this cut, or has opened before and grows up to it.
            reaching_here = _depths(table, top - depth, len(slab)) + group.below[i]
            if open_bands is not None:
                _merge(reaching_here, open_bands, counts[previous], counts[i])
            open_bands = reaching_here
            previous = i

            for j in uppers.tolist():
                closed = open_bands
                if group.above[j]:  # adding 0 would copy the slab for nothing
                    closed = open_bands + group.above[j]
                _merge(slab, closed, counts[i], counts[j])
    return result


def _depths(table: Table, start: int, count: int) -> Table:
    """table[start : start + count], with unreachable cells beyond either end."""
    if 0 <= start <= len(table) - count:
        return table[start : start + count]
    padded = np.full((count, *table.shape[1:]), unreachable(table.dtype), table.dtype)
    inside = table[max(start, 0) : max(start + count, 0)]
    offset = max(-start, 0)
    padded[offset : offset + len(inside)] = inside
    return padded


def _merge(target: Table, bands: Table, start: tuple[int, int], end: tuple[int, int]) -> None:
    """Take the minimum of `target` and `bands` in place, with `bands` shifted by more rejections.

    `start` and `end` are the (positives, negatives) below two cuts. The rows between are rejected.
    """
    more_rp = end[0] - start[0]
    more_rn = end[1] - start[1]
    shifted = target[:, more_rp:, more_rn:]
    np.minimum(shifted, bands[:, : shifted.shape[1], : shifted.shape[2]], out=shifted)


def _step_back(table: Table, group: GroupChoices, cells: IntArray) -> tuple[IntArray, IntArray]:
    """For each cell after a group, the best cell before it and the pair of cuts between them."""
    pos = group.roc.pos
    neg = group.roc.neg
    reach = group.roc.reach(table.shape[1] - 1, table.shape[2] - 1)
    least = np.full(len(cells), np.inf)
    pairs = np.zeros((len(cells), 2), dtype=np.int64)
    for i in group.lower:
        start, stop = group.upper.searchsorted([i, reach[i] + 1])
        uppers = group.upper[start:stop]
        depth = cells[:, 0] - group.depth[i]
        rows = np.flatnonzero((depth >= 0) & (depth < len(table)))
        if not len(rows) or not len(uppers):
            continue

        # What each of these cells would hold, had it come by way of each pair (i, j).
        rp = cells[rows, 1, None] - (pos[uppers] - pos[i])
        rn = cells[rows, 2, None] - (neg[uppers] - neg[i])
        values = table[depth[rows, None], rp, rn] + group.below[i] + group.above[uppers]
        values[(rp < 0) | (rn < 0)] = unreachable(table.dtype)

        value = values.min(axis=1)
        better = value < least[rows]
        least[rows[better]] = value[better]
        pairs[rows[better], 0] = i
        pairs[rows[better], 1] = uppers[values.argmin(axis=1)[better]]
    i, j = pairs.T
    return cells - np.column_stack([group.depth[i], pos[j] - pos[i], neg[j] - neg[i]]), pairs
