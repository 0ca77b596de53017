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


def choose_landmarks(rows: Matrix, count: int, random_state: Any) -> Matrix:
    """A random sample of the rows, or all of them."""
    n = rows.shape[0]
    seed = np.random.RandomState() if random_state is None else random_state  # not the global one
    return rows[np.sort(sample_without_replacement(n, min(count, n), random_state=seed))]


def local_gamma(landmarks: Matrix, kernel: str) -> float:
    """The γ at which the kernel is 1/e at the median distance to the tenth nearest landmark."""
    metric, power = KERNELS[kernel]
    distances = pairwise_distances(_near_origin(landmarks, landmarks), metric=metric)
    distances.sort(axis=1)
    twins = (distances <= 1e-7 * np.median(distances[:, -1])).sum(axis=1)  # equal but for rounding
    tenth = np.minimum(twins + _REACH, len(distances)) - 1
    width = float(np.median(distances[np.arange(len(distances)), tenth]))
    return width**-power if width > 1e-150 else 1.0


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
    for part in gen_batches(rows.shape[0], 2048):
        values = pairwise_kernels(_near_origin(rows[part], landmarks), basis, kernel, gamma=gamma)
        product[part] = values @ right
    return product


def _near_origin(rows: Matrix, landmarks: Matrix) -> Matrix:
    """Rows in the landmarks' form. scikit-learn's distances lose digits far from the origin."""
    if sparse.issparse(landmarks):
        rows = sparse.csr_array(rows, copy=True)  # Manhattan distances sort indices in place,
        rows.indices, rows.indptr = (a.astype(np.int32) for a in (rows.indices, rows.indptr))
        return rows  # and take only 32-bit ones.
    dense = sparse.csr_array(rows).toarray() if sparse.issparse(rows) else rows
    return dense - np.median(landmarks, axis=0)
