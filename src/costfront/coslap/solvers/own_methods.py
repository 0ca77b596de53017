"""The options of "newton", and the change between the user's variables and its centred ones."""

from collections.abc import Callable
from typing import Any

from costfront.common.checks import check_count, check_number, listing
from costfront.common.types import FloatArray
from costfront.coslap.newton.iteration import MAX_ITER, TOL
from costfront.coslap.solution import Proposal
from costfront.coslap.solvers.interface import Task


def run_newton(
    task: Task,
    *,
    x0: Any = None,
    tol: float = TOL,
    max_iter: int = MAX_ITER,
    callback: Callable[[FloatArray], object] | None = None,
    **unknown: Any,
) -> Proposal:
    if unknown:
        raise TypeError(
            f"newton has no option {listing(unknown)}. It takes x0, tol, max_iter and callback."
        )
    rows = task.program.f.rows
    w0 = None if x0 is None else rows.centred(task.program.vector(x0))
    tol = check_number("tol", tol, 0)
    max_iter = check_count("max_iter", max_iter, 0)

    def report(w: FloatArray) -> None:
        if callback is not None:
            callback(rows.uncentred(w).copy())

    found = task.program.newton(w0, tol, max_iter, report)
    return found._replace(x=rows.uncentred(found.x))
