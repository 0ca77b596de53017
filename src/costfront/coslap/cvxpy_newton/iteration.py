"""The steps of the proximal Newton method.

Each step swaps the logistic terms for their second-order model, which is small however many rows
there are, and has a cone solver minimise it with the other terms and the constraints unchanged.
"""

from contextlib import suppress
from typing import Any

import cvxpy as cp
import numpy as np

from costfront.common.types import FloatArray
from costfront.coslap.cvxpy_newton.logistic_sum import LogisticSum, ObjectiveTerms, flat
from costfront.coslap.cvxpy_newton.scaling import Rescaled
from costfront.coslap.matrices import psd_factor
from costfront.coslap.objective import loss as logistic
from costfront.coslap.posing.cvxpy_internals import CvxpySolution, CvxpySolver, QuietProblem

_MAX_STEPS = 50
_TOLERANCE = 1e-11  # on the gap, relative to the loss
_MOST_CURVATURE = 0.25  # of log(1 + eᶻ)
_SAFE_MOVE = 0.5  # of an argument z, over which the model stays near the loss
_SUFFICIENT_DECREASE = 1e-4  # of what the slope promises


def iterate(
    terms: ObjectiveTerms,
    loss: LogisticSum,
    constraints: list[cp.Constraint],
    solver: str | CvxpySolver | None,
    options: dict[str, Any],
) -> tuple[CvxpySolution, int] | None:
    """The solution and the number of steps taken, or None if the method is unsuited or fails."""
    if not terms.remainder().is_convex() or not loss.c.any() or loss.is_nearly_singular():
        return None
    scaled = Rescaled(terms, loss, constraints)
    # Each model is solved only once, and the user's enforce_dpp is not meant for these models.
    options = options | {"ignore_dpp": True, "enforce_dpp": False}

    v = np.zeros(scaled.variables.size)
    z = loss.offset
    rest_value = np.inf
    for n_steps in range(1, _MAX_STEPS + 1):
        # The start may be infeasible, so the first step is taken whole, on a model that majorises.
        is_first = n_steps == 1
        slope = logistic.slope(-z)
        curvature = np.full(len(z), _MOST_CURVATURE) if is_first else logistic.curvature(slope)
        gradient = loss.gradient(slope)
        R = psd_factor(loss.hessian(curvature))
        if not (np.isfinite(gradient).all() and np.isfinite(R).all()):
            return None

        move = scaled.variables - v
        quadratic = gradient @ move + cp.sum_squares(R @ move) / 2
        objective = cp.Minimize(scaled.gain * (quadratic + scaled.rest))
        model = QuietProblem(objective, scaled.constraints)
        try:
            model.solve(solver=solver, **options)
        except cp.SolverError:
            return None
        if model.status == cp.INFEASIBLE and _conflict(constraints, solver, options):
            return scaled.in_given_units(model.solution), n_steps
        if model.status != cp.OPTIMAL:
            return None

        step = flat(scaled.variables.value) - v
        dz = loss.J @ step
        gap = loss.gap(z + dz, slope + curvature * dz)
        if gap <= _TOLERANCE * loss.value(z + dz):
            return scaled.in_given_units(model.solution), n_steps

        rest_after_step = model.solution.opt_val / scaled.gain - flat(quadratic.value).item()
        if is_first:
            length = 1.0
            rest_value = rest_after_step
        else:
            rise = rest_after_step - rest_value
            length = _step_length(loss, z, dz, float(gradient @ step), rise)
            # The rest is convex, so this chord lies above it: no other variable need be tracked.
            rest_value = rest_value + length * rise
        v = v + length * step
        z = z + length * dz
    return None


def _conflict(
    constraints: list[cp.Constraint], solver: str | CvxpySolver | None, options: dict[str, Any]
) -> bool:
    """Whether the constraints alone are infeasible. Bad scaling can make a model seem so."""
    if not constraints:
        return False
    alone = QuietProblem(cp.Minimize(0), constraints)
    with suppress(cp.SolverError):
        alone.solve(solver=solver, **options)
    return bool(alone.status == cp.INFEASIBLE)


def _step_length(
    loss: LogisticSum, z: FloatArray, dz: FloatArray, slope: float, rise: float
) -> float:
    """Armijo's rule, given the loss's slope along the whole step and the rise of the rest.

    A step that moves no argument far is safe, whatever the solver's noise.
    """
    start = loss.value(z)
    longest_move = np.abs(dz).max()
    length = 1.0
    while length * longest_move > _SAFE_MOVE:
        reached = loss.value(z + length * dz) + length * rise
        if reached <= start + _SUFFICIENT_DECREASE * length * (slope + rise):
            break
        length /= 2
    return length
