"""The problems, methods and seeds of a study, checked and labelled before any run starts."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral
from os import PathLike
from typing import Any, TypeAlias, TypeVar

import joblib
import pandas as pd

from costfront.catalog import get_problem, list_problems
from costfront.catalog.kinds import KINDS
from costfront.common.checks import check_count
from costfront.common.method import Method, as_method, has_options
from costfront.coslap.solvers.solve import solver_name
from costfront.multiobjective.pymoo_base import Problem

Item = TypeVar("Item")
OneOrMany: TypeAlias = Iterable[Item] | Mapping[str, Item] | Item  # a dict gives their labels
Named = str | PathLike[str]  # an instance of the suite, a kind, or a problem file


def label_methods(what: str, items: object) -> dict[str, Method]:
    """Each solver or algorithm under its label."""
    if has_options(items):
        items = [items]
    labelled = _labelled(what, items, lambda item: solver_name(as_method(item).optimizer))
    return {label: as_method(item) for label, item in labelled.items()}


def label_problems(problems: object) -> dict[str, Any]:
    """Each problem as it was given, under its label. A kind's name gives those of its instances."""
    if isinstance(problems, pd.DataFrame):
        problems = problems.index
    if not isinstance(problems, Mapping):
        problems = [name for item in _as_list(problems) for name in _instances(item)]
    return _labelled("problems", problems, _problem_name)


def build_problems(problems: object, kind: type | tuple[type, ...]) -> dict[str, Any]:
    """Each problem as an object, under its label."""
    built = label_problems(problems)
    with joblib.parallel_config(backend="sequential"):  # or the preprocessor would use a cluster
        for label, problem in built.items():
            if isinstance(problem, str | PathLike):
                built[label] = get_problem(problem)

    for label, problem in built.items():
        if not isinstance(problem, kind):
            raise TypeError(
                f"{label} is a {type(problem).__name__}. compare_solvers takes the convex "
                "problems, and compare_algorithms those of pymoo."
            )
    return built


def check_seeds(seeds: Iterable[int]) -> list[int]:
    """The distinct seeds, in order."""
    if isinstance(seeds, Integral):
        raise TypeError(f"seeds must be a list of seeds, such as range({seeds}).")
    checked = [check_count("A seed", seed, 0) for seed in seeds]
    if not checked:
        raise ValueError("seeds is empty. Pass one or more, such as range(10).")
    return list(dict.fromkeys(checked))


def _instances(problem: object) -> list[Any]:
    """All of the suite's instances if `problem` names a kind, such as "moba"; else `[problem]`."""
    if isinstance(problem, str) and problem.strip().lower() in KINDS:
        return list(list_problems(problem.strip().lower()).index)
    return [problem]


def _as_list(items: object) -> list[Any]:
    if isinstance(items, str) or not isinstance(items, Iterable):
        return [items]
    return list(items)


def _problem_name(problem: object) -> str:
    # pymoo's default `str` of a problem has several lines, which is too long for a label.
    if isinstance(problem, Problem) and "\n" in str(problem):
        return problem.name()
    return str(problem)


def _labelled(what: str, items: object, name_of: Callable[[Any], str]) -> dict[str, Any]:
    """The items by label. A dict keeps its keys; others get `name_of(item)`, numbered on repeat."""
    if isinstance(items, Mapping):
        labelled = dict(items)
    else:
        labelled = {}
        seen = Counter[str]()
        for item in _as_list(items):
            name = name_of(item)
            seen[name] += 1
            if seen[name] > 1:
                name = f"{name} ({seen[name]})"
            labelled[name] = item
    if not labelled:
        raise ValueError(f"There are no {what} to compare. Pass one or more.")
    return labelled
