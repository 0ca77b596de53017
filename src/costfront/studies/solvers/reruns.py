"""A curve for a solver that has no callback: as in benchopt, it is run again with more steps."""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from numbers import Real

import cvxpy as cp

from costfront.common.global_state import restoring_filters, restoring_generators
from costfront.common.method import Method
from costfront.coslap.solvers.solve import find_solver
from costfront.studies.runner.runs import Row, describe_error

# The factor from one limit to the next. All the runs then take three times as long as the last,
# and a run that follows one within the time limit ends before the clock's alarm.
_GROWTH = 1.5
_TIME_PRECISION = 0.1  # The last rerun comes within this share of what a time limit allows.
_NO_LIMIT = 10_000  # for a function whose `max_iter` has no number
_OF_WHOLE_RUN = ("status", "solve_time", "n_iter", "claimed_status", "setup_time", "error")


def iteration_limit(method: Method) -> tuple[str, int] | None:
    """The option that limits such a solver's iterations, and its value. None for other solvers."""
    if callable(method.optimizer):
        if "max_iter" not in method.parameters or "callback" in method.accepted:
            return None
        option = "max_iter"
        default = inspect.signature(method.optimizer).parameters[option].default
    else:
        entry = find_solver(method.optimizer)
        # With the option `method`, cvxpy runs something else in the solver's place.
        if entry.has_callback or entry.iteration_limit is None or "method" in method.options:
            return None
        option, default = entry.iteration_limit
    most = method.options.get(option, default)
    return option, int(float(most)) if isinstance(most, Real) and most < math.inf else _NO_LIMIT


@dataclass
class Reruns:
    """One solver under growing limits on its iterations. `run` gives the one row of each."""

    run: Callable[[Method], list[Row]]
    method: Method
    option: str
    most: int  # the user's own limit
    max_passes: float
    _curve: list[Row] = field(default_factory=list)

    def rows(self) -> list[Row]:
        """A row for each limit, up to where the solver ends, fails or has spent its budget."""
        within = 0  # the greatest limit so far whose run gave a point, and left some budget
        beyond: tuple[int, Row] | None = None  # the first limit after it that did not, and its row
        limit = 0
        while limit < self.most or not limit:
            limit = min(math.ceil(_GROWTH * limit) or 1, self.most)
            row = self._attempt(limit)
            if self._is_within(row):
                within = limit
                beyond = None
                if not self._add(row, limit):
                    break
            else:
                beyond = beyond or (limit, row)
                # A solver may fail to give a point after a few steps, and give one after more.
                if row["status"] != cp.SOLVER_ERROR or not limit:
                    break

        if beyond is not None:
            last = self._bisect(within, *beyond)
            if not self._curve:
                return [last]
            if last["status"] == cp.SOLVER_ERROR:
                self._curve[-1] |= {"status": cp.SOLVER_ERROR, "error": last["error"]}
            elif self._curve[-1]["status"] != cp.OPTIMAL:
                self._curve[-1]["status"] = cp.USER_LIMIT
        return self._as_one_run()

    def _bisect(self, within: int, beyond: int, row_beyond: Row) -> Row:
        """Find the iterate at which a callback would have ended the run, and give the row there."""
        precision = 0.0
        if self._curve and row_beyond["status"] != cp.SOLVER_ERROR:
            is_by_passes = self._curve[-1]["passes"] * beyond / within >= self.max_passes
            precision = 0.0 if is_by_passes else _TIME_PRECISION
        while beyond - within > max(1, precision * within):
            middle = (within + beyond) // 2
            row = self._attempt(middle)
            if self._is_within(row):
                within = middle
                self._add(row, middle)
            else:
                beyond = middle
                row_beyond = row
        if "error" not in row_beyond:  # It spent the last of the passes, and still counts.
            self._add(row_beyond, beyond)
        return row_beyond

    def _attempt(self, limit: int) -> Row:
        limited = self.method._replace(options=self.method.options | {self.option: limit})
        try:
            # cvxpy warns of each answer that a limit has made inaccurate.
            with restoring_generators(), restoring_filters(UserWarning):
                (row,) = self.run(limited)
        except TimeoutError as error:
            return {"status": cp.USER_LIMIT, "error": describe_error(error)}
        except Exception as error:
            return {"status": cp.SOLVER_ERROR, "error": describe_error(error)}
        return row

    def _is_within(self, row: Row) -> bool:
        return "error" not in row and not row["passes"] >= self.max_passes  # They may be NaN.

    def _add(self, row: Row, limit: int) -> bool:
        """Put a run on the curve, and tell whether a greater limit could give anything new."""
        curve = self._curve
        if row["status"] == cp.OPTIMAL and curve and curve[-1]["gap"] == row["gap"]:
            return False
        n_iter = limit if row["n_iter"] is None else row["n_iter"]
        curve[:] = [earlier for earlier in curve if earlier["iteration"] < n_iter]
        curve.append(row | {"iteration": n_iter, "n_iter": n_iter})
        return n_iter >= limit > 0

    def _as_one_run(self) -> list[Row]:
        last = self._curve[-1]
        whole_run = {name: last[name] for name in _OF_WHOLE_RUN if name in last}
        time = math.inf
        for row in reversed(
            self._curve
        ):  # Fewer steps cannot need longer, whatever the clock said.
            time = min(time, row["time"])
            row |= whole_run | {"time": time}
        return self._curve
