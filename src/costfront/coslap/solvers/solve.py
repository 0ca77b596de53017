"""What `solve` does: find the solver, see that it can take the problem, run it and score it."""

import sys
from collections.abc import Callable, Mapping
from functools import partial
from time import perf_counter
from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np
from numpy.typing import ArrayLike

from costfront.common.conditions import TooLargeError
from costfront.common.method import has_options
from costfront.common.types import FloatArray
from costfront.coslap.matrices import MAX_DENSE_FEATURES
from costfront.coslap.objective.function import Meter
from costfront.coslap.posing.cvxpy_internals import CvxpySolver
from costfront.coslap.solution import Proposal, Solution, proves_optimal
from costfront.coslap.solvers import first_order, scipy_methods, sklearn_solvers
from costfront.coslap.solvers.cvxpy_solvers import capable_solvers, cvxpy_entry
from costfront.coslap.solvers.entry import Entry
from costfront.coslap.solvers.newton.iteration import MAX_ITER
from costfront.coslap.solvers.program import SLACK, TIGHT, Program
from costfront.coslap.solvers.user_functions import run_function

Solver = str | CvxpySolver | Callable[..., ArrayLike | Solution | None]
SolverWithOptions = Solver | tuple[Solver, Mapping[str, Any]]

# Any other name is taken to be one of cvxpy's.
TABLE = [
    Entry("newton", Program.newton, iteration_limit=("max_iter", MAX_ITER)),
    *first_order.ENTRIES,
    *scipy_methods.ENTRIES,
    *sklearn_solvers.ENTRIES,
]

_OPTIMAL_GAP = 1e-6  # relative. A larger gap is always worth tightening: the status hangs on it.
_CONE_SLACK = 1e-4  # SCS's default tolerance for a constraint, the loosest of the cone solvers'


class Attempt(NamedTuple):
    """A solver's answer before it is scored."""

    solver: str
    x: FloatArray
    proposal: Proposal
    solve_time: float
    enough: float  # a gap, relative to the objective, that needs no tightening


def propose(
    problem: object, program: Program, solver: SolverWithOptions, options: dict[str, Any]
) -> Attempt:
    """Run a solver. A user's function is given the problem, and any other solver its program."""
    if isinstance(solver, tuple) and has_options(solver):
        solver, own_options = solver
        options = {**own_options, **options}
    entry = find_solver(solver, problem)
    check_able(entry, program)
    options = _defaults_in_a_trace(entry, program.f.meter, options) | options

    started = perf_counter()
    proposal = entry.run(program, **options)
    solve_time = perf_counter() - started

    # A cone solver was given the bounds, and misses them by as much as its tolerance allows.
    is_cone_solver = proposal.claimed_status is not None
    x = program.accept(proposal.x, entry.name, np.inf if is_cone_solver else SLACK)

    name = entry.name
    if isinstance(solver, str):
        name = options.get("method", name)  # cvxpy runs a solve method in the solver's place
    enough = TIGHT
    if name == "newton":
        # A loose tolerance asks for a quick answer, which a second solve for the gap would undo.
        enough = min(max(TIGHT, 4 * options.get("tol", 0)), _OPTIMAL_GAP)
    return Attempt(name, x, proposal, solve_time, enough)


def _defaults_in_a_trace(entry: Entry, meter: Meter, options: dict[str, Any]) -> dict[str, Any]:
    """A trace may be read at any accuracy, so a traced solver must not stop at a default of ours.

    It is traced through its callback or, if it has none, by reruns that limit its iterations. That
    holds whether the study calls it by name or a user's function does.
    """
    limit = entry.iteration_limit[0] if entry.iteration_limit else None
    traced_by = "callback" if entry.has_callback else limit
    if not meter.is_traced or traced_by is None or options.get(traced_by) is None:
        return {}
    defaults: dict[str, Any] = dict(entry.finest)
    if meter.has_budget and limit:
        defaults[limit] = sys.maxsize
    return defaults


def judge(program: Program, attempt: Attempt) -> Solution:
    """Score an answer, and give it the status that its gap proves."""
    proposal = attempt.proposal
    slack = _CONE_SLACK if proposal.claimed_status == cp.OPTIMAL else SLACK
    score = program.score(attempt.x, attempt.enough, slack)
    status = cp.USER_LIMIT if proposal.hit_limit else cp.OPTIMAL_INACCURATE
    if proves_optimal(score.gap, score.objective):
        status = cp.OPTIMAL

    rows = program.f.rows
    return Solution(
        coef=score.x[: rows.d].copy(),
        intercept=float(score.x[-1]) if rows.has_intercept else 0.0,
        objective=score.objective,
        gap=score.gap,
        status=status,
        solver=attempt.solver,
        n_iter=proposal.n_iter,
        solve_time=attempt.solve_time,
        claimed_status=proposal.claimed_status,
        setup_time=proposal.setup_time,
        has_intercept=rows.has_intercept,
        violation=score.violation,
        multiplier=score.multiplier,
    )


def find_solver(solver: object, problem: object = None) -> Entry:
    """The entry for anything that `solve` accepts. A function's is bound to the problem."""
    if isinstance(solver, str):
        return _find_name(solver)
    if isinstance(solver, CvxpySolver):
        return cvxpy_entry(solver)
    if callable(solver):
        return Entry(solver_name(solver), partial(run_function, solver, problem))
    raise TypeError(f"solver must be a name, a cvxpy solver or a function, got {solver!r}.")


def _find_name(name: str) -> Entry:
    for entry in TABLE:
        if entry.name.lower() == name.lower():
            return entry
    library, colon, method = name.partition(":")
    prefix = f"{library.lower()}:"
    known = [entry.name.removeprefix(prefix) for entry in TABLE if entry.name.startswith(prefix)]
    if colon and known:
        raise ValueError(f"Unknown {library} method {method!r}. Choose from {', '.join(known)}.")
    return cvxpy_entry(name)


def solver_name(solver: object) -> str:
    """A label for anything that `solve` accepts."""
    if isinstance(solver, str):
        return solver
    if isinstance(solver, CvxpySolver):
        return str(solver.name())
    if isinstance(solver, partial):
        solver = solver.func
    return getattr(solver, "__name__", type(solver).__name__)


def check_able(entry: Entry, program: Program) -> None:
    """Refuse a solver that cannot take this problem, and name those that can."""
    found = obstacle(entry, program)
    if found is None:
        return
    error, what = found
    able = [other.name for other in TABLE if obstacle(other, program) is None]
    raise error(
        f"{entry.name} cannot take {what}. Solvers that can: "
        f"{', '.join([*able, *capable_solvers()])}, or your own function."
    )


def obstacle(entry: Entry, program: Program) -> tuple[type[ValueError], str] | None:
    """What a solver cannot take in this problem, if anything, after the class of error for it."""
    f = program.f
    if program.cap is not None and not entry.takes_cap:
        return ValueError, "a cap"
    if f.quadratic.graph is not None and not entry.takes_graph:
        return ValueError, "a graph term, which problem.replace(lambda_g=0) removes"
    if f.separable is not None:
        l1, lower, upper = f.separable
        if not entry.takes_l1 and l1.any():
            return ValueError, "an L1 term"
        if not entry.takes_l1_with_ridge and l1.any() and f.quadratic.lambda_h:
            return ValueError, "an L1 term beside a ridge, which replace(lambda_h=0) removes"
        if not entry.takes_bounds and np.isfinite([lower, upper]).any():
            return ValueError, "bounds, which problem.replace(bounds=None) removes"
    if entry.needs_square and f.rows.d > MAX_DENSE_FEATURES:
        what = f"more than {MAX_DENSE_FEATURES:,} features, since it holds a d×d matrix"
        return TooLargeError, what
    return None
