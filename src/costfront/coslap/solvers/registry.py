"""The solvers that go by name, and which of them can take a problem."""

from typing import Any

from cvxpy.reductions.solvers.solver import Solver

from costfront._conditions import TooLargeError
from costfront.coslap.matrices import MAX_DENSE_FEATURES
from costfront.coslap.objective.function import Objective
from costfront.coslap.solvers.cvxpy_solvers import capable_solvers, cvxpy_entry
from costfront.coslap.solvers.interface import Entry
from costfront.coslap.solvers.newton.entry import newton_entry
from costfront.coslap.solvers.scipy_methods import METHODS, scipy_entries
from costfront.coslap.solvers.user_functions import function_entry, function_name

# Any other name is taken to be one of cvxpy's.
TABLE = [
    newton_entry(),
    *scipy_entries(),
]


def find_solver(solver: Any) -> Entry:
    """The entry for anything that `CosLapLRProblem.solve` accepts."""
    if isinstance(solver, str):
        return _find_name(solver)
    if isinstance(solver, Solver):
        return cvxpy_entry(solver)
    if callable(solver):
        return function_entry(solver)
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
    """A label for anything that `CosLapLRProblem.solve` accepts."""
    if isinstance(solver, str):
        return solver
    if isinstance(solver, Solver):
        return str(solver.name())
    return function_name(solver)


def check_able(entry: Entry, f: Objective) -> None:
    """Refuse a solver that cannot take this problem, and name those that can."""
    obstacle = _obstacle(entry, f)
    if obstacle is None:
        return
    error, what = obstacle
    able = [other.name for other in TABLE if _obstacle(other, f) is None]
    raise error(
        f"{entry.name} cannot take {what}. Solvers that can: "
        f"{', '.join([*able, *capable_solvers()])}, or your own function."
    )


def _obstacle(entry: Entry, f: Objective) -> tuple[type[ValueError], str] | None:
    """What a solver cannot take in this problem, if anything, after the class of error for it."""
    if f.separable is not None:
        if not entry.takes_l1 and f.separable.l1.any():
            return ValueError, "an L1 term"
        if not entry.takes_bounds:
            return ValueError, "bounds"
    if entry.needs_square and f.rows.d > MAX_DENSE_FEATURES:
        what = f"more than {MAX_DENSE_FEATURES:,} features, since it holds a d×d matrix"
        return TooLargeError, what
    return None
