"""Solvers of the convex problems, side by side."""

from collections.abc import Iterable
from importlib import metadata
from typing import Any

import pandas as pd

from costfront.common.checks import check_count, check_flag, check_number, listing
from costfront.common.conditions import warn
from costfront.coslap.base import ConvexProblem
from costfront.coslap.solvers.cvxpy_solvers import capable_solvers
from costfront.coslap.solvers.solve import SolverWithOptions
from costfront.studies.runner.cache import CachePath
from costfront.studies.runner.fingerprint import versions
from costfront.studies.runner.inputs import (
    Named,
    OneOrMany,
    build_problems,
    check_seeds,
    label_methods,
)
from costfront.studies.runner.runs import Row, run_study
from costfront.studies.solvers.protocol import SolverProtocol, takes_seed
from costfront.studies.solvers.trace import PassCount

_PROTOCOL = ["max_passes", "time_limit", "repeats", "pass_count", "is_random"]
_DETAILS = ["claimed_status", "setup_time", "versions"]


def compare_solvers(
    problems: OneOrMany[Named | ConvexProblem] | pd.DataFrame,
    solvers: OneOrMany[SolverWithOptions],
    *,
    repeats: int = 1,
    seeds: Iterable[int] | None = None,
    time_limit: float | None = None,
    max_passes: float | None = None,
    trace: bool = False,
    details: bool = False,
    n_jobs: int | None = None,
    cache: CachePath = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Run every solver on every problem, on one thread and after an untimed warm-up.

    Parameters
    ----------
    problems : list, dict or DataFrame
        Names of instances or of whole kinds, paths of TOML files, or convex problems; a dict gives
        them labels. Rows of `list_problems` stand for their names.
    solvers : list or dict
        Anything that a problem's `solve` takes, or a pair (solver, options). A dict gives
        them labels. A function that has a parameter named `callback` calls it with each iterate.
        One that reads `problem.X` itself adds its total so far: `callback(x, passes=12.5)`.
    repeats : int
        Solve so many times and keep the quickest run.
    seeds : iterable of int, optional
        Run each solver once per seed. Those that draw, and a function with a parameter `seed`,
        receive it. `random` and `np.random` are seeded with it for the run.
    time_limit : float, optional
        Seconds for each run. A solver is then stopped, and scored on the last iterate that it
        reported in time. Runs take place in a separate process, so one that hangs or crashes is a
        row, and the programs that a run started end with it. Clarabel and SCS get the limit as
        their own option, less the time for compiling and a margin.
    max_passes : float, optional
        The same for passes over the data: the rows read by the problem's oracles, such as
        `gradient`, divided by the number of rows. A report one pass past it still counts.
    trace : bool
        Give a row per iterate. Past the 300th they are thinned on a log scale. A solver with no
        callback is run again with a growing limit on its iterations, and gives a row for each run.
        That holds for Clarabel, SCS, ECOS, scikit-learn's solvers and a function with a parameter
        named `max_iter`. Our own solvers then run until the budget or rounding ends them.
    details : bool
        Add a cone solver's claimed_status and setup_time, and the versions of the software.
    n_jobs : int, optional
        joblib's workers.
    cache : path, optional
        A folder for finished runs. The same call then resumes an interrupted study.
    progress : bool
        Show a bar once the study has run for two seconds.

    Returns
    -------
    DataFrame
        problem, solver, status, objective, gap, solve_time, n_iter, passes, error, and the
        protocol: max_passes and time_limit (NaN for none), repeats, pass_count and is_random, which
        says that the solver takes a seed or drew from `np.random`. A solver that
        fails has the status "solver_error" and its message in `error`. `seeds` adds seed, and
        `trace` adds iteration and time. In a trace, objective, gap and passes are the iterate's,
        while status, solve_time and n_iter are those of the whole run. A run that fails keeps its
        trace so far. A `CappedProblem` adds violation, as in `Solution`.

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
    details = check_flag("details", details)
    repeats = check_count("repeats", repeats)

    methods = label_methods("solvers", solvers)
    run_seeds: list[Any] = [None] if seeds is None else check_seeds(seeds)
    problems = build_problems(problems, ConvexProblem)
    rows = run_study(
        SolverProtocol(repeats, max_passes, trace),
        methods=methods,
        seeds=run_seeds,
        problems=problems,
        time_limit=time_limit,
        n_jobs=n_jobs,
        cache=cache,
        progress=progress,
    )

    labels = ["problem", "solver"]
    if seeds is not None:
        labels.append("seed")
    dtypes: dict[str, Any] = {
        "objective": float,
        "gap": float,
        "solve_time": float,
        "n_iter": "Int64",
    }
    if any(problem.program.cap for problem in problems.values()):
        dtypes["violation"] = float
    if trace:
        dtypes |= {"iteration": "Int64", "time": float}
    dtypes["passes"] = float
    if trace or max_passes is not None:
        _warn_of_uncounted_passes(rows)
    columns = [*labels, "status", *dtypes, "error", *_PROTOCOL]
    dtypes |= {"max_passes": float, "time_limit": float}
    study: Row = {"max_passes": max_passes, "time_limit": time_limit, "repeats": repeats}
    if details:
        columns += _DETAILS
        dtypes["setup_time"] = float
        study["versions"] = versions("cvxpy", "numpy", "scipy", "scikit-learn", *_cone_packages())

    seeded = {label: {"is_random": takes_seed(method)} for label, method in methods.items()}
    rows = [seeded[row["solver"]] | row | study for row in rows]
    table = pd.DataFrame(rows, columns=columns).astype(dtypes)
    if trace:  # where the figures' lines begin
        starts = [row for row in rows if "gap_at_zero" in row]
        table.attrs["gap_at_zero"] = {row["problem"]: row["gap_at_zero"] for row in starts}
    return table


def _cone_packages() -> list[str]:
    """The installed cone solvers that are packages of the same name."""
    names = [solver.lower() for solver in capable_solvers()]
    return [name for name in names if any(metadata.distributions(name=name))]


def _warn_of_uncounted_passes(rows: list[Row]) -> None:
    """It is told by the rows, since those also come from other processes and from the cache."""
    solvers = [row["solver"] for row in rows if row.get("pass_count") == PassCount.LOWER_BOUND]
    if solvers:
        warn(
            f"The passes of {listing(list(dict.fromkeys(solvers)))} are a lower bound, since work "
            "on problem.X itself is not counted. Report the total with callback(x, passes=...). "
            "For the sizes alone, use len(problem.y) and problem.n_variables."
        )
