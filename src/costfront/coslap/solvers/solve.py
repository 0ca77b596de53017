"""What `solve` does: find the solver, see that it can take the problem, run it and score it."""

from functools import partial
from time import perf_counter
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.reductions.solvers.solver import Solver

from costfront.common.conditions import TooLargeError
from costfront.common.method import has_options
from costfront.coslap.matrices import MAX_DENSE_FEATURES
from costfront.coslap.program import NEAR_BOUND, TIGHT, Program
from costfront.coslap.solution import Solution, proves_optimal
from costfront.coslap.solvers.cvxpy_solvers import capable_solvers, cvxpy_entry
from costfront.coslap.solvers.first_order import run_fista, run_saga
from costfront.coslap.solvers.interface import Entry, Task
from costfront.coslap.solvers.own_methods import run_newton
from costfront.coslap.solvers.scipy_methods import METHODS, scipy_entries
from costfront.coslap.solvers.user_functions import run_function

# Any other name is taken to be one of cvxpy's.
TABLE = [
    Entry("newton", run_newton),
    Entry("fista", run_fista, takes_cap=False),
    Entry("saga", run_saga, takes_cap=False, takes_seed=True),
    *scipy_entries(),
]
_LOOSEST = 1e-6  # a relative gap that is always worth tightening, since the status hangs on it


def run_solver(task: Task, solver: Any, options: dict[str, Any]) -> Solution:
    """The solver only proposes a point, and the program scores it."""
    if has_options(solver):
        solver, own_options = solver
        options = own_options | options
    program = task.program
    entry = find_solver(solver)
    _check_able(entry, program)

    started = perf_counter()
    proposal = entry.run(task, **options)
    solve_time = perf_counter() - started

    # A cone solver was given the bounds, and misses them by as much as its tolerance allows.
    x = program.accept(proposal.x, entry.name, NEAR_BOUND if entry.reads_rows else np.inf)
    enough = TIGHT
    if entry.name == "newton":
        # A loose tolerance asks for a quick answer, which a second solve for the gap would undo.
        enough = min(max(TIGHT, 4 * options.get("tol", 0)), _LOOSEST)
    score = program.score(x, enough)

    status = cp.USER_LIMIT if proposal.hit_limit else cp.OPTIMAL_INACCURATE
    if proves_optimal(score.gap, score.objective):
        status = cp.OPTIMAL
    name = entry.name
    if isinstance(solver, str):
        name = options.get("method", name)  # cvxpy runs a solve method in the solver's place
    rows = program.f.rows
    return Solution(
        coef=score.x[: rows.d].copy(),
        intercept=float(score.x[-1]) if rows.has_intercept else 0.0,
        objective=score.objective,
        gap=score.gap,
        status=status,
        solver=name,
        n_iter=proposal.n_iter,
        solve_time=solve_time,
        claimed_status=proposal.claimed_status,
        setup_time=proposal.setup_time,
        has_intercept=rows.has_intercept,
        violation=score.violation,
    )


def find_solver(solver: Any) -> Entry:
    """The entry for anything that `solve` accepts."""
    if isinstance(solver, str):
        return _find_name(solver)
    if isinstance(solver, Solver):
        return cvxpy_entry(solver)
    if callable(solver):
        return Entry(solver_name(solver), partial(run_function, solver))
    raise TypeError(f"solver must be a name, a cvxpy solver or a function, got {solver!r}.")


def _find_name(name: str) -> Entry:
    for entry in TABLE:
        if entry.name.lower() == name.lower():
            return entry
    if name.lower().startswith("scipy:"):
        method = name.partition(":")[2]
        raise ValueError(f"Unknown scipy method {method!r}. Choose from {', '.join(METHODS)}.")
    return cvxpy_entry(name)


def solver_name(solver: Any) -> str:
    """A label for anything that `solve` accepts."""
    if isinstance(solver, str):
        return solver
    if isinstance(solver, Solver):
        return str(solver.name())
    if isinstance(solver, partial):
        solver = solver.func
    return getattr(solver, "__name__", type(solver).__name__)


def _check_able(entry: Entry, program: Program) -> None:
    """Refuse a solver that cannot take this problem, and name those that can."""
    obstacle = _obstacle(entry, program)
    if obstacle is None:
        return
    error, what = obstacle
    able = [other.name for other in TABLE if _obstacle(other, program) is None]
    raise error(
        f"{entry.name} cannot take {what}. Solvers that can: "
        f"{', '.join([*able, *capable_solvers()])}, or your own function."
    )


def _obstacle(entry: Entry, program: Program) -> tuple[type[ValueError], str] | None:
    """What a solver cannot take in this problem, if anything, after the class of error for it."""
    f = program.f
    if program.cap is not None and not entry.takes_cap:
        return ValueError, "a cap"
    if f.separable is not None:
        if not entry.takes_l1 and f.separable.l1.any():
            return ValueError, "an L1 term"
        if not entry.takes_bounds:
            return ValueError, "bounds"
    if entry.needs_square and f.rows.d > MAX_DENSE_FEATURES:
        what = f"more than {MAX_DENSE_FEATURES:,} features, since it holds a d×d matrix"
        return TooLargeError, what
    return None
