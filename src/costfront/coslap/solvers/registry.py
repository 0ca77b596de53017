"""The solvers that go by name, and what each of them can take."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from cvxpy.reductions.solvers.solver import Solver

from costfront._checks import check_count, check_number, listing
from costfront._typing import FloatArray
from costfront.coslap.objective.function import Objective
from costfront.coslap.solvers.cone import capable_solvers, check_cone_solver, solve_cone
from costfront.coslap.solvers.newton.iteration import newton
from costfront.coslap.solvers.newton.smooth_steps import MAX_FACTORED
from costfront.coslap.solvers.proposal import Proposal, Task
from costfront.coslap.solvers.scipy_methods import METHODS, check_method, solve_smooth


class Entry(NamedTuple):
    """A solver. `run(task, **options)` gives its proposal."""

    name: str
    run: Callable[..., Proposal]
    takes_l1: bool = True
    takes_bounds: bool = True
    needs_square: bool = False  # a d×d matrix
    reads_rows: bool = True  # through the problem, so that its passes count and it has a callback


def _newton(
    task: Task,
    *,
    x0: Any = None,
    tol: float = 1e-13,
    max_iter: int = 500,
    callback: Callable[[FloatArray], object] | None = None,
    **unknown: Any,
) -> Proposal:
    if unknown:
        raise TypeError(
            f"newton has no option {listing(unknown)}. It takes x0, tol, max_iter and callback."
        )
    rows = task.f.rows
    found = newton(
        task.f,
        None if x0 is None else rows.centred(task.vector(x0)),
        check_number("tol", tol, 0),
        check_count("max_iter", max_iter, 0),
        None if callback is None else lambda w: callback(rows.uncentred(w).copy()),
    )
    return found._replace(x=rows.uncentred(found.x))


def _cone(solver: Any) -> Entry:
    def run(task: Task, **options: Any) -> Proposal:
        return solve_cone(task.problem.to_cvxpy(), solver, options)

    return Entry(solver_name(solver), run, reads_rows=False)


TABLE = [
    Entry("newton", _newton),
    *(
        Entry(f"scipy:{name}", partial(solve_smooth, name), False, how.bounds, how.square)
        for name, how in METHODS.items()
    ),
]


def find_solver(solver: Any) -> Entry:
    """The entry for anything that `CosLapLRProblem.solve` accepts."""
    if isinstance(solver, str):
        if solver.lower().startswith("scipy:"):
            check_method(solver.partition(":")[2])
        for entry in TABLE:
            if entry.name.lower() == solver.lower():
                return entry
    if isinstance(solver, str | Solver):
        return _cone(check_cone_solver(solver))
    if callable(solver):
        return Entry(
            solver_name(solver),
            lambda task, /, **options: Proposal(solver(task.problem, **options)),
        )
    raise TypeError(f"solver must be a name, a cvxpy solver or a function, got {solver!r}.")


def check_able(entry: Entry, f: Objective) -> None:
    """Refuse a solver that cannot take this problem, and name those that can."""
    if lack := _lack(entry, f):
        able = [other.name for other in TABLE if not _lack(other, f)]
        raise ValueError(
            f"{entry.name} cannot take {lack}. Solvers that can: "
            f"{', '.join([*able, *capable_solvers()])}, or your own function."
        )


def _lack(entry: Entry, f: Objective) -> str:
    if f.separable is not None and not entry.takes_l1 and f.separable.l1.any():
        return "an L1 term"
    if f.separable is not None and not entry.takes_bounds:
        return "bounds"
    if entry.needs_square and f.rows.d > MAX_FACTORED:
        return f"more than {MAX_FACTORED:,} features, since it holds a d×d matrix"
    return ""


def solver_name(solver: Any) -> str:
    """A label for anything that `CosLapLRProblem.solve` accepts."""
    if isinstance(solver, str):
        return solver
    if isinstance(solver, Solver):
        return str(solver.name())
    function = solver.func if isinstance(solver, partial) else solver
    return getattr(function, "__name__", type(function).__name__)
