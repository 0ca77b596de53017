"""The labeled rows as a linear map from the variables to the scores, dense or sparse."""

from __future__ import annotations

import math
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from costfront.common.types import BoolArray, FloatArray, IntArray, Matrix
from costfront.coslap.matrices import (
    BLOCK,
    NARROW,
    far_centre,
    n_stored,
    shift_rows,
    stored_entries,
    weighted_gram,
    with_entries,
)
from costfront.coslap.objective.products import Products

_SPLITTER = 2**27 + 1  # splits a double into two halves of 26 bits
_MAX_SPLIT = 1e150  # Products of smaller numbers stay finite.
_WELL_FILLED = 0.15  # Sparse columns with this share of nonzeros are quicker as a dense array.


class Rows:
    """The matrix A whose rows are xᵢ, or (xᵢ - centre, 1) where there is an intercept.

    With a centre, the last variable is the score there: the same function of other variables w,
    which stay well conditioned however far the data lies from 0.
    """

    def __init__(self, X: Matrix, has_intercept: bool, centre: FloatArray | None = None) -> None:
        self.X = X
        self.has_intercept = has_intercept
        self.centre = centre
        self.n, self.d = X.shape
        self.n_variables = self.d + has_intercept
        self.products = Products(X)

    @classmethod
    def build(cls, X: Matrix, has_intercept: bool) -> Rows:
        """Centre the rows where some column lies far from 0. Any centre near them will do."""
        centre = far_centre(X) if has_intercept else None
        if centre is None:
            return cls(X, has_intercept)
        return cls(shift_rows(X, centre), True, centre)

    def centred(self, x: FloatArray) -> FloatArray:
        """w for the user's (β, b)."""
        if self.centre is None:
            return x
        return np.append(x[:-1], _shifted(x[-1], self.centre, x[:-1]))

    def uncentred(self, w: FloatArray) -> FloatArray:
        """The user's (β, b) for w."""
        if self.centre is None:
            return w
        return np.append(w[:-1], _shifted(w[-1], -self.centre, w[:-1]))

    def uncentred_derivative(self, derivative: FloatArray) -> FloatArray:
        """Apply the chain rule from w to (β, b) along the first axis, in place."""
        if self.centre is not None:
            derivative[:-1] += np.multiply.outer(self.centre, derivative[-1])
        return derivative

    def scores(self, w: FloatArray) -> FloatArray:
        """Aw."""
        scores = self.products.times(w[: self.d])
        if self.has_intercept:
            scores += w[-1]
        return scores

    def combine(self, weights: FloatArray) -> FloatArray:
        """Aᵀ weights."""
        total = self.products.transposed_times(weights)
        return np.append(total, weights.sum()) if self.has_intercept else total

    def gram_dot(self, weights: FloatArray, v: FloatArray) -> FloatArray:
        """Aᵀ diag(weights) A v."""
        return self.combine(weights * self.scores(v))

    def gram(self, weights: FloatArray) -> FloatArray:
        """Aᵀ diag(weights) A."""
        inner = weighted_gram(self.X, weights)
        if not self.has_intercept:
            return inner
        gram = np.empty((self.n_variables, self.n_variables))
        gram[:-1, :-1] = inner
        gram[-1] = gram[:, -1] = self.combine(weights)
        return gram

    def gram_diagonal(self, weights: FloatArray) -> FloatArray:
        """The diagonal of `gram` for the coefficients."""
        if sparse.issparse(self.X):
            return self._squares.transposed_times(weights)
        return np.einsum("i,ij,ij->j", weights, self.X, self.X)

    def gram_cost(self) -> float:
        """About how many products with A and Aᵀ take as long as forming and factoring `gram`."""
        entries = max(n_stored(self.X), self.n)
        # The coefficients are empirical. They choose between methods, never the optimum.
        d = self.d
        if sparse.issparse(self.X):  # Sparse products gain nothing from BLAS.
            forming = 5 + 4 * entries / self.n
            factoring = (d**3 / 150 + 5 * d**2) / (entries + 2e4)
            return forming + factoring
        forming = d / 24
        factoring = d**3 / 50 / entries
        surcharge = 12 if d >= 2 * NARROW else 0
        return forming + factoring + surcharge

    def take(self, rows: IntArray | BoolArray | slice) -> Rows:
        """Some of the rows."""
        return Rows(self.X[rows], self.has_intercept, self.centre)

    def keep(self, columns: IntArray) -> Rows:
        """Some of the columns, and the intercept."""
        X = self._by_column[:, columns]
        if sparse.issparse(self.X) and X.nnz >= _WELL_FILLED * self.n * len(columns):
            X = X.toarray()
        return Rows(X, self.has_intercept)

    def cancellation(self, w: FloatArray, weights: FloatArray, negligible: float) -> float:
        """A bound on Σ weightsᵢ |aᵢ|ᵀ|w|, which is sharp unless it is `negligible`."""
        size = np.abs(w[: self.d])
        from_intercept = abs(w[-1]) * weights.sum() * self.has_intercept
        # By Cauchy-Schwarz, which needs no pass over the rows.
        rough = math.sqrt(weights @ weights) * self.norm * math.sqrt(size @ size)
        if rough <= negligible:
            return rough + from_intercept
        sharp = 0.0
        for start in range(0, self.n, BLOCK):  # so that |X| is never held whole
            block = slice(start, start + BLOCK)
            sharp += weights[block] @ (abs(self.X[block]) @ size)
        return float(sharp + from_intercept)

    @cached_property
    def norm(self) -> float:
        """The Frobenius norm of X."""
        entries = stored_entries(self.X)
        return math.sqrt(entries @ entries)

    @cached_property
    def _squares(self) -> Products:
        """Those of a sparse X with each entry squared."""
        return Products(with_entries(self.X, stored_entries(self.X) ** 2))

    @cached_property
    def _by_column(self) -> Any:
        return self.X.tocsc() if sparse.issparse(self.X) else self.X


def _shifted(offset: float, a: FloatArray, b: FloatArray) -> float:
    """offset + aᵀb, rounded once. Far from the origin the two cancel in all but their last bits."""
    pair = np.array([a, b])
    if not np.abs(pair).max() < _MAX_SPLIT:  # a diverging solver's point, on which fsum would raise
        return float(offset + a @ b)
    # Veltkamp's split into halves of 26 bits, whose products are exact.
    high = _SPLITTER * pair
    high -= high - pair
    halves = np.array([high, pair - high])
    products = halves[:, None, 0] * halves[:, 1]  # each half of a times each half of b
    return math.fsum([offset, *products.ravel().tolist()])
