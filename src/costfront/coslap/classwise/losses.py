"""The objective split into L₊ and L₋, the classes' mean logistic losses, and the penalties P.

The CosLapLR paper's eq. 14, divided by its mean cost, is w L₊ + (1 - w) L₋ + P for some weight w.
"""

from functools import cached_property

import numpy as np

from costfront.common.types import FloatArray
from costfront.coslap.graph.quadratic_form import MatrixTerm
from costfront.coslap.objective.function import Objective, Point
from costfront.coslap.objective.loss import Loss, slope, softplus
from costfront.coslap.objective.penalty import Quadratic

# Points are scored in blocks, which stay in the cache and never take rows × points of memory.
_BLOCK = 2**16  # scores
_MOST_POINTS = 128
_POINTS_IN_GRAPH = 16

_FAR_EXPONENT = 40.0  # Beyond ± this, log(1 + eᶻ) is z or 0.


class ClassLosses:
    """The mean loss of each class by weight, positives first, and the penalties P."""

    def __init__(self, f: Objective) -> None:
        loss = f.loss
        self._whole = f
        self.rows = f.rows
        self.members = np.array([loss.is_positive, ~loss.is_positive])
        by_class = self.members * loss.weights
        self.shares = by_class / by_class.sum(axis=1, keepdims=True)  # of each row, in each class

        lambda_h, lambda_g, graph = f.quadratic
        self.quadratic = Quadratic(lambda_h / loss.total, lambda_g / loss.total, graph)
        self.separable = f.separable
        if f.separable is not None:
            self.separable = f.separable._replace(l1=f.separable.l1 / loss.total)

    def weighted(self, weights: FloatArray) -> Objective:
        """P, plus each class's loss times its weight."""
        loss = Loss(self.rows, self._whole.loss.signs, weights @ self.shares)
        return Objective(loss, self.quadratic, self.separable, self._whole.meter)

    @cached_property
    def parts(self) -> list[Loss]:
        """Each class's loss, on its own rows alone."""
        return [
            Loss(self.rows.take(members), self._whole.loss.signs[members], shares[members])
            for members, shares in zip(self.members, self.shares, strict=True)
        ]

    def split(self, point: Point) -> tuple[FloatArray, float]:
        """The two losses and P, at a point of a weighted objective."""
        coef = point.w[: self.rows.d]
        penalty = max(0.5 * float(coef @ point.penalty_gradient), 0.0)
        if self.separable is not None:
            penalty += self.separable.value(point.w)
        return self.shares @ softplus(-point.fit.margin), penalty

    def score(self, points: FloatArray, gradients: FloatArray | None = None) -> FloatArray:
        """(L₊ + P, L₋ + P) for rows of the user's variables.

        Their gradients are added to `gradients`, of shape (points, 2, variables), if it is given.
        """
        F = np.empty((len(points), 2))
        for start in range(0, len(points), _MOST_POINTS):
            some = slice(start, start + _MOST_POINTS)
            # From here on a point is a column, as sparse products need.
            W = points[some].T.copy()
            dF = None if gradients is None else gradients[some].transpose(1, 2, 0)
            F[some] = self._penalties(W, dF)[:, None]
            if self.rows.centre is not None:
                W[-1] += self.rows.centre @ W[:-1]
            for k, loss in enumerate(self.parts):
                F[some, k] += _class_loss(loss, W, None if dF is None else dF[k])
        return F

    def _penalties(self, W: FloatArray, dF: FloatArray | None) -> FloatArray:
        d = self.rows.d
        coef = W[:d]
        lambda_h, lambda_g, graph = self.quadratic
        values = lambda_h * np.einsum("jk,jk->k", coef, coef)
        if dF is not None:
            dF[:, :d] += 2 * lambda_h * coef
        if graph is not None:
            size = _MOST_POINTS if isinstance(graph, MatrixTerm) else _POINTS_IN_GRAPH
            for start in range(0, W.shape[1], size):
                some = slice(start, start + size)
                penalty_gradient = lambda_g * graph.dot(coef[:, some])
                values[some] += np.einsum("jk,jk->k", coef[:, some], penalty_gradient).clip(0)
                if dF is not None:
                    dF[:, :d, some] += 2 * penalty_gradient
        if self.separable is not None:
            values += self.separable.l1 @ np.abs(W)
            if dF is not None:
                dF += self.separable.l1[:, None] * np.sign(W)
        return values


def _class_loss(loss: Loss, W: FloatArray, gradients: FloatArray | None) -> FloatArray:
    """One class's loss at each column of centred variables."""
    rows = loss.rows
    flip = -loss.signs[0]
    values = np.zeros(W.shape[1])
    size = _BLOCK // W.shape[1]
    for start in range(0, rows.n, size):
        block = rows.X if size >= rows.n else rows.X[start : start + size]
        weights = loss.weights[start : start + size]
        exponents = block @ W[: rows.d]
        if rows.has_intercept:
            exponents += W[-1]
        exponents *= flip
        if gradients is not None:
            residuals = slope(-exponents) * (flip * weights)[:, None]
            part = block.T @ residuals
            if rows.has_intercept:
                part = np.vstack([part, residuals.sum(axis=0)])
            gradients += rows.uncentred_derivative(part)
        values += weights @ _softplus_in_place(exponents)
    return values


def _softplus_in_place(z: FloatArray) -> FloatArray:
    """log(1 + eᶻ) to within 1e-17, without the slow paths of exp at huge arguments."""
    moderate = np.minimum(np.maximum(z, -_FAR_EXPONENT), _FAR_EXPONENT)
    np.log1p(np.exp(moderate, out=moderate), out=moderate)
    return np.maximum(z, moderate, out=z)
