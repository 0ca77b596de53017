"""Proximal Newton steps, for an objective with an L1 term or bounds.

Each step minimises the smooth part's quadratic model plus the separable term. It does so on a
working set: the coefficients that are free to move, and those that most want to be.
"""

import numpy as np

from costfront._typing import BoolArray, FloatArray, IntArray
from costfront.coslap.objective.certificate import duality_gap, rough_gap
from costfront.coslap.objective.function import Hessian, Objective, Point
from costfront.coslap.objective.penalty import Separable
from costfront.coslap.solvers.newton.smooth_steps import (
    MAX_CG_STEPS,
    MAX_FACTORED,
    cholesky_solver,
    conjugate_gradients,
)

_FEW = 48  # coefficients that may always join the working set
_PRODUCTS = 30  # with the Hessian, that a step is expected to need at least


class CompositeSteps:
    """The steps of one solve."""

    def __init__(self, f: Objective, separable: Separable, tol: float) -> None:
        self.f, self.separable, self.tol = f, separable, tol
        self.first_size, self.products = 0.0, 0

    def error(self, point: Point, gradient: FloatArray) -> float:
        """The gap. It costs a pass, so a part of it serves for as long as that is too large."""
        if (rough := rough_gap(self.f, self.separable, point, gradient)) > self.tol * point.value:
            return rough
        self.f.meter.read(self.f.rows.n)
        return duality_gap(self.f, point)

    def propose(
        self, point: Point, gradient: FloatArray, needed: float
    ) -> tuple[FloatArray, float]:
        """The next point, and the decrease that it promises."""
        w, rows, hessian = point.w, self.f.rows, self.f.hessian(point)
        slope = self.separable.steepest(w, gradient)
        size = float(np.linalg.norm(slope))
        self.first_size = self.first_size or size or 1.0
        progress = min(size / self.first_size, 1.0)
        working = np.arange(rows.n_variables)
        if rows.d > _FEW:
            columns = self._working_set(w[: rows.d], slope[: rows.d])
            hessian, working = hessian.keep(columns), np.append(columns, working[rows.d :])
        # Damping that fades with the slope keeps steps finite where columns are collinear.
        model = _Model(hessian, max(1e-2 * progress, 1e-13), max(self.products, _PRODUCTS))
        accuracy = min(0.1, np.sqrt(progress))
        target, part = w.copy(), self.separable.keep(working)
        target[working] = _minimise(model, part, w[working], gradient[working], accuracy)
        self.products = max(self.products, model.products)
        change = gradient @ (target - w) + self.separable.l1 @ (np.abs(target) - np.abs(w))
        return target, -float(change)

    def _working_set(self, coef: FloatArray, slope: FloatArray) -> IntArray:
        l1, lower, upper = self.separable.keep(slice(len(coef)))
        moving = (lower < coef) & (coef < upper) & ((coef != 0) | (l1 == 0))
        waiting = np.flatnonzero(~moving & (slope != 0))
        if len(waiting) > (room := max(int(moving.sum()), _FEW)):
            waiting = waiting[np.argpartition(-np.abs(slope[waiting]), room)[:room]]
        moving[waiting] = True
        return np.flatnonzero(moving)


class _Model:
    """A damped Hessian: a matrix if that costs less than `budget` products, else matrix-free."""

    def __init__(self, hessian: Hessian, damping: float, budget: float) -> None:
        self.hessian, self.matrix, self.products = hessian, None, 0
        if hessian.rows.n_variables <= MAX_FACTORED and hessian.rows.gram_price() <= budget:
            self.matrix = hessian.matrix()
        diagonal = hessian.diagonal if self.matrix is None else self.matrix.diagonal()
        self.diagonal = np.maximum(diagonal, 1e-100)
        self.extra = damping * self.diagonal
        if self.matrix is not None:
            self.matrix.flat[:: len(self.matrix) + 1] += self.extra

    def dot(self, v: FloatArray) -> FloatArray:
        if self.matrix is not None:
            return self.matrix @ v
        self.products += 1
        return self.hessian.dot(v) + self.extra * v

    def solve(self, right: FloatArray, free: BoolArray, accuracy: float) -> FloatArray:
        """The solution on the free variables, and 0 on the others."""
        if self.matrix is None:
            scale = free / self.diagonal
            system = (lambda v: self.dot(v) * free), right * free, (lambda v: scale * v)
            return conjugate_gradients(*system, accuracy, MAX_CG_STEPS)[0]
        step = np.zeros(len(right))
        step[free] = cholesky_solver(self.matrix[free][:, free])(right[free])
        return step


def _minimise(
    model: _Model, separable: Separable, x: FloatArray, gradient: FloatArray, accuracy: float
) -> FloatArray:
    """Minimise the model plus the separable term from x, by an active-set method.

    Variables are freed only after a step that met no edge of its face, so no face comes twice.
    """
    goal, settled = 0.0, True
    for _ in range(100):
        slope = separable.steepest(x, gradient)
        size = float(np.linalg.norm(slope))
        goal = goal or accuracy * size
        if size <= goal:
            break
        lower, upper = separable.face(x, slope)
        free = (lower < x) & (x < upper) & ((x != 0) | (separable.l1 == 0))
        if settled or np.linalg.norm(slope[free]) <= goal / 2:
            free |= slope != 0
        step = -model.solve(slope, free, min(max(goal / size / 2, 0.1), 0.5))
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            room = (np.where(step < 0, lower, upper) - x) / step
        # Just past the first edge, so that a variable lands exactly on it.
        edge, length = room.min(initial=np.inf, where=room > 0) * (1 + 1e-12), 1.0
        for _ in range(50):
            trial = np.clip(x + length * step, lower, upper)
            image = model.dot(trial - x)
            if (trial - x) @ (slope + image / 2) < 0:
                break
            length = edge if length / 3 < edge < length else length / 3
        else:
            break
        settled = length == 1 and bool((trial == x + step).all())
        x, gradient = trial, gradient + image
    return x
