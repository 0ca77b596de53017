"""A user's own function `solver(problem, **options)`, which returns the vector of variables."""

from collections.abc import Callable
from functools import partial
from typing import Any

from costfront.coslap.solvers.interface import Entry, Proposal, Task


def function_entry(function: Callable[..., Any]) -> Entry:
    """The entry that calls a function."""
    return Entry(function_name(function), partial(_run, function))


def function_name(function: Any) -> str:
    """The name of a function, of the one inside a `partial`, or of a callable object's class."""
    if isinstance(function, partial):
        function = function.func
    return getattr(function, "__name__", type(function).__name__)


def _run(function: Callable[..., Any], task: Task, /, **options: Any) -> Proposal:
    return Proposal(function(task.problem, **options))
