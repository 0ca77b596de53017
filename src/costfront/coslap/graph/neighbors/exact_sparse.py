"""The exact search's two steps on sparse rows: sorting them, and comparing all pairs in blocks."""

import math
from itertools import pairwise

import numpy as np
from scipy import sparse

from costfront.common.types import FloatArray, IntArray
from costfront.coslap.graph.neighbors.distances import BLOCK, EPS, TIE_MARGIN, closest

_COMMON = 8  # A column that one row in 8 fills is multiplied sooner by BLAS, zeros and all.
_UNDERFLOW = 1e-300  # Squared distances below this have lost their digits.


def distinct_sparse(X: sparse.csr_array) -> tuple[IntArray, IntArray, sparse.csr_array]:
    """The order that sorts the dense rows, where each run of equals starts, and its row."""
    X = sparse.csr_array(X, copy=True)
    X.sum_duplicates()
    X.eliminate_zeros()
    keys = _sort_keys(X)
    order = sorted(range(len(keys)), key=keys.__getitem__)
    differs = [keys[i] != keys[j] for i, j in pairwise(order)]
    starts = np.flatnonzero([True, *differs])
    return np.array(order), starts, X[np.take(order, starts)]


def _sort_keys(X: sparse.csr_array) -> list[bytes]:
    """Bytes that compare as the dense rows would: a place and a value for each entry, then an end.

    Where one row has an entry and the other a zero, the entry's sign decides. So early negative
    entries take the first places and early positive ones the last, with a row's end in between.
    """
    d = X.shape[1]
    negative = X.data < 0
    bits = X.data.view(np.uint64)  # which rise with a float's magnitude
    # Big-endian integers compare as their bytes do.
    entries = np.empty(X.nnz, dtype=[("place", ">u4"), ("value", ">u8")])
    entries["place"] = np.where(negative, X.indices, 2 * d - X.indices)
    entries["value"] = np.where(negative, ~bits, bits)
    end = int(d).to_bytes(4, "big")
    return [entries[start:stop].tobytes() + end for start, stop in pairwise(X.indptr)]


def nearest_sparse(X: sparse.csr_array, k: int) -> tuple[IntArray, FloatArray]:
    """Each distinct row's k nearest rows, itself included, and their squared distances."""
    n = X.shape[0]
    common, rare = _split_columns(X)
    rare_transposed = rare.T.tocsr()
    squared_norms = np.einsum("ij,ij->i", common, common) + rare.power(2).sum(axis=1)
    most_terms = common.shape[1] + np.diff(rare.indptr).max()  # in one inner product
    rounding = 4 * (most_terms + 4) * EPS
    shrunk_norms = (1 - rounding) * squared_norms

    by_norm = squared_norms.argsort(kind="stable")
    sorted_norms = squared_norms[by_norm]
    first_of_norm = np.searchsorted(sorted_norms, sorted_norms)
    crowd = 8 * k + 64  # so many candidates that it pays to look for ties among them

    near = np.empty((n, k), dtype=np.int64)
    squared = np.empty((n, k))
    n_blocks = min(n, math.ceil(2 * n * n / BLOCK))
    for rows in np.array_split(np.arange(n), n_blocks):
        products = (rare[rows] @ rare_transposed).toarray()
        if common.size:
            products += common[rows] @ common.T
        orthogonal = products == 0

        # A lower bound on each squared distance: ‖a‖² + ‖b‖² - 2aᵀb less its rounding.
        lower = np.multiply(products, -2, out=products)
        lower += shrunk_norms
        lower += shrunk_norms[rows, None]

        # An upper bound on the kth. The rounding is small because ‖b‖² ≤ 2‖a‖² + 2‖a - b‖².
        kth_lower = np.maximum(np.partition(lower, k - 1)[:, k - 1], 0)
        kth_upper = kth_lower + 8 * rounding * (squared_norms[rows] + kth_lower)
        reach = kth_upper * TIE_MARGIN + _UNDERFLOW
        n_candidates = np.count_nonzero(lower <= reach[:, None], axis=1)

        # Rows that share no column with row i tie where their norms do, often by the thousand.
        # Only the first k of each norm can win.
        for i in np.flatnonzero(n_candidates > crowd):
            tied = orthogonal[i, by_norm]
            n_before = tied.cumsum() - tied
            place_in_tie = n_before - n_before[first_of_norm]
            lower[i, by_norm[tied & (place_in_tie >= k)]] = np.inf
            n_candidates[i] = np.count_nonzero(lower[i] <= reach[i])

        # Rows whose numbers of candidates are within a factor of two are measured together.
        octaves = np.ceil(np.log2(n_candidates / k))
        for octave in np.unique(octaves):
            alike = octaves == octave
            width = n_candidates[alike].max()
            candidates = lower[alike].argpartition(width - 1)[:, :width]
            measured = rows[alike]
            near[measured], squared[measured] = closest(X, measured, candidates, k)
    return near, squared


def _split_columns(X: sparse.csr_array) -> tuple[FloatArray, sparse.csr_array]:
    """The well-filled columns, centred so that products lose fewer digits, and the others."""
    columns, counts = np.unique(X.indices, return_counts=True)
    is_common = _COMMON * counts >= X.shape[0]
    common = X[:, columns[is_common]].toarray()
    middle_values = np.sort(common, axis=0)[len(common) // 2]
    common -= middle_values
    return common, X[:, columns[~is_common]]
