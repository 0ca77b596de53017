"""Multi-objective algorithms, measured against the known front."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from costfront.common.checks import check_choice, check_count, check_flag
from costfront.common.types import Algorithm
from costfront.multiobjective.forms import FORM_NAMES, FormName
from costfront.multiobjective.pymoo_base import Problem
from costfront.studies.algorithms.drawn_fronts import attach_fronts
from costfront.studies.algorithms.protocol import AlgorithmProtocol, Contest
from costfront.studies.algorithms.study_problems import as_study_problem
from costfront.studies.algorithms.unproven_fronts import KNOWN, reference_for
from costfront.studies.runner.cache import CachePath
from costfront.studies.runner.fingerprint import versions
from costfront.studies.runner.inputs import (
    Named,
    OneOrMany,
    build_problems,
    check_seeds,
    label_methods,
)
from costfront.studies.runner.runs import run_study

_DETAILS = ["first_feasible", "versions"]


def compare_algorithms(
    problems: OneOrMany[Named | Problem] | pd.DataFrame,
    algorithms: OneOrMany[Algorithm | None],
    *,
    seeds: Iterable[int] = range(10),
    n_evals: int | Callable[[Any], int] = 10_000,
    form: FormName = "scrambled",
    checkpoints: int | Iterable[int] | None = None,
    time_limit: float | None = None,
    keep_fronts: bool = False,
    details: bool = False,
    n_jobs: int | None = None,
    cache: CachePath = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Run every algorithm on every problem, with the same seeds and the same budget.

    The defaults are the protocol of `published`, so the two tables can be joined.
    A run is scored on the best of its first `n_evals` points, whatever its population keeps.
    The objectives are scaled so that the exact front spans 0 to 1 in each, and the hypervolume's
    reference point is 1.1 in each. Past the exact limit, `outer_front()` stands for the front.
    `problem.gap` measures the objectives as they are, so hv_ratio is not 1 - gap.

    Parameters
    ----------
    problems : list, dict or DataFrame
        Names, paths of TOML files or objects, as in `compare_solvers`. An object is one of the
        suite's kinds, or any pymoo problem. One with no known front is scored against the best
        points that this call's runs found, so run all its algorithms in one call.
    algorithms : dict or list
        pymoo algorithm objects, which are copied for each run, or functions
        `algorithm(task, seed)`. `task` is a pymoo problem that logs every point given to
        `task.evaluate`, and ends the run once `task.n_evals` of them are spent. A point with its
        gradients costs two. The task has no front, and does not lead to the problem behind it.
    seeds : iterable of int
        Each algorithm runs once per seed.
    n_evals : int or callable
        The budget of each run, or a function that gives it for a problem.
    form : {"ranks", "quantiles", "scrambled", "plain", "unconstrained"}
        How every algorithm sees a problem of ours, as in its `form`. "scrambled" is drawn
        from each run's seed.
    checkpoints : int or list of int, optional
        Score each run at so many evenly spaced evaluations, or at those listed and at its budget.
        Each gives a row. Those past the budget are left out.
    time_limit : float, optional
        Seconds after which a run is ended and scored on what it has found. Runs then take place
        in a separate process, so one that hangs or crashes is a row.
    keep_fronts : bool
        Add the columns F (the non-dominated objectives found), recall (the share of the exact
        front's points among them) and feasible_share (of the points evaluated).
    details : bool
        Add the columns first_feasible (the evaluation that first met the constraints, or NaN) and
        versions. With `keep_fronts`, also X: the thresholds of each row of F, or the variables of
        a problem that has none.
    n_jobs, cache, progress
        As in `compare_solvers`.

    Returns
    -------
    DataFrame
        problem, algorithm, seed, and n_evals, at which the row was scored. Then hv_ratio, igd_plus
        and violation, the least total violation seen: a run with no feasible point has 0, inf and
        more than 0. Then solve_time, of the whole run, and error. Last comes the protocol: form,
        budget, n_evals_made, a checksum of the evaluations, which copies of one run share, and
        reference: "known front" or "best found", with a checksum unless we proved that front.

    Examples
    --------
    >>> import numpy as np
    >>> import costfront as cf
    >>> def random_search(task, seed):
    ...     rng = np.random.default_rng(seed)
    ...     while True:
    ...         task.evaluate(rng.uniform(task.xl, task.xu, (100, task.n_var)))
    >>> table = cf.studies.compare_algorithms("moba/pima", random_search, seeds=[0, 1])
    >>> (table["hv_ratio"] > 0.98).tolist()
    [True, True]
    """
    table = with_details(
        problems,
        algorithms,
        seeds=seeds,
        n_evals=n_evals,
        form=form,
        checkpoints=checkpoints,
        time_limit=time_limit,
        keep_fronts=keep_fronts,
        details=details,
        n_jobs=n_jobs,
        cache=cache,
        progress=progress,
    )
    return table if details else table.drop(columns=_DETAILS)


def with_details(
    problems: object,
    algorithms: object,
    *,
    seeds: Iterable[int],
    n_evals: Any,
    form: FormName,
    checkpoints: Any,
    keep_fronts: bool,
    details: bool,
    **running: Any,
) -> pd.DataFrame:
    """The same table, always with the small columns of `details`. Only X, the large one, needs it.

    `running` holds the rest of `run_study`'s arguments.
    """
    keep_fronts = check_flag("keep_fronts", keep_fronts)
    keep_points = check_flag("details", details) and keep_fronts
    protocol = AlgorithmProtocol(check_choice("form", form, FORM_NAMES), keep_fronts, keep_points)
    checkpoints = _check_checkpoints(checkpoints)
    seeds = check_seeds(seeds)
    methods = label_methods("algorithms", algorithms)
    built = build_problems(problems, Problem)
    studied = {name: as_study_problem(problem) for name, problem in built.items()}
    forms = {name: problem.form_name(protocol.form) for name, problem in studied.items()}
    budgets = {name: budgets_of(name, one, n_evals, checkpoints) for name, one in built.items()}
    references = {name: problem.proven_front() for name, problem in studied.items()}
    runs = run_study(
        protocol,
        problems={name: Contest(studied[name], references[name], budgets[name]) for name in built},
        methods=methods,
        seeds=seeds,
        **running,
    )

    scored_against = dict.fromkeys(built, KNOWN)
    for name in [name for name, reference in references.items() if reference is None]:
        own = [row for row in runs if row["problem"] == name and "F" in row]
        sample = studied[name].sample_of_front()
        front, label = reference_for(own, sample, built[name].n_var, budgets[name][-1])
        scored_against[name] = label
        if sample is not None:
            references[name] = front
        for row in own:
            row |= protocol.indicators(front, row["F"])

    software = versions("pymoo", "numpy", "moocore", "cma")
    rows = []
    for row in runs:
        name = row["problem"]
        row = row | {"form": forms[name], "budget": budgets[name][-1], "versions": software}
        row["reference"] = scored_against[name]
        if "n_evals" in row:
            rows.append(row)
        else:  # a run that failed
            rows += [row | {"n_evals": budget} for budget in budgets[name]]

    table = pd.DataFrame(rows, columns=_columns(protocol))
    if protocol.keep_fronts:
        attach_fronts(table, studied, references)
    if callable(n_evals):  # for the figures' axis of evaluations per variable
        table.attrs["n_var"] = {name: problem.n_var for name, problem in built.items()}
    return table


def _check_checkpoints(checkpoints: Any) -> int | list[int] | None:
    if checkpoints is None:
        return None
    if isinstance(checkpoints, str) or not np.iterable(checkpoints):
        return check_count("checkpoints", checkpoints)
    return sorted({check_count("A checkpoint", _whole(each)) for each in checkpoints})


def budgets_of(name: str, problem: Problem, n_evals: Any, checkpoints: object) -> list[int]:
    """The evaluations at which a run is scored. The last is its budget."""
    checkpoints = _check_checkpoints(checkpoints)
    if callable(n_evals):
        budget = check_count(f"n_evals for {name}", _whole(n_evals(problem)))
    else:
        budget = check_count("n_evals", n_evals)
    if isinstance(checkpoints, int):
        steps = min(checkpoints, budget)
        return [budget * step // steps for step in range(1, steps + 1)]
    return [*(each for each in checkpoints or () if each < budget), budget]


def _whole(number: object) -> Any:
    """An integer for a float that is one, as 1e4 is."""
    if isinstance(number, float) and number.is_integer():
        return int(number)
    return number


def _columns(protocol: AlgorithmProtocol) -> list[str]:
    columns = ["problem", "algorithm", "seed", "n_evals", "hv_ratio", "igd_plus", "violation"]
    if protocol.keep_fronts:
        columns += ["F", "recall", "feasible_share"]
    columns += ["solve_time", "error", "form", "budget", "n_evals_made", "checksum", "reference"]
    columns += _DETAILS
    if protocol.keep_points:
        columns.append("X")
    return columns
