"""CosLapLR solvers, side by side."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np
import pandas as pd

from costfront._checks import check_count, check_flag, check_number
from costfront.coslap.metering import prepare_gap
from costfront.coslap.problem import CosLapLRProblem
from costfront.coslap.solvers.registry import find_solver
from costfront.studies.runner.cache import Cache
from costfront.studies.runner.clock import BudgetSpent, Clock
from costfront.studies.runner.entrants import Method, build_problems, check_seeds, label_methods
from costfront.studies.runner.runs import Row, run_study
from costfront.studies.trace import Tracer

_TYPES = {"objective": float, "gap": float, "solve_time": float, "n_iter": "Int64"}
_TRACE_TYPES = {"iteration": "Int64", "time": float, "passes": float}


def compare_solvers(
    problems: Any,
    solvers: Any,
    *,
    repeats: int = 1,
    seeds: Iterable[int] | None = None,
    time_limit: float | None = None,
    max_passes: float | None = None,
    trace: bool = False,
    n_jobs: int | None = None,
    cache: Cache = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Run every solver on every problem, each with one BLAS thread.

    Parameters
    ----------
    problems : list, dict or DataFrame
        Names, paths of TOML files or `CosLapLRProblem` objects; a dict gives them labels. Rows of
        `list_problems` stand for their names.
    solvers : list or dict
        Anything that `CosLapLRProblem.solve` takes, or a pair (solver, options). A dict gives
        them labels. A function that has a parameter named `callback` calls it with each iterate.
    repeats : int
        Solve so many times and keep the quickest run, which leaves out the cost of a first call.
    seeds : iterable of int, optional
        Run each solver once per seed. A function that has a parameter named `seed` receives it.
    time_limit : float, optional
        Seconds for each run. A solver that reports its iterates is then stopped and scored where
        it stood. Runs take place in a separate process, so one that hangs or crashes is a row.
    max_passes : float, optional
        The same for passes over the data: the rows read by `objective`, `gradient`, `hvp` and
        `hessian`, divided by the number of rows.
    trace : bool
        Give a row per iterate. Past the 300th they are thinned on a log scale.
    n_jobs : int, optional
        joblib's workers.
    cache : path, optional
        A folder for finished runs. The same call then resumes an interrupted study.
    progress : bool
        Show a bar once the study has run for two seconds.

    Returns
    -------
    DataFrame
        problem, solver, status, objective, gap, solve_time, n_iter, error. A solver that fails
        has the status "solver_error" and its message in `error`. `seeds` adds seed, `max_passes`
        adds passes, and `trace` adds iteration, time and passes. In a trace, objective and gap are
        the iterate's, while status, solve_time and n_iter are those of the whole run.

    Examples
    --------
    >>> import numpy as np
    >>> import costfront as cf
    >>> def descent(problem, callback):
    ...     x = np.zeros(problem.n_variables)
    ...     while True:
    ...         x = x - problem.gradient(x) / problem.lipschitz
    ...         callback(x)
    >>> problem = cf.get_problem("coslap/breast-cancer")
    >>> table = cf.studies.compare_solvers(problem, descent, max_passes=3, trace=True)
    >>> table[["iteration", "passes", "status"]]
       iteration  passes      status
    0          1     1.0  user_limit
    1          2     2.0  user_limit
    2          3     3.0  user_limit
    """
    if max_passes is not None:
        max_passes = check_number("max_passes", max_passes, 0, strict=True)
    trace = check_flag("trace", trace)
    protocol = _Protocol(check_count("repeats", repeats), max_passes, trace)
    rows = run_study(
        protocol,
        methods=label_methods("solvers", solvers),
        seeds=[None] if seeds is None else check_seeds(seeds),
        problems=build_problems(problems, CosLapLRProblem),
        time_limit=time_limit,
        n_jobs=n_jobs,
        cache=cache,
        progress=progress,
    )
    asked = _TRACE_TYPES if trace else {"passes": float} if max_passes else {}
    columns = ["problem", "solver", *["seed"] * (seeds is not None), "status", *_TYPES, *asked]
    return pd.DataFrame(rows, columns=[*columns, "error"]).astype(_TYPES | asked)


class _Protocol(NamedTuple):
    repeats: int
    max_passes: float | None
    trace: bool
    column: str = "solver"

    def failed(self) -> list[Row]:
        return [{"status": cp.SOLVER_ERROR}]

    def run(
        self, problem: CosLapLRProblem, method: Method, seed: int | None, clock: Clock
    ) -> list[Row]:
        prepare_gap(problem)  # or the first solver to ask for a gap would pay for all
        runs = (self._solve(problem, method.copy(), seed, clock) for _ in range(self.repeats))
        return min(runs, key=lambda rows: rows[-1]["solve_time"])

    def _solve(
        self, problem: CosLapLRProblem, method: Method, seed: int | None, clock: Clock
    ) -> list[Row]:
        tracer = Tracer(problem, clock, self.max_passes, self.trace)
        watched = self.trace or self.max_passes is not None or clock.limit < np.inf
        if callable(method.thing):
            options = method.offer(
                callback=tracer.callback, seed=seed, wanted={"callback": watched}
            )
        else:
            reports = watched and find_solver(method.thing).reads_rows
            options = ({"callback": tracer.callback} if reports else {}) | method.options
        with clock.running():
            try:
                solution = tracer.problem.solve(method.thing, **options)
                seconds = max(solution.solve_time - clock.left_out, tracer.time)
            except BudgetSpent:
                solution, seconds = None, clock.read()
        if not tracer.reports and (limit := tracer.overspent(seconds)):
            raise TimeoutError(
                f"The run went past {limit} without reporting an iterate. Raise the limit, or "
                "have the solver call callback(x) after each step"
            )
        n_iter = tracer.reports or None
        if solution is None:
            solution = problem.solve(lambda problem: tracer.last)
            status = solution.status if solution.status == cp.OPTIMAL else cp.USER_LIMIT
        else:
            status, n_iter = solution.status, n_iter if solution.n_iter is None else solution.n_iter
            x = np.append(solution.coef, solution.intercept)[: problem.n_variables]
            if not np.array_equal(x, tracer.last):
                tracer.note(x, seconds)
        whole = {"status": status, "solve_time": seconds, "n_iter": n_iter}
        rows = [row | whole for row in tracer.rows(solution.objective, solution.gap)]
        return rows if self.trace else [rows[-1] | {"passes": tracer.passes or np.nan}]
