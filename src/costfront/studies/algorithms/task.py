"""The problem that an algorithm sees in a study, and what is noted of its evaluations."""

import zlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from pymoo.core.problem import Problem

from costfront.common.types import FloatArray
from costfront.multiobjective.archive import Archive
from costfront.multiobjective.budget import BudgetedProblem, cost_of
from costfront.studies.runner.clock import Clock


class Checkpoint(NamedTuple):
    """The non-dominated feasible points so far, and what is known of all points."""

    F: FloatArray
    X: Any
    feasible_share: float
    violation: float  # the least
    n_evals: int


class RunLog:
    """What a run has found at each of some rising numbers of evaluations."""

    def __init__(self, archive: Archive, budgets: Sequence[int]) -> None:
        self.budgets = budgets
        self.first_feasible = np.nan
        self.checksum = 0  # of all that was evaluated, by which copies of one run are known
        self._archive = archive
        self._n_evals = 0
        self._n_points = 0
        self._n_feasible = 0
        self._least_violation = np.inf
        self._reached: list[Checkpoint] = []

    def add(self, X: Any, F: FloatArray, violation: FloatArray, cost: int) -> None:
        """Take in points that each cost so many evaluations. A batch is split at a checkpoint."""
        self.checksum = zlib.crc32(np.column_stack([F, violation]).tobytes(), self.checksum)
        if not self._n_feasible and not violation.all():
            self.first_feasible = float(self._n_evals + cost * (violation.argmin() + 1))
        while len(F):
            budget = self.budgets[len(self._reached)]
            size = min(len(F), (budget - self._n_evals) // cost)
            self._archive.add(F[:size], X[:size], violation[:size])
            self._least_violation = float(violation[:size].min(initial=self._least_violation))
            self._n_feasible += int((violation[:size] == 0).sum())
            self._n_points += size
            self._n_evals += cost * size
            if self._n_evals == budget or size < len(F):
                self._reached.append(self._checkpoint())
            X, F, violation = X[size:], F[size:], violation[size:]

    def checkpoints(self) -> list[Checkpoint]:
        """One per budget. A run that ended early stands where it ended."""
        n_missing = len(self.budgets) - len(self._reached)
        return self._reached + [self._checkpoint()] * n_missing

    def _checkpoint(self) -> Checkpoint:
        share = self._n_feasible / max(self._n_points, 1)
        return Checkpoint(*self._archive.best(), share, self._least_violation, self._n_evals)


class StudyTask(BudgetedProblem):
    """It gives every evaluation to the run's log, and also ends the run at its time limit."""

    def __init__(
        self, posed: Problem, violation: Callable[..., FloatArray], log: RunLog, clock: Clock
    ) -> None:
        def record(X: Any, out: dict[str, Any]) -> None:
            # Judging the points is the study's work, so the algorithm is not charged for it.
            reading = clock.read()
            log.add(X, out["F"], violation(posed, X, out), cost_of(out))
            clock.rewind(reading)

        super().__init__(posed, log.budgets[-1], record)
        self._clock = clock

    def _evaluate(self, X: Any, out: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        with self._budget.lock:
            if self._clock.read() >= self._clock.limit:
                self._budget.end()
            super()._evaluate(X, out, *args, **kwargs)
