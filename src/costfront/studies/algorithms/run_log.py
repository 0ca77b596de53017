"""What a study notes of an algorithm's evaluations."""

import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from costfront.common.types import FloatArray, IntArray
from costfront.multiobjective.archive import Archive
from costfront.multiobjective.forms import Points, Values
from costfront.studies.algorithms.study_problems import StudyProblem
from costfront.studies.runner.clock import Clock

# Judging a point takes longer than evaluating it, so points wait until they hold so many numbers.
_MOST_WAITING = 2**14


class Checkpoint(NamedTuple):
    """The non-dominated feasible points so far, and what is known of all points."""

    F: FloatArray
    X: NDArray[Any]
    feasible_share: float
    violation: float  # the least
    n_evals: int


class RunLog:
    """What a run has found at each of some rising numbers of evaluations.

    Judging the points is the study's work, so it is left out of the algorithm's time.
    """

    def __init__(
        self, posed: StudyProblem, budgets: Sequence[int], clock: Clock, keep_points: bool
    ) -> None:
        self.first_feasible = np.nan
        self.checksum = 0  # of all that was evaluated, by which copies of one run are known
        self._posed = posed
        self._budgets = budgets
        self._clock = clock

        # pymoo's problems of mixed variables hold each point as one dict.
        width = 1 if hasattr(posed.problem, "vars") else posed.problem.n_var
        self._archive = Archive(posed.problem.n_obj, width * keep_points, paused=clock.stopped)
        self._waiting: list[tuple[NDArray[Any], ...]] = []  # X, F, G and H of each batch
        self._waiting_costs: list[int] = []  # of each point
        self._n_waiting_numbers = 0
        self._n_evals = 0
        self._n_points = 0
        self._n_feasible = 0
        self._least_violation = np.inf
        self._reached: list[Checkpoint] = []

    def add(self, X: Points, values: Values, cost: int) -> None:
        """Take in points that each cost so many evaluations."""
        none = np.empty((len(X), 0))
        batch = X, values["F"], values.get("G", none), values.get("H", none)
        self._waiting_costs += [cost] * len(X)
        self._n_waiting_numbers += X.size
        # Objects are judged at once, since a copy of their array would not stop them changing.
        if self._n_waiting_numbers < _MOST_WAITING and X.dtype != object:
            self._waiting.append(tuple(map(np.ndarray.copy, batch)))
        else:
            self._waiting.append(batch)
            self._judge_waiting()

    def checkpoints(self) -> list[Checkpoint]:
        """One per budget. A run that ended early stands where it ended."""
        if self._waiting:
            self._judge_waiting()
        n_missing = len(self._budgets) - len(self._reached)
        return self._reached + [self._checkpoint()] * n_missing

    def _judge_waiting(self) -> None:
        reading = self._clock.read()
        X, F, G, H = self._waiting[0]
        if len(self._waiting) > 1:
            X, F, G, H = map(np.concatenate, zip(*self._waiting, strict=True))
        spent = self._n_evals + np.cumsum(self._waiting_costs)
        self._waiting = []
        self._waiting_costs = []
        self._n_waiting_numbers = 0
        self._judge(X, F, self._posed.violation(X, F, G, H), spent)
        self._clock.rewind(reading)

    def _judge(self, X: Points, F: FloatArray, violation: FloatArray, spent: IntArray) -> None:
        """`spent` has the run's evaluations after each point. Checkpoints split the points."""
        self.checksum = zlib.crc32(np.column_stack([F, violation]).tobytes(), self.checksum)
        if not self._n_feasible and not violation.all():
            self.first_feasible = float(spent[violation.argmin()])

        start = 0
        while start < len(F):
            budget = self._budgets[len(self._reached)]
            stop = int(spent.searchsorted(budget, "right"))
            if stop > start:
                part = slice(start, stop)
                self._archive.add(F[part], X[part], violation[part])
                self._least_violation = min(self._least_violation, float(violation[part].min()))
                self._n_feasible += int((violation[part] == 0).sum())
                self._n_points += stop - start
                self._n_evals = int(spent[stop - 1])
            if self._n_evals == budget or stop < len(F):
                self._reached.append(self._checkpoint())
            start = stop

    def _checkpoint(self) -> Checkpoint:
        share = self._n_feasible / max(self._n_points, 1)
        return Checkpoint(*self._archive.best(), share, self._least_violation, self._n_evals)
