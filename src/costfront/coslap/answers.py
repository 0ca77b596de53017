"""How a solver's answer is accepted and scored. Nothing that the solver claims is trusted."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import cvxpy as cp
import numpy as np

from costfront._typing import FloatArray
from costfront.coslap.inputs import check_variables, describe_variables
from costfront.coslap.objective.certificate import duality_gap, lower_bound, rounding
from costfront.coslap.objective.function import Meter, Objective
from costfront.coslap.solution import Solution, proves_optimal, vector_of
from costfront.coslap.solvers.interface import Entry, Proposal
from costfront.coslap.solvers.newton.iteration import newton

# Gaps relative to the objective.
_TIGHT = 1e-12  # not worth tightening
_LOOSEST = 1e-6  # always worth tightening, since the status hangs on it

_NEAR_BOUND = 1e-6  # relative: what a solver's own tolerance for feasibility can leave


def to_solution(
    f: Objective,
    floor: Callable[[], float],
    entry: Entry,
    proposal: Proposal,
    options: dict[str, Any],
    *,
    name: str,
    solve_time: float,
) -> Solution:
    """Score what a solver proposed when it was run with these options."""
    # A cone solver was given the bounds, and misses them by as much as its tolerance allows.
    slack = _NEAR_BOUND if entry.reads_rows else np.inf
    x = accept_answer(f, proposal.x, entry.name, slack)

    enough = _TIGHT
    if entry.name == "newton":
        # A loose tolerance asks for a quick answer, which a second solve for the gap would undo.
        enough = min(max(_TIGHT, 4 * options.get("tol", 0)), _LOOSEST)
    objective, gap = objective_and_gap(f, x, floor, enough)

    if proves_optimal(gap, objective):
        status = cp.OPTIMAL
    elif proposal.hit_limit:
        status = cp.USER_LIMIT
    else:
        status = cp.OPTIMAL_INACCURATE
    return Solution(
        coef=x[: f.rows.d].copy(),
        intercept=float(x[-1]) if f.rows.has_intercept else 0.0,
        objective=objective,
        gap=gap,
        status=status,
        solver=name,
        n_iter=proposal.n_iter,
        solve_time=solve_time,
        claimed_status=proposal.claimed_status,
        setup_time=proposal.setup_time,
        has_intercept=f.rows.has_intercept,
    )


def accept_answer(f: Objective, answer: Any, solver: str, slack: float = _NEAR_BOUND) -> FloatArray:
    """An answer as a vector of variables, moved onto any bound that it just misses."""
    rows = f.rows
    try:
        vector = vector_of(answer, rows.has_intercept)
        flat = np.asarray(vector, np.float64).reshape(rows.n_variables)
        x = check_variables(flat, 0.0, rows.d, rows.has_intercept)
    except (TypeError, ValueError) as error:
        raise cp.SolverError(
            f"{solver} returned no usable point ({error}). It must return one vector: "
            f"{describe_variables(rows.d, rows.has_intercept)}."
        ) from error
    inside = f.project(x)
    if (np.abs(x - inside) <= slack * (1 + np.abs(inside))).all():
        return inside
    return x


def objective_and_gap(
    f: Objective, x: FloatArray, floor: Callable[[], float], enough: float = _TIGHT
) -> tuple[float, float]:
    """The objective at (β, b), and a proven bound on its distance from the optimum.

    The point's own dual point is free, but poor far from the optimum. `floor()` gives a tight
    bound at the price of a solve, so it is called only for a gap above `enough` × the objective.
    """
    if not f.is_feasible(x):
        return np.inf, np.inf
    point = f.point(f.rows.centred(x))
    gap = duality_gap(f, point)
    if not gap <= enough * point.value:  # NaN too
        above_floor = max(point.value - floor(), 0)
        gap = float(np.fmin(gap, above_floor))
    return point.value, gap + rounding(f, point)


def dual_floor(f: Objective) -> float:
    """A value just below the optimum. Newton's method only picks the dual point: any is valid."""
    unmetered = replace(f, meter=Meter())
    best = unmetered.point(newton(unmetered).x)
    return lower_bound(unmetered, best)
