"""A quasi-Newton search for several objectives, on gradients or on finite differences."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from costfront.common.types import FloatArray
from costfront.multiobjective.task import Task
from costfront.studies.rivals.cube import HIGHEST_PRICE, POPULATION, Cube

_DIFFERENCES = 1e-8, 0.1  # The wide one serves where the narrow one sees only a plateau.
_MEMORY = 100  # steps
_LENGTHS = (
    2.0 ** np.array([-20, -15, -10, -6, -3, -2, -1, 0, 1, 2, 3])[:, None]
)  # that the line search tries, all at once


class Linearisation(NamedTuple):
    """A point, with its F, G and H in one vector, and that vector's Jacobian."""

    x: FloatArray
    values: FloatArray
    jacobian: FloatArray


def gradient_search(task: Task, seed: int) -> None:
    """L-BFGS on a weighted sum whose weights sweep over the objectives. The task must give `dF`.

    It remembers whole Jacobians, so it can work out a step for any weights, and at each point it
    tries ten others too. Inequalities are priced by multipliers, and steps keep to the equalities.
    """
    _search(Cube(task), _by_gradients, seed)


def finite_difference_search(task: Task, seed: int) -> None:
    """`gradient_search` on forward differences, which cost an evaluation for each variable."""
    _search(Cube(task), _by_differences, seed)


def _by_gradients(cube: Cube, x: FloatArray) -> Linearisation:
    F, G, H, *gradients = cube.evaluate(x[None], ["F", "G", "H", "dF", "dG", "dH"])
    jacobian = np.hstack(gradients)[0]
    if not np.isfinite(jacobian).all():
        raise ValueError("This problem has no gradients. Use a trade-off instance")
    return Linearisation(x, np.hstack([F, G, H])[0], jacobian * cube.widths)


def _by_differences(cube: Cube, x: FloatArray) -> Linearisation:
    values = np.hstack(cube.evaluate(x[None], ["F", "G", "H"]))[0]
    for size in _DIFFERENCES:
        steps = np.where(x + size <= 1, size, -size)
        moved = []
        for first in range(0, cube.n_var, POPULATION):
            directions = np.eye(min(POPULATION, cube.n_var - first), cube.n_var, first)
            moved.append(np.hstack(cube.evaluate(x + directions * steps, ["F", "G", "H"])))
        jacobian = (np.vstack(moved) - values).T / steps
        if jacobian.any():
            break
    return Linearisation(x, values, jacobian)


def _search(cube: Cube, linearise: Callable[[Cube, FloatArray], Linearisation], seed: int) -> None:
    random = np.random.default_rng(seed)
    x = random.random(cube.n_var)
    n_priced = cube.n_obj + cube.task.n_ieq_constr  # The equalities come after these.
    multipliers = np.ones(cube.task.n_ieq_constr)
    history: deque[Linearisation] = deque(maxlen=_MEMORY + 1)
    while True:
        here = linearise(cube, x)
        history.append(here)
        weights = np.vstack([cube.weights(), cube.random_weights(random)])
        if (here.values[cube.n_obj : n_priced] > 0).any():  # Becoming feasible comes first.
            weights = np.full((1, cube.n_obj), 1 / cube.n_obj)
        prices = np.hstack([weights, np.tile(multipliers, (len(weights), 1))])
        gradients = np.array([prices @ each.jacobian[:n_priced] for each in history])

        # Newton's step leads onto the equalities, and all other moves run along them. Variables
        # that are at a bound take next to no part in that.
        normals = here.jacobian[n_priced:]
        mobility = np.where((x > 0) & (x < 1), 1, 1e-3)
        inverse = mobility[:, None] * np.linalg.pinv(normals * mobility)
        restored = x - inverse @ here.values[n_priced:]
        gradients -= gradients @ inverse @ normals
        steps = _steps(np.array([each.x for each in history]), gradients)
        steps -= steps @ normals.T @ inverse.T

        trials = (restored + np.vstack([_LENGTHS * steps[0], steps[1:]])).clip(0, 1)
        values = np.hstack(cube.score(trials))
        off_course = np.maximum(values[:, n_priced:], 0).sum(axis=1)
        best = (values[:, :n_priced] @ prices[0] + HIGHEST_PRICE * off_course).argmin()
        x = trials[best]
        if best == 0:  # Not even a short step helps, so the remembered curvature is misleading.
            history.clear()

        # An inequality gets cheaper while it is met, and dearer while it is broken and not mending.
        inequalities = values[best, cube.n_obj : n_priced]
        is_mending = inequalities < here.values[cube.n_obj : n_priced]
        multipliers *= np.select([inequalities <= 0, is_mending], [0.8, 1], 1.2)
        multipliers = multipliers.clip(1 / HIGHEST_PRICE, HIGHEST_PRICE)


def _steps(points: FloatArray, gradients: FloatArray) -> FloatArray:
    """The L-BFGS step from the last point for each of several sums, by Nocedal's (1980) two loops.

    `gradients` has the shape (points, sums, variables). A variable held by its bound stays there.
    """
    is_free = np.where(gradients[-1] > 0, points[-1] > 0, points[-1] < 1)
    moves = np.diff(points, axis=0)[:, None] * is_free
    changes = np.diff(gradients, axis=0) * is_free
    curvatures = _dot(moves, changes)
    is_convex = curvatures > 1e-10 * np.sqrt(_dot(moves, moves) * _dot(changes, changes))
    inverses = is_convex / np.where(is_convex, curvatures, 1)  # The other pairs count for nothing.

    steps = -gradients[-1] * is_free
    scale = 1 / np.sqrt(_dot(steps, steps) + 1e-300)  # With no pair to go by, a step has length 1.
    for k in range(len(moves)):
        squared = np.where(is_convex[k], _dot(changes[k], changes[k]), 1)
        scale = np.where(is_convex[k], curvatures[k] / squared, scale)

    shares = np.empty_like(inverses)
    for k in reversed(range(len(moves))):
        shares[k] = inverses[k] * _dot(moves[k], steps)
        steps -= shares[k] * changes[k]
    steps *= scale
    for k in range(len(moves)):
        steps += (shares[k] - inverses[k] * _dot(changes[k], steps)) * moves[k]
    return steps


def _dot(a: FloatArray, b: FloatArray) -> FloatArray:
    return np.einsum("...j,...j->...", a, b)[..., None]
