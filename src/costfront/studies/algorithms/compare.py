"""Multi-objective algorithms, measured against the known front."""

import json
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from pymoo.core.problem import Problem

from costfront._checks import check_choice, check_count, check_flag
from costfront.moba.binary.problem import BinaryProblem
from costfront.moba.core.forms import FORMS, Form
from costfront.moba.core.indicators import ReferenceFront
from costfront.moba.core.problem import AbstentionProblem
from costfront.studies.algorithms.protocol import AlgorithmProtocol, ProblemWithFront
from costfront.studies.runner.cache import CachePath
from costfront.studies.runner.inputs import build_problems, check_seeds, label_methods
from costfront.studies.runner.runs import run_study


def compare_algorithms(
    problems: Any,
    algorithms: Any,
    *,
    seeds: Iterable[int] = range(10),
    n_evals: int = 2000,
    form: str = "ranks",
    checkpoints: int | None = None,
    time_limit: float | None = None,
    keep_fronts: bool = False,
    n_jobs: int | None = None,
    cache: CachePath = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Run every algorithm on every problem, with the same seeds and the same budget.

    A run is scored on the best of its first `n_evals` points, whatever its population keeps.
    The objectives are scaled so that the exact front spans 0 to 1 in each, and the hypervolume's
    reference point is 1.1 in each.

    Parameters
    ----------
    problems : list, dict or DataFrame
        Names, paths of TOML files or objects, as in `compare_solvers`. An object is one of the
        three MOBA problems, or any pymoo problem whose `pareto_front()` is known.
    algorithms : dict or list
        pymoo algorithm objects, which are copied for each run, or functions
        `algorithm(task, seed)`. `task` is a pymoo problem that logs every point given to
        `task.evaluate`, and ends the run once `task.n_evals` of them are spent.
    seeds : iterable of int
        Each algorithm runs once per seed.
    n_evals : int
        The budget of each run.
    form : {"ranks", "quantiles", "plain", "unconstrained"}
        How every algorithm sees a MOBA problem, as in `MOBAProblem.form`.
    checkpoints : int, optional
        Score each run at so many evenly spaced budgets: a row each, with a column `n_evals`.
    time_limit : float, optional
        Seconds after which a run is ended and scored on what it has found. Runs then take place
        in a separate process, so one that hangs or crashes is a row.
    keep_fronts : bool
        Add the columns F (the non-dominated objectives found), recall (the share of the exact
        front's points among them) and feasible_share (of the points evaluated).
    n_jobs, cache, progress
        As in `compare_solvers`.

    Returns
    -------
    DataFrame
        problem, algorithm, seed, hv_ratio, igd_plus, solve_time, error. A run that finds no
        feasible point has hv_ratio 0 and igd_plus inf. `solve_time` is that of the whole run.

    Examples
    --------
    >>> import numpy as np
    >>> import costfront as cf
    >>> def random_search(task, seed):
    ...     rng = np.random.default_rng(seed)
    ...     while True:
    ...         task.evaluate(rng.uniform(task.xl, task.xu, (100, task.n_var)))
    >>> table = cf.studies.compare_algorithms("moba/pima", random_search, seeds=[0, 1])
    >>> (table["hv_ratio"] > 0.99).tolist()
    [True, True]
    """
    n_evals = check_count("n_evals", n_evals)
    budgets = [n_evals]
    if checkpoints is not None:
        steps = min(check_count("checkpoints", checkpoints), n_evals)
        budgets = [n_evals * step // steps for step in range(1, steps + 1)]
    keep_fronts = check_flag("keep_fronts", keep_fronts)
    form = check_choice("form", form, FORMS)
    seeds = check_seeds(seeds)
    methods = label_methods("algorithms", algorithms)
    problems = build_problems(problems, Problem)

    rows = run_study(
        AlgorithmProtocol(form, budgets, keep_fronts),
        problems={name: _with_front(name, problem) for name, problem in problems.items()},
        methods=methods,
        seeds=seeds,
        time_limit=time_limit,
        n_jobs=n_jobs,
        cache=cache,
        progress=progress,
    )

    columns = ["problem", "algorithm", "seed"]
    if checkpoints is not None:
        columns.append("n_evals")
    columns += ["hv_ratio", "igd_plus"]
    if keep_fronts:
        columns += ["F", "recall", "feasible_share"]
    table = pd.DataFrame(rows, columns=[*columns, "solve_time", "error"])
    if keep_fronts:
        # As text, since pandas copies and compares attrs in most operations.
        table.attrs["exact_fronts"] = {
            name: _front_as_json(problem)
            for name, problem in problems.items()
            if problem.n_obj == 2
        }
    return table


def _with_front(name: str, problem: Problem) -> ProblemWithFront:
    front = problem.pareto_front()
    original = _without_form(problem)
    if isinstance(original, AbstentionProblem):
        if front is None:
            original.exact_front()  # raises, with the reason
        one_error = 1 / np.array(original.class_sizes)
        return ProblemWithFront(problem, ReferenceFront(front, one_error, complete=True))

    if front is None or not np.size(front):
        raise ValueError(
            f"{name} has no known front to measure against: its pareto_front() gives none. "
            "Give its class a method _calc_pareto_front."
        )
    front = np.reshape(front, (-1, problem.n_obj)).astype(float)
    return ProblemWithFront(problem, ReferenceFront(front))


def _front_as_json(problem: Problem) -> str:
    """A front of two objectives: the values of each under its name."""
    names = ("f1", "f2")
    if isinstance(_without_form(problem), BinaryProblem):
        names = ("false positive rate", "false negative rate")
    columns = np.reshape(problem.pareto_front(), (-1, 2)).T.tolist()
    return json.dumps(dict(zip(names, columns, strict=True)))


def _without_form(problem: Problem) -> Problem:
    return problem.problem if isinstance(problem, Form) else problem
