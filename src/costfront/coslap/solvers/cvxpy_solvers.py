"""Any cvxpy solver that takes the exponential cone."""

from functools import cache, partial
from time import perf_counter
from typing import Any

import cvxpy as cp
import numpy as np

from costfront.common.conditions import warn
from costfront.coslap.posing.cvxpy_internals import (
    KNOWN_SOLVERS,
    CvxpySolver,
    TimedProblem,
    cone_interface,
    family_of,
    takes_exponential_cone,
)
from costfront.coslap.solution import Proposal
from costfront.coslap.solvers.entry import Entry
from costfront.coslap.solvers.program import Program

_TIME_OPTIONS = {cp.CLARABEL: "time_limit", cp.SCS: "time_limit_secs"}
_ITERATION_LIMITS = {
    cp.CLARABEL: ("max_iter", 200),
    cp.SCS: ("max_iters", 100_000),
    cp.ECOS: ("max_iters", 100),
}
# A solver looks at its clock only between iterations, and SCS starts it after its factorization.
# So it gets this share of the time left, and the rest is for it to finish in.
_SOLVER_SHARE = 0.7
_LEAST_SECONDS = 1e-6  # SCS takes 0 for no limit


def cvxpy_entry(solver: str | CvxpySolver) -> Entry:
    """The entry for a cvxpy solver's name or instance."""
    solver = _check_solver(solver)
    name = solver if isinstance(solver, str) else str(solver.name())
    return Entry(
        name, partial(_run, solver), has_callback=False, iteration_limit=_ITERATION_LIMITS.get(name)
    )


@cache
def capable_solvers() -> tuple[str, ...]:
    """The installed cvxpy solvers that take the exponential cone."""
    names = cp.installed_solvers()
    return tuple(name for name in names if takes_exponential_cone(cone_interface(name)))


def _check_solver(solver: str | CvxpySolver) -> str | CvxpySolver:
    """Return a name or an instance in the form that cvxpy accepts."""
    name = solver.upper() if isinstance(solver, str) else solver.name()
    if name in capable_solvers():
        # cvxpy refuses an instance that bears the name of one of its own solvers.
        if isinstance(solver, str) or type(solver) is type(cone_interface(name)):
            return name
        return solver
    if not isinstance(solver, str) and takes_exponential_cone(solver) and not cone_interface(name):
        return solver

    capable = ", ".join(capable_solvers())
    if takes_exponential_cone(cone_interface(name)):
        raise ValueError(f"{name} is not installed. Install it, or use one of {capable}.")
    if name in KNOWN_SOLVERS or not isinstance(solver, str):
        raise ValueError(
            f"{name} cannot handle the exponential cone. Installed solvers that can: {capable}."
        )
    raise ValueError(
        f"Unknown solver {solver!r}. Choose from newton, fista, saga, {capable}, scipy:METHOD "
        "(such as scipy:L-BFGS-B), sklearn:SOLVER (such as sklearn:lbfgs), or pass a cvxpy "
        "solver instance or a function."
    )


def _run(solver: str | CvxpySolver, program: Program, /, **options: Any) -> Proposal:
    started = perf_counter()
    if options.get("warm_start"):
        warn(
            "warm_start has no effect here, since each call of solve compiles a new problem. Use "
            "to_cvxpy(parameters=True), and solve that again after changing its parameters."
        )
    meter = program.f.meter
    if meter.in_study and family_of(solver) == cp.CLARABEL:  # No other limit reaches its threads.
        options = {"max_threads": 1} | options

    # Eq. 14 weighs a row by about 1/n, which is too little for a solver's absolute tolerances.
    # This n counts the rows, so that the units of sample_weight do not matter.
    posed = program.formulate(program.f.rows.n)
    problem = TimedProblem(
        posed, lambda: _time_option(solver, meter.deadline, perf_counter() - started)
    )
    problem.solve(solver=solver, **options)
    setup_time = None if problem.compiled_at is None else problem.compiled_at - started

    stats = problem.solver_stats
    hit_limit = _hit_limit(problem, solver, problem.added_options | options)
    if problem.status not in (cp.OPTIMAL, cp.OPTIMAL_INACCURATE, cp.USER_LIMIT):
        remedy = "Raise its limit on iterations or time" if hit_limit else "Scale the features"
        raise cp.SolverError(
            f"{stats.solver_name} ended with the status {problem.status!r}, though the problem "
            f'has an optimum. {remedy}, or use the solver "newton".'
        )
    names = [name for name in ("coef", "intercept") if name in problem.var_dict]
    x = np.hstack([np.asarray(problem.var_dict[name].value) for name in names])
    n_iter = None if stats.num_iters is None else int(stats.num_iters)
    return Proposal(x, n_iter, hit_limit, problem.status, setup_time)


def _time_option(solver: str | CvxpySolver, deadline: float, setup_time: float) -> dict[str, float]:
    """The solver's own time limit, if it has one, set so that its answer meets the deadline."""
    option = _TIME_OPTIONS.get(family_of(solver))
    if option is None or deadline == np.inf:
        return {}
    return {option: max(_SOLVER_SHARE * (deadline - setup_time), _LEAST_SECONDS)}


def _hit_limit(problem: cp.Problem, solver: str | CvxpySolver, options: dict[str, Any]) -> bool:
    """cvxpy says "inaccurate" for a solver that was stopped near an answer."""
    if problem.status != cp.USER_LIMIT and not problem.status.endswith("inaccurate"):
        return False
    # SCS is inaccurate only at a limit, its default ones included.
    if problem.status == cp.USER_LIMIT or family_of(solver) == cp.SCS:
        return True
    stats = problem.solver_stats
    spent = {
        "max_iter": stats.num_iters,
        "max_iters": stats.num_iters,
        "time_limit": stats.solve_time,
    }
    return any((used or 0) >= options.get(name, np.inf) for name, used in spent.items())
