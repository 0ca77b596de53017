"""The neighbour graph, its Laplacian L = D - W, and the d×d matrix XᵀLX."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from costfront._tables import check_numbers
from costfront._typing import FloatArray, IntArray
from costfront.coslap.inputs import check_features, check_setting
from costfront.coslap.neighbors import nearest_neighbors

MAX_LINKS = 10**8  # rows × neighbours

_EPS = np.finfo(np.float64).eps


@dataclass(frozen=True)
class Edges:
    """Each edge of a neighbour graph once. It is in the k-graph for every k above its rank."""

    first: IntArray
    second: IntArray
    distance: FloatArray
    rank: IntArray

    def weights(self, n_neighbors: int, gamma: float) -> FloatArray:
        """exp(-γ‖xᵢ - xⱼ‖) on the edges of the k-graph, and 0 on the others."""
        return np.exp(-gamma * self.distance) * (self.rank < n_neighbors)

    def graph_matrix(self, X: FloatArray, n_neighbors: int, gamma: float) -> FloatArray:
        """XᵀLX."""
        return _sum_over_edges(X, self.first, self.second, self.weights(n_neighbors, gamma))


def knn_edges(X: FloatArray, n_neighbors: int) -> Edges:
    """Join two rows where either is among the other's nearest."""
    n = len(X)
    k = min(n_neighbors, n - 1)
    if n * k > MAX_LINKS:
        raise ValueError(
            f"n_neighbors={n_neighbors:,} on {n:,} rows makes {n * k:,} links, and the limit is "
            f"{MAX_LINKS:,}. Lower n_neighbors."
        )
    order, near, distance = nearest_neighbors(X, k)
    # Listing the links rank by rank makes an edge's first occurrence its lowest rank.
    source, target = np.tile(np.arange(n), k), near.T.ravel()
    key = np.minimum(source, target) * n + np.maximum(source, target)
    _, once = np.unique(key, return_index=True)
    return Edges(order[source[once]], order[target[once]], distance.T.ravel()[once], once // n)


def knn_laplacian(X: ArrayLike, n_neighbors: int = 5, gamma: float = 0.5) -> sparse.csr_array:
    """L = D - W, with wᵢⱼ = exp(-γ‖xᵢ - xⱼ‖) where either row is among the other's nearest.

    Parameters
    ----------
    X : array-like of shape (n, d)
        All rows, labeled and unlabeled. Repeated rows are neighbours, with weight 1.
    n_neighbors : int
        k. From n - 1 upwards the graph is complete. A tie in distance goes to the row whose
        values sort first, so the order of the rows does not matter.
    gamma : float
        γ ≥ 0. The distance is not squared.

    Returns
    -------
    scipy.sparse.csr_array of shape (n, n)
    """
    k, gamma = check_setting("n_neighbors", n_neighbors), check_setting("gamma", gamma)
    rows = check_features(X)
    edges = knn_edges(rows, k)
    half = sparse.csr_array(
        (edges.weights(k, gamma), (edges.first, edges.second)), shape=(len(rows), len(rows))
    )
    W = half + half.T
    return sparse.csr_array(sparse.diags_array(W.sum(axis=1)) - W)


def given_graph_matrix(X: FloatArray, laplacian: Any) -> FloatArray:
    """XᵀLX for the user's own L, which may be normalised."""
    L, precision = _check_laplacian(laplacian, len(X))
    upper = sparse.triu(L, k=1, format="coo")
    matrix = _sum_over_edges(X, upper.row, upper.col, -upper.data)
    # L is its edges plus diag(row sums). The row sums of D - W are rounding, and are dropped.
    sums = L.sum(axis=1)
    uneven = np.abs(sums) > 4 * precision * np.diff(L.indptr) * L.diagonal()
    matrix += (X[uneven].T * sums[uneven]) @ X[uneven]
    matrix = (matrix + matrix.T) / 2
    scale = np.sqrt(np.abs(matrix.diagonal()))
    scale[scale == 0] = 1
    if np.linalg.eigvalsh(matrix / scale / scale[:, None])[0] < -np.sqrt(precision):
        raise ValueError(
            "laplacian is not positive semidefinite, so the problem would not be convex. "
            "Pass L = D - W with weights W >= 0."
        )
    return matrix


def _check_laplacian(laplacian: Any, n: int) -> tuple[sparse.csr_array, float]:
    check_numbers(laplacian, "laplacian")
    shape = np.shape(laplacian)
    if shape != (n, n):
        raise ValueError(
            f"laplacian has shape {shape}, but must be square, ({n}, {n}): "
            "a row for each labeled row, then one for each unlabeled row."
        )
    L = sparse.csr_array(laplacian)
    precision = float(np.finfo(L.dtype).eps if L.dtype.kind == "f" else _EPS)
    L = L.astype(np.float64, copy=True)
    if not np.isfinite(L.data).all():
        raise ValueError("laplacian holds NaN or infinite entries. Give it finite weights.")
    if np.abs((L - L.T).data).max(initial=0) > 100 * precision * np.abs(L.data).max(initial=0):
        raise ValueError("laplacian is not symmetric. Symmetrise W first: W.maximum(W.T).")
    diagonal = L.diagonal()
    if (diagonal < 0).any() or (L.count_nonzero() and not diagonal.any()):
        raise ValueError(
            "laplacian is not positive semidefinite: its diagonal must hold the degrees. "
            "Pass L = D - W, not W - D or the weights W."
        )
    # L sends a positive vector to 0, normalised or iterated too, so it has a negative entry.
    if L.count_nonzero() and L.data.min() >= -precision * L.data.max():
        raise ValueError(
            "laplacian has no negative entry, so it looks like weights or a kernel, W. "
            "Pass L = D - W, for example scipy.sparse.csgraph.laplacian(W)."
        )
    return L, precision


def _sum_over_edges(
    X: FloatArray, first: IntArray, second: IntArray, weights: FloatArray
) -> FloatArray:
    """Σ wᵢⱼ(xᵢ - xⱼ)(xᵢ - xⱼ)ᵀ (eq. 5). Unlike Xᵀ(LX), it loses no digits far from the origin."""
    d = X.shape[1]
    matrix = np.zeros((d, d))
    # Weights this small cannot move a fit, and their products would be slow subnormal numbers.
    live = np.flatnonzero(np.abs(weights) > 1e-250)
    for start in range(0, live.size, 4096):
        part = live[start : start + 4096]
        difference = X[first[part]] - X[second[part]]
        matrix += (difference.T * weights[part]) @ difference
    return (matrix + matrix.T) / 2


def scaled_lambda_g(lambda_h: float, matrix: FloatArray, unweighted_trace: float) -> float:
    """The λ_G that gives the graph term the ridge term's trace; 0 where the weights vanished."""
    trace = float(np.trace(matrix))
    return lambda_h * len(matrix) / trace if trace > max(_EPS * unweighted_trace, 1e-200) else 0.0
