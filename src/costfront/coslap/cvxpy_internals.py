"""Every use of cvxpy's private names."""

from typing import Any

import cvxpy as cp
from cvxpy.problems.problem import SolverStats


class QuietProblem(cp.Problem):
    """A problem without cvxpy's warning about accuracy, for a caller that checks it itself.

    A warning filter would do the same, but all threads share the filters.
    """

    def unpack_results(self, solution: Any, chain: Any, inverse_data: Any) -> None:
        found, name = chain.invert(solution, inverse_data), chain.solver.name()
        if found.status in cp.settings.ERROR:
            raise cp.SolverError(
                f"Solver {name!r} failed. Try another solver, or solve with verbose=True for more "
                "information."
            )
        self.unpack(found)
        self._solver_stats = SolverStats.from_dict(found.attr, name)
