"""How one solver is run on one problem, and scored."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import cvxpy as cp
import numpy as np

from costfront.common.global_state import (
    numpys_generator_state,
    restoring_filters,
    restoring_generators,
)
from costfront.common.method import BudgetSpent, Method
from costfront.coslap.base import ConvexProblem
from costfront.coslap.objective.function import Meter
from costfront.coslap.solution import proves_optimal
from costfront.coslap.solvers.solve import Attempt, find_solver, judge, propose
from costfront.studies.runner.clock import Clock
from costfront.studies.runner.runs import Row, describe_error
from costfront.studies.solvers.reruns import Reruns, iteration_limit
from costfront.studies.solvers.trace import PassCount, Tracer

# A warm-up ends after so many iterates or passes, whichever come first.
_WARM_UP_ITERATES = 3
_WARM_UP_PASSES = 10


@dataclass(frozen=True)
class SolverProtocol:
    """What all runs of `compare_solvers` share."""

    method_column: ClassVar[str] = "solver"
    failed_row: ClassVar[Row] = {"status": cp.SOLVER_ERROR}

    repeats: int
    max_passes: float | None
    trace: bool

    def needs_warm_up(self, time_limit: float | None) -> bool:
        """Of several repeats the first is a warm-up already, unless a time limit could end it."""
        return self.repeats == 1 or time_limit is not None

    def warm_up(
        self, problem: ConvexProblem, method: Method, seed: int | None, clock: Clock
    ) -> None:
        method = method.copy()
        iterates = []

        def callback(x: object, *ignored: object, passes: object = None) -> None:
            iterates.append(x)
            if len(iterates) >= _WARM_UP_ITERATES or clock.is_past_limit():
                raise BudgetSpent

        def check() -> None:
            if meter.rows > _WARM_UP_PASSES * len(problem.y) or clock.is_past_limit():
                raise BudgetSpent

        meter = Meter(check, clock.limit)
        options = self._options(method, seed, callback, clock)
        if limit := iteration_limit(method):
            options[limit[0]] = min(limit[1], _WARM_UP_ITERATES)
        with clock.running(), suppress(BudgetSpent), restoring_filters(Warning):
            _propose(problem.metered(meter), method, options)

    def run(
        self, problem: ConvexProblem, method: Method, seed: int | None, clock: Clock
    ) -> list[Row]:
        run = partial(self._quickest, problem, seed, clock)
        limit = iteration_limit(method)
        if limit is None:
            return run(method)

        reruns = Reruns(run, method, *limit, self.max_passes or np.inf)
        if self.trace:
            return reruns.rows()
        # A solver with a callback would be scored on its last iterate within the budget. For one
        # that can only be told when to stop, reruns find that iterate.
        with suppress(TimeoutError), restoring_generators():
            rows = run(method)
            if "error" not in rows[-1] or rows[-1].get("claimed_status"):
                return rows
        return reruns.rows()[-1:]

    def _quickest(
        self, problem: ConvexProblem, seed: int | None, clock: Clock, method: Method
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
        generator = numpys_generator_state()
        try:
            rows = self._follow(problem, method, seed, tracer, clock)
        except Exception as error:
            if not self.trace or not tracer.n_iterates:
                raise
            failure = {"status": cp.SOLVER_ERROR, "error": describe_error(error)}
            rows = [row | failure for row in tracer.rows()]
        if numpys_generator_state() != generator:
            rows = [row | {"is_random": True} for row in rows]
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
        options = self._options(method, seed, tracer.callback, clock)
        with clock.running():
            try:
                attempt = _propose(tracer.metered_problem, method, options)
                seconds = max(attempt.solve_time - clock.left_out, tracer.last_time)
            except BudgetSpent:
                attempt = None
                seconds = clock.read()

        whole_run: Row = {}
        if attempt is not None:
            whole_run["claimed_status"] = attempt.proposal.claimed_status
            whole_run["setup_time"] = attempt.proposal.setup_time
        limit_passed = tracer.limit_passed(seconds)
        if limit_passed and not tracer.n_iterates:
            return [whole_run | _without_a_point(limit_passed, attempt, tracer.came_late)]

        n_iter = tracer.n_iterates or None
        if attempt is None or limit_passed:
            program = problem.program
            score: Any = program.score(program.accept(tracer.last_iterate, "The solver"))
            status = cp.OPTIMAL if proves_optimal(score.gap, score.objective) else cp.USER_LIMIT
        else:
            score = judge(problem.program, attempt)
            status = score.status
            if score.n_iter is not None:
                n_iter = score.n_iter
            if not np.array_equal(attempt.x, tracer.last_iterate):
                tracer.record(attempt.x, seconds)
            if not self.trace and tracer.pass_count is not PassCount.NOT_COUNTED:
                whole_run["passes"] = tracer.passes  # with those after its last iterate

        whole_run |= {"status": status, "solve_time": seconds, "n_iter": n_iter}
        if tracer.n_iterates == 1 and n_iter is not None:  # Its one point took all its iterations.
            whole_run["iteration"] = n_iter
        scores = {name: getattr(score, name) for name in ("objective", "gap", "violation")}
        return [row | whole_run for row in tracer.rows(scores)]

    def _options(
        self, method: Method, seed: int | None, callback: object, clock: Clock
    ) -> dict[str, Any]:
        """The solver's options. A callback costs time, so it is given only where it is needed."""
        has_budget = self.max_passes is not None or clock.limit < np.inf
        needs_iterates = self.trace or has_budget
        if callable(method.optimizer):
            if needs_iterates or "callback" in method.required:
                return method.options_with(callback=callback, seed=seed)
            return method.options_with(seed=seed)

        entry = find_solver(method.optimizer)
        offers: dict[str, Any] = {}
        if needs_iterates and entry.has_callback:
            offers["callback"] = callback
        if entry.takes_seed and seed is not None:
            offers["seed"] = seed
        return offers | method.options


def takes_seed(method: Method) -> bool:
    """Whether a solver says that it draws random numbers."""
    if callable(method.optimizer):
        return "seed" in method.parameters
    with suppress(TypeError, ValueError):  # Its runs report what is wrong with it.
        return find_solver(method.optimizer).takes_seed
    return False


def _propose(problem: ConvexProblem, method: Method, options: dict[str, Any]) -> Attempt:
    return propose(problem, problem.program, method.optimizer, options)


def _without_a_point(limit: str, attempt: Attempt | None, came_late: bool) -> Row:
    """A run that has nothing to be scored on within a limit."""
    if came_late:
        late = "first iterate"
    elif attempt is not None and attempt.proposal.n_iter is not None:
        late = "answer"
    else:
        raise TimeoutError(
            f"The run went past {limit} without reporting an iterate. Raise the limit, or "
            "have the solver call callback(x) after each step"
        )
    message = f"The solver's {late} came past {limit}. Raise the limit"
    return {"status": cp.USER_LIMIT, "error": message}
