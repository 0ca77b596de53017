"""The gradient with the loss averaged over a few rows, and the quadratic terms in full.

Stochastic solvers ask for one row at a time. NumPy's cost per call then outweighs the arithmetic,
so that case works on Python's floats wherever it can.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy import sparse

from costfront.common.types import FloatArray, IntArray
from costfront.coslap.objective.loss import Loss, slope
from costfront.coslap.objective.penalty import Quadratic

_HIGH_BITS = np.array(-(2**27), dtype=np.int64)  # keeps 26 of a double's 53 significant bits
_SMALL = 50  # features, up to which one product with P is quicker than its terms apart
_MAX_EXPONENT = 700.0  # math.exp raises a little past it, where the slope is 0 in effect.


class MiniBatches:
    """Gradients at, and with respect to, the user's checked (β, b)."""

    def __init__(self, loss: Loss, quadratic: Quadratic) -> None:
        self._loss = loss
        self._rows = loss.rows
        self._penalty_gradient: Callable[[FloatArray], FloatArray] = quadratic.dot
        d = loss.rows.d
        if d <= _SMALL:
            self._penalty_gradient = quadratic.add_to(np.zeros((d, d)), d).dot
        self._is_sparse = sparse.issparse(loss.rows.X)
        centre = loss.rows.centre
        if centre is not None:
            self._centre_high = _high_half(centre)
            self._centre_low = centre - self._centre_high

    def of_rows(self, x: FloatArray, batch: IntArray) -> FloatArray:
        """For any rows."""
        rows = self._rows
        loss = self._loss.take(batch, rows.n / len(batch))
        margin = loss.signs * loss.rows.scores(rows.centred(x))
        gradient = -loss.descent(slope(margin))
        gradient[: rows.d] += self._penalty_gradient(x[: rows.d])
        return rows.uncentred_derivative(gradient)

    def of_row(self, x: FloatArray, i: int) -> FloatArray:
        """For row i alone, where 0 ≤ i < n."""
        rows = self._rows
        if not rows.has_intercept:
            gradient = self._penalty_gradient(x)
            self._add_row(gradient, i, x, 0.0)
            return gradient

        coef = x[:-1]
        of_coef = self._penalty_gradient(coef)
        if rows.centre is None:
            of_intercept = self._add_row(of_coef, i, coef, x.item(-1))
        else:
            of_intercept = self._add_row(of_coef, i, coef, self._score_at_centre(coef, x.item(-1)))
            of_coef += of_intercept * rows.centre
        gradient = np.empty(rows.n_variables)
        gradient[:-1] = of_coef
        gradient[-1] = of_intercept
        return gradient

    def _add_row(self, gradient: FloatArray, i: int, coef: FloatArray, offset: float) -> float:
        """Add row i times the derivative of its loss by its score, and return that derivative."""
        X = self._rows.X
        if not isinstance(X, np.ndarray):
            stored = slice(X.indptr.item(i), X.indptr.item(i + 1))
            columns = X.indices[stored].astype(np.intp)  # once, and not at each use as an index
            row = X.data[stored]
            derivative = self._derivative(i, float(row.dot(coef[columns])) + offset)
            gradient[columns] += derivative * row
        else:
            row = X[i]
            derivative = self._derivative(i, float(row.dot(coef)) + offset)
            gradient += derivative * row
        return derivative

    def _derivative(self, i: int, score: float) -> float:
        """-n uᵢαᵢyᵢ."""
        margin = self._loss.signs.item(i) * score
        alpha = 1 / (1 + math.exp(min(margin, _MAX_EXPONENT)))
        return -self._rows.n * self._loss.signed_weights.item(i) * alpha

    def _score_at_centre(self, coef: FloatArray, intercept: float) -> float:
        """b + centreᵀβ, whose terms cancel far from the origin.

        The products of the high halves are exact, and are summed exactly. The rest is 2⁻²⁴ of
        their size, and so is its rounding.
        """
        high = _high_half(coef)
        exact = (self._centre_high * high).tolist()
        rest = self._centre_high.dot(coef - high), self._centre_low.dot(coef)
        return math.fsum([intercept, *rest, *exact])


def _high_half(values: FloatArray) -> FloatArray:
    return (values.view(np.int64) & _HIGH_BITS).view(np.float64)
