"""A problem's graph: the user's own Laplacian, or a neighbour search that waits until needed."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from costfront.common.types import Estimator, Features, Matrix
from costfront.coslap.graph.edges import knn_edges
from costfront.coslap.graph.neighbors.approximate import own_transformer
from costfront.coslap.graph.quadratic_form import GraphTerm, term_from_arrays
from costfront.coslap.graph.user_laplacian import given_term
from costfront.coslap.inputs.settings import check_setting
from costfront.coslap.inputs.training import Training
from costfront.coslap.matrices import stack_rows

_EPS = np.finfo(np.float64).eps
_LEAST_TRACE = 1e-200  # λ_H divided by this is still far from overflow.


@dataclass
class LazyGraph:
    """The graph term, and until it is built the unlabeled rows and the settings of the search."""

    rows: Matrix
    search: dict[str, Any] | None = None
    term: GraphTerm | None = None
    unweighted_trace: float = 0.0  # of XᵀLX, if every edge weighed 1

    @classmethod
    def plan(
        cls,
        training: Training,
        laplacian: Features | None,
        n_neighbors: int,
        gamma: float,
        neighbors: Estimator | None,
    ) -> Self:
        """Check a given Laplacian, or check and remember how to search."""
        search = {
            "n_neighbors": check_setting("n_neighbors", n_neighbors),
            "gamma": check_setting("gamma", gamma),
            "neighbors": own_transformer(neighbors),
            "unlabeled": training.unlabeled,
        }
        if laplacian is None:
            return cls(training.X, search)
        if neighbors is not None:
            raise ValueError("laplacian and neighbors both give the graph. Pass one of them.")
        nodes = stack_rows(training.X, training.unlabeled)
        return cls(training.X, term=given_term(nodes, laplacian))

    @classmethod
    def from_arrays(cls, rows: Matrix, term: dict[str, Any] | None, **others: Any) -> Self:
        """The graph whose `arrays()` these are."""
        if not term:
            return cls(rows, **others)
        return cls(rows, term=term_from_arrays(term), **others)

    def arrays(self) -> dict[str, Any]:
        """What a pickle holds."""
        term = self.term and self.term.arrays()
        return {"term": term, "search": self.search, "unweighted_trace": self.unweighted_trace}

    def build(self) -> GraphTerm:
        """XᵀLX, searching for the neighbours on the first call."""
        search = self.search  # read once, since another thread may finish the search
        if search is not None:
            nodes = stack_rows(self.rows, search["unlabeled"])
            k = search["n_neighbors"]
            edges = knn_edges(nodes, k, search["neighbors"])
            self.unweighted_trace = edges.unweighted_trace(k)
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
    if trace > max(_EPS * unweighted_trace, _LEAST_TRACE):
        return d / trace
    return 0.0
