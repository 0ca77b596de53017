"""CosLapLR solvers, side by side."""

from typing import Any

import cvxpy as cp
import joblib
import pandas as pd
from threadpoolctl import threadpool_limits

from costfront._checks import check_count
from costfront._parallel import run_tasks
from costfront.coslap.problem import CosLapLRProblem
from costfront.coslap.solvers.table import solver_name
from costfront.studies.fingerprint import fingerprint
from costfront.studies.runs import Cache, Row, attempt, build_problems, labelled

_MEASURES = ("status", "objective", "gap", "solve_time", "n_iter")


def compare_solvers(
    problems: Any,
    solvers: Any,
    *,
    repeats: int = 1,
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
        them labels.
    repeats : int
        Solve so many times and keep the quickest, which leaves out the cost of a first call.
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
        has the status "solver_error" and its message in `error`.
    """
    repeats = check_count("repeats", repeats)
    if _with_options(solvers)[0] is not solvers:
        solvers = [solvers]
    named = labelled("solvers", solvers, lambda solver: solver_name(_with_options(solver)[0]))
    built = build_problems(problems, CosLapLRProblem)
    keys = {label: cache and fingerprint(solver) for label, solver in named.items()}
    tasks = [
        ({"problem": name, "solver": label}, problem, solver, repeats, cache, keys[label])
        for name, problem in built.items()
        for label, solver in named.items()
    ]
    rows = run_tasks(_run, tasks, n_jobs=n_jobs, progress=progress, label="solves")
    table = pd.DataFrame(rows, columns=["problem", "solver", *_MEASURES, "error"])
    return table.astype({"objective": float, "gap": float, "solve_time": float, "n_iter": "Int64"})


def _with_options(solver: Any) -> tuple[Any, dict[str, Any]]:
    pair = isinstance(solver, tuple) and len(solver) == 2 and isinstance(solver[1], dict)
    return solver if pair else (solver, {})


def _run(
    labels: Row, problem: CosLapLRProblem, solver: Any, repeats: int, cache: Cache, key: Any
) -> Row:
    def solve() -> list[Row]:
        method, options = _with_options(solver)
        with threadpool_limits(1):
            solutions = [problem.solve(method, **options) for _ in range(repeats)]
        quickest = min(solution.solve_time for solution in solutions)
        return [
            {name: getattr(solutions[0], name) for name in _MEASURES} | {"solve_time": quickest}
        ]

    key = cache and (labels["solver"], key, joblib.hash(problem, coerce_mmap=True), repeats)
    return labels | attempt(cache, key, solve, [{"status": cp.SOLVER_ERROR}])[0]
