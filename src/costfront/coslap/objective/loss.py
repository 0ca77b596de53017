"""The logistic loss ℓ(m) = log(1 + e⁻ᵐ) of a margin m, and its weighted sum over the rows."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from costfront.common.types import BoolArray, FloatArray, IntArray
from costfront.coslap.objective.rows import Rows

_DEEP = 700.0  # Below a margin of -700, e⁻ᵐ nears overflow and ℓ(m) is -m to the last bit.
_SMALL_LOSS = 1 / 16  # Below this mean loss, the rounding of 1 + e⁻ᵐ would show.
_NEGLIGIBLE = 1e-15  # relative to the loss
_TINY = 1e-300  # stands in for 0 under a logarithm


def softplus(z: FloatArray) -> FloatArray:
    """ℓ(-z) = log(1 + eᶻ), several times faster than `np.logaddexp`."""
    return np.maximum(z, 0) + np.log1p(np.exp(-np.abs(z)))


def slope(margin: FloatArray) -> FloatArray:
    """α = -ℓ'(m) = 1 / (1 + eᵐ), the probability given to the wrong label."""
    with np.errstate(over="ignore"):
        alpha = np.exp(margin)
    alpha += 1
    return np.reciprocal(alpha, out=alpha)


def curvature(alpha: FloatArray) -> FloatArray:
    """ℓ''(m) = α(1 - α)."""
    curvatures = 1 - alpha
    curvatures *= alpha
    return curvatures


class Fit(NamedTuple):
    """What one pass over the rows says about a point."""

    value: float
    margin: FloatArray
    alpha: FloatArray


class Loss:
    """Σ uᵢ ℓ(yᵢaᵢᵀw), for the rows aᵢ, their signs yᵢ and their weights uᵢ = cᵢ/n."""

    def __init__(self, rows: Rows, signs: FloatArray, weights: FloatArray) -> None:
        self.rows = rows
        self.signs = signs
        self.weights = weights
        self.signed_weights = signs * weights
        self.is_positive = signs > 0
        self.total = float(weights.sum())

    def at(self, w: FloatArray) -> Fit:
        """The value, with the margins and slopes that the derivatives need."""
        return self.of_scores(self.rows.scores(w))

    def of_scores(self, scores: FloatArray) -> Fit:
        """The same, given Aw. That array is overwritten with the margins."""
        margin = scores
        margin *= self.signs
        if not margin.min() > -_DEEP:
            value = float(self.weights @ softplus(-margin))
            return Fit(value, margin, slope(margin))

        # One exponential serves both: ℓ = log(1 + t) and α = t / (1 + t), where t = e⁻ᵐ.
        odds = np.negative(margin)
        np.exp(odds, out=odds)
        work = odds + 1
        alpha = odds / work
        value = float(self.weights @ np.log(work, out=work))
        if value < _SMALL_LOSS * self.total:  # log1p keeps the digits, but is slower.
            value = float(self.weights @ np.log1p(odds, out=work))
        return Fit(value, margin, alpha)

    def descent(self, alpha: FloatArray) -> FloatArray:
        """Σ uᵢαᵢyᵢaᵢ, which is minus the gradient."""
        return self.rows.combine(self.signed_weights * alpha)

    def curvatures(self, alpha: FloatArray) -> FloatArray:
        """The weight of each aᵢaᵢᵀ in the Hessian."""
        curvatures = curvature(alpha)
        curvatures *= self.weights
        return curvatures

    def class_totals(self, values: FloatArray) -> tuple[float, float]:
        """The sum of a value over the negatives, and over the positives."""
        return float(values @ ~self.is_positive), float(values @ self.is_positive)

    def take(self, rows: IntArray | BoolArray | slice, factor: FloatArray | float) -> Loss:
        """The loss of some rows, with their weights multiplied by `factor`."""
        return Loss(self.rows.take(rows), self.signs[rows], self.weights[rows] * factor)

    def divergence(self, fit: Fit, shrink: FloatArray | float, small: float) -> float:
        """A bound on Σ uᵢ KL(sᵢαᵢ ‖ αᵢ), the price of a dual point shrunk by factors s ≤ 1."""
        # KL is at most χ² = (1 - s)² e⁻ᵐ, which is quick and serves where it is `small`.
        with np.errstate(over="ignore", invalid="ignore"):
            rough = float((self.weights * (1 - shrink) ** 2) @ np.exp(-fit.margin))
        if rough <= max(small, _NEGLIGIBLE * fit.value):
            return rough
        # KL(sα ‖ α) = sα log s + (1 - sα) log(1 + (1 - s)e⁻ᵐ)
        kept = shrink * fit.alpha
        with np.errstate(divide="ignore"):
            tail = softplus(np.log1p(-shrink) - fit.margin)
        head = kept * np.log(np.maximum(shrink, _TINY))
        return max(float(self.weights @ (head + (1 - kept) * tail)), 0.0)
