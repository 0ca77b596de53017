"""Moving rows, dense or sparse, to the origin, where distances lose the fewest digits."""

import numpy as np
from scipy import sparse

from costfront._typing import FloatArray, Matrix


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


def centred(X: Matrix, centre: FloatArray) -> Matrix:
    """X - centre, as a new matrix. Sparse rows fill only the columns where the centre is not 0."""
    if not sparse.issparse(X):
        return X - centre
    ones = sparse.csr_array(np.ones((X.shape[0], 1)))
    return sparse.csr_array(X - ones @ sparse.csr_array(centre[None, :]))
