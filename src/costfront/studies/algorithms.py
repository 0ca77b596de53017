"""Multi-objective algorithms, measured against the known front."""

import copy
import json
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pymoo.core.algorithm import Algorithm
from pymoo.core.problem import Problem
from pymoo.termination.max_gen import MaximumGenerationTermination

from costfront._checks import check_choice, check_count, check_flag
from costfront._conditions import restoring_filters
from costfront._typing import BoolArray
from costfront.moba.binary.problem import BinaryProblem
from costfront.moba.core.algorithms import convert_start, run
from costfront.moba.core.forms import FORMS, Form, Unconstrained
from costfront.moba.core.indicators import Yardstick
from costfront.moba.core.problem import AbstentionProblem
from costfront.studies.counted import Checkpoint, Counted, Log
from costfront.studies.runner.cache import Cache
from costfront.studies.runner.clock import BudgetSpent, Clock
from costfront.studies.runner.entrants import Method, build_problems, check_seeds, label_methods
from costfront.studies.runner.runs import Row, run_study

_EQUAL = 1e-4  # pymoo's tolerance for an equality constraint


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
    cache: Cache = None,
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
    steps = 1 if checkpoints is None else min(check_count("checkpoints", checkpoints), n_evals)
    budgets = [n_evals * step // steps for step in range(1, steps + 1)]
    keep_fronts = check_flag("keep_fronts", keep_fronts)
    protocol = _Protocol(check_choice("form", form, FORMS), budgets, keep_fronts)
    seeds, methods = check_seeds(seeds), label_methods("algorithms", algorithms)
    courses = {name: _course(name, p) for name, p in build_problems(problems, Problem).items()}
    rows = run_study(
        protocol,
        problems=courses,
        methods=methods,
        seeds=seeds,
        time_limit=time_limit,
        n_jobs=n_jobs,
        cache=cache,
        progress=progress,
    )
    columns = ["problem", "algorithm", "seed", *["n_evals"] * (checkpoints is not None)]
    columns += ["hv_ratio", "igd_plus", *["F", "recall", "feasible_share"] * keep_fronts]
    table = pd.DataFrame(rows, columns=[*columns, "solve_time", "error"])
    if keep_fronts:  # as text, since pandas copies and compares attrs in most operations
        planar = {name: c.problem for name, c in courses.items() if c.problem.n_obj == 2}
        table.attrs["exact_fronts"] = {name: _as_text(p) for name, p in planar.items()}
    return table


def _as_text(problem: Problem) -> str:
    """A front of two objectives in JSON: the values of each under its name."""
    rates = isinstance(problem.problem if isinstance(problem, Form) else problem, BinaryProblem)
    names = ("false positive rate", "false negative rate") if rates else ("f1", "f2")
    columns = np.reshape(problem.pareto_front(), (-1, 2)).T.tolist()
    return json.dumps(dict(zip(names, columns, strict=True)))


class _Course(NamedTuple):
    """A problem with its front, which is found once and not in every worker."""

    problem: Problem
    yardstick: Yardstick


def _course(name: str, problem: Problem) -> _Course:
    front = problem.pareto_front()
    own = problem.problem if isinstance(problem, Form) else problem
    if isinstance(own, AbstentionProblem):
        if front is None:
            own.exact_front()  # raises, with the reason
        return _Course(problem, Yardstick(front, 1 / np.array(own.class_sizes), complete=True))
    if front is None or not np.size(front):
        raise ValueError(
            f"{name} has no known front to measure against: its pareto_front() gives none. "
            "Give its class a method _calc_pareto_front."
        )
    return _Course(problem, Yardstick(np.reshape(front, (-1, problem.n_obj)).astype(float)))


class _Protocol(NamedTuple):
    form: str
    budgets: list[int]
    keep_fronts: bool
    column: str = "algorithm"

    def failed(self) -> list[Row]:
        return [{"n_evals": n} for n in self.budgets]

    def run(self, course: _Course, method: Method, seed: int, clock: Clock) -> list[Row]:
        problem, log = course.problem, Log(course.problem.n_obj, self.budgets, clock)
        ours = isinstance(problem, AbstentionProblem)
        inner = problem.form(self.form) if ours else copy.deepcopy(problem)
        task = Counted(inner, partial(_feasible, inner), log)
        if callable(method.thing) and not isinstance(method.thing, type):
            method = method.copy()
            search = partial(method.thing, task, **method.offer(seed=seed))
        else:
            algorithm = convert_start(method.thing, inner) if ours else method.thing
            search = partial(_minimize, task, algorithm, log, **{"seed": seed} | method.options)
        with clock.running():
            with suppress(BudgetSpent), restoring_filters():
                if isinstance(search(), Algorithm) and not log.count:
                    raise TypeError(
                        "The function returned a pymoo algorithm without running it. Run it with "
                        "pymoo.optimize.minimize(task, algorithm, ('n_eval', task.n_evals), "
                        "seed=seed)"
                    )
            seconds = clock.read()
        return [
            {"n_evals": n, "solve_time": seconds} | self._score(course.yardstick, reached)
            for n, reached in zip(self.budgets, log.checkpoints(), strict=True)
        ]

    def _score(self, yardstick: Yardstick, reached: Checkpoint) -> Row:
        F = reached.F
        row = {"hv_ratio": yardstick.hv_ratio(F), "igd_plus": yardstick.igd_plus(F)}
        if self.keep_fronts:
            return row | reached._asdict() | {"recall": yardstick.recall(F)}
        return row


def _minimize(task: Counted, algorithm: Any, log: Log, **options: Any) -> None:
    ended = run(task, algorithm, ("n_eval", task.n_evals), **options).algorithm
    # RVEA turns the budget into generations, and too few of them.
    if isinstance(ended.termination, MaximumGenerationTermination):
        before = -1
        while before < log.count < task.n_evals and not ended.termination.force_termination:
            before = log.count
            with np.errstate(divide="ignore", invalid="ignore"):
                ended.next()


def _feasible(problem: Problem, X: Any, out: dict[str, Any]) -> BoolArray:
    """The problem judges, whatever its form hides and wherever the algorithm went."""
    G = problem.problem.evaluate(X)[1] if isinstance(problem, Unconstrained) else out["G"]
    met = (G <= 0).all(1) & (abs(out["H"]) <= _EQUAL).all(1) & np.isfinite(out["F"]).all(1)
    # A threshold beyond the scores is still a rule. Elsewhere, such a point could beat the front.
    if not isinstance(problem, AbstentionProblem | Form) and problem.has_bounds() and X.ndim == 2:
        met &= ((problem.xl <= X) & (problem.xu >= X)).all(1)
    return met
