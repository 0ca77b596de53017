"""A curve for a solver that has no callback: as in benchopt, it is run again with more steps."""

import inspect
import math
from collections.abc import Callable
from numbers import Real

import cvxpy as cp

from costfront.common.global_state import restoring_filters, restoring_generators
from costfront.common.method import Method
from costfront.coslap.solvers.solve import find_solver
from costfront.studies.runner.runs import Row

_GROWTH = 1.5  # so that all the runs take three times the last, and none outlasts the clock's alarm
_NO_LIMIT = 10_000  # for a function whose `max_iter` has no number
_OF_WHOLE_RUN = ("status", "solve_time", "n_iter", "claimed_status", "setup_time")


def iteration_limit(method: Method) -> tuple[str, int] | None:
    """The option that limits such a solver's iterations, and its value. None for other solvers."""
    if not callable(method.optimizer):
        limit = find_solver(method.optimizer).iteration_limit
        if limit is None or "method" in method.options:  # which cvxpy runs in the solver's place
            return None
        option, default = limit
    elif "max_iter" in method.accepted and "callback" not in method.accepted:
        option = "max_iter"
        default = inspect.signature(method.optimizer).parameters[option].default
    else:
        return None
    most = method.options.get(option, default)
    return option, int(float(most)) if isinstance(most, Real) and most < math.inf else _NO_LIMIT


def rerun(run: Callable[[Method], list[Row]], method: Method, option: str, most: int) -> list[Row]:
    """A row for each limit, up to the run that ends by itself or no longer fits the budget."""
    curve: list[Row] = []
    limit = 0
    while True:
        limit = min(math.ceil(_GROWTH * limit) or 1, most)
        try:
            # cvxpy warns of each answer that a limit has made inaccurate.
            with restoring_generators(), restoring_filters(UserWarning):
                (row,) = run(method._replace(options=method.options | {option: limit}))
        except TimeoutError:
            if not curve:
                raise
            row = {"error": "past the budget"}
        except Exception:  # A few steps may give no point at all.
            if limit == most:
                raise
            continue
        if "error" in row:
            if not curve:
                return [row]
            if curve[-1]["status"] != cp.OPTIMAL:
                curve[-1]["status"] = cp.USER_LIMIT
            break

        is_settled = row["status"] == cp.OPTIMAL and curve and curve[-1]["gap"] == row["gap"]
        if is_settled:
            break
        n_iter = limit if row["n_iter"] is None else row["n_iter"]
        curve = [earlier for earlier in curve if earlier["iteration"] < n_iter]
        curve.append(row | {"iteration": n_iter, "n_iter": n_iter})
        if n_iter < limit or limit == most:
            break

    last = curve[-1]
    whole_run = {name: last[name] for name in _OF_WHOLE_RUN if name in last}
    time = math.inf
    for row in reversed(curve):  # Fewer steps cannot need longer, whatever the machine was doing.
        time = min(time, row["time"])
        row |= whole_run | {"time": time}
    return curve
