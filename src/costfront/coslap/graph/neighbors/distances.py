"""The nearest of some candidates, by distances that are computed from differences.

Distances tie where the features' own rounding can explain their difference. That rounding moves
‖a - b‖² by a few ε times its drift, |a - b|ᵀ|a|.
"""

import numpy as np
from scipy import sparse

from costfront._typing import FloatArray, IntArray, Matrix

EPS = np.finfo(np.float64).eps
BLOCK = 2**21  # numbers held at once
_CACHE_BLOCK = 2**15  # numbers that stay in the cache
_MOST_NOISE = 1e-6  # of a squared distance
TIE_MARGIN = 1 + 4 * _MOST_NOISE  # Squared distances that differ by this factor do not tie.


def closest(X: Matrix, rows: IntArray, candidates: IntArray, k: int) -> tuple[IntArray, FloatArray]:
    """Each row's k nearest candidates and their squared distances. A tie goes to the first row."""
    first = np.repeat(rows, candidates.shape[1])
    second = candidates.ravel()
    measure = _measure_sparse if sparse.issparse(X) else _measure_dense
    squared, drift = measure(X, first, second)
    noise = np.minimum(8 * EPS * (drift + squared), _MOST_NOISE * squared)

    squared = squared.reshape(candidates.shape)
    ranks = _ranks(squared, noise.reshape(candidates.shape))
    rank_then_row = ranks * X.shape[0] + candidates
    best = rank_then_row.argsort(axis=1)[:, :k]
    return np.take_along_axis(candidates, best, axis=1), np.take_along_axis(squared, best, axis=1)


def _measure_dense(
    X: FloatArray, first: IntArray, second: IntArray
) -> tuple[FloatArray, FloatArray]:
    """The squared distance and the drift of each pair of rows."""
    X = np.ascontiguousarray(X)  # or each `take` would copy it
    squared = np.empty(len(first))
    drift = np.empty(len(first))
    block_pairs = max(1, _CACHE_BLOCK // X.shape[1])
    for start in range(0, len(first), block_pairs):
        part = slice(start, start + block_pairs)
        a = X.take(first[part], axis=0)
        b = X.take(second[part], axis=0)
        difference = np.subtract(a, b, out=b)
        np.abs(difference, out=difference)
        squared[part] = np.einsum("ij,ij->i", difference, difference)
        drift[part] = np.einsum("ij,ij->i", difference, np.abs(a, out=a))
    return squared, drift


def _measure_sparse(
    X: sparse.csr_array, first: IntArray, second: IntArray
) -> tuple[FloatArray, FloatArray]:
    """As `_measure_dense`, in blocks of equally many stored numbers."""
    row_sizes = np.diff(X.indptr)
    stored_so_far = np.cumsum(row_sizes[first] + row_sizes[second], dtype=np.int64)
    block_of_pair = stored_so_far // (BLOCK // 4)
    block_starts = np.flatnonzero(np.diff(block_of_pair)) + 1

    squared = np.empty(len(first))
    drift = np.empty(len(first))
    for part in np.split(np.arange(len(first)), block_starts):
        a = X[first[part]]
        difference = abs(a - X[second[part]])
        squared[part] = difference.power(2).sum(axis=1)
        drift[part] = difference.multiply(abs(a)).sum(axis=1)
    return squared, drift


def _ranks(squared: FloatArray, noise: FloatArray) -> IntArray:
    """Each candidate's rank in its row. Those within the noise of each other share one."""
    order = squared.argsort(axis=1)
    squared = np.take_along_axis(squared, order, axis=1)
    noise = np.take_along_axis(noise, order, axis=1)
    is_farther = np.diff(squared, axis=1) > noise[:, 1:] + noise[:, :-1]
    ranks = np.zeros_like(order)
    np.put_along_axis(ranks, order[:, 1:], is_farther.cumsum(axis=1), axis=1)
    return ranks
