"""Operations on matrices, dense or sparse, that the objective and the graph share."""

import numpy as np
from scipy import sparse

from costfront._checks import read_only
from costfront._typing import FloatArray, Matrix

MAX_DENSE_FEATURES = 10_000  # for whatever holds d×d matrices, which are then 800 MB each
BLOCK = 4096  # rows that stay in the cache
NARROW = 64  # columns below which NumPy and BLAS are quicker on a column-major matrix

_COPY_BLOCK = 1024  # rows that stay in the cache together with their copy


def own_copy(X: Matrix) -> Matrix:
    """A read-only copy, laid out for quick passes."""
    if sparse.issparse(X):
        copy = sparse.csr_array(X, copy=True)
        copy.sum_duplicates()
        for part in (copy.data, copy.indices, copy.indptr):
            read_only(part)
        return copy
    copy = np.empty(X.shape, order="F" if X.shape[1] < NARROW else "C")
    # At a million rows, changing the layout in blocks is 2.7 times as fast as in one copy.
    for start in range(0, len(copy), _COPY_BLOCK):
        block = slice(start, start + _COPY_BLOCK)
        copy[block] = X[block]
    return read_only(copy)


def stored_entries(X: Matrix) -> FloatArray:
    """The numbers that a matrix holds, in any order."""
    if sparse.issparse(X):
        return X.data
    return X.ravel(order="K")


def n_stored(X: Matrix) -> int:
    """How many numbers a matrix holds."""
    return int(X.nnz if sparse.issparse(X) else X.size)


def weighted_gram(X: Matrix, weights: FloatArray) -> FloatArray:
    """Σ weightsᵢ xᵢxᵢᵀ."""
    if sparse.issparse(X):
        return (X.T @ (sparse.diags_array(weights) @ X)).toarray()
    n, d = X.shape
    gram = np.zeros((d, d))
    has_roots = weights.min(initial=0) >= 0
    # At a million rows, summing over blocks is 1.7 times as fast as one product.
    for start in range(0, n, BLOCK):
        block = X[start : start + BLOCK].T
        block_weights = weights[start : start + BLOCK]
        if has_roots:  # BLAS halves the work for B Bᵀ.
            block = block * np.sqrt(block_weights)
            gram += block @ block.T
        else:
            gram += (block * block_weights) @ block.T
    return gram


def psd_factor(matrix: FloatArray) -> FloatArray:
    """R with RᵀR = matrix. Scaling first keeps small columns accurate beside large ones."""
    scale = np.sqrt(np.maximum(matrix.diagonal(), 0))
    divisor = np.where(scale > 0, scale, 1)
    values, vectors = np.linalg.eigh(matrix / divisor / divisor[:, None])
    return np.sqrt(np.maximum(values, 0))[:, None] * vectors.T * scale
