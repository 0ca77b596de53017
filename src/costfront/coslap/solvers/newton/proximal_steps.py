"""Proximal Newton steps, for an objective with an L1 term or bounds.

Each step minimises the smooth part's quadratic model plus the separable term. It does so on a
working set: the coefficients that are free to move, and those that most want to be.
"""

from dataclasses import replace

import numpy as np

from costfront.common.types import BoolArray, FloatArray, IntArray
from costfront.coslap.matrices import MAX_DENSE_FEATURES
from costfront.coslap.objective.certificate import duality_gap, rough_gap
from costfront.coslap.objective.function import Hessian, Objective, Point
from costfront.coslap.objective.penalty import Separable
from costfront.coslap.solvers.newton.line_search import Iterate, backtrack
from costfront.coslap.solvers.newton.linear_systems import (
    LEAST_DIAGONAL,
    MAX_CG_STEPS,
    cholesky_solver,
    conjugate_gradients,
)

_FEW = 48  # coefficients that may always join the working set
_PRODUCTS = 30  # with the Hessian, that a step is expected to need at least

# Shares of the Hessian's diagonal that are added to it.
_FIRST_DAMPING = 1e-2
_LEAST_DAMPING = 1e-15
_RELIEF = 100  # divides the damping after a step that it held back

# Shares of the curvature of a quadratic that lies above the loss, which are added to the true one.
_CAUTION_GROWTH = 10  # after a step that the line search had to cut
_CAUTION_DECAY = 3  # after any other
_LEAST_CAUTION = 1e-8
_FIRST_CAUTION = 1e-3  # after a wild step,
_WILD = 10  # which is one that promises this multiple of the objective
_FAR = 30.0  # At this margin a row's loss is all but straight.

_SLOPE_ROUNDING = 1e-13  # a generous bound, relative to the size of the slope's column
_HARMLESS = 1e-7  # a share of the L1 weight

_ROUGHEST = 0.1  # the share of its slope that a model's minimiser may keep
_MAX_FACES = 100  # that the minimisation of one model visits
_MAX_BACKTRACKS = 50
_JUST_PAST = 1 + 1e-12


class ProximalSteps:
    """The steps of one solve."""

    def __init__(self, f: Objective, separable: Separable) -> None:
        self.f = f
        self.separable = separable
        self.first_size = 0.0  # of the slope
        self.most_damping = _FIRST_DAMPING
        self.products = _PRODUCTS  # the most that a step has needed
        self.caution: float | None = None

    def restart(self, f: Objective) -> None:
        """Go on with the same rows and penalties under other weights."""
        self.f = f

    def error(self, point: Point, gradient: FloatArray, goal: float) -> float:
        """The gap. It costs a pass, so a part of it serves for as long as that is too large."""
        rough = rough_gap(self.f, self.separable, point, gradient)
        if rough > goal:
            return rough
        self.f.meter.read(self.f.rows.n)
        return duality_gap(self.f, point)

    def advance(self, point: Point, gradient: FloatArray, needed: float) -> Iterate | None:
        """The next iterate, or None if none is lower. `needed` is for smooth steps only."""
        w = point.w
        d = self.f.rows.d
        slope = self.separable.steepest(w, gradient)
        size = float(np.linalg.norm(slope))
        if not self.first_size:
            self.first_size = size or 1.0
        remaining = min(size / self.first_size, 1.0)

        hessian = self._hessian(point)
        working = np.arange(len(w))
        if d > _FEW:
            columns = self._working_set(w[:d], slope[:d])
            hessian = hessian.keep(columns)
            working = np.append(columns, working[d:])  # The intercept always takes part.

        # Damping that fades with the slope keeps steps finite where columns are collinear.
        damping = max(min(_FIRST_DAMPING * remaining, self.most_damping), _LEAST_DAMPING)
        model = _DampedHessian(hessian, damping, budget=self.products)
        accuracy = min(_ROUGHEST, np.sqrt(remaining))
        separable = _clear_of_rounding(self.separable.keep(working), model.diagonal)
        target = w.copy()
        target[working] = _minimise(model, separable, w[working], gradient[working], accuracy)
        self.products = max(self.products, model.products)

        change = gradient @ (target - w) + self.separable.l1 @ (np.abs(target) - np.abs(w))
        decrement = -float(change)
        # f is never negative, so a model that promises far more than f has missed some kinks.
        caution = self.caution or 0.0
        if not decrement <= _WILD * point.value and caution < 1:
            self.caution = min(max(_CAUTION_GROWTH**2 * caution, _FIRST_CAUTION), 1.0)
            return self.advance(point, gradient, needed)

        # Columns far from 0 are nearly parallel, so the curvature between them is a tiny share of
        # the diagonal. Damping then holds back the steps, and the slope never fades.
        move = (target - w)[working]
        if model.extra @ move**2 > decrement / 2:
            self.most_damping = damping / _RELIEF
        better = backtrack(self.f, point, target, decrement)
        self._adjust_caution(was_cut=better is None or (better.point.w != target).any())
        return better

    def _hessian(self, point: Point) -> Hessian:
        """The Hessian, made firmer where a bound or a long step has led among huge margins.

        The loss is nearly straight there, so the true Hessian sees none of the kinks ahead. The
        quadratic of Jaakkola and Jordan (2000) lies above each row's loss, and so sees them all.
        """
        hessian = self.f.hessian(point)
        margin = point.fit.margin
        if self.caution is None:
            self.caution = float(margin.min() < -_FAR)
        if not self.caution:
            return hessian
        size = np.maximum(np.abs(margin), 1e-8)
        above = self.f.loss.weights * np.tanh(size / 2) / (2 * size)
        return replace(hessian, curvatures=hessian.curvatures + self.caution * above)

    def _adjust_caution(self, was_cut: bool) -> None:
        if self.caution and was_cut:
            self.caution = min(self.caution * _CAUTION_GROWTH, 1.0)
        elif self.caution:
            self.caution = max(self.caution / _CAUTION_DECAY, _LEAST_CAUTION)

    def _working_set(self, coef: FloatArray, slope: FloatArray) -> IntArray:
        """The coefficients that are free to move, and about as many of the steepest others."""
        chosen = self.separable.keep(slice(len(coef))).is_inside(coef)
        waiting = np.flatnonzero(~chosen & (slope != 0))
        room = max(int(chosen.sum()), _FEW)
        if len(waiting) > room:
            steepest = np.argpartition(-np.abs(slope[waiting]), room)[:room]
            waiting = waiting[steepest]
        chosen[waiting] = True
        return np.flatnonzero(chosen)


class _DampedHessian:
    """The model's Hessian: a matrix if that costs at most `budget` products, else matrix-free."""

    def __init__(self, hessian: Hessian, damping: float, budget: float) -> None:
        self.hessian = hessian
        self.products = 0
        self.matrix = None
        rows = hessian.rows
        if rows.n_variables <= MAX_DENSE_FEATURES and rows.gram_price() <= budget:
            self.matrix = hessian.matrix()

        diagonal = hessian.diagonal if self.matrix is None else self.matrix.diagonal()
        self.diagonal = np.maximum(diagonal, LEAST_DIAGONAL)
        self.extra = damping * self.diagonal
        if self.matrix is not None:
            self.matrix.flat[:: len(self.matrix) + 1] += self.extra  # its diagonal

    def dot(self, v: FloatArray) -> FloatArray:
        if self.matrix is not None:
            return self.matrix @ v
        self.products += 1
        return self.hessian.dot(v) + self.extra * v

    def solve(self, right: FloatArray, free: BoolArray, accuracy: float) -> FloatArray:
        """The solution on the free variables, and 0 on the others."""
        if self.matrix is not None:
            step = np.zeros(len(right))
            step[free] = cholesky_solver(self.matrix[free][:, free])(right[free])
            return step
        scale = free / self.diagonal
        step, _ = conjugate_gradients(
            product=lambda v: self.dot(v) * free,
            right=right * free,
            precondition=lambda v: scale * v,
            accuracy=accuracy,
            max_steps=MAX_CG_STEPS,
        )
        return step


def _clear_of_rounding(separable: Separable, diagonal: FloatArray) -> Separable:
    """Lower the L1 weight of each huge column by as much as its slope can be rounded.

    Without a ridge term, the gap grows with the share by which any slope exceeds its weight. To
    stay just below the weight costs next to nothing, since a huge column's coefficient is tiny.
    """
    margin = np.minimum(_SLOPE_ROUNDING * np.sqrt(diagonal), separable.l1 / 2)
    margin[margin < _HARMLESS * separable.l1] = 0
    return separable._replace(l1=separable.l1 - margin)


def _minimise(
    model: _DampedHessian,
    separable: Separable,
    x: FloatArray,
    gradient: FloatArray,
    accuracy: float,
) -> FloatArray:
    """Minimise the model plus the separable term from x, by an active-set method.

    Variables are freed only after a step that met no edge of its face, so no face comes twice.
    """
    goal = 0.0
    settled = True
    for _ in range(_MAX_FACES):
        slope = separable.steepest(x, gradient)
        size = float(np.linalg.norm(slope))
        if not goal:
            goal = accuracy * size
        if size <= goal:
            break

        # Within a face the separable term is linear, so the best step solves a linear system.
        lower, upper = separable.face(x, slope)
        free = separable.is_inside(x)
        if settled or np.linalg.norm(slope[free]) <= goal / 2:
            free |= slope != 0
        # The face may yet change, so the system is solved only roughly.
        residual = min(max(goal / size / 2, 0.1), 0.5)
        step = -model.solve(slope, free, residual)

        # Shorten the step, clipped to the face, until the model falls. The length that reaches
        # the first edge is never skipped, since up to it nothing is clipped.
        edge = _first_edge(x, step, lower, upper)
        length = 1.0
        for _ in range(_MAX_BACKTRACKS):
            trial = np.clip(x + length * step, lower, upper)
            move = trial - x
            product_ = model.dot(move)
            if move @ (slope + product_ / 2) < 0:
                break
            length = edge if length / 3 < edge < length else length / 3
        else:
            break

        settled = length == 1 and bool((trial == x + step).all())
        x = trial
        gradient = gradient + product_
    return x


def _first_edge(x: FloatArray, step: FloatArray, lower: FloatArray, upper: FloatArray) -> float:
    """The length that goes just past a box's first edge, so that clipping lands exactly on it."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        room = (np.where(step < 0, lower, upper) - x) / step
    return room.min(initial=np.inf, where=room > 0) * _JUST_PAST
