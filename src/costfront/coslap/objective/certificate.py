"""Proofs of how far a point is from the optimum, by Fenchel duality."""

from typing import Any

import numpy as np

from costfront.common.types import FloatArray
from costfront.coslap.objective.function import Objective, Point
from costfront.coslap.objective.loss import Loss
from costfront.coslap.objective.penalty import Separable

_EPS = np.finfo(np.float64).eps
# Multiples of eps that rounding is allowed.
_ON_VALUE = 64
_ON_CANCELLING = 4
_FEW_CANCEL = 200  # Cancelling terms within this multiple of the value need no sharp bound.


def duality_gap(f: Objective, point: Point) -> float:
    """An upper bound on f(w) - min f, from the dual point that w suggests.

    Let g(β) be the ridge term, the L1 term and the bounds. Take any α' in [0, 1]ⁿ, with
    Σ uᵢyᵢα'ᵢ = 0 where there is an intercept, and any t. With v = Σ uᵢα'ᵢyᵢxᵢ - 2tλ_G Gβ,

        f(w) - min f ≤ Σ uᵢ KL(α'ᵢ ‖ αᵢ) + (1 - t)² λ_G βᵀGβ + g(β) + g*(v) - vᵀβ.

    α' is tα, with the heavier class shrunk further until the two balance. t is 1, or else as much
    less as keeps v within the L1 term's reach, which a problem without a ridge term needs.
    """
    loss = f.loss
    fit = point.fit
    shrink = _balancing_factors(loss, fit.alpha)
    if f.rows.has_intercept:
        descent = loss.descent(shrink * fit.alpha)[: f.rows.d]
    else:
        descent = f.descent(point)
    if f.separable is None:  # The last three terms are then ‖Pβ - Σ uᵢα'ᵢyᵢxᵢ‖² / 4λ_H.
        residual = point.penalty_gradient - descent
        with np.errstate(over="ignore"):
            costs = {1.0: float(residual @ residual / (4 * f.quadratic.lambda_h))}
    else:
        costs = _penalty_gaps(f, f.separable, point, descent)
    # A quicker bound on KL will do where it leaves the gap of the same order.
    return min(loss.divergence(fit, t * shrink, 4 * cost) + cost for t, cost in costs.items())


def _balancing_factors(loss: Loss, alpha: FloatArray) -> Any:
    """Factors s ≤ 1 with Σ uᵢyᵢsᵢαᵢ = 0, as an intercept demands. One number stands for all."""
    if not loss.rows.has_intercept:
        return np.float64(1)
    negatives, positives = loss.class_totals(loss.weights * alpha)
    if negatives == positives:
        return np.float64(1)
    heavier = loss.is_positive if positives > negatives else ~loss.is_positive
    ratio = min(negatives, positives) / max(negatives, positives)
    return 1 - heavier * (1 - ratio)


def rough_gap(f: Objective, separable: Separable, point: Point, gradient: FloatArray) -> float:
    """The part of `duality_gap` that the gradient shows without a pass. It proves nothing."""
    descent = point.penalty_gradient - gradient[: f.rows.d]
    return min(_penalty_gaps(f, separable, point, descent).values())


def _penalty_gaps(
    f: Objective, separable: Separable, point: Point, descent: FloatArray
) -> dict[float, float]:
    """The terms of the gap other than KL, for each t that is worth trying."""
    coef = point.w[: f.rows.d]
    lambda_h = f.quadratic.lambda_h

    graph_gradient = point.penalty_gradient - 2 * lambda_h * coef  # 2λ_G Gβ
    graph_term = max(float(coef @ graph_gradient), 0) / 2  # λ_G βᵀGβ
    dual = descent - graph_gradient  # v, at t = 1

    # A coefficient that is 0, and that the L1 term holds there, adds nothing. Most of many are so.
    counted = np.flatnonzero((coef != 0) | (np.abs(dual) > separable.l1[: f.rows.d]))
    g = separable.keep(counted)
    coef = coef[counted]
    dual = dual[counted]

    shares = {g.feasible_share(dual)}
    if lambda_h:  # g* is then finite everywhere.
        shares.add(1.0)
    return {t: (1 - t) ** 2 * graph_term + g.fenchel_gap(coef, t * dual, lambda_h) for t in shares}


def rounding(f: Objective, point: Point) -> float:
    """An allowance for the value's rounding, the centring's included.

    The terms of the penalty, and those of each margin, can be huge and cancel.
    """
    sensitivity = f.loss.weights * point.fit.alpha  # of the value, to each margin
    margins = f.rows.cancellation(point.w, sensitivity, _FEW_CANCEL * point.value)
    penalty = f.quadratic.cancellation(point.w[: f.rows.d])
    return float(_EPS * (_ON_VALUE * point.value + _ON_CANCELLING * (penalty + margins)))


def lower_bound(f: Objective, point: Point) -> float:
    """A value that the optimum is not below. Any point gives one, and a better point a higher."""
    return float(np.fmax(point.value - duality_gap(f, point) - rounding(f, point), 0))
