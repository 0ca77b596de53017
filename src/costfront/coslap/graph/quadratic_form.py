"""G = XᵀLX, held as a d×d matrix where that is small and as a product where it is not."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from costfront.common.checks import read_only
from costfront.common.types import FloatArray, IntArray, Matrix
from costfront.coslap.matrices import absolute, far_centre, n_stored, shift_rows, weighted_gram

_SMALL = 500  # Up to this many features, the d×d matrix is always formed.
# Weights this small cannot move a fit, and their products would be slow subnormal numbers.
_NEGLIGIBLE = 1e-250
_BLOCK = 2**22  # numbers in the differences of one block of edges


class MatrixTerm:
    """G as a matrix."""

    def __init__(self, matrix: FloatArray) -> None:
        self.matrix = read_only(matrix)
        self.diagonal = matrix.diagonal()

    def dot(self, v: FloatArray) -> FloatArray:
        """Gv."""
        return self.matrix @ v

    def keep(self, columns: IntArray) -> MatrixTerm:
        """G for only these features."""
        return MatrixTerm(self.matrix[np.ix_(columns, columns)])

    def cancellation(self, size: FloatArray) -> float:
        """A bound on the terms that cancel in βᵀGβ, given |β|."""
        return float(size @ np.abs(self.matrix) @ size)

    def arrays(self) -> dict[str, Any]:
        """What a pickle holds."""
        return {"matrix": self.matrix}


class ProductTerm:
    """G as the product of its factors.

    L is its edges, each with a weight wᵢⱼ = -Lᵢⱼ, plus a diagonal of what is left over. So
    G = Σ wᵢⱼ(xᵢ - xⱼ)(xᵢ - xⱼ)ᵀ + Σ restᵢ xᵢxᵢᵀ (eq. 5), and for L = D - W nothing is left over.
    Unlike Xᵀ(LX), differences lose no digits far from the origin.
    """

    def __init__(
        self,
        nodes: Matrix,
        first: IntArray,
        second: IntArray,
        weights: FloatArray,
        rest: FloatArray | None = None,
    ) -> None:
        live = np.abs(weights) > _NEGLIGIBLE
        self.nodes = nodes
        self.first = first[live]
        self.second = second[live]
        self.weights = weights[live]
        self.rest = rest

    @cached_property
    def matrix(self) -> FloatArray:
        d = self.nodes.shape[1]
        total = np.zeros((d, d))
        for vectors, weights in self._terms():
            total += weighted_gram(vectors, weights)
        return read_only((total + total.T) / 2)

    @cached_property
    def diagonal(self) -> FloatArray:
        total = np.zeros(self.nodes.shape[1])
        for vectors, weights in self._terms():
            total += weights @ (vectors * vectors)
        return total

    @cached_property
    def laplacian(self) -> sparse.csr_array:
        n = self.nodes.shape[0]
        half = sparse.csr_array((self.weights, (self.first, self.second)), shape=(n, n))
        W = half + half.T
        degrees: FloatArray = W.sum(axis=1)
        if self.rest is not None:
            degrees = degrees + self.rest
        return sparse.csr_array(sparse.diags_array(degrees) - W)

    def dot(self, v: FloatArray) -> FloatArray:
        """Gv."""
        return self.nodes.T @ (self.laplacian @ (self.nodes @ v))

    def keep(self, columns: IntArray) -> ProductTerm:
        """G for only these features."""
        kept = self._with_nodes(self.nodes[:, columns])
        # Fill the copy's cached properties, which would otherwise take a pass over all the edges.
        kept.laplacian = self.laplacian
        kept.diagonal = self.diagonal[columns]
        return kept

    def cancellation(self, size: FloatArray) -> float:
        """A bound on the terms that cancel in βᵀGβ, given |β|."""
        scores = absolute(self.nodes) @ size
        return float(scores @ (abs(self.laplacian) @ scores))

    def arrays(self) -> dict[str, Any]:
        """What a pickle holds."""
        return {
            "nodes": self.nodes,
            "first": self.first,
            "second": self.second,
            "weights": self.weights,
            "rest": self.rest,
        }

    def compact(self) -> GraphTerm:
        """A `MatrixTerm` if d×d is small or no larger than the rows; else a product, recentred."""
        d = self.nodes.shape[1]
        if d**2 <= max(n_stored(self.nodes), _SMALL**2):
            return MatrixTerm(self.matrix)
        if self.rest is not None:
            return self
        # L = D - W ignores a shift of all rows, and products lose no digits near the origin.
        if not sparse.issparse(self.nodes):
            return self._with_nodes(self.nodes - self.nodes.mean(axis=0))
        centre = far_centre(self.nodes)
        if centre is None:
            return self
        return self._with_nodes(shift_rows(self.nodes, centre))

    def _with_nodes(self, nodes: Matrix) -> ProductTerm:
        return ProductTerm(nodes, self.first, self.second, self.weights, self.rest)

    def _terms(self) -> Iterator[tuple[Matrix, FloatArray]]:
        """Vectors and weights whose weighted outer products sum to G, some at a time."""
        nodes = self.nodes
        if not sparse.issparse(nodes):
            nodes = np.ascontiguousarray(nodes)  # for picking rows
        rows_per_block = _BLOCK * nodes.shape[0] // (n_stored(nodes) + 1)
        block_edges = int(np.clip(rows_per_block, 64, 4096))
        for start in range(0, len(self.weights), block_edges):
            part = slice(start, start + block_edges)
            yield nodes[self.first[part]] - nodes[self.second[part]], self.weights[part]
        if self.rest is not None:
            uneven = np.flatnonzero(self.rest)
            yield nodes[uneven], self.rest[uneven]


GraphTerm = MatrixTerm | ProductTerm


def term_from_arrays(arrays: dict[str, Any]) -> GraphTerm:
    """The term whose `arrays()` these are."""
    if "matrix" in arrays:
        return MatrixTerm(**arrays)
    return ProductTerm(**arrays)
