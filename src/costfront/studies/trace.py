"""Follow one solver: keep its iterates, count its passes, and end it when its budget is spent."""

from typing import Any

import numpy as np
from cvxpy import SolverError

from costfront._typing import FloatArray
from costfront.coslap.metering import accept_point, metered
from costfront.coslap.objective.function import Meter
from costfront.coslap.problem import CosLapLRProblem
from costfront.studies.runner.clock import BudgetSpent, Clock
from costfront.studies.runner.runs import Row

_ALL_UP_TO, _GROWTH = 300, 1.02  # Later iterates are kept in steps of 2% of their number.
_WAITING_NUMBERS = 2**23  # 64 MB


class Tracer:
    """Gives a solver its `problem` and its `callback`.

    Iterates are scored after the run, since scoring in between would evict the solver's data from
    the processor's caches and so slow it down. Only very long vectors are scored on the way.
    """

    def __init__(
        self, problem: CosLapLRProblem, clock: Clock, max_passes: float | None, keep_all: bool
    ) -> None:
        self._judge, self._clock = problem, clock
        self._max_passes = np.inf if max_passes is None else max_passes
        self._meter = Meter(self._stop_if_silent)
        self.problem = metered(problem, self._meter)
        self.reports, self.last = 0, np.empty(0)
        self._due = 1 if keep_all else np.inf
        self._stamp: Row = {"time": 0.0}
        self._rows: list[Row] = []
        self._waiting: list[tuple[Row, FloatArray]] = []

    @property
    def passes(self) -> float:
        return self._meter.rows / len(self._judge.y)

    @property
    def time(self) -> float:
        """When the last iterate came."""
        return self._stamp["time"]

    def overspent(self, seconds: float) -> str:
        """The limit that a run of this length has broken, if any."""
        if seconds > self._clock.limit:
            return f"time_limit={self._clock.limit:g}"
        return f"max_passes={self._max_passes:g}" if self.passes > self._max_passes else ""

    def callback(self, x: Any, *ignored: Any) -> None:
        """Take note of an iterate. Some of scipy's methods pass their state too."""
        now = self._clock.read()
        self.note(x, now)
        if now >= self._clock.limit or self.passes >= self._max_passes:
            raise BudgetSpent
        self._clock.rewind(now)

    def note(self, x: Any, now: float) -> None:
        point, size = np.array(x, dtype=np.float64).ravel(), self._judge.n_variables
        if len(point) != size:
            raise ValueError(f"callback takes the vector of {size} variables, got {len(point)}.")
        self.reports, self.last = self.reports + 1, point
        self._stamp = {"iteration": self.reports, "time": now, "passes": self.passes}
        if self.reports >= self._due:
            self._due = self.reports * _GROWTH if self.reports >= _ALL_UP_TO else 0
            self._waiting.append((self._stamp, point))
            if len(self._waiting) * size > _WAITING_NUMBERS:
                with self._clock.stopped():
                    self._score_waiting()

    def rows(self, objective: float, gap: float) -> list[Row]:
        """A row per kept iterate. The last is always among them, and has these scores."""
        self._waiting = [pair for pair in self._waiting if pair[0] is not self._stamp]
        self._score_waiting()
        earlier = [row for row in self._rows if row["iteration"] < self.reports]
        rows = [*earlier, self._stamp | {"objective": objective, "gap": gap}]
        return rows if self._meter.rows else [row | {"passes": np.nan} for row in rows]

    def _score_waiting(self) -> None:
        for stamp, point in self._waiting:
            try:
                x = accept_point(self._judge, point, "The solver")
                scores = {"objective": self._judge.objective(x), "gap": self._judge.gap(x)}
            except SolverError:  # NaN, from which a solver may yet recover
                scores = {"objective": np.inf, "gap": np.inf}
            self._rows.append(stamp | scores)
        self._waiting = []

    def _stop_if_silent(self) -> None:
        """The callback ends a run between steps. This ends one that has ceased to call it."""
        if self.passes > 2 * self._max_passes + 100 or self._clock.read() > 1.4 * self._clock.limit:
            raise BudgetSpent
