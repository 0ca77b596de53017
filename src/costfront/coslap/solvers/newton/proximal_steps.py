"""Proximal Newton steps, for an objective with an L1 term or bounds.

Each step minimises a *model*: the quadratic expansion of the smooth part, plus the L1 term, within
the bounds. It does so over a *working set*: the coefficients that are free to move, and the
steepest of those that are held at 0 or at a bound.

The model is minimised face by face. A *face* is a box in which no coefficient changes its sign or
leaves its bounds. The L1 term is linear there, so the best step solves a linear system.

Two things keep a step from going too far. *Damping* adds a multiple of the Hessian's diagonal to
the Hessian, which helps where columns are nearly collinear. And where needed, every row gets a
share of the curvature of a *majorant*: the quadratic of Jaakkola and Jordan (2000), which lies
above the row's loss everywhere. That helps at huge margins, where the loss is almost linear and its
own curvature gives no warning of the bend near 0.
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
    diagonal_solver,
)

# In one step the working set may gain the most of these: _FEW coefficients, as many as are free
# already, or a share of those that wait. A problem of at most _FEW works on all of them.
_FEW = 48
_SHARE_OF_WAITING = 1 / 8
_LEAST_PRODUCTS = 30  # A step without a matrix is expected to take at least so many products.

_FIRST_DAMPING = 1e-2
_LEAST_DAMPING = 1e-15
_DAMPING_CUT = 100  # After damping has held a step back, later steps get this many times less.

# The majorant's share starts at 1 if some margin is below -_HUGE_MARGIN, and at 0 otherwise.
_HUGE_MARGIN = 30.0
# A step is distrusted if its decrement exceeds this multiple of f. It is then computed again with
# a larger share of the majorant, of at least _FIRST_MAJORANT.
_MOST_DECREMENT = 10
_FIRST_MAJORANT = 1e-3
_LEAST_MAJORANT = 1e-8
_MAJORANT_GROWTH = 10  # multiplies the share after a step that the line search had to shorten
_MAJORANT_DECAY = 3  # divides it after any other step

# A generous bound on the rounding error of a coefficient's gradient, relative to its column's norm.
_GRADIENT_ROUNDING = 1e-13
_NEGLIGIBLE_ROUNDING = 1e-7  # A rounding error below this share of the L1 weight is ignored.

# A model is minimised until its subgradient's norm is at most this share of what it was at first.
# This is also the smallest relative residual that is asked of the linear system on one face.
_ROUGHEST = 0.3
_MAX_FACES = 100  # The minimisation of one model visits at most this many faces.
_MAX_BACKTRACKS = 50
_JUST_PAST = 1 + 1e-12


class ProximalSteps:
    """Computes the proximal Newton steps of one solve, adapting the damping and the majorant.

    `separable` is the part of f that is not smooth: the L1 term and the bounds.
    """

    def __init__(self, f: Objective, separable: Separable) -> None:
        self.f = f
        self.separable = separable
        self.first_norm = 0.0  # The first step sets this to the norm of its subgradient.
        self.most_damping = _FIRST_DAMPING
        self.most_products = _LEAST_PRODUCTS  # that any step has taken
        self.majorant_share: float | None = None

    def restart(self, f: Objective) -> None:
        """Turn to an objective that differs only in the rows' weights."""
        self.f = f

    def error(self, point: Point, gradient: FloatArray, goal: float) -> float:
        """Return the duality gap, or a rough estimate of it while that exceeds the goal.

        The gap costs a pass over the rows, whereas the estimate reuses the gradient.
        """
        rough = rough_gap(self.f, self.separable, point, gradient)
        if rough > goal:
            return rough
        self.f.meter.read(self.f.rows.n)
        return duality_gap(self.f, point)

    def advance(self, point: Point, gradient: FloatArray, reduction: float) -> Iterate | None:
        """Return the next iterate, or None if the line search fails.

        `reduction` is goal / error, the factor by which the error has yet to shrink.
        """
        w = point.w
        d = self.f.rows.d
        subgradient = self.separable.steepest(w, gradient)
        norm = float(np.linalg.norm(subgradient))
        if not self.first_norm:
            self.first_norm = norm or 1.0
        remaining = min(norm / self.first_norm, 1.0)

        hessian = self._hessian(point)
        working = np.arange(len(w))
        if d > _FEW:
            columns = self._working_set(w[:d], subgradient[:d])
            hessian = hessian.keep(columns)
            working = np.append(columns, working[d:])  # The intercept always takes part.

        # Damping that fades with the subgradient keeps steps finite where columns are collinear.
        damping = max(min(_FIRST_DAMPING * remaining, self.most_damping), _LEAST_DAMPING)
        model = _DampedHessian(hessian, damping, budget=self.most_products)
        # An accuracy of √remaining keeps convergence superlinear. But 0.3 × reduction should
        # already reach the goal, so the model is never minimised more finely than that.
        accuracy = min(_ROUGHEST, max(np.sqrt(remaining), 0.3 * reduction))
        separable = _clear_of_rounding(self.separable.keep(working), model.diagonal)
        target = w.copy()
        target[working] = _minimise(model, separable, w[working], gradient[working], accuracy)
        self.most_products = max(self.most_products, model.n_products)

        move = target[working] - w[working]
        growth = np.abs(target[working]) - np.abs(w[working])
        decrement = -float(gradient[working] @ move + self.separable.l1[working] @ growth)
        # f is never negative, so a decrement far above f shows that the model is too flat.
        majorant_share = self.majorant_share or 0.0
        if not decrement <= _MOST_DECREMENT * point.value and majorant_share < 1:
            self.majorant_share = min(
                max(_MAJORANT_GROWTH**2 * majorant_share, _FIRST_MAJORANT), 1.0
            )
            return self.advance(point, gradient, reduction)

        # Columns far from 0 are nearly parallel, so the curvature between them is a tiny share of
        # the diagonal. Damping then holds back the steps, and the subgradient never fades.
        if model.added_diagonal @ move**2 > decrement / 2:
            self.most_damping = damping / _DAMPING_CUT
        # Where all other coefficients are 0, the working columns alone give the scores.
        is_zero_elsewhere = np.count_nonzero(target) == np.count_nonzero(target[working])
        scores = hessian.rows.scores(target[working]) if is_zero_elsewhere else None
        better = backtrack(self.f, point, self.f.point(target, scores), decrement)
        self._adjust_majorant(was_cut=better is None or (better.point.w != target).any())
        return better

    def _hessian(self, point: Point) -> Hessian:
        """The Hessian, with its share of the majorant's curvature."""
        hessian = self.f.hessian(point)
        margin = point.fit.margin
        if self.majorant_share is None:
            self.majorant_share = float(margin.min() < -_HUGE_MARGIN)
        if not self.majorant_share:
            return hessian
        distance = np.maximum(np.abs(margin), 1e-8)
        of_majorant = self.f.loss.weights * np.tanh(distance / 2) / (2 * distance)
        return replace(hessian, curvatures=hessian.curvatures + self.majorant_share * of_majorant)

    def _adjust_majorant(self, was_cut: bool) -> None:
        if self.majorant_share and was_cut:
            self.majorant_share = min(self.majorant_share * _MAJORANT_GROWTH, 1.0)
        elif self.majorant_share:
            self.majorant_share = max(self.majorant_share / _MAJORANT_DECAY, _LEAST_MAJORANT)

    def _working_set(self, coef: FloatArray, subgradient: FloatArray) -> IntArray:
        """The coefficients that are free to move, and the steepest of the others."""
        chosen = self.separable.keep(slice(len(coef))).is_inside(coef)
        waiting = np.flatnonzero(~chosen & (subgradient != 0))
        room = max(_FEW, int(chosen.sum()), int(_SHARE_OF_WAITING * len(waiting)))
        if len(waiting) > room:
            steepest = np.argpartition(-np.abs(subgradient[waiting]), room)[:room]
            waiting = waiting[steepest]
        chosen[waiting] = True
        return np.flatnonzero(chosen)


class _DampedHessian:
    """The model's Hessian: a matrix if that costs at most `budget` products, else matrix-free."""

    def __init__(self, hessian: Hessian, damping: float, budget: float) -> None:
        self.hessian = hessian
        self.n_products = 0
        self.matrix = None
        rows = hessian.rows
        if rows.n_variables <= MAX_DENSE_FEATURES and rows.gram_cost() <= budget:
            self.matrix = hessian.matrix()

        diagonal = hessian.diagonal if self.matrix is None else self.matrix.diagonal()
        self.diagonal = np.maximum(diagonal, LEAST_DIAGONAL)
        self.added_diagonal = damping * self.diagonal
        if self.matrix is not None:
            self.matrix.flat[:: len(self.matrix) + 1] += self.added_diagonal  # its diagonal

    def dot(self, v: FloatArray) -> FloatArray:
        if self.matrix is not None:
            return self.matrix @ v
        self.n_products += 1
        return self.hessian.dot(v) + self.added_diagonal * v

    def solve(self, right: FloatArray, free: BoolArray, accuracy: float) -> FloatArray:
        """The solution on the free variables, and 0 on the others."""
        if self.matrix is not None:
            step = np.zeros(len(right))
            step[free] = cholesky_solver(self.matrix[free][:, free])(right[free])
            return step
        step, _ = conjugate_gradients(
            product=lambda v: self.dot(v) * free,
            right=right * free,
            precondition=diagonal_solver(self.hessian, self.added_diagonal, free),
            accuracy=accuracy,
            max_steps=MAX_CG_STEPS,
        )
        return step


def _clear_of_rounding(separable: Separable, diagonal: FloatArray) -> Separable:
    """Lower the L1 weight of each column of huge norm by the rounding error of its gradient.

    At the optimum, a free coefficient's gradient is as large as its L1 weight, so rounding can push
    it above the weight. Without a ridge term, the duality gap grows with that relative excess.
    Aiming just below the weight costs next to nothing, since such a column's coefficient is tiny.
    """
    rounding = np.minimum(_GRADIENT_ROUNDING * np.sqrt(diagonal), separable.l1 / 2)
    rounding[rounding < _NEGLIGIBLE_ROUNDING * separable.l1] = 0
    return separable._replace(l1=separable.l1 - rounding)


def _minimise(
    model: _DampedHessian,
    separable: Separable,
    x: FloatArray,
    gradient: FloatArray,
    accuracy: float,
) -> FloatArray:
    """Minimise the model plus the separable term from x, by an active-set method.

    A step is `settled` if it met no edge of its face. Variables that are held at 0 or at a bound
    are freed only after such a step, or once the free ones are nearly optimal, so no face comes
    twice.
    """
    goal = 0.0
    settled = True
    for _ in range(_MAX_FACES):
        subgradient = separable.steepest(x, gradient)
        norm = float(np.linalg.norm(subgradient))
        if not goal:
            goal = accuracy * norm
        if norm <= goal:
            break

        lower, upper = separable.face(x, subgradient)
        free = separable.is_inside(x)
        if settled or np.linalg.norm(subgradient[free]) <= goal / 2:
            free |= subgradient != 0
        # The face may yet change, so the system is solved only roughly.
        residual = max(goal / norm / 2, _ROUGHEST)
        step = -model.solve(subgradient, free, residual)

        # Shorten the step, clipped to the face, until the model falls. The length that reaches
        # the first edge is never skipped, since up to it nothing is clipped.
        edge = _first_edge(x, step, lower, upper)
        length = 1.0
        for _ in range(_MAX_BACKTRACKS):
            trial = np.clip(x + length * step, lower, upper)
            move = trial - x
            curved = model.dot(move)
            if move @ (subgradient + curved / 2) < 0:
                break
            length = edge if length / 3 < edge < length else length / 3
        else:
            break

        settled = length == 1 and bool((trial == x + step).all())
        x = trial
        gradient = gradient + curved
    return x


def _first_edge(x: FloatArray, step: FloatArray, lower: FloatArray, upper: FloatArray) -> float:
    """Return the step length just past the box's first edge, so clipping lands exactly on it."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        room = (np.where(step < 0, lower, upper) - x) / step
    return room.min(initial=np.inf, where=room > 0) * _JUST_PAST
