"""What a solver is given, and its unscored answer."""

from collections.abc import Callable
from typing import Any, NamedTuple

from costfront._typing import FloatArray
from costfront.coslap.objective.function import Objective


class Task(NamedTuple):
    """The problem as users see it, its objective, and its check of a vector of variables."""

    problem: Any
    f: Objective
    vector: Callable[[Any], FloatArray]


class Proposal(NamedTuple):
    """A vector of variables, and whether the solver stopped at an iteration or time limit."""

    x: Any
    n_iter: int | None = None
    hit_limit: bool = False
