"""The known front of each problem: what runs are measured against, and what figures draw."""

import json
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from pymoo.core.problem import Problem

from costfront._typing import FloatArray
from costfront.catalog import get_problem, list_problems
from costfront.moba.binary.problem import BinaryProblem
from costfront.moba.core.dominance import thin
from costfront.moba.core.forms import Form
from costfront.moba.core.indicators import ReferenceFront
from costfront.studies.algorithms.task import is_ours

_MOST_DRAWN = 2000  # points of a bound, which can have one for each row


def reference_front(name: str, problem: Problem) -> ReferenceFront:
    """The exact front or, past its limit, the proven bound."""
    original: Any = _without_form(problem)
    if is_ours(problem):
        one_error = 1 / np.array(original.class_sizes)
        return ReferenceFront(original.outer_front(), one_error, complete=True)

    front = problem.pareto_front()
    if front is None or not np.size(front):
        raise ValueError(
            f"{name} has no known front to measure against: its pareto_front() gives none. "
            "Give its class a method _calc_pareto_front."
        )
    return ReferenceFront(np.reshape(front, (-1, problem.n_obj)).astype(float))


class DrawnFront(NamedTuple):
    """A front of two objectives, with what a figure calls it and them."""

    F: FloatArray
    label: str
    objectives: tuple[str, str] = ("f1", "f2")

    @classmethod
    def of(cls, problem: Problem) -> Self:
        original: Any = _without_form(problem)
        exact = problem.pareto_front()
        if exact is None:
            bound = original.outer_front()
            front = cls(bound[thin(bound, _MOST_DRAWN)], "proven bound")
        else:
            front = cls(np.reshape(exact, (-1, 2)), "exact front")
        if isinstance(original, BinaryProblem):
            return front._replace(objectives=("false positive rate", "false negative rate"))
        return front


def attach_fronts(table: pd.DataFrame, problems: dict[str, Problem]) -> None:
    """Store the fronts as text, since pandas copies and compares attrs in most operations."""
    fronts = {name: DrawnFront.of(one) for name, one in problems.items() if one.n_obj == 2}
    table.attrs["exact_fronts"] = {
        name: json.dumps(dict(zip(front.objectives, front.F.T.tolist(), strict=True)))
        for name, front in fronts.items()
    }
    if bounds := [name for name, front in fronts.items() if front.label == "proven bound"]:
        table.attrs["bounds"] = bounds


def front_to_draw(table: pd.DataFrame, name: str) -> DrawnFront:
    """A problem's front: the table's own or, where `concat` has dropped that, the suite's."""
    stored = table.attrs.get("exact_fronts", {})
    if name in stored:
        columns = json.loads(stored[name])
        first, second = columns
        label = "proven bound" if name in table.attrs.get("bounds", ()) else "exact front"
        return DrawnFront(np.transpose(list(columns.values())), label, (first, second))
    if name in list_problems().index:
        return DrawnFront.of(get_problem(name))
    return DrawnFront(np.empty((0, 2)), "exact front")


def _without_form(problem: Problem) -> Problem:
    return problem.problem if isinstance(problem, Form) else problem
