"""The known front of each problem, as a table carries it to the figures."""

import json
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from costfront.catalog import get_problem, list_problems
from costfront.common.types import FloatArray
from costfront.multiobjective.dominance import thin
from costfront.multiobjective.indicators import ReferenceFront
from costfront.studies.algorithms.study_problems import StudyProblem, as_study_problem

_MOST_DRAWN = 2000  # points of a bound, which can have one for each row


class DrawnFront(NamedTuple):
    """A front of two objectives, with what a figure calls it and them."""

    F: FloatArray
    label: str
    objectives: tuple[str, ...] = ("f1", "f2")

    @classmethod
    def of(cls, problem: StudyProblem, reference: ReferenceFront | None) -> Self:
        objectives = problem.objective_names()
        if reference is None:
            return cls(np.empty((0, 2)), "exact front", objectives)
        if reference.is_bound:
            return cls(reference.F[thin(reference.F, _MOST_DRAWN)], "proven bound", objectives)
        return cls(reference.F, "exact front", objectives)


def attach_fronts(
    table: pd.DataFrame,
    problems: dict[str, StudyProblem],
    references: dict[str, ReferenceFront | None],
) -> None:
    """Store the fronts as text, since pandas copies and compares attrs in most operations."""
    fronts = {
        name: DrawnFront.of(one, references[name])
        for name, one in problems.items()
        if one.problem.n_obj == 2
    }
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
        problem = as_study_problem(get_problem(name))
        return DrawnFront.of(problem, problem.proven_front())
    return DrawnFront(np.empty((0, 2)), "exact front")
