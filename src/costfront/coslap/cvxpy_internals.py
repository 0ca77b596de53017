"""Every reliance on cvxpy's insides. tests/coslap/test_cvxpy_internals.py watches over each."""

import inspect
from collections.abc import Callable
from time import perf_counter
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.problems.problem import SolverStats


def set_solver_stats(problem: cp.Problem, stats: SolverStats) -> None:
    """Set `problem.solver_stats`, which has no setter and which `unpack` leaves stale."""
    problem._solver_stats = stats


def through_variable(vector: cp.Expression) -> cp.Expression:
    """The same affine vector, which cvxpy compiles as a new variable that is constrained to it.

    cvxpy does that for a running sum. A variable of our own would need a constraint that users
    can drop, and would leave the objective without a value where only `coef` has one.
    """
    padded = cp.vstack([vector, np.zeros(vector.size)])
    return cp.cumsum(padded, axis=0)[0]


class QuietProblem(cp.Problem):
    """A problem without cvxpy's warning about accuracy, for a caller that checks it itself.

    A warning filter would do the same, but all threads share the filters.
    """

    def unpack_results(self, solution: Any, chain: Any, inverse_data: Any) -> None:
        found = chain.invert(solution, inverse_data)
        name = chain.solver.name()
        if found.status in cp.settings.ERROR:
            raise cp.SolverError(
                f"Solver {name!r} failed. Try another solver, or solve with verbose=True for more "
                "information."
            )
        self.unpack(found)
        set_solver_stats(self, SolverStats.from_dict(found.attr, name))


class TimedProblem(QuietProblem):
    """A problem that notes when compiling ends, and can then add to the solver's options.

    `solve` hands one dict of options first to `get_problem_data` and then to the solver.
    """

    def __init__(self, posed: cp.Problem, late_options: Callable[[], dict[str, Any]]) -> None:
        super().__init__(posed.objective, posed.constraints)
        self._late_options = late_options
        self.compiled_at: float | None = None  # by `perf_counter`
        self.added_options: dict[str, Any] = {}

    def get_problem_data(self, *args: Any, **kwargs: Any) -> Any:
        compiled = super().get_problem_data(*args, **kwargs)
        self.compiled_at = perf_counter()
        self.added_options = self._late_options()
        call = inspect.signature(super().get_problem_data).bind(*args, **kwargs)
        options = call.arguments.get("solver_opts", {})
        options.update(self.added_options | options)
        return compiled
