"""Proximal Newton for any cvxpy problem whose objective adds up many logistic terms.

Each step swaps those terms for their second-order model, which is small however many rows there
are, and has a cone solver minimise it with the other terms and the constraints unchanged.
"""

import warnings
from contextlib import suppress
from time import perf_counter
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.problems.problem import SolverStats
from cvxpy.reductions.solution import Solution
from cvxpy.transforms.partial_optimize import PartialProblem

from costfront._typing import FloatArray
from costfront.coslap.cvxpy_internals import QuietProblem
from costfront.coslap.extension.audit import is_beaten
from costfront.coslap.extension.logistic_terms import Loss, Split, split
from costfront.coslap.extension.scaling import restate, stand_ins, unit
from costfront.coslap.matrices import psd_factor
from costfront.coslap.objective import loss as logistic

NAME = "costfront.newton"

_MAX_VARIABLES = 3000  # under the logistic terms: the model is a dense matrix over them
_MAX_STEPS = 50
_TOLERANCE = 1e-11


def proximal_newton(problem: cp.Problem, solver: Any = None, **options: Any) -> float:
    """Solve in place, as `problem.solve(solver, **options)` would, and return the value.

    `solver` (by default Clarabel) and the options apply to each step. A problem that the method
    does not suit, or does not finish, gets a plain solve: `solver_stats.solver_name` tells which.
    """
    started = perf_counter()
    sign = 1 if isinstance(problem.objective, cp.Minimize) else -1
    terms = split(sign * problem.objective.expr) if _is_ordinary(problem, options) else None
    size = sum(variable.size for variable in terms.variables()) if terms else 0
    if terms is None or not 0 < size <= min(_MAX_VARIABLES, sum(map(len, terms.weights))):
        return problem.solve(solver=solver, **options)

    loss = terms.loss()
    last = _iterate(terms, loss, problem.constraints, solver or cp.CLARABEL, options)
    if last is None:
        problem.solve(solver=solver, **options)
    else:
        solution, n_steps = last
        solution.opt_val *= sign  # cvxpy keeps this only where there is no solution
        problem.unpack(solution)
        solution.opt_val = problem.value
        problem._solver_stats = SolverStats(NAME, perf_counter() - started, 0.0, n_steps, None)
    if problem.status == cp.OPTIMAL and is_beaten(terms, loss, problem.constraints):
        problem._status = problem.solution.status = cp.OPTIMAL_INACCURATE
        if not isinstance(problem, QuietProblem):
            warnings.warn(
                "Solution may be inaccurate: the solver called its point optimal, but a lower one "
                "exists. Scale the data, tighten the solver's tolerances, or try another solver.",
                stacklevel=3,
            )
    return problem.value


def _is_ordinary(problem: cp.Problem, options: dict[str, Any]) -> bool:
    """Whether it is a real, continuous, convex problem with all its parameters set."""
    leaves = problem.variables() + problem.parameters() + problem.constants()
    return (
        problem.is_dcp()
        and not any(map(_nests_a_problem, [problem.objective, *problem.constraints]))
        and not problem.is_mixed_integer()
        and not any(options.get(mode) for mode in ("gp", "qcp", "nlp", "requires_grad"))
        and not any(leaf.is_complex() or leaf.ndim > 2 for leaf in leaves)
        and all(parameter.value is not None for parameter in problem.parameters())
    )


def _nests_a_problem(node: Any) -> bool:
    """Whether it holds a `partial_optimize`, which cvxpy cannot copy or wrap as it does atoms."""
    return isinstance(node, PartialProblem) or any(map(_nests_a_problem, node.args))


def _iterate(
    terms: Split, loss: Loss, given: list[Any], solver: Any, options: dict[str, Any]
) -> tuple[Solution, int] | None:
    """The solution of the model that settles the problem, and its number; None where none does."""
    if not terms.remainder().is_convex() or not loss.c.any() or loss.is_nearly_singular():
        return None
    # The model's units: those in which the loss, and each variable's effect on z, are near 1.
    gain = max(float(unit(loss.c.sum())), 1.0)
    scaled = stand_ins(terms.variables(), unit(np.sqrt(loss.c @ loss.J**2 / loss.c.sum())))
    variables = cp.hstack([cp.vec(restate(x, scaled), order="F") for x in terms.variables()])
    rest, constraints = restate(terms.remainder(), scaled), [restate(c, scaled) for c in given]

    def in_given_units(found: Solution) -> Solution:
        primal = found.primal_vars | {key: x.value for key, x in scaled.items()}
        dual = {
            old.id: np.divide(found.dual_vars[new.id], gain)
            for old, new in zip(given, constraints, strict=True)
            if found.dual_vars.get(new.id) is not None
        }
        return Solution(found.status, found.opt_val, primal, dual, {})

    # The start may be infeasible, so the first step is taken whole, on a model that majorises.
    v, z, rest_value = np.zeros(variables.size), loss.offset, np.inf
    for n_steps in range(1, _MAX_STEPS + 1):
        slope = logistic.slope(-z)
        curvature = logistic.curvature(slope) if n_steps > 1 else np.full(len(z), 0.25)
        gradient, R = loss.J.T @ (loss.c * slope), psd_factor(loss.hessian(curvature))
        if not (np.isfinite(gradient).all() and np.isfinite(R).all()):
            return None
        quadratic = gradient @ (variables - v) + cp.sum_squares(R @ (variables - v)) / 2
        model = QuietProblem(cp.Minimize(gain * (quadratic + rest)), constraints)
        try:
            model.solve(solver=solver, **options | {"ignore_dpp": True})
        except cp.SolverError:
            return None
        if model.status == cp.INFEASIBLE and given and _conflict(given, solver):
            return in_given_units(model.solution), n_steps
        if model.status != cp.OPTIMAL:
            return None

        step = variables.value - v
        dz = loss.J @ step
        if loss.gap(z + dz, slope + curvature * dz) <= _TOLERANCE * loss.value(z + dz):
            return in_given_units(model.solution), n_steps
        new_rest = model.solution.opt_val / gain - quadratic.value
        length = 1.0
        if n_steps > 1:
            length = _step_length(loss, z, dz, gradient @ step, new_rest - rest_value)
            # The rest is convex, so this chord lies above it: no other variable need be tracked.
            new_rest = rest_value + length * (new_rest - rest_value)
        v, z, rest_value = v + length * step, z + length * dz, new_rest
    return None


def _conflict(constraints: list[Any], solver: Any) -> bool:
    """Whether the constraints alone are infeasible. A badly scaled model can only seem so."""
    alone = QuietProblem(cp.Minimize(0), constraints)
    with suppress(cp.SolverError):
        alone.solve(solver=solver, ignore_dpp=True)
    return bool(alone.status == cp.INFEASIBLE)


def _step_length(loss: Loss, z: FloatArray, dz: FloatArray, slope: float, rise: float) -> float:
    """Armijo's rule. A step that moves no argument far is safe, whatever the solver's noise."""
    start, length = loss.value(z), 1.0
    while length * np.abs(dz).max() > 0.5:
        if loss.value(z + length * dz) + length * rise <= start + 1e-4 * length * (slope + rise):
            break
        length /= 2
    return length
