"""Nyström features: a kernel's values at some of the rows, the landmarks, whitened."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.kernel_approximation import Nystroem
from sklearn.metrics.pairwise import pairwise_distances, pairwise_kernels
from sklearn.utils import gen_batches
from sklearn.utils.random import sample_without_replacement

from costfront._typing import FloatArray, Matrix

KERNELS = {"rbf": ("euclidean", 2), "laplacian": ("manhattan", 1)}  # exp(-γ distanceᵖ)
_REACH = 10  # landmarks within one width of the kernel
_ROUNDING = 1e-7  # Landmarks this close, relative to their spread, count as equal.
_MIN_WIDTH = 1e-150  # Below this, 1 / width² may overflow.
_BATCH_ROWS = 2048


def choose_landmarks(rows: Matrix, count: int, random_state: Any) -> Matrix:
    """A random sample of the rows, or all of them."""
    n = rows.shape[0]
    if random_state is None:  # scikit-learn would draw from the global generator
        random_state = np.random.RandomState()
    chosen = sample_without_replacement(n, min(count, n), random_state=random_state)
    return rows[np.sort(chosen)]


def local_gamma(landmarks: Matrix, kernel: str) -> float:
    """The γ at which the kernel is 1/e at the median distance to the tenth nearest landmark."""
    metric, power = KERNELS[kernel]
    distances = pairwise_distances(_near_origin(landmarks, landmarks), metric=metric)
    distances.sort(axis=1)

    # A landmark's copies, itself among them, do not count as its neighbours.
    spread = np.median(distances[:, -1])
    n_copies = (distances <= _ROUNDING * spread).sum(axis=1)
    n_landmarks = len(distances)
    tenth = np.minimum(n_copies + _REACH, n_landmarks) - 1

    width = float(np.median(distances[np.arange(n_landmarks), tenth]))
    if width > _MIN_WIDTH:
        return width**-power
    return 1.0  # The landmarks coincide, so any γ will do.


def whitening(landmarks: Matrix, kernel: str, gamma: float) -> FloatArray:
    """The matrix that takes a row's kernel values at the landmarks to its Nyström features."""
    count = landmarks.shape[0]
    nystroem = Nystroem(kernel, gamma=gamma, n_components=count, random_state=0)
    nystroem.fit(_near_origin(landmarks, landmarks))
    order = np.argsort(nystroem.component_indices_)  # Nystroem shuffles them
    return nystroem.normalization_[np.ix_(order, order)].T


def kernel_product(
    rows: Matrix, landmarks: Matrix, kernel: str, gamma: float, right: FloatArray
) -> FloatArray:
    """K(rows, landmarks) @ right, without holding all of K."""
    basis = _near_origin(landmarks, landmarks)
    product = np.empty((rows.shape[0], *right.shape[1:]))
    for part in gen_batches(rows.shape[0], _BATCH_ROWS):
        values = pairwise_kernels(_near_origin(rows[part], landmarks), basis, kernel, gamma=gamma)
        product[part] = values @ right
    return product


def _near_origin(rows: Matrix, landmarks: Matrix) -> Matrix:
    """Rows in the landmarks' form. scikit-learn's distances lose digits far from the origin."""
    if sparse.issparse(landmarks):
        # Manhattan distances sort the indices in place, and take only 32-bit ones.
        rows = sparse.csr_array(rows, copy=True)
        rows.indices = rows.indices.astype(np.int32)
        rows.indptr = rows.indptr.astype(np.int32)
        return rows
    if sparse.issparse(rows):
        rows = sparse.csr_array(rows).toarray()
    return rows - np.median(landmarks, axis=0)
