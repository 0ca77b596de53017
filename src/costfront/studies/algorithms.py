"""pymoo algorithms, measured against the exact front."""

from collections.abc import Iterable
from numbers import Integral
from time import perf_counter
from typing import Any, NamedTuple

import joblib
import numpy as np
import pandas as pd

from costfront._checks import check_choice, check_count
from costfront._parallel import run_tasks
from costfront._typing import FloatArray
from costfront.moba.algorithms import convert_start, run
from costfront.moba.family import FORMS, AbstentionProblem
from costfront.moba.indicators import Yardstick, efficient
from costfront.studies.fingerprint import fingerprint
from costfront.studies.runs import Cache, Row, attempt, build_problems, labelled


class _Plan(NamedTuple):
    form: str
    budgets: list[int]
    cache: Cache


def compare_algorithms(
    problems: Any,
    algorithms: Any,
    *,
    seeds: Iterable[int] = range(10),
    n_evals: int = 2000,
    form: str = "ranks",
    checkpoints: int | None = None,
    n_jobs: int | None = None,
    cache: Cache = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Run every algorithm on every problem, with the same seeds and the same budget.

    A run is scored on the best of its first `n_evals` points, whatever its population keeps.
    The objectives are scaled so that the exact front spans the unit square, and the
    hypervolume's reference point is (1.1, 1.1).

    Parameters
    ----------
    problems : list, dict or DataFrame
        Names, paths of TOML files or `MOBAProblem` objects, as in `compare_solvers`.
    algorithms : dict or list
        pymoo algorithm objects. They are copied for each run.
    seeds : iterable of int
    n_evals : int
    form : {"ranks", "plain", "unconstrained"}
        How every algorithm sees the problem, as in `MOBAProblem.solve`.
    checkpoints : int, optional
        Score each run at so many evenly spaced budgets: a row each, with a column `n_evals`.
    n_jobs, cache, progress
        As in `compare_solvers`.

    Returns
    -------
    DataFrame
        problem, algorithm, seed, hv_ratio, igd_plus, solve_time, error. A run that finds no
        feasible point has hv_ratio 0 and igd_plus inf. `solve_time` is that of the whole run.
    """
    if isinstance(seeds, Integral):
        raise TypeError(f"seeds must be a list of seeds, such as range({seeds}).")
    if not (seeds := list(dict.fromkeys(check_count("A seed", seed, 0) for seed in seeds))):
        raise ValueError("seeds is empty. Pass one or more, such as range(10).")
    n_evals = check_count("n_evals", n_evals)
    steps = 1 if checkpoints is None else min(check_count("checkpoints", checkpoints), n_evals)
    budgets = [n_evals * step // steps for step in range(1, steps + 1)]
    plan = _Plan(check_choice("form", form, FORMS), budgets, cache)
    named = labelled("algorithms", algorithms, lambda algorithm: type(algorithm).__name__)
    built = build_problems(problems, AbstentionProblem)
    for problem in built.values():
        problem.pareto_front()  # once, here, and not in every worker
    keys = {label: cache and fingerprint(algorithm) for label, algorithm in named.items()}
    tasks = [
        ({"problem": name, "algorithm": label, "seed": seed}, problem, algorithm, plan, keys[label])
        for name, problem in built.items()
        for label, algorithm in named.items()
        for seed in seeds
    ]
    runs = run_tasks(_run, tasks, n_jobs=n_jobs, progress=progress, label="runs")
    columns = ["problem", "algorithm", "seed", "n_evals", "hv_ratio", "igd_plus", "solve_time"]
    table = pd.DataFrame([row for rows in runs for row in rows], columns=[*columns, "error"])
    return table.drop(columns="n_evals") if checkpoints is None else table


def _run(
    labels: Row, problem: AbstentionProblem, algorithm: Any, plan: _Plan, key: Any
) -> list[Row]:
    def search() -> list[Row]:
        budget = "n_eval", plan.budgets[-1]
        started = perf_counter()
        task, batches = problem.form(plan.form), []
        task.callback = lambda X, out: batches.append(np.array(X, ndmin=2))
        run(task, convert_start(algorithm, task), budget, seed=labels["seed"])
        tried = task.thresholds(np.vstack(batches))
        elapsed = perf_counter() - started
        return [
            {"n_evals": n, **_indicators(problem, tried[:n]), "solve_time": elapsed}
            for n in plan.budgets
        ]

    data = problem.__getstate__()
    if plan.cache:
        key = key, labels, joblib.hash(data, coerce_mmap=True), plan.form, plan.budgets
    failed = [{"n_evals": n} for n in plan.budgets]
    return [labels | row for row in attempt(plan.cache, key, search, failed)]


def _indicators(problem: AbstentionProblem, thresholds: FloatArray) -> Row:
    F, G = problem.evaluate(thresholds)
    F = F[(G <= 0).all(axis=1)]
    F = F[efficient(F)] if len(F) else F
    yardstick = Yardstick(problem.pareto_front(), 1 / np.array(problem.class_sizes))
    return {"hv_ratio": yardstick.hv_ratio(F), "igd_plus": yardstick.igd_plus(F)}
