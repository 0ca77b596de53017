"""How one solver is run on one problem, and scored."""

from dataclasses import dataclass
from typing import Any, ClassVar

import cvxpy as cp
import numpy as np

from costfront.common.global_state import restoring_generators
from costfront.common.method import BudgetSpent, Method
from costfront.coslap.metered import prepare_gap
from costfront.coslap.oracles import ConvexProblem
from costfront.coslap.solution import vector_of
from costfront.coslap.solvers.solve import find_solver
from costfront.studies.runner.clock import Clock
from costfront.studies.runner.runs import Row, describe_error
from costfront.studies.solvers.reruns import iteration_limit, rerun
from costfront.studies.solvers.trace import PassCount, Tracer


@dataclass(frozen=True)
class SolverProtocol:
    """What all runs of `compare_solvers` share."""

    method_column: ClassVar[str] = "solver"
    failed_row: ClassVar[Row] = {"status": cp.SOLVER_ERROR}

    repeats: int
    max_passes: float | None
    trace: bool

    def needs_warm_up(self, time_limit: float | None) -> bool:
        return False

    def warm_up(self, *a: Any) -> None: ...

    def run(
        self, problem: ConvexProblem, method: Method, seed: int | None, clock: Clock
    ) -> list[Row]:
        prepare_gap(problem)  # or the first solver to ask for a gap would pay for all
        limit = iteration_limit(method) if self.trace else None
        if limit is None:
            return self._quickest(problem, method, seed, clock)
        return rerun(lambda limited: self._quickest(problem, limited, seed, clock), method, *limit)

    def _quickest(
        self, problem: ConvexProblem, method: Method, seed: int | None, clock: Clock
    ) -> list[Row]:
        runs = []
        for _ in range(self.repeats - 1):
            with restoring_generators():  # so that the next starts from the same state
                runs.append(self._run_once(problem, method.copy(), seed, clock))
        runs.append(self._run_once(problem, method.copy(), seed, clock))

        failed = [rows for rows in runs if "error" in rows[-1]]
        if failed:
            return failed[0]
        return min(runs, key=lambda rows: rows[-1]["solve_time"])

    def _run_once(
        self, problem: ConvexProblem, method: Method, seed: int | None, clock: Clock
    ) -> list[Row]:
        tracer = Tracer(problem, clock, self.max_passes, self.trace)
        try:
            rows = self._follow(problem, method, seed, tracer, clock)
        except Exception as error:
            if not self.trace or not tracer.n_iterates:
                raise
            failure = {"status": cp.SOLVER_ERROR, "error": describe_error(error)}
            return [row | failure for row in tracer.rows()]
        return rows if self.trace else rows[-1:]

    def _follow(
        self,
        problem: ConvexProblem,
        method: Method,
        seed: int | None,
        tracer: Tracer,
        clock: Clock,
    ) -> list[Row]:
        """Run the solver, and score it on its last point within the budget."""
        options = self._options(method, seed, tracer, clock)
        with clock.running():
            try:
                solution = tracer.metered_problem.solve(method.optimizer, **options)
                seconds = max(solution.solve_time - clock.left_out, tracer.last_time)
            except BudgetSpent:
                solution = None
                seconds = clock.read()

        claims: Row = {}
        if solution is not None:
            claims = {"claimed_status": solution.claimed_status, "setup_time": solution.setup_time}

        limit_passed = tracer.limit_passed(seconds)
        if limit_passed and not tracer.n_iterates:
            if claims.get("claimed_status"):  # a cone solver, whose only point is its answer
                message = f"The solver's answer came past {limit_passed}. Raise the limit"
                return [claims | {"status": cp.USER_LIMIT, "error": message}]
            return _without_a_point(limit_passed, tracer.came_late)

        n_iter = tracer.n_iterates or None
        whole_run: Row = claims | {"solve_time": seconds}
        if solution is None or limit_passed:
            solution = problem.solve(lambda problem: tracer.last_iterate)
            status = cp.OPTIMAL if solution.status == cp.OPTIMAL else cp.USER_LIMIT
        else:
            status = solution.status
            if solution.n_iter is not None:
                n_iter = solution.n_iter
            answer = vector_of(solution, problem.fit_intercept)
            if not np.array_equal(answer, tracer.last_iterate):
                tracer.record(answer, seconds)
            if not self.trace and tracer.pass_count is not PassCount.NOT_COUNTED:
                whole_run["passes"] = tracer.passes  # with those after its last iterate

        whole_run |= {"status": status, "n_iter": n_iter}
        if tracer.n_iterates == 1 and n_iter is not None:  # Its one point took all its iterations.
            whole_run["iteration"] = n_iter
        scores = {name: getattr(solution, name) for name in ("objective", "gap", "violation")}
        rows = tracer.rows(scores)
        return [row | whole_run for row in rows]

    def _options(
        self, method: Method, seed: int | None, tracer: Tracer, clock: Clock
    ) -> dict[str, Any]:
        """The solver's options. A callback costs time, so it is given only where it is needed."""
        needs_iterates = self.trace or self.max_passes is not None or clock.limit < np.inf
        if callable(method.optimizer):
            if needs_iterates or "callback" in method.required:
                return method.options_with(callback=tracer.callback, seed=seed)
            return method.options_with(seed=seed)
        entry = find_solver(method.optimizer)
        offers: dict[str, Any] = {}
        if needs_iterates and entry.reads_rows:
            offers["callback"] = tracer.callback
        if entry.takes_seed and seed is not None:
            offers["seed"] = seed
        return offers | method.options


def _without_a_point(limit: str, came_late: bool) -> list[Row]:
    """A run that has nothing to be scored on within a limit."""
    if came_late:
        message = f"The solver's first iterate came past {limit}. Raise the limit"
        return [{"status": cp.USER_LIMIT, "error": message}]
    raise TimeoutError(
        f"The run went past {limit} without reporting an iterate. Raise the limit, or "
        "have the solver call callback(x) after each step"
    )
