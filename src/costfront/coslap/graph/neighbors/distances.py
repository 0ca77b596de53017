"""The nearest of some candidates, by distances that are computed from differences.

Distances tie where the features' own rounding can explain their difference.
"""

import numpy as np
from scipy import sparse

from costfront._typing import FloatArray, IntArray, Matrix

BLOCK = 2**21  # numbers held at once
MOST_NOISE = 1e-6  # of a squared distance


def closest(X: Matrix, rows: IntArray, candidates: IntArray, k: int) -> tuple[IntArray, FloatArray]:
    """Each row's k nearest candidates and their squared distances. A tie goes to the first row."""
    measure = _sparse_sums if sparse.issparse(X) else _dense_sums
    squared, drift = measure(X, rows, candidates)
    noise = np.minimum(8 * np.finfo(np.float64).eps * (drift + squared), MOST_NOISE * squared)
    best = (_ranks(squared, noise) * X.shape[0] + candidates).argsort(axis=1)[:, :k]
    return np.take_along_axis(candidates, best, axis=1), np.take_along_axis(squared, best, axis=1)


def _dense_sums(X: FloatArray, rows: IntArray, candidates: IntArray) -> FloatArray:
    """‖a - b‖² and |a - b|ᵀ|a|, which says how far the rounding of the features can move it."""
    first, second = np.repeat(rows, candidates.shape[1]), candidates.ravel()
    sums, step = np.empty((2, second.size)), max(1, 2**15 // X.shape[1])
    X = np.ascontiguousarray(X)  # or each `take` would copy it
    for start in range(0, second.size, step):
        part = slice(start, start + step)
        own, difference = X.take(first[part], axis=0), X.take(second[part], axis=0)
        np.abs(np.subtract(own, difference, out=difference), out=difference)
        sums[0, part] = np.einsum("ij,ij->i", difference, difference)
        sums[1, part] = np.einsum("ij,ij->i", difference, np.abs(own, out=own))
    return sums.reshape(2, *candidates.shape)


def _sparse_sums(X: sparse.csr_array, rows: IntArray, candidates: IntArray) -> FloatArray:
    """As `_dense_sums`, in blocks of equally many stored numbers."""
    first, second = np.repeat(rows, candidates.shape[1]), candidates.ravel()
    sums, lengths = np.empty((2, second.size)), np.diff(X.indptr)
    blocks = np.cumsum(lengths[first] + lengths[second], dtype=np.int64) // (BLOCK // 4)
    for part in np.split(np.arange(second.size), np.flatnonzero(np.diff(blocks)) + 1):
        own = X[first[part]]
        difference = abs(own - X[second[part]])
        sums[0, part] = difference.power(2).sum(axis=1)
        sums[1, part] = difference.multiply(abs(own)).sum(axis=1)
    return sums.reshape(2, *candidates.shape)


def _ranks(squared: FloatArray, noise: FloatArray) -> IntArray:
    """Each candidate's rank in its row. Those within the noise of each other share one."""
    order = squared.argsort(axis=1)
    squared, noise = (np.take_along_axis(values, order, axis=1) for values in (squared, noise))
    ranks = np.zeros_like(order)
    steps = np.diff(squared, axis=1) > noise[:, 1:] + noise[:, :-1]
    np.put_along_axis(ranks, order[:, 1:], steps.cumsum(axis=1), axis=1)
    return ranks
