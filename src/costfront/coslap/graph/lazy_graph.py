"""A problem's graph: the user's own Laplacian, or a neighbour search that waits until needed."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import eigsh

from costfront._tables import check_numbers
from costfront._typing import Matrix
from costfront.coslap.graph.edges import knn_edges
from costfront.coslap.graph.neighbors.approximate import own_transformer
from costfront.coslap.graph.quadratic_form import GraphTerm, MatrixTerm, ProductTerm, graph_term
from costfront.coslap.matrices import own_copy

_EPS = np.finfo(np.float64).eps


@dataclass
class Graph:
    """The graph term, and until it is built the unlabeled rows and the settings of the search."""

    rows: Matrix
    search: dict[str, Any] | None = None
    term: GraphTerm | None = None
    unweighted_trace: float = 0.0

    @classmethod
    def plan(cls, rows: Matrix, unlabeled: Matrix, laplacian: Any, **search: Any) -> Self:
        """Check a given Laplacian, or remember how to search."""
        if laplacian is None:
            neighbors = own_transformer(search["neighbors"])
            return cls(rows, search | {"unlabeled": unlabeled.copy(), "neighbors": neighbors})
        if search["neighbors"] is not None:
            raise ValueError("laplacian and neighbors both give the graph. Pass one of them.")
        return cls(rows, term=given_term(stack(rows, unlabeled), laplacian))

    @classmethod
    def from_arrays(cls, rows: Matrix, term: dict[str, Any] | None, **others: Any) -> Self:
        """The graph whose `arrays()` these are."""
        return cls(rows, term=graph_term(term) if term else None, **others)

    def arrays(self) -> dict[str, Any]:
        """What a pickle holds."""
        term = self.term and self.term.arrays()
        return {"term": term, "search": self.search, "unweighted_trace": self.unweighted_trace}

    def build(self) -> GraphTerm:
        """XᵀLX, searching for the neighbours on the first call."""
        if (search := self.search) is not None:
            nodes, k = stack(self.rows, search["unlabeled"]), search["n_neighbors"]
            edges = knn_edges(nodes, k, search["neighbors"])
            self.unweighted_trace = float(edges.distance @ edges.distance)
            self.term = edges.term(nodes, k, search["gamma"]).compact()
            self.search = None
        if self.term is None:
            raise ValueError(
                "This problem was stored without a graph. Build it again from X and y."
            )
        return self.term

    def scale(self) -> float:
        """λ_G / λ_H at which both terms have the same trace; 0 where the weights have vanished."""
        diagonal = self.build().diagonal
        return trace_ratio(float(diagonal.sum()), len(diagonal), self.unweighted_trace)


def trace_ratio(trace: float, d: int, unweighted_trace: float) -> float:
    """The trace of I over that of XᵀLX, or 0 where that is lost in rounding."""
    return d / trace if trace > max(_EPS * unweighted_trace, 1e-200) else 0.0


def stack(rows: Matrix, unlabeled: Matrix) -> Matrix:
    """The graph's nodes, which are sparse if either part is."""
    if not unlabeled.shape[0]:
        return rows
    if sparse.issparse(rows) or sparse.issparse(unlabeled):
        return own_copy(sparse.vstack([sparse.csr_array(rows), sparse.csr_array(unlabeled)]))
    return np.vstack([rows, unlabeled])


def given_term(nodes: Matrix, laplacian: Any) -> GraphTerm:
    """XᵀLX for the user's own L, which may be normalised."""
    L, precision = _check_laplacian(laplacian, nodes.shape[0])
    upper, sums = sparse.triu(L, k=1, format="coo"), L.sum(axis=1)
    # The row sums of D - W are rounding, and are dropped.
    sums[np.abs(sums) <= 4 * precision * np.diff(L.indptr) * L.diagonal()] = 0
    term = ProductTerm(
        nodes, upper.row, upper.col, -upper.data, sums if sums.any() else None
    ).compact()
    dominant = upper.data.max(initial=0) <= 0 and sums.min() >= 0  # which proves it semidefinite
    if not dominant and _least_eigenvalue(term) < -np.sqrt(precision):
        raise ValueError(
            "laplacian is not positive semidefinite, so the problem would not be convex. "
            "Pass L = D - W with weights W >= 0."
        )
    return term


def _least_eigenvalue(term: GraphTerm) -> float:
    """That of XᵀLX, or of L where XᵀLX is too large, after scaling the diagonal to 1."""
    matrix = term.matrix if isinstance(term, MatrixTerm) else term.laplacian
    scale = np.sqrt(np.abs(matrix.diagonal()))
    inverse = sparse.diags_array(1 / np.where(scale > 0, scale, 1))
    scaled = inverse @ matrix @ inverse
    if isinstance(term, MatrixTerm) or len(scale) <= 1000:
        return float(np.linalg.eigvalsh(scaled.toarray() if sparse.issparse(scaled) else scaled)[0])
    # A Laplacian's least eigenvalues crowd at 0. The shift makes the tolerance an absolute one.
    shifted = scaled + sparse.eye_array(len(scale))
    start = np.random.default_rng(0).normal(size=len(scale))
    return float(eigsh(shifted, 1, which="SA", v0=start, tol=1e-4)[0][0] - 1)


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
