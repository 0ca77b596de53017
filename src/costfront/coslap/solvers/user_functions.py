"""A user's own function `solver(problem, **options)`, which returns the vector of variables."""

from collections.abc import Callable
from typing import Any

import numpy as np
from cvxpy import SolverError
from numpy.typing import ArrayLike

from costfront.common.checks import check_number
from costfront.common.global_state import seeding_globals
from costfront.common.method import BudgetSpent, as_method
from costfront.common.types import FloatArray
from costfront.coslap.solution import Proposal, vector_of
from costfront.coslap.solvers.program import Program

# For a function that needs a study's callback or seed, where there is no study.
_MAX_ITERATES = 10_000
_DEFAULT_SEED = 0


def check_iterate(program: Program, x: ArrayLike) -> FloatArray:
    """A copy of what a solver gave its callback. It may hold NaN, from which some recover."""
    point = np.array(vector_of(x, program.f.rows.has_intercept), dtype=np.float64).ravel()
    size = program.f.rows.n_variables
    if len(point) != size:
        raise ValueError(f"callback takes the vector of {size} variables, got {len(point)}.")
    return point


def check_passes(passes: float | None, before: float) -> float:
    """The total that a solver gave its callback, after an earlier total."""
    hint = "It is the solver's total so far, not the cost of one step."
    total = check_number("callback's passes", passes, 0, hint=hint)
    if total < before:
        raise ValueError(f"callback's passes fell from {before:g} to {total:g}. {hint}")
    return total


class _Reports:
    """The callback outside a study. It ends the run, since a study's solver may never return."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._passes = 0.0
        self.count = 0
        self.last: FloatArray | None = None

    def callback(self, x: ArrayLike, *ignored: object, passes: float | None = None) -> None:
        if passes is not None:
            self._passes = check_passes(passes, self._passes)
        self.last = check_iterate(self._program, x)
        self.count += 1
        if self.count >= _MAX_ITERATES:
            raise BudgetSpent


def run_function(
    function: Callable[..., Any], problem: object, program: Program, /, **options: Any
) -> Proposal:
    method = as_method((function, options))
    reports = _Reports(program)
    offers = {"callback": reports.callback, "seed": _DEFAULT_SEED}
    needed = {name: offer for name, offer in offers.items() if name in method.required}
    options = method.options_with(**needed)

    # A function that only reports its iterates, and returns nothing, answers with the last one.
    reported: list[Any] = []
    if callable(callback := options.get("callback")):

        def remember(x: ArrayLike, *others: object, **named: object) -> object:
            reported[:] = [x]
            return callback(x, *others, **named)

        options["callback"] = remember

    try:
        with seeding_globals(options.get("seed")):
            answer = function(problem, **options)
    except BudgetSpent:
        if reports.count < _MAX_ITERATES:  # The budget was a study's.
            raise
        return Proposal(reports.last, reports.count, hit_limit=True)
    if answer is None and not reported:
        raise SolverError("The solver gave no usable point: it returned None. Return its vector.")
    return Proposal(reported[0] if answer is None else answer, reports.count or None)
