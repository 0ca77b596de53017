"""The numerical side of `CappedProblem`: minimise L₊ + P subject to L₋ ≤ cap.

`losses.py` defines the terms. For any μ ≥ 0, the least of L₊ + P + μ(L₋ - cap) is at most the
optimum. That is a fit with the class weights (1, μ). So a proven lower bound, or *floor*, on such a
fit's objective, less μ × cap, is a floor on the optimum here.
"""

import math
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import cvxpy as cp
import numpy as np
from numpy.typing import ArrayLike

from costfront.common.types import FloatArray, Matrix
from costfront.coslap.classwise.losses import ClassLosses
from costfront.coslap.classwise.path import Path, RootSearch, log_odds_of
from costfront.coslap.objective.certificate import lower_bound, rounding
from costfront.coslap.objective.function import Objective
from costfront.coslap.objective.loss import slope, softplus
from costfront.coslap.objective.penalty import Quadratic
from costfront.coslap.posing.cvxpy_model import loss_expression
from costfront.coslap.solution import Proposal, Solution
from costfront.coslap.solvers.newton.iteration import MAX_ITER, TOL
from costfront.coslap.solvers.program import SLACK, TIGHT, Callback, Cap, Program, Score

_EPS = float(np.finfo(np.float64).eps)
_MOST_T = 60.0  # the limit on |t|, where t = -log μ
_ROUGHEST = 1e-3  # the tolerance of the first fit
_MOST_ROUGH_FITS = 12
_MOST_FITS = 100
_MOST_SHIFTS = 100


class Floor(NamedTuple):
    """A value that the optimum is proven not to be below, and the μ of that proof."""

    value: float
    multiplier: float


class CappedProgram(Program):
    """Its objective reads the positives' rows alone, and its cap the negatives'."""

    cap: Cap

    def __init__(self, plain: Program, level: float) -> None:
        self._plain = plain
        self._losses = losses = ClassLosses(plain.f)
        positives, negatives = losses.parts
        meter = plain.f.meter
        self.f = Objective(positives, losses.quadratic, losses.separable, meter)
        self.cap = Cap(Objective(negatives, Quadratic(0.0), None, meter), level)
        self.X = self._rows_of(0)

    def _rows_of(self, k: int) -> Matrix:
        """One class's rows, before any centring."""
        if self._losses.rows.centre is None:
            return self._losses.parts[k].rows.X
        return self._plain.X[self._losses.members[k]]

    def start(self, x0: ArrayLike | Solution | None = None) -> FloatArray:
        """x0, or else β = 0, moved within the bounds, with an intercept that just meets the cap."""
        if x0 is not None:
            return super().start(x0)
        x = np.zeros(self.f.rows.n_variables)
        x[-1] = log_odds_of(self.cap.level)
        return self.f.project(x)

    # A mini-batch is drawn from all rows. Those of the other class add nothing to its loss.
    @cached_property
    def on_all_rows(self) -> tuple[Objective, Matrix]:
        return self._losses.weighted(np.array([1.0, 0.0])), self._plain.X

    @cached_property
    def cap_on_all(self) -> Objective:
        weighted = self._losses.weighted(np.array([0.0, 1.0]))
        return replace(weighted, quadratic=Quadratic(0.0), separable=None)

    def formulate(self, scale: float) -> cp.Problem:
        """The constraint is scaled too, so that its dual value is μ."""
        free = super().formulate(scale)
        coef = free.var_dict["coef"]
        intercept = free.var_dict["intercept"]
        loss = loss_expression(self.cap.loss, self._rows_of(1), coef, intercept, scale)
        return cp.Problem(free.objective, [loss <= scale * self.cap.level, *free.constraints])

    def minimise(
        self, w0: FloatArray | None, tol: float, max_iter: int, callback: Callback | None
    ) -> Proposal:
        """Weighted fits, with secant steps in log μ towards the one that just meets the cap."""
        proposal, floor = self._follow_path(w0, tol, max_iter, callback)
        if w0 is None and tol == TOL and not proposal.hit_limit:
            vars(self).setdefault("best_floor", floor)  # Computing it would repeat these steps.
        return proposal

    @cached_property
    def best_floor(self) -> Floor:
        _, floor = self._follow_path(None, TOL, MAX_ITER, lambda w: None)
        return floor

    def _follow_path(
        self, w0: FloatArray | None, tol: float, max_iter: int, callback: Callback | None
    ) -> tuple[Proposal, Floor]:
        level = self.cap.level
        path = Path(self._losses, lambda t: np.array([1.0, math.exp(-t)]))
        search = RootSearch(_MOST_T)
        target = log_odds_of(level)
        tol = max(tol, _EPS)
        t = min(max(target, -_MOST_T), _MOST_T)  # the exact answer if β = 0
        fit_tol = max(tol, _ROUGHEST)
        was_rough = True  # whether the search has been told of a fit that may not be exact
        miss = 1.0
        w = self.start() if w0 is None else self.f.project(w0)
        if not max_iter:
            return Proposal(w, 0, hit_limit=True), Floor(0.0, 0.0)

        for n_iter in range(1, min(max_iter, _MOST_FITS) + 1):
            fit = path.fit(t, fit_tol, w0)
            w = fit.w
            earlier_miss = min(abs(miss), 1.0)
            miss = log_odds_of(fit.losses[1]) - target
            following = search.next(t, miss, noise=10 * math.sqrt(fit_tol))
            # The final shift of the intercept onto the cap raises the objective by about miss².
            is_done = fit_tol == tol and (miss**2 <= tol or (following == t and not was_rough))
            if is_done or n_iter == min(max_iter, _MOST_FITS):
                break
            if callback is not None:
                callback(w)
            # The next miss is about the product of the last two misses, so no fit need be finer.
            fit_tol = max(min(fit_tol, (miss * earlier_miss / 30) ** 2), tol)
            # Where the loss is nearly flat, a rough fit can fall on the wrong side of the cap, and
            # so mislead the search. A search that is slow or stuck starts again with exact fits.
            if was_rough and (following == t or n_iter == _MOST_ROUGH_FITS):
                search = RootSearch(_MOST_T)
                was_rough = False
            if not was_rough:
                fit_tol = tol
            t = following

        floor = self._less_cap(path.last_floor(), math.exp(-fit.t))
        w = self._onto_cap(w)
        if callback is not None:
            callback(w)
        return Proposal(w, n_iter, hit_limit=not is_done and n_iter == max_iter), floor

    def score(self, x: FloatArray, enough: float = TIGHT, slack: float = SLACK) -> Score:
        """A point that breaks the cap is scored after its intercept is lowered onto it.

        Its gap is then at least its violation, so that the repair does no solver's work for it.
        """
        f = self.f
        violation = max(self._excess(x), 0.0)
        if not f.is_feasible(x):
            return Score(x, np.inf, np.inf, violation)
        if violation:
            x = self._repair(x)
        point = f.point(f.rows.centred(x))
        floor = self._floor_from(point.w)
        if point.value - floor.value > enough * point.value and not f.meter.in_study:
            floor = max(self.best_floor, floor)

        gap = max(point.value - floor.value, 0.0) + rounding(f, point)
        if violation > slack * (1 + self.cap.level):
            gap = max(gap, violation)
        return Score(x, point.value, gap, violation, floor.multiplier)

    def _floor_from(self, w: FloatArray) -> Floor:
        """The floor at the μ for which this point's intercept is the best one."""
        slopes = [g.loss.weights @ g.point(w).fit.alpha for g in (self.f, self.cap.loss)]
        if not min(slopes) > math.exp(-_MOST_T):
            return Floor(0.0, 0.0)
        mu = float(slopes[0] / slopes[1])
        f = self._losses.weighted(np.array([1.0, mu]))
        return self._less_cap(lower_bound(f, f.point(w)), mu)

    def _less_cap(self, weighted_floor: float, mu: float) -> Floor:
        floor = weighted_floor - mu * self.cap.level * (1 + 4 * _EPS)
        return Floor(floor, mu) if floor > 0 else Floor(0.0, 0.0)

    def _excess(self, x: FloatArray) -> float:
        loss = self.cap.loss
        return loss.point(loss.rows.centred(x)).value - self.cap.level

    def _repair(self, x: FloatArray) -> FloatArray:
        """The intercept is lowered until the cap holds, as `constraint` itself computes it."""
        rows = self.f.rows
        x = rows.uncentred(self._onto_cap(rows.centred(x))).copy()
        nudge = _EPS * max(abs(x[-1]), 1.0)
        while self._excess(x) > 0:
            x[-1] -= nudge
            nudge *= 2
        return x

    def _onto_cap(self, w: FloatArray) -> FloatArray:
        """The same β, with the intercept at which L₋ is the cap."""
        loss = self.cap.loss.loss
        level = self.cap.level
        is_counted = loss.weights > 0
        weights = loss.weights[is_counted]
        scores = loss.rows.scores(np.append(w[:-1], 0.0))[is_counted]

        # The root lies between the intercepts at which the worst row's loss, or its part of the
        # mean, is the cap. Newton's steps from above, in the logarithm, fall back on halving.
        worst = scores.argmax()
        low = log_odds_of(level) - scores[worst]
        high = log_odds_of(level / weights[worst]) - scores[worst]
        intercept = min(max(w[-1], low), high)
        for _ in range(_MOST_SHIFTS):
            shifted = scores + intercept
            value = max(float(weights @ softplus(shifted)), 1e-300)
            low, high = (low, intercept) if value > level else (intercept, high)
            rate = max(float(weights @ slope(-shifted)), 1e-300) / value
            step = math.log(value / level) / rate
            if not low <= intercept - step <= high:
                step = intercept - (low + high) / 2
            intercept -= step
            if abs(step) <= 1e-9:  # The next step would be about the square of this one.
                break
        return np.append(w[:-1], intercept)
