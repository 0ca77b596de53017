"""The two parts of the penalty on β: the quadratic terms, and the L1 term with the bounds."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from costfront.common.types import BoolArray, FloatArray, IntArray
from costfront.coslap.graph.quadratic_form import GraphTerm

_JUST_BELOW_ONE = 1 - 1e-15  # keeps a rounded product on the safe side


class Quadratic(NamedTuple):
    """λ_H βᵀβ + λ_G βᵀGβ, whose Hessian is P = 2(λ_H I + λ_G G). No graph stands for λ_G = 0."""

    lambda_h: float
    lambda_g: float = 0.0
    graph: GraphTerm | None = None

    def dot(self, coef: FloatArray) -> FloatArray:
        """Pβ."""
        product = 2 * self.lambda_h * coef
        if self.graph is not None:
            product += 2 * self.lambda_g * self.graph.dot(coef)
        return product

    def diagonal(self) -> FloatArray | float:
        """P's diagonal."""
        if self.graph is None:
            return 2 * self.lambda_h
        return 2 * (self.lambda_h + self.lambda_g * self.graph.diagonal)

    def add_to(self, hessian: FloatArray, d: int) -> FloatArray:
        """Add P to the first d rows and columns, in place."""
        if self.graph is not None:
            hessian[:d, :d] += 2 * self.lambda_g * self.graph.matrix
        stride = len(hessian) + 1  # from one diagonal entry to the next
        hessian.flat[: d * stride : stride] += 2 * self.lambda_h
        return hessian

    def keep(self, columns: IntArray) -> Quadratic:
        """The same terms on some of the coefficients."""
        if self.graph is None:
            return self
        return self._replace(graph=self.graph.keep(columns))

    def cancellation(self, coef: FloatArray) -> float:
        """A bound on the terms that cancel in βᵀPβ."""
        total = self.lambda_h * float(coef @ coef)
        if self.graph is not None:
            total += self.lambda_g * self.graph.cancellation(np.abs(coef))
        return 2 * total


class Separable(NamedTuple):
    """Σ l1ⱼ|wⱼ|, for lower ≤ w ≤ upper. Each has an entry per variable, the free intercept too."""

    l1: FloatArray
    lower: FloatArray
    upper: FloatArray

    @classmethod
    def build(
        cls, d: int, n_variables: int, l1: float, bounds: tuple[FloatArray, FloatArray] | None
    ) -> Separable | None:
        """The term for d coefficients and any intercept, or None where there is nothing to it."""
        if not l1 and bounds is None:
            return None
        weights = np.zeros(n_variables)
        lower = np.full(n_variables, -np.inf)
        upper = np.full(n_variables, np.inf)
        weights[:d] = l1
        if bounds is not None:
            lower[:d], upper[:d] = bounds
        return cls(weights, lower, upper)

    def value(self, w: FloatArray) -> float:
        """The L1 term."""
        return float(self.l1 @ np.abs(w))

    def project(self, w: FloatArray) -> FloatArray:
        """The nearest point within the bounds."""
        return np.minimum(np.maximum(w, self.lower), self.upper)

    def prox(self, w: FloatArray, step: float | FloatArray) -> FloatArray:
        """The minimiser of this term plus ‖· - w‖² / (2 step)."""
        return self.project(_shrink(w, step * self.l1))

    def steepest(self, w: FloatArray, gradient: FloatArray) -> FloatArray:
        """The least subgradient of a smooth function plus this term, which is 0 at an optimum."""
        slope = np.where(w == 0, _shrink(gradient, self.l1), gradient + self.l1 * np.sign(w))
        blocked = np.where(slope > 0, w <= self.lower, w >= self.upper)
        slope[blocked] = 0
        return slope

    def face(self, w: FloatArray, slope: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The box, around w and downhill from it, within which this term is linear."""
        # The sign that each penalised variable has, or is about to take.
        side = np.where(w == 0, -slope, w) * (self.l1 > 0)
        lower = np.where(side > 0, np.maximum(self.lower, 0), self.lower)
        upper = np.where(side < 0, np.minimum(self.upper, 0), self.upper)
        return lower, upper

    def is_inside(self, w: FloatArray) -> BoolArray:
        """Which variables are at no bound, and not at the L1 term's kink."""
        return (self.lower < w) & (w < self.upper) & ((w != 0) | (self.l1 == 0))

    def keep(self, variables: IntArray | slice) -> Separable:
        """The same term on some of the variables."""
        return Separable(self.l1[variables], self.lower[variables], self.upper[variables])

    def fenchel_gap(self, w: FloatArray, dual: FloatArray, lambda_h: float) -> float:
        """g(w) + g*(dual) - dualᵀw, where g is this term plus λ_H wᵀw."""
        excess = _shrink(dual, self.l1)
        with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
            # g* is attained here. Without a ridge term that can be at infinity.
            best = self.project(np.where(excess == 0, 0, excess / np.float64(2 * lambda_h)))
            terms = (w - best) * (lambda_h * (w + best) - dual) + self.l1 * (abs(w) - abs(best))
            total = float(np.maximum(terms, 0).sum())
        return total if np.isfinite(total) else np.inf

    def feasible_share(self, dual: FloatArray) -> float:
        """The factor that takes `dual` to where g* is finite even without a ridge term."""
        unbounded = np.where(dual > 0, self.upper == np.inf, self.lower == -np.inf)
        over = unbounded & (np.abs(dual) > self.l1)
        if not over.any():
            return 1.0
        shares = self.l1[over] / np.abs(dual[over])
        return float(shares.min() * _JUST_BELOW_ONE)


def _shrink(values: FloatArray, by: FloatArray) -> FloatArray:
    """Soft thresholding: move each value towards 0, and stop there."""
    return values - np.minimum(np.maximum(values, -by), by)
