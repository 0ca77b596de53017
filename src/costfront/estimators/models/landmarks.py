"""Nyström features: a kernel's values at some of the rows, the landmarks, whitened."""

from __future__ import annotations

import numpy as np
from scipy import sparse
from sklearn.metrics.pairwise import manhattan_distances
from sklearn.utils.extmath import row_norms
from sklearn.utils.random import sample_without_replacement

from costfront.common.types import FloatArray, Matrix, RandomSeed
from costfront.coslap.graph.neighbors.distances import squared_distances

KERNELS = {"rbf": 2, "laplacian": 1}  # the p of exp(-γ‖x - x'‖ₚᵖ)
_REACH = 10  # landmarks within one width of the kernel
# Two landmarks count as equal where their distance is small beside both of these.
_OF_SPREAD = 1e-7
_OF_NORM = 1e-13
_LEAST_EIGENVALUE = 1e-12  # of the landmarks' kernel matrix, as in scikit-learn's Nystroem
_MIN_WIDTH = 1e-150  # Below this, 1 / width² may overflow.
_BATCH_ROWS = 2048


def choose_landmarks(rows: Matrix, count: int, random_state: RandomSeed) -> Matrix:
    """A random sample of the rows, or all of them."""
    n = rows.shape[0]
    if random_state is None:  # scikit-learn would draw from the global generator
        random_state = np.random.RandomState()
    chosen = sample_without_replacement(n, min(count, n), random_state=random_state)
    return rows[np.sort(chosen)]


def nearest_distances(landmarks: Matrix, kernel: str) -> FloatArray:
    """From each landmark to its ten nearest, in rising order. The last repeats if there are few."""
    distances = _powered_distances(landmarks, landmarks, kernel) ** (1 / KERNELS[kernel])
    distances.sort(axis=1)

    # A landmark's copies, itself among them, do not count as its neighbours.
    # One outlier inflates the spread, and a column far from 0 the norms, so neither will do alone.
    spread = np.median(distances[:, -1])
    rounding = np.minimum(_OF_SPREAD * spread, _OF_NORM * row_norms(landmarks))
    n_copies = (distances <= rounding[:, None]).sum(axis=1, keepdims=True)
    nearest = np.minimum(n_copies + np.arange(_REACH), len(distances) - 1)
    return np.take_along_axis(distances, nearest, axis=1)


def local_gamma(nearest: FloatArray, kernel: str) -> float:
    """The γ at which the kernel is 1/e at the median distance to the tenth nearest landmark."""
    width = float(np.median(nearest[:, -1]))
    if width > _MIN_WIDTH:
        return width ** -KERNELS[kernel]
    return 1.0  # The landmarks coincide, so any γ will do.


def dimension(nearest: FloatArray) -> float:
    """That of the shape on which the landmarks lie, by Levina and Bickel's (2004) estimate."""
    logs = np.log(np.maximum(nearest, _MIN_WIDTH))
    growth = float((logs[:, -1:] - logs[:, :-1]).mean())
    return 1 / growth if growth else np.inf


def whitening(landmarks: Matrix, kernel: str, gamma: float) -> FloatArray:
    """The matrix that takes a row's kernel values at the landmarks to its Nyström features."""
    K = np.exp(-gamma * _powered_distances(landmarks, landmarks, kernel))
    values, vectors = np.linalg.eigh(K)
    return (vectors / np.sqrt(np.maximum(values, _LEAST_EIGENVALUE))) @ vectors.T


def kernel_product(
    rows: Matrix, landmarks: Matrix, kernel: str, gamma: float, right: FloatArray
) -> FloatArray:
    """K(rows, landmarks) @ right, without holding all of K."""
    product = np.empty((rows.shape[0], *right.shape[1:]))
    for start in range(0, len(product), _BATCH_ROWS):
        part = slice(start, start + _BATCH_ROWS)
        values = np.exp(-gamma * _powered_distances(rows[part], landmarks, kernel))
        product[part] = values @ right
    return product


def _powered_distances(rows: Matrix, landmarks: Matrix, kernel: str) -> FloatArray:
    """‖x - x'‖ₚᵖ from each row to each landmark."""
    measure = squared_distances if kernel == "rbf" else manhattan_distances
    return measure(_stored_like(rows, landmarks), _stored_like(landmarks, landmarks))


def _stored_like(rows: Matrix, landmarks: Matrix) -> Matrix:
    """The rows, dense or sparse as the landmarks are."""
    if sparse.issparse(landmarks):
        # Manhattan distances sort the indices in place, and take only 32-bit ones.
        rows = sparse.csr_array(rows, copy=True)
        rows.indices = rows.indices.astype(np.int32)
        rows.indptr = rows.indptr.astype(np.int32)
        return rows
    if sparse.issparse(rows):
        return sparse.csr_array(rows).toarray()
    return rows
