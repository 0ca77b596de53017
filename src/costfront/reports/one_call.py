"""`benchmark`: the user's methods, their rivals and the report, in one call."""

import inspect
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from os import PathLike
from typing import Any

import pandas as pd

from costfront.common.checks import check_flag, listing
from costfront.common.method import Method
from costfront.common.types import Algorithm
from costfront.coslap.base import ConvexProblem
from costfront.coslap.solvers.solve import SolverWithOptions, find_solver
from costfront.multiobjective.pymoo_base import Problem
from costfront.reports.files import check_folder, report
from costfront.reports.rivals import default_rivals, published_rivals
from costfront.reports.sentences import failures
from costfront.studies.algorithms.compare import compare_algorithms, with_details
from costfront.studies.algorithms.published import checkpoints_to
from costfront.studies.analysis.checked_table import check_table
from costfront.studies.rivals import GRADIENT_RIVALS, RIVALS
from costfront.studies.runner.inputs import (
    Named,
    OneOrMany,
    build_problems,
    label_methods,
    label_problems,
)
from costfront.studies.solvers.compare import compare_solvers

Methods = OneOrMany[Algorithm | SolverWithOptions]

_FOR_ALGORITHMS = {"checkpoints": checkpoints_to(10**12), "keep_fronts": True, "n_jobs": -1}
_FOR_SOLVERS = {"trace": True, "details": True, "seeds": [0], "time_limit": 5}


def benchmark(
    problems: OneOrMany[Named | Problem | ConvexProblem] | pd.DataFrame,
    methods: Methods,
    folder: str | PathLike[str] = "results",
    *,
    rivals: Methods | bool = True,
    **options: object,
) -> pd.DataFrame:
    """Run your algorithms or solvers against the rivals, and write a report of the outcome.

    It prints where the report's page is. Finished runs are kept in the folder, so a call that was
    interrupted resumes, and one that is repeated runs nothing again.

    Parameters
    ----------
    problems : str, list, dict or DataFrame
        The name of a kind, such as "grouped" or "l1"; names of instances; or problems of your own.
        They are either all convex, for solvers, or all pymoo's, for algorithms.
    methods : dict or list
        Yours, as `studies.compare_algorithms` or `studies.compare_solvers` takes them.
    folder : path
        For the files of `report`, and for the cache.
    rivals : bool, dict or list
        An algorithm's rivals come from `studies.published` where that has the instance under the
        same protocol. Elsewhere, and for solvers always, each is run here on the problems that it
        takes. False leaves them out, and methods, or the names of some rivals, replace them.
    **options
        Those of the study, such as `seeds` or `n_evals`. By default algorithms run on all cores.
        Solvers run one at a time, with a trace, the seed 0 and a `time_limit` of 5 seconds.

    Returns
    -------
    DataFrame
        The study's table of all runs, with a column is_rival.

    Examples
    --------
    >>> import costfront as cf
    >>> mine = {"mine": cf.paper_nsga2()}
    >>> table = cf.benchmark("grouped/cmc-age", mine, seeds=range(2), n_evals=200, n_jobs=1)
    The report is at ...index.html
    >>> table.groupby("is_rival")["algorithm"].nunique().tolist()
    [1, 12]
    """
    folder = check_folder(folder)
    given = label_problems(problems)
    built = build_problems(given, (Problem, ConvexProblem))
    convex = [name for name, problem in built.items() if isinstance(problem, ConvexProblem)]
    if 0 < len(convex) < len(built):
        raise TypeError(
            f"{listing(convex, 3)} are for solvers, and the other problems for algorithms. Call "
            "benchmark once for each, with a folder of its own."
        )
    column = "solver" if convex else "algorithm"
    study: Callable[..., pd.DataFrame] = compare_solvers if convex else with_details
    settings = _settings(column, {"cache": folder / "cache"} | options)
    own = _as_given(label_methods("methods", methods), column)

    # Problems with the same rivals share a study. Where a front is not known, all runs of a
    # problem must be in one study, since they are scored against the best that any found.
    tables: list[pd.DataFrame] = []
    if isinstance(rivals, bool) and check_flag("rivals", rivals):
        stored = {} if convex else published_rivals(given, built, settings)
        tables += stored.values()
        to_run = {name: {} if name in stored else default_rivals(built[name]) for name in built}
    else:
        chosen = _as_given(label_methods("rivals", rivals), column) if rivals else {}
        to_run = dict.fromkeys(built, chosen)
    groups = defaultdict(list)
    for name, its_rivals in to_run.items():
        groups[tuple(its_rivals)].append(name)

    def rival_label(name: str) -> str:
        return rival_label(f"{name} (rival)") if name in own else name

    tables = [table.assign(**{column: table[column].map(rival_label)}) for table in tables]
    for names in groups.values():
        others = {rival_label(name): rival for name, rival in to_run[names[0]].items()}
        if others and settings["progress"]:
            print(f"The rivals run here too on {listing(names, 3)}.", file=sys.stderr)
        tables.insert(0, study({name: built[name] for name in names}, own | others, **settings))

    table = _joined(tables, list(built), column, list(own))
    for sentence, errors in failures(check_table(table), list(own)):
        print(sentence, errors[0], file=sys.stderr)
    print(f"The report is at {report(table, folder)}")
    return table


def _settings(column: str, options: Mapping[str, object]) -> dict[str, Any]:
    """Every option of the study: the user's, else ours, else the study's own default."""
    study: Callable[..., object] = compare_solvers if column == "solver" else compare_algorithms
    _, _, *parameters = inspect.signature(study).parameters.values()
    defaults = {parameter.name: parameter.default for parameter in parameters}
    if unknown := options.keys() - defaults.keys():
        raise TypeError(
            f"A study of {column}s has no option {listing(sorted(unknown))}. It takes rivals, "
            f"{', '.join(defaults)}."
        )
    settings: dict[str, Any] = (
        defaults | (_FOR_SOLVERS if column == "solver" else _FOR_ALGORITHMS) | dict(options)
    )
    for name in settings.keys() & {"seeds", "checkpoints"}:
        if isinstance(settings[name], Iterator):  # which only the first study could read
            settings[name] = list(settings[name])
    return settings


def _as_given(methods: dict[str, Method], column: str) -> dict[str, Any]:
    """Pairs of a method and its options. A wrong name is refused here, before anything has run."""
    algorithms = RIVALS | GRADIENT_RIVALS
    pairs = {}
    for label, method in methods.items():
        optimizer = method.optimizer
        if column == "solver":
            find_solver(optimizer)
        elif isinstance(optimizer, str):
            if optimizer not in algorithms:
                raise ValueError(
                    f"No rival algorithm is named {optimizer!r}. Pass a pymoo algorithm, a "
                    f"function, or one of {listing(algorithms, len(algorithms))}."
                )
            optimizer = algorithms[optimizer]
        pairs[label] = optimizer, method.options
    return pairs


def _joined(
    tables: list[pd.DataFrame], problems: list[str], column: str, own: list[str]
) -> pd.DataFrame:
    """One table in the order of the problems, which keeps what the figures need of each part."""
    table = pd.concat([part.dropna(axis=1, how="all") for part in tables], ignore_index=True)
    table = table.reindex(columns=list(dict.fromkeys(name for part in tables for name in part)))
    table["is_rival"] = ~table[column].isin(own)
    position = table["problem"].map({name: k for k, name in enumerate(problems)})
    table = table.iloc[position.argsort(kind="stable")].reset_index(drop=True)
    table.attrs = {}
    for part in tables:
        for key, found in part.attrs.items():
            before = table.attrs.get(key, type(found)())
            table.attrs[key] = before | found if isinstance(found, dict) else before + found
    return table
