"""Operations on matrices, dense or sparse, that the objective and the graph share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from costfront.common.checks import read_only
from costfront.common.types import FloatArray, Matrix

MAX_DENSE_FEATURES = 10_000  # for whatever holds d×d matrices, which are then 800 MB each
BLOCK = 4096  # rows that stay in the cache
NARROW = 64  # columns below which NumPy and BLAS are quicker on a column-major matrix

_FEW_COLUMNS = 16  # Below it, BLAS's general product of a block is up to twice as fast as B Bᵀ.
_COPY_BLOCK = 1024  # rows that stay in the cache together with their copy
_CENTRE_SAMPLE = 256  # rows, about, from which the centre is taken
_FAR = 0.95  # A column is far from 0 where its squared mean is this share of its mean square.
_FAR_IF_SPARSE = (
    0.995  # Centring sparse rows takes as long as ten passes, so it is done less often.
)


def laid_out(X: Matrix) -> Matrix:
    """As `own_copy`, for rows that are needed only briefly. It shares their memory where it can."""
    if sparse.issparse(X) and X.has_canonical_format:
        parts = (read_only(part.view()) for part in (X.data, X.indices, X.indptr))
        shared = sparse.csr_array(tuple(parts), shape=X.shape)  # type: ignore[call-overload]
        shared.has_canonical_format = True
        return shared
    if isinstance(X, np.ndarray) and X.shape[1] >= NARROW and X.flags.c_contiguous:
        return read_only(X.view())
    return own_copy(X)


def own_copy(X: Matrix) -> Matrix:
    """A read-only copy, laid out for quick passes."""
    if sparse.issparse(X):
        rows = sparse.csr_array(X, copy=True)
        rows.sum_duplicates()
        for part in (rows.data, rows.indices, rows.indptr):
            read_only(part)
        return rows
    copy: FloatArray = np.empty(X.shape, order="F" if X.shape[1] < NARROW else "C")
    # At a million rows, changing the layout in blocks is 2.7 times as fast as in one copy.
    for start in range(0, len(copy), _COPY_BLOCK):
        block = slice(start, start + _COPY_BLOCK)
        copy[block] = X[block]
    return read_only(copy)


def with_entries(X: Any, entries: NDArray[np.floating]) -> Any:
    """A CSR or CSC matrix with other numbers in the same places. It shares X's indices."""
    return type(X)((entries, X.indices, X.indptr), shape=X.shape)


def stored_entries(X: Matrix) -> FloatArray:
    """The numbers that a matrix holds, in any order."""
    if sparse.issparse(X):
        return X.data
    return X.ravel(order="K")


def stack_rows(upper: Matrix, lower: Matrix) -> Matrix:
    """One matrix above the other, which is sparse if either is."""
    if not lower.shape[0]:
        return upper
    if isinstance(upper, np.ndarray) and isinstance(lower, np.ndarray):
        return np.vstack([upper, lower])
    return own_copy(sparse.vstack([sparse.csr_array(upper), sparse.csr_array(lower)], "csr"))


def absolute(X: Matrix) -> Matrix:
    return abs(X) if sparse.issparse(X) else np.abs(X)


def n_stored(X: Matrix) -> int:
    """How many numbers a matrix holds."""
    return int(X.nnz if sparse.issparse(X) else X.size)


def far_centre(X: Matrix) -> FloatArray | None:
    """A point that brings the columns far from 0 near to it, or None where there are none."""
    if sparse.issparse(X):
        return _sparse_centre(X)
    return _dense_centre(X)


def _dense_centre(X: FloatArray) -> FloatArray | None:
    """The mean of a sample, or None where no column is far from 0."""
    sample = X[:: max(X.shape[0] // _CENTRE_SAMPLE, 1)]
    mean = sample.mean(axis=0)
    mean_square = np.einsum("ij,ij->j", sample, sample) / len(sample)
    far = mean**2 > _FAR * mean_square
    # A small constant loses no digits. It is what the sample sees of a rare category, scaled.
    suspects = sample[:, far]
    harmless = (suspects == suspects[0]) & (np.abs(suspects) <= 1)
    return None if harmless.all() else mean


def _sparse_centre(X: sparse.csr_array) -> FloatArray | None:
    """A sample's mean of each column that is far from 0, and 0 for the others. None if none is far.

    By Cauchy-Schwarz nearly all of such a column is stored already, so the rows stay sparse.
    """
    n, d = X.shape
    sample = X[:: max(n // _CENTRE_SAMPLE, 1)]
    size = sample.shape[0]
    mean = np.bincount(sample.indices, sample.data, d) / size
    mean_square = np.bincount(sample.indices, sample.data**2, d) / size
    # A column of zeros and ones loses no digits, and centring it only costs steps.
    far = (mean**2 > _FAR_IF_SPARSE * mean_square) & (mean != mean_square)
    return np.where(far, mean, 0) if far.any() else None


def shift_rows(X: Matrix, centre: FloatArray) -> Matrix:
    """Each row minus the centre. Sparse rows fill in only where the centre is not 0."""
    if not sparse.issparse(X):
        return X - centre
    ones = sparse.csr_array(np.ones((X.shape[0], 1)))
    return X - ones @ sparse.csr_array(centre[None, :])


def weighted_gram(X: Matrix, weights: FloatArray) -> FloatArray:
    """Σ weightsᵢ xᵢxᵢᵀ, symmetric up to rounding."""
    if sparse.issparse(X):
        return (X.T @ (sparse.diags_array(weights) @ X)).toarray()
    n, d = X.shape
    gram = np.zeros((d, d))
    by_roots = d >= _FEW_COLUMNS and weights.min(initial=0) >= 0
    # At a million rows, summing over blocks is 1.7 times as fast as one product.
    for start in range(0, n, BLOCK):
        block = X[start : start + BLOCK].T
        block_weights = weights[start : start + BLOCK]
        if by_roots:  # BLAS halves the work for B Bᵀ.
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
