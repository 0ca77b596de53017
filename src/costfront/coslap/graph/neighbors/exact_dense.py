"""The exact search's two steps on dense rows: sorting them, and finding each one's nearest.

A fast search proposes candidates; their distances are then recomputed from differences,
and a row is searched again, more widely, until no other row can be as near as its last one.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from costfront.common.types import FloatArray, IntArray
from costfront.coslap.graph.neighbors.distances import BLOCK, TIE_MARGIN, closest

_ROWS_PER_CELL = 20  # A tree wins while the rows outnumber the 2^d cells that it tells apart.
_TREE_ROUNDING = 1e-12  # of a distance
_WIDENING = 4  # of the list of candidates, from one round to the next
_SMALLEST_CLUSTER = 4  # rows
# A cluster is split while its squared distances to neighbours are under this share of its squared
# diameter.
_COMPACT = 1e-10
_LARGEST_GROUP = 32  # the most rows in one group of `_BruteSearch._least`
_NEVER_NEAREST = 1e30


def distinct_dense(X: FloatArray) -> tuple[IntArray, IntArray, FloatArray]:
    """The sorting order, where each run of equal rows starts in it, and that run's row."""
    order = np.lexsort(X.T[::-1])
    rows = X[order]
    differs = (rows[1:] != rows[:-1]).any(axis=1)
    starts = np.flatnonzero(np.r_[True, differs])
    return order, starts, rows[starts]


def nearest_dense(X: FloatArray, k: int) -> tuple[IntArray, FloatArray]:
    """Each distinct row's k nearest rows, itself included, and their squared distances."""
    n, d = X.shape
    tree = None
    if n >= _ROWS_PER_CELL * 2**d:
        tree = _TreeSearch(X)

    near = np.empty((n, k), dtype=np.int64)
    squared = np.full((n, k), np.inf)
    pending = np.arange(n)
    width = k + 2  # candidates for each row
    precision: Any = np.float32  # settles nearly every row
    while pending.size:
        width = min(width, n)
        unsure = []
        clusters = [pending] if tree else _clusters(X, pending, squared.max(axis=1))
        for cluster in clusters:
            search = tree or _BruteSearch(X - np.median(X[cluster], axis=0), precision)
            n_blocks = min(cluster.size, math.ceil(cluster.size * width / BLOCK))
            for rows in np.array_split(cluster, n_blocks):
                candidates, beyond = search.propose(rows, width)
                near[rows], squared[rows] = closest(X, rows, candidates, k)
                reach = squared[rows].max(axis=1) * TIE_MARGIN
                unsure.append(rows[beyond**2 <= reach])
        if width == n:  # every row was a candidate
            break
        pending = np.concatenate(unsure)
        width *= _WIDENING
        precision = np.float64
    return near, squared


def _clusters(X: FloatArray, rows: IntArray, reach: FloatArray) -> Iterator[IntArray]:
    """Split rows until each part is compact beside `reach`, its squared distances to neighbours.

    Brute force loses digits far from the centre, as where 999999999 marks a missing value.
    Each part is therefore searched around a centre of its own.
    """
    parts = [rows]
    while parts:
        part = parts.pop()
        spread = np.ptp(X[part], axis=0)
        is_compact = _COMPACT * (spread @ spread) <= np.median(reach[part])
        if is_compact or len(part) <= _SMALLEST_CLUSTER:
            yield part
        else:
            widest = spread.argmax()
            values = X[part, widest]
            lower = values - values.min() <= spread[widest] / 2
            parts += [part[lower], part[~lower]]


class _TreeSearch:
    """Candidates from a k-d tree."""

    def __init__(self, X: FloatArray) -> None:
        self.X = X
        self.tree = KDTree(X, leafsize=32)

    def propose(self, rows: IntArray, width: int) -> tuple[IntArray, FloatArray]:
        """`width` candidates for each row, and a distance below which no other row lies."""
        distance, candidates = self.tree.query(self.X[rows], width)
        farthest = np.reshape(distance, (-1, width))[:, -1]
        return candidates.reshape(-1, width), farthest * (1 - _TREE_ROUNDING)


class _BruteSearch:
    """Candidates from a comparison of all pairs.

    With (a, 1) on the left and (-2b, ‖b‖²) on the right, a product is ‖a - b‖² - ‖a‖².
    So one matrix product orders all rows b by their distance from each row a.
    """

    def __init__(self, X: FloatArray, precision: Any) -> None:
        n, d = X.shape
        self.scale = np.abs(X).max() or 1.0  # so that single precision cannot overflow
        # Picking among the groups and picking within them take about as long at this size.
        self.group_size = min(math.ceil(math.sqrt(n / 36)), _LARGEST_GROUP)
        self.n_groups = math.ceil(n / self.group_size)
        self.block_rows = max(d, 16, BLOCK // (2 * n))

        self.left = np.column_stack([X / self.scale, np.ones(n)]).astype(precision, copy=False)
        scaled = self.left[:, :d]
        self.squared_norms = np.einsum("ij,ij->i", scaled, scaled, dtype=np.float64)

        self.right = np.zeros((d + 1, self.group_size * self.n_groups), dtype=precision)
        self.right[:d, :n] = -2 * scaled.T
        self.right[d, :n] = self.squared_norms
        self.right[d, n:] = _NEVER_NEAREST  # the padding that makes all groups equally large

        limits = np.finfo(precision)
        self.rounding = 4 * (d + 4) * float(limits.eps)  # of a product, relative to its terms
        self.underflow = 1e7 * float(limits.tiny) ** 0.5  # a length whose square is still safe

    def propose(self, rows: IntArray, width: int) -> tuple[IntArray, FloatArray]:
        """`width` candidates for each row, and a distance below which no other row lies."""
        candidates = np.empty((len(rows), width), dtype=np.int64)
        last_product = np.empty(len(rows))
        buffer_shape = (min(self.block_rows, len(rows)), self.right.shape[1])
        buffer = np.empty(buffer_shape, dtype=self.right.dtype)
        for start in range(0, len(rows), self.block_rows):
            part = slice(start, start + self.block_rows)
            left = self.left[rows[part]]
            products = np.matmul(left, self.right, out=buffer[: len(left)])
            candidates[part], last_product[part] = self._least(products, width)

        squared_norms = self.squared_norms[rows]
        farthest = np.maximum(last_product + squared_norms, 0)
        # Expanding ‖a - b‖² leaves an error that grows with ‖a‖ + ‖b‖ ≤ 2‖a‖ + ‖a - b‖.
        lengths = 2 * np.sqrt(squared_norms) + np.sqrt(farthest) + self.underflow
        certain = np.maximum(farthest - self.rounding * lengths**2, 0)
        return candidates, self.scale * np.sqrt(certain)

    def _least(self, products: FloatArray, width: int) -> tuple[IntArray, FloatArray]:
        """The columns of each row's `width` least products, and the greatest of those products.

        They lie in the `width` groups of least minimum, and a minimum costs far less than a
        partition. Group g holds the columns g, g + n_groups, g + 2·n_groups and so on.
        """
        minima = products.reshape(-1, self.group_size, self.n_groups).min(axis=1)
        groups = minima.argpartition(min(width, self.n_groups) - 1)[:, :width]
        members = groups[:, :, None] + self.n_groups * np.arange(self.group_size)
        members = members.reshape(len(products), -1)

        values = np.take_along_axis(products, members, axis=1)
        best = values.argpartition(width - 1)[:, :width]
        greatest = np.take_along_axis(values, best, axis=1)[:, -1]
        return np.take_along_axis(members, best, axis=1), greatest
