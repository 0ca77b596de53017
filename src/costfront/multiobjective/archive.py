"""The best points that a run has evaluated, whatever its population keeps."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from costfront.common.types import FloatArray
from costfront.multiobjective.dominance import efficient

# New points are buffered before the dominance filter, up to this many points or numbers in all.
_MOST_WAITING = 4096
_MOST_WAITING_NUMBERS = 2**21


class Archive:
    """The non-dominated ones of the points added, with `width` variables each, in bounded memory.

    Of points with equal objectives it keeps the least in `ties(X)`, and then the first. Filtering
    runs inside the context `paused()`, by which a study keeps it off the algorithm's clock.
    """

    def __init__(
        self,
        n_obj: int,
        width: int,
        ties: Callable[[Any], tuple[Any, ...]] = lambda X: (),
        paused: Callable[[], AbstractContextManager[Any]] = nullcontext,
    ) -> None:
        self._width = width
        self._ties = ties
        self._paused = paused
        # The front, and then the batches that have come since it was filtered.
        self._F: list[FloatArray] = [np.empty((0, n_obj))]
        self._X: list[Any] = [np.empty((0, width))]
        self._room = min(_MOST_WAITING, _MOST_WAITING_NUMBERS // max(width, 1))
        self._n_waiting = 0

    def add(self, F: FloatArray, X: Any, violation: FloatArray) -> None:
        """Take in a copy of the feasible ones of some points."""
        kept = np.flatnonzero(violation == 0)
        if not len(kept):
            return
        self._F.append(F[kept])
        self._X.append(np.reshape(X, (len(F), -1))[kept, : self._width])
        self._n_waiting += len(kept)
        # Waiting for as many points as the front holds spreads the filter's cost over them.
        if self._n_waiting > max(self._room, len(self._F[0])):
            self.best()

    def best(self) -> tuple[FloatArray, Any]:
        """The objectives and the variables, in sorted order."""
        if self._n_waiting:
            with self._paused():
                F = np.vstack(self._F)
                X = np.vstack(self._X)
                best = efficient(F, *self._ties(X))
                self._F = [F[best]]
                self._X = [X[best]]
                self._n_waiting = 0
        return self._F[0], self._X[0]
