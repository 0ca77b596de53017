"""G = XᵀLX, held as a d×d matrix where that is small and as a product where it is not."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import blas

from costfront._checks import read_only
from costfront._typing import FloatArray, IntArray, Matrix
from costfront.coslap.matrices import n_stored, weighted_gram

_SMALL = 500  # features whose d×d matrix is small beside any data


class MatrixTerm:
    """G as a matrix."""

    def __init__(self, matrix: FloatArray) -> None:
        self.matrix, self.diagonal = read_only(matrix), matrix.diagonal()

    def dot(self, v: FloatArray) -> FloatArray:
        if len(v) <= _SMALL:
            return self.matrix @ v
        return blas.dsymv(1.0, self.matrix.T, v)  # reads half of the matrix

    def keep(self, columns: IntArray) -> MatrixTerm:
        return MatrixTerm(self.matrix[np.ix_(columns, columns)])

    def cancellation(self, size: FloatArray) -> float:
        """A bound on the terms that cancel in βᵀGβ, given |β|."""
        return float(size @ np.abs(self.matrix) @ size)

    def arrays(self) -> dict[str, Any]:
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
        first: Any,
        second: Any,
        weights: FloatArray,
        rest: FloatArray | None = None,
    ) -> None:
        # Weights this small cannot move a fit, and their products would be slow subnormal numbers.
        live = np.abs(weights) > 1e-250
        self.nodes, self.rest = nodes, rest
        self.first, self.second, self.weights = first[live], second[live], weights[live]

    @cached_property
    def matrix(self) -> FloatArray:
        total = np.zeros((self.nodes.shape[1],) * 2)
        for vectors, weights in self._terms():
            total += weighted_gram(vectors, weights)
        return read_only((total + total.T) / 2)

    @cached_property
    def diagonal(self) -> FloatArray:
        squares = (weights @ (vectors * vectors) for vectors, weights in self._terms())
        return sum(squares, np.zeros(self.nodes.shape[1]))

    @cached_property
    def laplacian(self) -> sparse.csr_array:
        n = self.nodes.shape[0]
        half = sparse.csr_array((self.weights, (self.first, self.second)), shape=(n, n))
        W = half + half.T
        degrees = W.sum(axis=1) + (0 if self.rest is None else self.rest)
        return sparse.csr_array(sparse.diags_array(degrees) - W)

    def dot(self, v: FloatArray) -> FloatArray:
        return self.nodes.T @ (self.laplacian @ (self.nodes @ v))

    def keep(self, columns: IntArray) -> ProductTerm:
        kept = ProductTerm(**self.arrays() | {"nodes": self.nodes[:, columns]})
        kept.laplacian, kept.diagonal = self.laplacian, self.diagonal[columns]
        return kept

    def cancellation(self, size: FloatArray) -> float:
        """A bound on the terms that cancel in βᵀGβ, given |β|."""
        scores = abs(self.nodes) @ size
        return float(scores @ (abs(self.laplacian) @ scores))

    def arrays(self) -> dict[str, Any]:
        return {
            name: getattr(self, name) for name in ("nodes", "first", "second", "weights", "rest")
        }

    def compact(self) -> GraphTerm:
        """The matrix, where it is no larger than the rows; otherwise this, with its own rows."""
        if self.nodes.shape[1] ** 2 <= max(n_stored(self.nodes), _SMALL**2):
            return MatrixTerm(self.matrix)
        if self.rest is None and not sparse.issparse(self.nodes):  # L ignores a shift of all rows
            return ProductTerm(**self.arrays() | {"nodes": self.nodes - self.nodes.mean(axis=0)})
        return self

    def _terms(self) -> Iterator[tuple[Matrix, FloatArray]]:
        """Vectors and weights whose weighted outer products sum to G, some at a time."""
        step = int(np.clip(2**22 * self.nodes.shape[0] // (n_stored(self.nodes) + 1), 64, 4096))
        nodes = self.nodes if sparse.issparse(self.nodes) else np.ascontiguousarray(self.nodes)
        for start in range(0, len(self.weights), step):
            part = slice(start, start + step)
            yield nodes[self.first[part]] - nodes[self.second[part]], self.weights[part]
        if self.rest is not None:
            uneven = np.flatnonzero(self.rest)
            yield nodes[uneven], self.rest[uneven]


GraphTerm = MatrixTerm | ProductTerm


def graph_term(arrays: dict[str, Any]) -> GraphTerm:
    """The term whose `arrays()` these are."""
    return MatrixTerm(**arrays) if "matrix" in arrays else ProductTerm(**arrays)
