"""Distances that stay accurate far from the origin, and the choice of the nearest candidates.

Distances tie where the features' own rounding can explain their difference. That rounding moves
‖a - b‖² by a few ε times |a - b|ᵀ|a|, which is called the pair's *drift* here.
"""

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from costfront.common.types import FloatArray, IntArray, Matrix
from costfront.coslap.matrices import shift_rows, stack_rows

EPS = np.finfo(np.float64).eps
BLOCK = 2**21  # numbers held at once
_CACHE_BLOCK = 2**15  # numbers that stay in the cache
_MOST_NOISE = 1e-6  # the largest share of a squared distance that may be put down to rounding
_CANCELLED = 1e-6  # A sum that is this small beside its terms has ten digits left.
TIE_MARGIN = 1 + 4 * _MOST_NOISE  # Squared distances that differ by this factor do not tie.


def closest(X: Matrix, rows: IntArray, candidates: IntArray, k: int) -> tuple[IntArray, FloatArray]:
    """Each row's k nearest candidates and their squared distances. A tie goes to the first row."""
    first = np.repeat(rows, candidates.shape[1])
    second = candidates.ravel()
    squared, drift = _measure(X, first, second)
    noise = np.minimum(8 * EPS * (drift + squared), _MOST_NOISE * squared)

    squared = squared.reshape(candidates.shape)
    ranks = _ranks(squared, noise.reshape(candidates.shape))
    rank_then_row = ranks * X.shape[0] + candidates
    best = rank_then_row.argsort(axis=1)[:, :k]
    return np.take_along_axis(candidates, best, axis=1), np.take_along_axis(squared, best, axis=1)


def squared_distances(A: Matrix, B: Matrix) -> FloatArray:
    """‖a - b‖² for each row of A and each of B. Both are dense, or both are sparse.

    The quick ‖a‖² + ‖b‖² - 2aᵀb cancels for rows that lie together far from the centre, as where
    99999999 marks a missing value. Those pairs are measured again, from their differences.
    """
    centre = middle_values(B)
    left = shift_rows(A, centre)
    right = shift_rows(B, centre)
    norms = row_norms(left, squared=True)[:, None] + row_norms(right, squared=True)
    squared = norms - 2 * safe_sparse_dot(left, right.T, dense_output=True)

    first, second = np.nonzero(squared < _CANCELLED * norms)
    if first.size:
        squared[first, second] = _paired_squares(A, B, first, second)
    return squared


def _paired_squares(A: Matrix, B: Matrix, first: IntArray, second: IntArray) -> FloatArray:
    """‖a - b‖² for the rows `first` of A and `second` of B, pair by pair."""
    squared, _ = _measure(stack_rows(A, B), first, second + A.shape[0])
    return squared


def _measure(X: Matrix, first: IntArray, second: IntArray) -> tuple[FloatArray, FloatArray]:
    if sparse.issparse(X):
        return _measure_sparse(X, first, second)
    return _measure_dense(X, first, second)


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


def middle_values(X: Matrix) -> FloatArray:
    """Each column's lower median: a value that it holds, and that no outlier can move far."""
    if not sparse.issparse(X):
        return np.quantile(X, 0.5, axis=0, method="lower")
    n, d = X.shape
    half_filled = np.flatnonzero(2 * np.bincount(X.indices, minlength=d) >= n)
    middle = np.zeros(d)
    if half_filled.size:
        middle[half_filled] = middle_values(X[:, half_filled].toarray())
    return middle
