"""The problems, methods and seeds of a study, checked and labelled before any run starts."""

import copy
import inspect
import pickle
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from numbers import Integral
from os import PathLike
from typing import Any, NamedTuple

import joblib
import pandas as pd
from pymoo.core.problem import Problem

from costfront._checks import check_count
from costfront.catalog import get_problem
from costfront.coslap.solvers.registry import solver_name


class Method(NamedTuple):
    """A solver or an algorithm, with the user's options for it and the parameters that it names."""

    thing: Any
    options: dict[str, Any]
    required: dict[str, bool]

    def copy(self) -> "Method":
        """One run's own copy, of as much as can be copied."""
        options = {name: _copied(value) for name, value in self.options.items()}
        return Method(_copied(self.thing), options, self.required)

    def offer(self, *, wanted: Mapping[str, bool] | None = None, **offers: Any) -> dict[str, Any]:
        """The options, with each offer that the signature names and the user has not set.

        An offer that is not `wanted` goes only to a function that cannot be called without it.
        """
        taken = {
            name: value
            for name, value in offers.items()
            if name in self.required and value is not None
            if self.required[name] or (wanted or {}).get(name, True)
        }
        options = taken | self.options
        if self.required.get("seed") and "seed" not in options:
            raise TypeError("This function needs a seed. Pass seeds=range(5), for example")
        return options


def _copied(value: Any) -> Any:
    with suppress(TypeError, pickle.PicklingError, copy.Error):  # an open file, say
        return copy.deepcopy(value)
    return value


def label_methods(what: str, items: Any) -> dict[str, Method]:
    """Each solver or algorithm under its label."""
    items = [items] if _has_options(items) else items
    named = _labelled(what, items, lambda item: solver_name(_method(item).thing))
    return {label: _method(item) for label, item in named.items()}


def _has_options(item: Any) -> bool:
    return isinstance(item, tuple) and len(item) == 2 and isinstance(item[1], dict)


def _method(item: Any) -> Method:
    thing, options = item if _has_options(item) else (item, {})
    try:
        parameters = list(inspect.signature(thing).parameters.values())
    except (TypeError, ValueError):  # a name, a pymoo algorithm or a compiled function
        parameters = []
    bound = getattr(thing, "keywords", {})  # by functools.partial
    required = {p.name: p.default is p.empty for p in parameters if p.name not in bound}
    return Method(thing, options, required)


def build_problems(problems: Any, kind: type) -> dict[str, Any]:
    """Each problem as an object, under its label."""
    if isinstance(problems, pd.DataFrame):
        problems = problems.index
    with joblib.parallel_config(backend="sequential"):  # or the preprocessor would use a cluster
        built = {
            label: get_problem(problem) if isinstance(problem, str | PathLike) else problem
            for label, problem in _labelled("problems", problems, _problem_name).items()
        }
    for label, problem in built.items():
        if not isinstance(problem, kind):
            raise TypeError(
                f"{label} is not a {'pymoo ' * (kind is Problem)}{kind.__name__}. compare_solvers "
                "takes coslap, sparse and l1 problems, and compare_algorithms takes moba, grouped "
                "and multiclass problems, or any other pymoo problem."
            )
    return built


def _problem_name(problem: Any) -> str:
    several_lines = type(problem).__str__ is Problem.__str__
    return problem.name() if several_lines else str(problem)


def _labelled(what: str, items: Any, name_of: Callable[[Any], str]) -> dict[str, Any]:
    """A dict as it is, or one item or many under their own names. Repeats are numbered."""
    if not isinstance(items, Mapping):
        many = isinstance(items, Iterable) and not isinstance(items, str)
        named, seen = {}, Counter[str]()
        for item in items if many else [items]:
            seen[name := name_of(item)] += 1
            named[name if seen[name] == 1 else f"{name} ({seen[name]})"] = item
        items = named
    if not items:
        raise ValueError(f"There are no {what} to compare. Pass one or more.")
    return dict(items)


def check_seeds(seeds: Iterable[int]) -> list[int]:
    """The distinct seeds, in order."""
    if isinstance(seeds, Integral):
        raise TypeError(f"seeds must be a list of seeds, such as range({seeds}).")
    if not (seeds := list(dict.fromkeys(check_count("A seed", seed, 0) for seed in seeds))):
        raise ValueError("seeds is empty. Pass one or more, such as range(10).")
    return seeds
