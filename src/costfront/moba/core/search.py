"""The best rules that a search has tried, whether or not its algorithm kept them."""

from typing import Any

import numpy as np

from costfront._typing import FloatArray
from costfront.moba.core.space import RuleSpace

_ROOM = 2**14  # rules taken in before the dominated ones are dropped


class Archive:
    """A form's callback that keeps the best feasible rules tried, in bounded memory."""

    def __init__(self, space: RuleSpace) -> None:
        self.space, self.batches, self.room = space, [np.empty((0, space.n_var))], _ROOM

    def __call__(self, X: FloatArray, out: dict[str, Any]) -> None:
        tried = np.atleast_2d(out["thresholds"])
        if "G" in out:
            tried = tried[(np.atleast_2d(out["G"]) <= 0).all(axis=1)]
        self.batches.append(tried)
        self.room -= len(tried)
        if self.room < 0:
            best = self.space.efficient(self.space.locate(self.thresholds()))
            self.batches, self.room = [self.space.thresholds(best)], max(_ROOM, len(best))

    def thresholds(self) -> FloatArray:
        """A row for each rule that is kept."""
        return np.vstack(self.batches)
