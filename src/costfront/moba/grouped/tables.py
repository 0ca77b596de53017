"""Dynamic programming over groups, on tables indexed by the pooled counts.

A table holds the least value that the groups so far can reach for each (depth, RP, RN), where RP
and RN are the rejected positives and negatives. A group is added by walking its cuts upwards while
keeping a second table, of the rules whose reject band is still open.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from costfront._typing import IntArray
from costfront.moba.binary.roc import Cuts

Table = NDArray[Any]

_KEPT_BYTES = 400 * 2**20  # Past this, tables are computed again in place of being kept.
_SLAB_BYTES = 2**20  # The walk's three tables then stay in the cache.


class Walk(NamedTuple):
    """One group's choices. The pair (i, j) adds below[i] + above[j], and depth[i] to the depth."""

    cuts: Cuts
    lower: IntArray
    upper: IntArray
    depth: IntArray
    below: NDArray[Any]
    above: NDArray[Any]


def unreachable(dtype: Any) -> Any:
    """A value beyond all that can be reached, with room to add any of those to it."""
    return np.inf if np.dtype(dtype).kind == "f" else np.iinfo(dtype).max // 2


def optimise(
    walks: Sequence[Walk], limits: Sequence[int], choose: Callable[[Table], IntArray]
) -> IntArray:
    """Each group's cuts for the cells that `choose` picks from the last table.

    `choose` returns a row (depth, RP, RN) per cell. The result has shape (cells, groups, 2).
    """
    dtype = walks[0].below.dtype
    table = np.full((1, limits[0] + 1, limits[1] + 1), unreachable(dtype), dtype)
    table[0, 0, 0] = 0
    return _trace(table, walks, choose)[1]


def _trace(
    table: Table, walks: Sequence[Walk], choose: Callable[[Table], IntArray]
) -> tuple[IntArray, IntArray]:
    """The cells of `table` that lead to those chosen after the walks, and the cuts on the way."""
    depths = len(table) + np.cumsum([walk.depth[-1] for walk in walks])
    if len(walks) > 1 and depths.sum() * table[0].nbytes > _KEPT_BYTES:
        half = len(walks) // 2
        middle, later = _trace(reduce(_add_group, walks[:half], table), walks[half:], choose)
        cells, earlier = _trace(table, walks[:half], lambda _: middle)
        return cells, np.concatenate([earlier, later], axis=1)
    tables = [table]
    for walk in walks:
        tables.append(_add_group(tables[-1], walk))
    cells, pairs = choose(tables.pop()), []
    for walk in reversed(walks):
        cells, pair = _step_back(tables.pop(), walk, cells)
        pairs.append(pair)
    return cells, np.stack(pairs[::-1], axis=1)


def _add_group(table: Table, walk: Walk) -> Table:
    far = unreachable(table.dtype)
    result = np.full((len(table) + walk.depth[-1], *table.shape[1:]), far, table.dtype)
    counts = list(zip(walk.cuts.pos.tolist(), walk.cuts.neg.tolist(), strict=True))
    closings = np.split(walk.upper, walk.upper.searchsorted(walk.lower))[1:]
    steps = list(zip(walk.lower.tolist(), closings, walk.depth[walk.lower].tolist(), strict=True))
    thickness = max(_SLAB_BYTES // table[0].nbytes, 1)
    for top in range(0, len(result), thickness):
        slab, band, last = result[top : top + thickness], None, 0
        for i, uppers, depth in steps:
            if not top - len(table) < depth < top + len(slab) + table.shape[1]:
                continue  # no band that opens here or is still open can end in this slab
            opened = _rows(table, top - depth, len(slab), far) + walk.below[i]
            if band is not None:
                _merge(opened, band, counts[last], counts[i])
            band, last = opened, i
            for j in uppers.tolist():
                _merge(slab, band + walk.above[j] if walk.above[j] else band, counts[i], counts[j])
    return result


def _rows(table: Table, start: int, count: int, far: Any) -> Table:
    """table[start : start + count], with unreachable rows beyond either end."""
    if 0 <= start <= len(table) - count:
        return table[start : start + count]
    rows = np.full((count, *table.shape[1:]), far, table.dtype)
    inside = table[max(start, 0) : max(start + count, 0)]
    rows[max(-start, 0) :][: len(inside)] = inside
    return rows


def _merge(target: Table, band: Table, start: tuple[int, int], end: tuple[int, int]) -> None:
    """Lower `target` to `band`, after that has also rejected all between two cuts."""
    view = target[:, end[0] - start[0] :, end[1] - start[1] :]
    np.minimum(view, band[:, : view.shape[1], : view.shape[2]], out=view)


def _step_back(table: Table, walk: Walk, cells: IntArray) -> tuple[IntArray, IntArray]:
    """For each cell after a group, the best cell before it and the pair of cuts between them."""
    pos, neg = walk.cuts.pos, walk.cuts.neg
    reach = walk.cuts.reach(table.shape[1] - 1, table.shape[2] - 1)
    least, pairs = np.full(len(cells), np.inf), np.zeros((len(cells), 2), dtype=np.int64)
    for i in walk.lower:
        uppers = walk.upper[slice(*walk.upper.searchsorted([i, reach[i] + 1]))]
        depth = cells[:, 0] - walk.depth[i]
        rows = np.flatnonzero((depth >= 0) & (depth < len(table)))
        if not len(rows) or not len(uppers):
            continue
        rp = cells[rows, 1, None] - (pos[uppers] - pos[i])
        rn = cells[rows, 2, None] - (neg[uppers] - neg[i])
        values = table[depth[rows, None], rp, rn] + walk.below[i] + walk.above[uppers]
        values[(rp < 0) | (rn < 0)] = unreachable(table.dtype)
        best, value = values.argmin(axis=1), values.min(axis=1)
        better = value < least[rows]
        least[rows[better]] = value[better]
        pairs[rows[better], 0], pairs[rows[better], 1] = i, uppers[best[better]]
    i, j = pairs.T
    return cells - np.column_stack([walk.depth[i], pos[j] - pos[i], neg[j] - neg[i]]), pairs
