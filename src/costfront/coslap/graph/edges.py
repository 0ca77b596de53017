"""The neighbour graph and its Laplacian L = D - W."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from costfront.common.conditions import TooLargeError
from costfront.common.types import Estimator, FloatArray, IntArray, Matrix
from costfront.coslap.graph.neighbors.approximate import own_transformer, proposed_neighbors
from costfront.coslap.graph.neighbors.exact import nearest_neighbors
from costfront.coslap.graph.quadratic_form import ProductTerm
from costfront.coslap.inputs.features import check_matrix
from costfront.coslap.inputs.settings import check_setting

MAX_LINKS = 10**8  # rows × neighbours
MAX_SPARSE_ROWS = 500_000  # for the exact search, which compares all pairs of rows
_OUTLYING = 100  # An edge longer than this multiple of the median length is an outlier's.


@dataclass(frozen=True)
class Edges:
    """Each edge of a neighbour graph once. The graph of k neighbours has those with rank < k."""

    first: IntArray
    second: IntArray
    distance: FloatArray
    rank: IntArray

    def term(self, X: Matrix, n_neighbors: int, gamma: float) -> ProductTerm:
        """XᵀLX for the k-graph, whose edges weigh exp(-γ‖xᵢ - xⱼ‖) (eq. 17)."""
        in_graph = self.rank < n_neighbors
        weights = np.exp(-gamma * self.distance) * in_graph
        return ProductTerm(X, self.first, self.second, weights)

    def unweighted_trace(self, n_neighbors: int) -> float:
        """The trace of XᵀLX if every edge weighed 1, with the edges of outliers cut short."""
        lengths = self.distance[(self.rank < n_neighbors) & (self.distance > 0)]
        if not lengths.size:
            return 0.0
        lengths = np.minimum(lengths, _OUTLYING * np.median(lengths))
        return float(lengths @ lengths)


def knn_edges(X: Matrix, n_neighbors: int, neighbors: Estimator | None = None) -> Edges:
    """Join two rows where either is among the other's nearest."""
    transformer = own_transformer(neighbors)
    n = X.shape[0]
    k = min(n_neighbors, n - 1)
    if n * k > MAX_LINKS:
        raise TooLargeError(
            f"n_neighbors={n_neighbors:,} on {n:,} rows makes {n * k:,} links, and the limit is "
            f"{MAX_LINKS:,}. Lower n_neighbors."
        )
    if transformer is not None and k < n - 1:  # a complete graph needs no proposals
        order = np.arange(n)
        near, distance = proposed_neighbors(X, k, transformer)
    elif sparse.issparse(X) and n > MAX_SPARSE_ROWS:
        raise TooLargeError(
            f"The exact neighbour search compares all pairs of these {n:,} sparse rows, and its "
            f"limit is {MAX_SPARSE_ROWS:,} rows. Pass an approximate search as neighbors=, such as "
            "pynndescent.PyNNDescentTransformer(n_neighbors=15), or do without a graph: lambda_g=0."
        )
    else:
        order, near, distance = nearest_neighbors(X, k)

    # Listing the links rank by rank makes an edge's first occurrence its lowest rank.
    source = np.tile(np.arange(n), k)
    target = near.T.ravel()
    edge_of_link = np.minimum(source, target) * n + np.maximum(source, target)
    _, first_link = np.unique(edge_of_link, return_index=True)
    return Edges(
        first=order[source[first_link]],
        second=order[target[first_link]],
        distance=distance.T.ravel()[first_link],
        rank=first_link // n,
    )


def knn_laplacian(
    X: ArrayLike, n_neighbors: int = 5, gamma: float = 0.5, *, neighbors: Estimator | None = None
) -> sparse.csr_array:
    """The Laplacian L = D - W of the graph that joins each row to its k nearest.

    W has wᵢⱼ = exp(-γ‖xᵢ - xⱼ‖) where either row is among the other's nearest, and 0 elsewhere.
    The diagonal matrix D holds W's row sums.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n, d)
        All rows, labeled and unlabeled. Repeated rows are neighbours, with weight 1.
    n_neighbors : int
        k. From n - 1 upwards the graph is complete. A tie in distance goes to the row whose
        values sort first, so the order of the rows does not matter.
    gamma : float
        γ ≥ 0. The distance is not squared.
    neighbors : transformer, optional
        Replaces the exact search. It follows scikit-learn's `KNeighborsTransformer`, as
        pynndescent's `PyNNDescentTransformer` does, and must propose k or more neighbours for each
        row. The k nearest of those are kept, and a tie goes to the earlier row. A copy is fitted,
        with the seed 0 if it has none.

    Returns
    -------
    scipy.sparse.csr_array of shape (n, n)

    Examples
    --------
    >>> import costfront as cf
    >>> cf.knn_laplacian([[0], [1], [3]], n_neighbors=1, gamma=0).toarray().tolist()
    [[1.0, -1.0, 0.0], [-1.0, 2.0, -1.0], [0.0, -1.0, 1.0]]
    """
    k = check_setting("n_neighbors", n_neighbors)
    gamma = check_setting("gamma", gamma)
    rows = check_matrix(X)
    edges = knn_edges(rows, k, neighbors)
    return edges.term(rows, k, gamma).laplacian
