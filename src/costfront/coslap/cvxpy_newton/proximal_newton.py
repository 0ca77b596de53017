"""Proximal Newton for any cvxpy problem whose objective adds up many logistic terms.

This is the method that cvxpy calls. It checks that the problem suits the method, runs the steps in
`iteration.py`, and stores their outcome in the problem.
"""

from time import perf_counter
from typing import Any, cast

import cvxpy as cp

from costfront.common.conditions import warn
from costfront.coslap.cvxpy_newton.audit import is_beaten
from costfront.coslap.cvxpy_newton.iteration import iterate
from costfront.coslap.cvxpy_newton.logistic_sum import ObjectiveTerms, split_objective
from costfront.coslap.posing.cvxpy_internals import (
    CvxpySolver,
    QuietProblem,
    adopt_solution,
    nests_a_problem,
    new_solver_stats,
    set_solver_stats,
)

NAME = "costfront.newton"

_MAX_VARIABLES = 3000  # inside logistic terms: each step builds a dense Hessian over them


def proximal_newton(
    problem: cp.Problem, solver: str | CvxpySolver | None = None, *args: Any, **options: Any
) -> float:
    """Solve in place, as `problem.solve(solver, **options)` would, and return the value.

    `solver` (by default Clarabel) and the options apply to each step. A problem that the method
    does not suit, or does not finish, gets a plain solve: `solver_stats.solver_name` tells which.
    """
    started = perf_counter()
    if args or not _is_ordinary(problem, options) or _breaks_dpp(problem, options):
        return problem.solve(solver, *args, **options)
    sign = 1 if isinstance(problem.objective, cp.Minimize) else -1
    terms = split_objective(sign * problem.objective.expr)
    if not _has_small_model(terms):
        return problem.solve(solver=solver, **options)

    loss = terms.logistic_sum()
    outcome = iterate(terms, loss, problem.constraints, solver or cp.CLARABEL, options)
    if outcome is None:
        problem.solve(solver=solver, **options)
    else:
        solution, n_steps = outcome
        solution.opt_val *= sign  # cvxpy keeps this only where there is no solution
        adopt_solution(problem, solution)
        solution.opt_val = problem.value
        seconds = perf_counter() - started
        set_solver_stats(problem, new_solver_stats(NAME, seconds, n_steps))

    if problem.status == cp.OPTIMAL and is_beaten(terms, loss, problem.constraints):
        problem.solution.status = cp.OPTIMAL_INACCURATE
        adopt_solution(problem, problem.solution)
        if not isinstance(problem, QuietProblem):
            warn(
                "Solution may be inaccurate: the solver called its point optimal, but a lower one "
                "exists. Scale the data, tighten the solver's tolerances, or try another solver.",
            )
    return cast(float, problem.value)


def _is_ordinary(problem: cp.Problem, options: dict[str, Any]) -> bool:
    """Whether it is a real, continuous, convex problem with all its parameters set."""
    leaves = problem.variables() + problem.parameters() + problem.constants()
    return (
        problem.is_dcp()
        and not any(map(nests_a_problem, [problem.objective, *problem.constraints]))
        and not problem.is_mixed_integer()
        and not any(options.get(mode) for mode in ("gp", "qcp", "nlp", "requires_grad"))
        and not any(leaf.is_complex() or leaf.ndim > 2 for leaf in leaves)
        and all(parameter.value is not None for parameter in problem.parameters())
    )


def _breaks_dpp(problem: cp.Problem, options: dict[str, Any]) -> bool:
    """Whether `enforce_dpp` asks for what cannot hold, which a plain solve then reports."""
    if not options.get("enforce_dpp"):
        return False
    return bool(options.get("ignore_dpp")) or not problem.is_dpp()


def _has_small_model(terms: ObjectiveTerms) -> bool:
    """Whether there are logistic terms, and a model over their variables is the smaller problem."""
    n_variables = sum(variable.size for variable in terms.variables())
    n_terms = sum(len(weights) for weights in terms.weights)
    return 0 < n_variables <= min(_MAX_VARIABLES, n_terms)
