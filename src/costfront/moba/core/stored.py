"""How a MOBA problem is copied and pickled."""

import copy
from typing import Any, Self

from pymoo.core.problem import Problem

from costfront._conditions import BackwardsScoresWarning, SmallSampleWarning, restoring_filters
from costfront._stored import Stored

# What the constructor makes again, ours and pymoo's.
_DERIVED = {"_space", "_labels", "_exact", "cache", "elementwise_func", "elementwise_runner"}


class SharingCopies(Problem):
    """A pymoo problem whose copies have their own attributes and bounds, and share all else.

    pymoo's wrappers edit a deep copy, and its history makes one in every generation.
    """

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__.update(vars(self))
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = copy.copy(self)
        twin.xl = copy.copy(self.xl)
        twin.xu = copy.copy(self.xu)
        twin.__dict__.pop("cache", None)  # pymoo's ideal point, which a wrapper may change
        return twin


class StoredProblem(Stored, SharingCopies):
    """A pymoo problem that pickles as its arguments."""

    def _arguments(self) -> dict[str, Any]:
        """The arguments for the `__init__` of the class that defines this method."""
        raise NotImplementedError

    def _state(self) -> dict[str, Any]:
        others = {name: value for name, value in vars(self).items() if name not in _DERIVED}
        return {"arguments": self._arguments(), "attributes": others}

    def _restore(self, state: dict[str, Any]) -> None:
        # A user's subclass may have a constructor with other arguments.
        owner: Any = next(base for base in type(self).__mro__ if "_arguments" in vars(base))
        with restoring_filters(BackwardsScoresWarning, SmallSampleWarning):  # given once already
            owner.__init__(self, **state["arguments"])
        self.__dict__.update(state["attributes"])
