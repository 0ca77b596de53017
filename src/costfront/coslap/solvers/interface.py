"""What a solver is given, and how it describes itself."""

from collections.abc import Callable
from typing import Any, NamedTuple

from costfront.coslap.program import Program
from costfront.coslap.solution import Proposal


class Task(NamedTuple):
    """The problem as a user's function sees it, and the same in numbers."""

    problem: Any
    program: Program


class Entry(NamedTuple):
    """A solver, and what it can take. `run(task, **options)` gives its proposal."""

    name: str
    run: Callable[..., Proposal]
    takes_l1: bool = True
    takes_bounds: bool = True
    takes_cap: bool = True
    needs_square: bool = False  # a d×d matrix
    reads_rows: bool = True  # through the problem, so that its passes count and it has a callback
    takes_seed: bool = False
    iteration_limit: tuple[str, int] | None = None  # without a callback: the option and its default
