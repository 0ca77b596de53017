"""The best points that a run has evaluated, whatever its population keeps."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from costfront._typing import BoolArray, FloatArray
from costfront.moba.core.dominance import efficient
from costfront.studies.runner.clock import Clock

_MAX_UNFILTERED = 4096  # points that may wait for the dominance filter


class Checkpoint(NamedTuple):
    """The non-dominated feasible objectives so far, and the feasible share of the points."""

    F: FloatArray
    feasible_share: float


class RunArchive:
    """What a run has found at each of some rising numbers of evaluations."""

    def __init__(self, n_obj: int, budgets: Sequence[int], clock: Clock) -> None:
        self.budgets = budgets
        self.n_evals = 0
        self._clock = clock
        self._n_feasible = 0
        self._front: FloatArray = np.empty((0, n_obj))
        self._unfiltered: list[FloatArray] = []
        self._n_evals_at_filter = 0
        self._reached: list[Checkpoint] = []

    def add(self, F: FloatArray, feasible: BoolArray) -> None:
        """Take in a batch of evaluations. One that straddles a checkpoint is split there."""
        while len(F):
            budget = self.budgets[len(self._reached)]
            size = min(len(F), budget - self.n_evals)
            kept = F[:size][feasible[:size]]
            self._unfiltered.append(kept)
            self._n_feasible += len(kept)
            self.n_evals += size

            # Waiting for as many points as the front holds spreads the filter's cost over them.
            n_waiting = self.n_evals - self._n_evals_at_filter
            if self.n_evals == budget or n_waiting > max(_MAX_UNFILTERED, len(self._front)):
                with self._clock.stopped():
                    self._filter()
            if self.n_evals == budget:
                self._reached.append(self._checkpoint())
            F = F[size:]
            feasible = feasible[size:]

    def checkpoints(self) -> list[Checkpoint]:
        """One per budget. A run that ended early stands where it ended."""
        self._filter()
        n_missing = len(self.budgets) - len(self._reached)
        return self._reached + [self._checkpoint()] * n_missing

    def _filter(self) -> None:
        if self._unfiltered:
            F = np.vstack([self._front, *self._unfiltered])
            self._front = F[efficient(F)] if len(F) else F
        self._unfiltered = []
        self._n_evals_at_filter = self.n_evals

    def _checkpoint(self) -> Checkpoint:
        return Checkpoint(self._front, self._n_feasible / max(self.n_evals, 1))
