"""How one solver is run on one problem, and scored."""

from dataclasses import dataclass
from typing import Any, ClassVar

import cvxpy as cp
import numpy as np

from costfront._method import BudgetSpent, Method
from costfront.coslap.metering import prepare_gap
from costfront.coslap.problem import CosLapLRProblem
from costfront.coslap.solvers.registry import find_solver
from costfront.studies.runner.clock import Clock
from costfront.studies.runner.runs import Row
from costfront.studies.solvers.trace import Tracer


@dataclass(frozen=True)
class SolverProtocol:
    """What all runs of `compare_solvers` share."""

    method_column: ClassVar[str] = "solver"

    repeats: int
    max_passes: float | None
    trace: bool

    def failed_rows(self) -> list[Row]:
        return [{"status": cp.SOLVER_ERROR}]

    def run(
        self, problem: CosLapLRProblem, method: Method, seed: int | None, clock: Clock
    ) -> list[Row]:
        prepare_gap(problem)  # or the first solver to ask for a gap would pay for all
        runs = (self._run_once(problem, method.copy(), seed, clock) for _ in range(self.repeats))
        return min(runs, key=lambda rows: rows[-1]["solve_time"])

    def _run_once(
        self, problem: CosLapLRProblem, method: Method, seed: int | None, clock: Clock
    ) -> list[Row]:
        tracer = Tracer(problem, clock, self.max_passes, self.trace)
        options = self._options(method, seed, tracer, clock)
        with clock.running():
            try:
                solution = tracer.metered_problem.solve(method.optimizer, **options)
                seconds = max(solution.solve_time - clock.left_out, tracer.last_time)
            except BudgetSpent:
                solution = None
                seconds = clock.read()
        tracer.refuse_silent_overrun(seconds)

        n_iter = tracer.n_iterates or None
        if solution is None:
            # It was stopped, so the problem scores the last iterate that it reported.
            solution = problem.solve(lambda problem: tracer.last_iterate)
            status = cp.OPTIMAL if solution.status == cp.OPTIMAL else cp.USER_LIMIT
        else:
            status = solution.status
            if solution.n_iter is not None:
                n_iter = solution.n_iter
            answer = np.append(solution.coef, solution.intercept)[: problem.n_variables]
            if not np.array_equal(answer, tracer.last_iterate):
                tracer.record(answer, seconds)

        whole_run = {"status": status, "solve_time": seconds, "n_iter": n_iter}
        rows = [row | whole_run for row in tracer.rows(solution.objective, solution.gap)]
        if self.trace:
            return rows
        return [rows[-1] | {"passes": tracer.passes or np.nan}]

    def _options(
        self, method: Method, seed: int | None, tracer: Tracer, clock: Clock
    ) -> dict[str, Any]:
        """The solver's options. A callback costs time, so it is given only where it is needed."""
        needs_iterates = self.trace or self.max_passes is not None or clock.limit < np.inf
        if callable(method.optimizer):
            if needs_iterates or "callback" in method.required:
                return method.options_with(callback=tracer.callback, seed=seed)
            return method.options_with(seed=seed)
        if needs_iterates and find_solver(method.optimizer).reads_rows:
            return {"callback": tracer.callback} | method.options
        return method.options
