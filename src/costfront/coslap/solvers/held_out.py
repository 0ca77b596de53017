"""Each row's score by a fit that did not see that row's label. The graph uses no labels."""

from dataclasses import replace

import numpy as np
from scipy.linalg import lapack

from costfront.common.types import FloatArray
from costfront.coslap.matrices import BLOCK, n_stored
from costfront.coslap.objective.function import Hessian, Objective, Point
from costfront.coslap.objective.loss import Loss
from costfront.coslap.solvers.newton.iteration import minimise
from costfront.coslap.solvers.newton.linear_systems import cholesky_factor

_FOLDS = 5
_FOLD_TOL = 1e-3  # Finer fits move no risk by a hundredth of itself.
# Leave-one-out takes n d² operations. It is used where those are few, or no more than this many for
# each stored entry of X, which is about what the folds would take.
_FEW_OPERATIONS = 10**9
_OPERATIONS_PER_ENTRY = 2000
_MOST_LEVERAGE = 1 - 1e-6


def held_out_scores(f: Objective, w: FloatArray, repeats: FloatArray) -> FloatArray:
    """The scores, given the minimiser w of f, and how many observations each row stands for."""
    point = f.point(w)
    hessian = f.hessian(point)
    if f.separable is not None:  # A small change leaves each zero and each active bound in place.
        hessian = hessian.keep(np.flatnonzero(f.separable.is_inside(w)[: f.rows.d]))
    rows = hessian.rows
    affordable = max(_FEW_OPERATIONS, _OPERATIONS_PER_ENTRY * n_stored(f.rows.X))
    if rows.d <= _OPERATIONS_PER_ENTRY and rows.n * rows.d**2 <= affordable:
        return _leave_one_out(f.loss, point, hessian, np.maximum(repeats, 1))
    return _cross_validate(f, point)


def _leave_one_out(loss: Loss, point: Point, hessian: Hessian, repeats: FloatArray) -> FloatArray:
    """One Newton step towards the fit without each observation (Rad and Maleki, 2020).

    The rest of its class takes over its weight. Otherwise, in a class of few rows, each would be
    scored by a fit that leans against that class.
    """
    rows = hessian.rows
    margin = point.fit.margin
    if not rows.n_variables:
        return loss.signs * margin
    residuals = loss.weights * point.fit.alpha
    members = np.array([~loss.is_positive, loss.is_positive]) & (loss.weights > 0)
    own_class = loss.is_positive.astype(int)

    # For a row a, the Hessian H and the sum g of the residuals times the rows of a's class:
    # `spread` is aᵀH⁻¹a, and `from_class` is aᵀH⁻¹g.
    inverse_factor, _ = lapack.dtrtri(np.triu(cholesky_factor(hessian.matrix())))
    spread = np.empty(rows.n)
    for start in range(0, rows.n, BLOCK):
        block = slice(start, start + BLOCK)
        whitened = rows.X[block] @ inverse_factor[: rows.d]
        if rows.has_intercept:
            whitened += inverse_factor[-1]
        spread[block] = np.einsum("ij,ij->i", whitened, whitened)
    steps = [inverse_factor @ (rows.combine(residuals * each) @ inverse_factor) for each in members]
    from_class = np.choose(own_class, [rows.scores(step) for step in steps])

    size = (members @ repeats)[own_class]
    lost_margin = (size * spread * residuals / repeats - from_class) / np.maximum(size - 1, 1)
    leverage = np.minimum(spread * hessian.curvatures / repeats, _MOST_LEVERAGE)
    return loss.signs * (margin - lost_margin / (1 - leverage))


def _cross_validate(f: Objective, point: Point) -> FloatArray:
    """Stratified folds. Each fit starts from the whole one, and each class keeps its weight."""
    loss = f.loss
    scores = loss.signs * point.fit.margin
    counted = np.flatnonzero(loss.weights)
    n_folds = min(_FOLDS, *np.bincount(loss.is_positive[counted]))
    if n_folds < 2:  # No fit can do without a class's only row.
        return scores

    # The folds are drawn over the rows in the order of their scores, so X's order plays no part.
    ranked = counted[np.argsort(scores[counted])]
    shuffled = np.random.default_rng(0).permutation(ranked)
    dealt = shuffled[np.argsort(loss.is_positive[shuffled], kind="stable")]
    whole = np.array(loss.class_totals(loss.weights))
    for fold in range(n_folds):
        held_out = dealt[fold::n_folds]
        weights = loss.weights.copy()
        weights[held_out] = 0
        weights *= (whole / loss.class_totals(weights))[loss.is_positive.astype(int)]
        without = replace(f, loss=Loss(loss.rows, loss.signs, weights))
        scores[held_out] = loss.rows.scores(minimise(without, point.w, _FOLD_TOL).x)[held_out]
    return scores
