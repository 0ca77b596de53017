"""The labeled rows as a linear map from the variables to the scores, dense or sparse."""

from __future__ import annotations

import math
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from costfront._typing import FloatArray, IntArray, Matrix
from costfront.coslap.matrices import n_stored, weighted_gram

_BLOCK = 4096  # rows that stay in the cache
_CACHED = 2**17  # numbers that do
_NARROW = 64  # columns below which NumPy and BLAS are quicker on a column-major matrix


class Rows:
    """The matrix A whose rows are xᵢ, or (xᵢ - centre, 1) where there is an intercept.

    With a centre, the last variable is the score there: the same function of other variables w,
    which stay well conditioned however far the data lies from 0.
    """

    def __init__(self, X: Matrix, has_intercept: bool, centre: FloatArray | None = None) -> None:
        self.X, self.has_intercept, self.centre = X, has_intercept, centre
        self.n, self.d = X.shape
        self.n_variables = self.d + has_intercept
        self._transposed = X.T

    @classmethod
    def build(cls, X: Matrix, has_intercept: bool) -> Rows:
        """Centre dense rows where some column lies far from 0. Any centre near them will do."""
        if has_intercept and not sparse.issparse(X):
            sample = X[:: max(X.shape[0] // 256, 1)]
            centre = sample.sum(axis=0) / len(sample)
            if (centre**2 * len(sample) > 0.95 * np.einsum("ij,ij->j", sample, sample)).any():
                return cls(X - centre, True, centre)
        return cls(X, has_intercept)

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
        scores = self.X @ w[: self.d]
        if self.has_intercept:
            scores += w[-1]
        return scores

    def combine(self, weights: FloatArray) -> FloatArray:
        """Aᵀ weights."""
        total = np.empty(self.n_variables)
        total[: self.d] = self._transposed @ weights
        if self.has_intercept:
            total[-1] = weights.sum()
        return total

    def gram_dot(self, weights: FloatArray, v: FloatArray) -> FloatArray:
        """Aᵀ diag(weights) A v."""
        if sparse.issparse(self.X) or self.d < _NARROW:
            return self.combine(weights * self.scores(v))
        # Each block is still in the cache for its second product, so memory is read once.
        total, step = np.zeros(self.n_variables), max(_CACHED // self.d, 16)
        coef, shift = v[: self.d], v[-1] * self.has_intercept
        for start in range(0, self.n, step):
            block = self.X[start : start + step]
            pulls = weights[start : start + step] * (block @ coef + shift)
            total[: self.d] += pulls @ block
            total[self.d :] += pulls.sum()
        return total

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
            return self._squares @ weights
        return np.einsum("i,ij,ij->j", weights, self.X, self.X)

    def gram_price(self) -> float:
        """About how many products with A and Aᵀ take as long as forming and factoring `gram`."""
        entries = max(n_stored(self.X), self.n)
        if sparse.issparse(self.X):  # Sparse products gain nothing from BLAS.
            return 5 + 4 * entries / self.n + (self.d**3 / 150 + 5 * self.d**2) / (entries + 2e4)
        return self.d / 24 + self.d**3 / 50 / entries + 12 * (self.d >= 2 * _NARROW)

    def take(self, rows: Any) -> Rows:
        """Some of the rows."""
        if sparse.issparse(self.X) or isinstance(rows, slice) or self.d >= _NARROW:
            return Rows(self.X[rows], self.has_intercept, self.centre)
        return Rows(self._transposed.take(rows, axis=1).T, self.has_intercept, self.centre)

    def keep(self, columns: IntArray) -> Rows:
        """Some of the columns, and the intercept."""
        return Rows(self._by_column[:, columns], self.has_intercept)

    def cancellation(self, w: FloatArray, weights: FloatArray, negligible: float) -> float:
        """A bound on Σ weightsᵢ |aᵢ|ᵀ|w|, which is sharp unless it is `negligible`."""
        size, shift = np.abs(w[: self.d]), abs(w[-1]) * weights.sum() * self.has_intercept
        rough = math.sqrt(weights @ weights) * self._norm * math.sqrt(size @ size)
        if rough <= negligible:
            return rough + shift
        blocks = (slice(start, start + _BLOCK) for start in range(0, self.n, _BLOCK))
        return float(sum(weights[part] @ (abs(self.X[part]) @ size) for part in blocks) + shift)

    @cached_property
    def _norm(self) -> float:
        entries = self.X.data if sparse.issparse(self.X) else self.X.ravel(order="K")
        return math.sqrt(entries @ entries)

    @cached_property
    def _squares(self) -> Any:
        X = self._transposed
        return type(X)((X.data**2, X.indices, X.indptr), shape=X.shape)

    @cached_property
    def _by_column(self) -> Matrix:
        return self.X.tocsc() if sparse.issparse(self.X) else self.X


def _shifted(offset: float, a: FloatArray, b: FloatArray) -> float:
    """offset + aᵀb, rounded once. Far from the origin the two cancel in all but their last bits."""
    pair = np.array([a, b])
    if not np.abs(pair).max() < 1e150:  # a diverging solver's point, on which fsum would raise
        return float(offset + a @ b)
    # Veltkamp's split into halves of 26 bits, whose products are exact.
    high = (2**27 + 1) * pair
    high -= high - pair
    halves = np.array([high, pair - high])
    return math.fsum([offset, *(halves[:, None, 0] * halves[:, 1]).ravel().tolist()])
