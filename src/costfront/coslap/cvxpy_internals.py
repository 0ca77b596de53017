"""Every use of cvxpy's private names. tests/coslap/test_cvxpy_internals.py watches over each."""

from typing import Any

import cvxpy as cp
from cvxpy.problems.problem import SolverStats


def set_solver_stats(problem: cp.Problem, stats: SolverStats) -> None:
    """Set `problem.solver_stats`, which has no setter and which `unpack` leaves stale."""
    problem._solver_stats = stats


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
