"""Exact nearest neighbours that do not depend on the order of the rows.

Rows are sorted by their values, and a tie in distance goes to the row that sorts first.
A fast search proposes candidates; their distances are then recomputed from differences,
and a row is searched again, more widely, until no other row can be as near as its last one.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from costfront._typing import FloatArray, IntArray, Matrix
from costfront.coslap.graph.neighbors.distances import BLOCK, MOST_NOISE, closest
from costfront.coslap.graph.neighbors.sparse import distinct_sparse, nearest_sparse

_GROUP = 32

# For some rows and a width: candidates, and a distance below which no other row lies.
Search = Callable[[IntArray, int], tuple[FloatArray, IntArray]]


def nearest_neighbors(X: Matrix, k: int) -> tuple[IntArray, IntArray, FloatArray]:
    """The sorting order, then each sorted row's k nearest sorted rows and their distances."""
    n, is_sparse = X.shape[0], sparse.issparse(X)
    # Repeated rows are searched once, or a large group of them would be one huge tie.
    order, starts, rows = (distinct_sparse if is_sparse else _distinct_dense)(X)
    near, squared = (nearest_sparse if is_sparse else _nearest_dense)(rows, min(k + 1, len(starts)))
    counts = np.diff(starts, append=n)

    # Fill k + 1 places from the nearest groups, then take each row out of its own list.
    filled = np.minimum(np.cumsum(counts[near], axis=1), k + 1)
    taken = np.diff(filled, axis=1, prepend=0)
    first = np.repeat(starts[near] - (filled - taken), taken.ravel()).reshape(-1, k + 1)
    index = np.repeat(first + np.arange(k + 1), counts, axis=0)
    squared = np.repeat(np.repeat(squared, taken.ravel()).reshape(-1, k + 1), counts, axis=0)
    keep = index != np.arange(n)[:, None]
    keep[keep.all(axis=1), -1] = False
    return order, index[keep].reshape(n, k), np.sqrt(squared[keep]).reshape(n, k)


def _distinct_dense(X: FloatArray) -> tuple[IntArray, IntArray, FloatArray]:
    """The sorting order, where each run of equal rows starts in it, and that run's row."""
    order = np.lexsort(X.T[::-1])
    rows = X[order]
    starts = np.flatnonzero(np.r_[True, (rows[1:] != rows[:-1]).any(axis=1)])
    return order, starts, rows[starts]


def _nearest_dense(X: FloatArray, k: int) -> tuple[IntArray, FloatArray]:
    """Each row's k nearest rows, itself included, and their squared distances."""
    n, d = X.shape
    # A tree wins while the rows outnumber the 2^d cells that it has to tell apart.
    tree = _tree_search(X) if d < 30 and n >= 20 * 2**d else None
    near, squared = np.empty((n, k), dtype=np.int64), np.full((n, k), np.inf)
    pending, width = np.arange(n), k + 2
    precision: Any = np.float32  # settles nearly every row
    while pending.size:
        width = min(width, n)
        unsure = []
        for cluster in [pending] if tree else _clusters(X, pending, squared.max(axis=1)):
            search = tree or _brute_search(X - np.median(X[cluster], axis=0), precision)
            n_blocks = min(cluster.size, -(-cluster.size * width // BLOCK))
            for rows in np.array_split(cluster, n_blocks):
                beyond, candidates = search(rows, width)
                near[rows], squared[rows] = closest(X, rows, candidates, k)
                last = squared[rows].max(axis=1) * (1 + 4 * MOST_NOISE)
                unsure.append(rows[(beyond**2 <= last) & (width < n)])
        pending, width, precision = np.concatenate(unsure), 4 * width, np.float64
    return near, squared


def _clusters(X: FloatArray, rows: IntArray, reach: FloatArray) -> Iterator[IntArray]:
    """Split rows until each part is compact beside `reach`, its squared distances to neighbours.

    Brute force loses digits far from the centre, as where 999999999 marks a missing value.
    Each part is therefore searched around a centre of its own.
    """
    parts = [rows]
    while parts:
        part = parts.pop()
        low, spread = X[part].min(axis=0), np.ptp(X[part], axis=0)
        if len(part) <= 4 or 1e-10 * (spread @ spread) <= np.median(reach[part]):
            yield part
        else:
            widest = spread.argmax()
            lower = X[part, widest] - low[widest] <= spread[widest] / 2
            parts += [part[lower], part[~lower]]


def _tree_search(X: FloatArray) -> Search:
    tree = KDTree(X, leafsize=32)

    def search(rows: IntArray, width: int) -> tuple[FloatArray, IntArray]:
        distance, index = tree.query(X[rows], width)
        return distance.reshape(-1, width)[:, -1] * (1 - 1e-12), index.reshape(-1, width)

    return search


def _brute_search(X: FloatArray, precision: Any) -> Search:
    """Compare all pairs. The w nearest rows lie in the w groups whose nearest is nearest."""
    (n, d), scale = X.shape, np.abs(X).max() or 1.0
    n_groups = -(-n // _GROUP)
    # With (a, 1) on the left and (-2b, ‖b‖²) on the right, a product is ‖a - b‖² - ‖a‖².
    left = np.column_stack([X / scale, np.ones(n)]).astype(precision, copy=False)
    norms = np.einsum("ij,ij->i", left[:, :d], left[:, :d], dtype=np.float64)
    right = np.zeros((d + 1, _GROUP * n_groups), dtype=precision)
    right[:d, :n], right[d, :n], right[d, n:] = -2 * left[:, :d].T, norms, 1e30
    step = max(d, 16, BLOCK // (2 * n))
    limits = np.finfo(precision)
    rounding, underflow = 4 * (d + 4) * float(limits.eps), 1e7 * float(limits.tiny) ** 0.5

    def search(rows: IntArray, width: int) -> tuple[FloatArray, IntArray]:
        last, index = np.empty(len(rows)), np.empty((len(rows), width), dtype=np.int64)
        buffer = np.empty((min(step, len(rows)), right.shape[1]), dtype=precision)
        for start in range(0, len(rows), step):
            part = slice(start, start + step)
            products = np.matmul(left[rows[part]], right, out=buffer[: len(rows[part])])
            least = products.reshape(-1, _GROUP, n_groups).min(axis=1)
            groups = least.argpartition(min(width, n_groups) - 1)[:, :width, None]
            members = (groups + n_groups * np.arange(_GROUP)).reshape(len(groups), -1)
            values = np.take_along_axis(products, members, axis=1)
            best = values.argpartition(width - 1)[:, :width]
            index[part] = np.take_along_axis(members, best, axis=1)
            last[part] = np.take_along_axis(values, best, axis=1)[:, -1]
        last = np.maximum(last + norms[rows], 0)
        # Expanding ‖a - b‖² leaves an error that grows with ‖a‖ + ‖b‖ ≤ 2‖a‖ + ‖a - b‖.
        slack = rounding * (2 * np.sqrt(norms[rows]) + np.sqrt(last) + underflow) ** 2
        return scale * np.sqrt(np.maximum(last - slack, 0)), index

    return search
