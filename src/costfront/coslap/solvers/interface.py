"""What a solver is given, what it gives back, and how it describes itself."""

from collections.abc import Callable
from typing import Any, NamedTuple

import cvxpy as cp

from costfront._typing import FloatArray
from costfront.coslap.objective.function import Objective


class Task(NamedTuple):
    """The problem as users see it, its objective, and its check of a vector of variables."""

    problem: Any
    f: Objective
    vector: Callable[[Any], FloatArray]
    formulate: Callable[[float], cp.Problem]  # the objective times a scale, in cvxpy
    deadline: float  # a study's seconds for a cone solver, compiling included


class Proposal(NamedTuple):
    """A vector of variables, and what the solver says of its run, such as that a limit ended it."""

    x: Any
    n_iter: int | None = None
    hit_limit: bool = False
    claimed_status: str | None = None
    setup_time: float | None = None


class Entry(NamedTuple):
    """A solver, and what it can take. `run(task, **options)` gives its proposal."""

    name: str
    run: Callable[..., Proposal]
    takes_l1: bool = True
    takes_bounds: bool = True
    needs_square: bool = False  # a d×d matrix
    reads_rows: bool = True  # through the problem, so that its passes count and it has a callback
