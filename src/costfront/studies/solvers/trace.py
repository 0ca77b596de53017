"""Follow one solver: keep its iterates, count its passes, and end it when its budget is spent."""

from typing import Any

import numpy as np
from cvxpy import SolverError

from costfront._method import BudgetSpent
from costfront._typing import FloatArray
from costfront.coslap.metering import accept_point, metered
from costfront.coslap.objective.function import Meter
from costfront.coslap.problem import CosLapLRProblem
from costfront.studies.runner.clock import Clock
from costfront.studies.runner.runs import Row

_KEEP_ALL_UP_TO = 300
_THINNING = 1.02  # Later iterates are kept in steps of 2% of their number.
_MAX_UNSCORED_NUMBERS = 2**23  # 64 MB

# How far past its limits a solver may go between two calls of the callback.
_PASSES_FACTOR = 2
_SPARE_PASSES = 100
_TIME_FACTOR = 1.4  # below the clock's factor for its alarm, which would leave nothing to score


class Tracer:
    """Gives a solver its `metered_problem` and its `callback`.

    Iterates are scored after the run, since scoring in between would evict the solver's data from
    the processor's caches and so slow it down. Only very long vectors are scored on the way.
    """

    def __init__(
        self, problem: CosLapLRProblem, clock: Clock, max_passes: float | None, keep_all: bool
    ) -> None:
        self._problem = problem
        self._clock = clock
        self._max_passes = np.inf if max_passes is None else max_passes
        self._meter = Meter(self._stop_if_silent)
        self.metered_problem = metered(problem, self._meter)

        self.n_iterates = 0
        self.last_iterate: FloatArray = np.empty(0)
        self._last_effort: Row = {"time": 0.0}  # what had been spent at the last iterate
        self._next_kept = 1 if keep_all else np.inf
        self._scored: list[Row] = []
        self._unscored: list[tuple[Row, FloatArray]] = []

    @property
    def passes(self) -> float:
        return self._meter.rows / len(self._problem.y)

    @property
    def last_time(self) -> float:
        """When the last iterate came."""
        return self._last_effort["time"]

    def callback(self, x: Any, *ignored: Any) -> None:
        """Take note of an iterate. Some of scipy's methods pass their state too."""
        now = self._clock.read()
        self.record(x, now)
        if now >= self._clock.limit or self.passes >= self._max_passes:
            raise BudgetSpent
        self._clock.rewind(now)

    def record(self, x: Any, now: float) -> None:
        """Count an iterate, and keep a copy if it is due."""
        point = np.array(x, dtype=np.float64).ravel()
        size = self._problem.n_variables
        if len(point) != size:
            raise ValueError(f"callback takes the vector of {size} variables, got {len(point)}.")
        self.n_iterates += 1
        self.last_iterate = point
        self._last_effort = {"iteration": self.n_iterates, "time": now, "passes": self.passes}
        if self.n_iterates < self._next_kept:
            return

        if self.n_iterates >= _KEEP_ALL_UP_TO:
            self._next_kept = self.n_iterates * _THINNING
        self._unscored.append((self._last_effort, point))
        if len(self._unscored) * size > _MAX_UNSCORED_NUMBERS:
            with self._clock.stopped():
                self._score_iterates()

    def refuse_silent_overrun(self, seconds: float) -> None:
        """Fail a run that went past a limit with no iterate to be scored on."""
        if self.n_iterates:
            return
        if seconds > self._clock.limit:
            limit = f"time_limit={self._clock.limit:g}"
        elif self.passes > self._max_passes:
            limit = f"max_passes={self._max_passes:g}"
        else:
            return
        raise TimeoutError(
            f"The run went past {limit} without reporting an iterate. Raise the limit, or "
            "have the solver call callback(x) after each step"
        )

    def rows(self, objective: float, gap: float) -> list[Row]:
        """A row per kept iterate. The last is always among them, and has these scores."""
        if self._unscored and self._unscored[-1][0] is self._last_effort:
            self._unscored.pop()
        self._score_iterates()
        rows = [row for row in self._scored if row["iteration"] < self.n_iterates]
        rows.append(self._last_effort | {"objective": objective, "gap": gap})
        if self._meter.rows == 0:  # It read the data in a way that we cannot count.
            return [row | {"passes": np.nan} for row in rows]
        return rows

    def _score_iterates(self) -> None:
        for effort, point in self._unscored:
            try:
                x = accept_point(self._problem, point, "The solver")
                scores = {"objective": self._problem.objective(x), "gap": self._problem.gap(x)}
            except SolverError:  # NaN, from which a solver may yet recover
                scores = {"objective": np.inf, "gap": np.inf}
            self._scored.append(effort | scores)
        self._unscored = []

    def _stop_if_silent(self) -> None:
        """The callback ends a run between steps. This ends one that has ceased to call it."""
        most_passes = _PASSES_FACTOR * self._max_passes + _SPARE_PASSES
        if self.passes > most_passes or self._clock.read() > _TIME_FACTOR * self._clock.limit:
            raise BudgetSpent
