"""Eq. 14 in NumPy: its value, derivatives and duality gap, on checked arrays."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from costfront._typing import BoolArray, FloatArray

_EPS = np.finfo(np.float64).eps


def softplus(z: FloatArray) -> FloatArray:
    """log(1 + eᶻ), several times faster than `np.logaddexp`."""
    return np.maximum(z, 0) + np.log1p(np.exp(-np.abs(z)))


def psd_factor(matrix: FloatArray) -> FloatArray:
    """R with RᵀR = matrix. Scaling first keeps small columns accurate beside large ones."""
    scale = np.sqrt(np.maximum(matrix.diagonal(), 0))
    divisor = np.where(scale > 0, scale, 1)
    values, vectors = np.linalg.eigh(matrix / divisor / divisor[:, None])
    return np.sqrt(np.maximum(values, 0))[:, None] * vectors.T * scale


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


class Point(NamedTuple):
    """A vector of variables with what one pass over the rows says about it."""

    w: FloatArray
    value: float
    margin: FloatArray  # mᵢ = yᵢ(βᵀxᵢ + b)
    alpha: FloatArray  # αᵢ = 1 / (1 + exp(mᵢ)), the loss's downward slope


@dataclass(frozen=True)
class Objective:
    """f(w) = Σ uᵢ log(1 + exp(-aᵢᵀw)) + ½ wᵀPw, with uᵢ = cᵢ/n and P = 2(λ_H I + λ_G XᵀLX).

    aᵢ is yᵢxᵢ. With an intercept it is yᵢ(xᵢ - centre, 1), and the last variable is the score
    at the centre: the same function, but well conditioned however far the data is from 0.
    """

    design: FloatArray  # the aᵢ as columns, the positives first
    n_positive: int
    centre: FloatArray | None
    weights: FloatArray
    penalty: FloatArray
    lambda_h: float

    @classmethod
    def build(
        cls,
        X: FloatArray,
        positive: BoolArray,
        phi: float,
        lambda_h: float,
        graph_term: FloatArray | None,
        fit_intercept: bool,
    ) -> Self:
        """Lay the data out for fast passes. `graph_term` is λ_G XᵀLX."""
        n, d = X.shape
        n_positive = int(positive.sum())
        order = np.argsort(~positive, kind="stable")
        centre = X.mean(axis=0) if fit_intercept else None
        design = np.ones((d + fit_intercept, n))
        for start in range(0, n, 4096):
            rows = X[order[start : start + 4096]]
            design[:d, start : start + 4096] = (rows if centre is None else rows - centre).T
        design[:, n_positive:] *= -1
        weights = np.repeat([phi / n, (1 - phi) / n], [n_positive, n - n_positive])
        penalty = np.zeros((len(design), len(design)))
        if graph_term is not None:
            penalty[:d, :d] = 2 * graph_term
        penalty[range(d), range(d)] += 2 * lambda_h
        return cls(design, n_positive, centre, weights, penalty, lambda_h)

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

    def start(self) -> FloatArray:
        """β = 0 with the intercept that is best for it."""
        w = np.zeros(len(self.design))
        if self.centre is not None:
            k = self.n_positive
            w[-1] = np.log(k * self.weights[0] / ((len(self.weights) - k) * self.weights[-1]))
        return w

    def at(self, w: FloatArray) -> Point:
        """Evaluate f."""
        margin = w @ self.design
        below = np.minimum(margin, 0)
        loss = np.log1p(np.exp(-np.abs(margin)))
        loss -= below
        coef = w if self.centre is None else w[:-1]
        # Rounding can make a huge graph term indefinite. It is never below 0.
        penalty = max(0.5 * (w @ self.penalty @ w), self.lambda_h * (coef @ coef))
        value = self.weights @ loss + penalty
        return Point(w, float(value), margin, -np.expm1(-loss))

    def gradient(self, point: Point) -> FloatArray:
        """Pw - Σ uᵢαᵢaᵢ."""
        return self.penalty @ point.w - self.design @ (self.weights * point.alpha)

    def hessian(self, point: Point) -> FloatArray:
        """P + Σ uᵢαᵢ(1 - αᵢ)aᵢaᵢᵀ, over blocks of rows that stay in the cache."""
        curvature = self.weights * point.alpha * (1 - point.alpha)
        hessian = self.penalty.copy()
        for start in range(0, len(curvature), 4096):
            block, part = self.design[:, start : start + 4096], curvature[start : start + 4096]
            if len(block) < 64:
                hessian += (block * part) @ block.T
            else:  # BLAS halves the work for B Bᵀ, but only wide blocks gain by it.
                block = block * np.sqrt(part)
                hessian += block @ block.T
        return hessian

    def rounding(self, point: Point) -> float:
        """An allowance for the value's rounding, the centring's included.

        The terms of the penalty, and those of each margin, can be huge and cancel.
        """
        size, pull = np.abs(point.w), self.weights * point.alpha
        margins = sum(
            size @ np.abs(self.design[:, start : start + 4096]) @ pull[start : start + 4096]
            for start in range(0, len(pull), 4096)
        )
        return float(_EPS * (64 * point.value + 4 * (size @ np.abs(self.penalty) @ size + margins)))

    def duality_gap(self, point: Point) -> float:
        """An upper bound on f(w) - min f, from the dual point that w suggests.

        For any α' in [0, 1]ⁿ, with Σ uᵢyᵢα'ᵢ = 0 where there is an intercept, Fenchel duality
        gives f(w) - min f ≤ Σ uᵢ KL(α'ᵢ ‖ αᵢ) + ½ rᵀP⁻¹r, where r = Pβ - Σ uᵢα'ᵢyᵢxᵢ, and
        P ⪰ 2λ_H I. α' is α, with the heavier class shrunk by the factor s that balances the two.
        """
        pull, divergence = self.weights * point.alpha, 0.0
        if self.centre is not None:
            sides = slice(self.n_positive), slice(self.n_positive, None)
            light, heavy = sorted(sides, key=lambda side: pull[side].sum())
            less, more = pull[light].sum(), pull[heavy].sum()
            if less < more and (s := less / more) < 1:
                # KL(sα ‖ α) = sα log s + (1 - sα) log(1 + (1 - s)e⁻ᵐ)
                tail = softplus(np.log1p(-s) - point.margin[heavy])
                pull[heavy] *= s
                divergence = float((self.weights[heavy] - pull[heavy]) @ tail)
                divergence += less * np.log(s) if s > 0 else 0
        residual = self.penalty @ point.w - self.design @ pull
        with np.errstate(over="ignore"):
            return float(max(divergence, 0) + residual @ residual / (4 * self.lambda_h))
