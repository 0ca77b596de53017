"""Follow one solver: keep its iterates, count its passes, and end it when its budget is spent."""

from enum import StrEnum

import numpy as np
from cvxpy import SolverError
from numpy.typing import ArrayLike

from costfront.common.method import BudgetSpent
from costfront.common.types import FloatArray
from costfront.coslap.base import ConvexProblem
from costfront.coslap.objective.function import Meter
from costfront.coslap.solvers.user_functions import check_iterate, check_passes
from costfront.studies.runner.clock import Clock
from costfront.studies.runner.runs import Row

_KEEP_ALL_UP_TO = 300
_THINNING = 1.02  # Later iterates are kept in steps of 2% of their number.
_MAX_UNSCORED_NUMBERS = 2**23  # 64 MB

_GRACE_PASSES = 1  # Steps seldom end on the budget, so a report this far past it still counts.

# How far past its limits a solver may go between two calls of the callback.
_PASSES_FACTOR = 2
_SPARE_PASSES = 100
_TIME_FACTOR = 1.4  # below the clock's factor for its alarm, which would leave nothing to score


class PassCount(StrEnum):
    """Where a run's passes come from. Each of its rows has one, as `pass_count`."""

    COUNTED = "counted"
    SELF_REPORTED = "self-reported"
    LOWER_BOUND = "lower bound"  # The solver also took the rows itself.
    NOT_COUNTED = "not counted"


class Tracer:
    """Gives a solver its `metered_problem` and its `callback`.

    Iterates are scored after the run, since scoring in between would evict the solver's data from
    the processor's caches and so slow it down. Only very long vectors are scored on the way.
    """

    def __init__(
        self, problem: ConvexProblem, clock: Clock, max_passes: float | None, keep_all: bool
    ) -> None:
        self._problem = problem
        self._clock = clock
        self._max_passes = np.inf if max_passes is None else max_passes
        self._meter = Meter(self._stop_if_silent, clock.limit)
        self._meter.is_traced = keep_all
        self._meter.has_budget = max_passes is not None or clock.limit < np.inf
        self.metered_problem = problem.metered(self._meter)
        self._reported_passes: float | None = None
        self._rows_at_report = 0

        self.came_late = False  # whether an iterate was turned away
        self.n_iterates = 0
        self.last_iterate: FloatArray = np.empty(0)
        self._last_effort: Row = {"time": 0.0}  # what had been spent at the last iterate
        self._keep_all = keep_all
        self._next_kept = 1 if keep_all else np.inf
        self._scored: list[Row] = []
        self._unscored: list[tuple[Row, FloatArray]] = []

    @property
    def passes(self) -> float:
        """The solver's last total, if it gave one, and what has been counted since."""
        counted = (self._meter.rows - self._rows_at_report) / len(self._problem.y)
        return (self._reported_passes or 0) + counted

    @property
    def pass_count(self) -> PassCount:
        if self._reported_passes is not None:
            return PassCount.SELF_REPORTED
        if self._meter.rows == 0:
            return PassCount.NOT_COUNTED
        if self._meter.was_bypassed:
            return PassCount.LOWER_BOUND
        return PassCount.COUNTED

    @property
    def last_time(self) -> float:
        """When the last iterate came."""
        return self._last_effort["time"]

    def callback(self, x: ArrayLike, *ignored: object, passes: float | None = None) -> None:
        """Take note of an iterate. Some of scipy's methods pass their state too."""
        now = self._clock.read()
        if passes is not None:
            self._reported_passes = check_passes(passes, self._reported_passes or 0)
            self._rows_at_report = self._meter.rows
        self.record(x, now)
        if now >= self._clock.limit or self.passes >= self._max_passes:
            raise BudgetSpent
        self._clock.rewind(now)

    def record(self, x: ArrayLike, now: float) -> None:
        """Count an iterate that came within the budget, and keep a copy if it is due."""
        point = check_iterate(self._problem.program, x)
        if self.limit_passed(now):
            self.came_late = True
            return
        self.n_iterates += 1
        self.last_iterate = point
        self._last_effort = {"iteration": self.n_iterates, "time": now, "passes": self.passes}
        if self.n_iterates < self._next_kept:
            return

        if self.n_iterates >= _KEEP_ALL_UP_TO:
            self._next_kept = self.n_iterates * _THINNING
        self._unscored.append((self._last_effort, point))
        if len(self._unscored) * len(point) > _MAX_UNSCORED_NUMBERS:
            with self._clock.stopped():
                self._score_iterates()

    def limit_passed(self, now: float) -> str | None:
        """The limit that an iterate would be too late for, if there is one."""
        if now > self._clock.limit:
            return f"time_limit={self._clock.limit:g}"
        if self.passes > self._max_passes + _GRACE_PASSES:
            return f"max_passes={self._max_passes:g}"
        return None

    def rows(self, last_scores: Row | None = None) -> list[Row]:
        """A row per kept iterate. The last is always among them, with its scores if given."""
        if self._unscored and self._unscored[-1][0] is self._last_effort:
            self._unscored.pop()
        self._score_iterates()
        rows = [row for row in self._scored if row["iteration"] < self.n_iterates]
        rows.append(self._last_effort | (last_scores or self._scores(self.last_iterate)))

        counting: Row = {"pass_count": self.pass_count.value}
        if self.pass_count is PassCount.NOT_COUNTED:
            counting["passes"] = np.nan
        if self._keep_all:  # where a figure of the trace begins
            rows[0] = rows[0] | {"gap_at_zero": self._problem.gap(np.zeros_like(self.last_iterate))}
        return [row | counting for row in rows]

    def _score_iterates(self) -> None:
        self._scored += [effort | self._scores(point) for effort, point in self._unscored]
        self._unscored = []

    def _scores(self, point: FloatArray) -> Row:
        program = self._problem.program
        try:  # An iterate is accepted and scored on the same terms as a final answer.
            score = program.score(program.accept(point, "The solver"))
        except SolverError:  # NaN, from which a solver may yet recover
            return {"objective": np.inf, "gap": np.inf}
        return {"objective": score.objective, "gap": score.gap, "violation": score.violation}

    def _stop_if_silent(self) -> None:
        """The callback ends a run between steps. This ends one that has ceased to call it."""
        most_passes = _PASSES_FACTOR * self._max_passes + _SPARE_PASSES
        passes = max(self.passes, self._meter.rows / len(self._problem.y))  # whatever it claims
        if passes > most_passes or self._clock.read() > _TIME_FACTOR * self._clock.limit:
            raise BudgetSpent
