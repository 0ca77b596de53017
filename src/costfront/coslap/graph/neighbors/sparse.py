"""The exact search's two steps on sparse rows: sorting them, and comparing all pairs in blocks."""

from itertools import pairwise

import numpy as np
from scipy import sparse

from costfront._typing import FloatArray, IntArray
from costfront.coslap.graph.neighbors.distances import BLOCK, MOST_NOISE, closest

_COMMON = 8  # A column that one row in 8 fills is multiplied sooner by BLAS, zeros and all.


def distinct_sparse(X: sparse.csr_array) -> tuple[IntArray, IntArray, sparse.csr_array]:
    """The order that sorts the dense rows, where each run of equals starts, and its row."""
    X = sparse.csr_array(X, copy=True)
    X.sum_duplicates()
    X.eliminate_zeros()
    keys = _sort_keys(X)
    order = sorted(range(len(keys)), key=keys.__getitem__)
    starts = np.flatnonzero([True, *(keys[i] != keys[j] for i, j in pairwise(order))])
    return np.array(order), starts, X[np.take(order, starts)]


def _sort_keys(X: sparse.csr_array) -> list[bytes]:
    """Bytes that compare as the dense rows would: a place and a value for each entry, then an end.

    Where one row has an entry and the other a zero, the entry's sign decides. So early negative
    entries take the first places and early positive ones the last, with a row's end in between.
    """
    d, negative, bits = X.shape[1], X.data < 0, X.data.view(np.uint64)
    entries = np.empty(X.nnz, dtype=[("place", ">u4"), ("value", ">u8")])
    entries["place"] = np.where(negative, X.indices, 2 * d - X.indices)
    entries["value"] = np.where(negative, ~bits, bits)
    end = int(d).to_bytes(4, "big")
    return [entries[start:stop].tobytes() + end for start, stop in pairwise(X.indptr)]


def nearest_sparse(X: sparse.csr_array, k: int) -> tuple[IntArray, FloatArray]:
    """Each distinct row's k nearest rows, itself included, and their squared distances."""
    n = X.shape[0]
    common, rare = _split_columns(X)
    transposed = rare.T.tocsr()
    norms = np.einsum("ij,ij->i", common, common) + rare.power(2).sum(axis=1)
    rounding = 4 * (common.shape[1] + np.diff(rare.indptr).max() + 4) * np.finfo(np.float64).eps
    shrunk, by_norm = (1 - rounding) * norms, norms.argsort(kind="stable")
    first_equal = np.searchsorted(norms[by_norm], norms[by_norm])

    near, squared = np.empty((n, k), dtype=np.int64), np.empty((n, k))
    for rows in np.array_split(np.arange(n), min(n, -(-2 * n * n // BLOCK))):
        lower = (rare[rows] @ transposed).toarray()
        if common.size:
            lower += common[rows] @ common.T
        orthogonal = lower == 0
        # ‖a‖² + ‖b‖² - 2aᵀb less its rounding, which is small because ‖b‖² ≤ 2‖a‖² + 2‖a - b‖².
        lower *= -2
        lower += shrunk
        lower += shrunk[rows, None]
        last = np.maximum(np.partition(lower, k - 1)[:, k - 1], 0)
        reach = (last + 8 * rounding * (norms[rows] + last)) * (1 + 4 * MOST_NOISE) + 1e-300
        counts = np.count_nonzero(lower <= reach[:, None], axis=1)
        for i in np.flatnonzero(counts > 8 * k + 64):
            # Rows that share no column with this one tie where their norms do, often by the
            # thousand. Only the first k of each norm can win.
            tied = orthogonal[i, by_norm]
            before = tied.cumsum() - tied
            lower[i, by_norm[tied & (before - before[first_equal] >= k)]] = np.inf
            counts[i] = np.count_nonzero(lower[i] <= reach[i])
        sizes = np.ceil(np.log2(counts / k))  # rows with like counts are measured together
        for size in np.unique(sizes):
            alike = sizes == size
            width = counts[alike].max()
            candidates = lower[alike].argpartition(width - 1)[:, :width]
            near[rows[alike]], squared[rows[alike]] = closest(X, rows[alike], candidates, k)
    return near, squared


def _split_columns(X: sparse.csr_array) -> tuple[FloatArray, sparse.csr_array]:
    """The well-filled columns, centred so that products lose fewer digits, and the others."""
    columns, counts = np.unique(X.indices, return_counts=True)
    filled = _COMMON * counts >= X.shape[0]
    common = X[:, columns[filled]].toarray()
    common -= np.sort(common, axis=0)[len(common) // 2]
    return common, X[:, columns[~filled]]
