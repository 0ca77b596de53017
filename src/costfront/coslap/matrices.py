"""Operations on matrices, dense or sparse, that the objective and the graph share."""

import numpy as np
from scipy import sparse

from costfront._checks import read_only
from costfront._typing import FloatArray, Matrix

_BLOCK = 4096  # rows that stay in the cache
_NARROW = 64  # columns below which NumPy and BLAS are quicker on a column-major matrix


def own_copy(X: Matrix) -> Matrix:
    """A read-only copy, laid out for quick passes."""
    if sparse.issparse(X):
        copy = sparse.csr_array(X, copy=True)
        copy.sum_duplicates()
        for part in (copy.data, copy.indices, copy.indptr):
            read_only(part)
        return copy
    copy = np.empty(X.shape, order="F" if X.shape[1] < _NARROW else "C")
    for start in range(0, len(copy), _BLOCK // 4):
        copy[start : start + _BLOCK // 4] = X[start : start + _BLOCK // 4]
    return read_only(copy)


def n_stored(X: Matrix) -> int:
    """The numbers that a matrix holds."""
    return int(X.nnz if sparse.issparse(X) else X.size)


def weighted_gram(X: Matrix, weights: FloatArray) -> FloatArray:
    """Σ weightsᵢ xᵢxᵢᵀ."""
    if sparse.issparse(X):
        return (X.T @ (sparse.diags_array(weights) @ X)).toarray()
    gram, has_roots = np.zeros((X.shape[1], X.shape[1])), weights.min(initial=0) >= 0
    for start in range(0, len(X), _BLOCK):
        block, part = X[start : start + _BLOCK].T, weights[start : start + _BLOCK]
        if has_roots:  # BLAS halves the work for B Bᵀ.
            block = block * np.sqrt(part)
            gram += block @ block.T
        else:
            gram += (block * part) @ block.T
    return gram


def psd_factor(matrix: FloatArray) -> FloatArray:
    """R with RᵀR = matrix. Scaling first keeps small columns accurate beside large ones."""
    scale = np.sqrt(np.maximum(matrix.diagonal(), 0))
    divisor = np.where(scale > 0, scale, 1)
    values, vectors = np.linalg.eigh(matrix / divisor / divisor[:, None])
    return np.sqrt(np.maximum(values, 0))[:, None] * vectors.T * scale
