"""The best points that a run has evaluated, whatever its population keeps."""

import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from costfront._typing import FloatArray
from costfront.moba.core.dominance import efficient
from costfront.studies.runner.clock import Clock

# What may wait for the dominance filter: so many points, with so many variables in all.
_MAX_UNFILTERED = 4096
_MAX_UNFILTERED_NUMBERS = 2**21


class Checkpoint(NamedTuple):
    """The non-dominated feasible points so far, and what is known of all points."""

    F: FloatArray
    X: Any
    feasible_share: float
    violation: float  # the least
    n_evals: int


class RunArchive:
    """What a run has found at each of some rising numbers of evaluations.

    It keeps the first `n_kept` variables of each point: all of them, or none.
    """

    def __init__(self, n_obj: int, n_kept: int, budgets: Sequence[int], clock: Clock) -> None:
        self.budgets = budgets
        self.n_evals = 0
        self.first_feasible = np.nan
        self.checksum = 0  # of all that was evaluated, by which copies of one run are known
        self._least_violation = np.inf
        self._n_kept = n_kept
        self._clock = clock
        self._n_feasible = 0
        # The front, and then the batches that have come since it was filtered.
        self._F: list[FloatArray] = [np.empty((0, n_obj))]
        self._X: list[Any] = [np.empty((0, n_kept))]
        self._room = min(_MAX_UNFILTERED, _MAX_UNFILTERED_NUMBERS // max(n_kept, 1))
        self._n_evals_at_filter = 0
        self._reached: list[Checkpoint] = []

    def add(self, X: Any, F: FloatArray, violation: FloatArray) -> None:
        """Take in a batch of evaluations. One that straddles a checkpoint is split there."""
        if not len(F):
            return
        self.checksum = zlib.crc32(np.column_stack([F, violation]).tobytes(), self.checksum)
        feasible = violation == 0
        if not self._n_feasible and feasible.any():
            self.first_feasible = float(self.n_evals + feasible.argmax() + 1)
        X = np.reshape(X, (len(F), -1))[:, : self._n_kept]
        while len(F):
            budget = self.budgets[len(self._reached)]
            size = min(len(F), budget - self.n_evals)
            kept = np.flatnonzero(violation[:size] == 0)
            self._least_violation = min(self._least_violation, float(violation[:size].min()))
            self._F.append(F[kept])
            self._X.append(X[kept])
            self._n_feasible += len(kept)
            self.n_evals += size

            # Waiting for as many points as the front holds spreads the filter's cost over them.
            n_waiting = self.n_evals - self._n_evals_at_filter
            if self.n_evals == budget or n_waiting > max(self._room, len(self._F[0])):
                with self._clock.stopped():
                    self._filter()
            if self.n_evals == budget:
                self._reached.append(self._checkpoint())
            X, F, violation = X[size:], F[size:], violation[size:]

    def checkpoints(self) -> list[Checkpoint]:
        """One per budget. A run that ended early stands where it ended."""
        self._filter()
        n_missing = len(self.budgets) - len(self._reached)
        return self._reached + [self._checkpoint()] * n_missing

    def _filter(self) -> None:
        if len(self._F) > 1:
            F = np.vstack(self._F)
            best = efficient(F) if len(F) else np.arange(0)
            self._F = [F[best]]
            self._X = [np.vstack(self._X)[best]]
        self._n_evals_at_filter = self.n_evals

    def _checkpoint(self) -> Checkpoint:
        share = self._n_feasible / max(self.n_evals, 1)
        return Checkpoint(self._F[0], self._X[0], share, self._least_violation, self.n_evals)
