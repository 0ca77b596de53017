"""A safe way to run any pymoo algorithm."""

import copy
from numbers import Real
from typing import Any

import numpy as np
from pymoo.core.algorithm import Algorithm
from pymoo.core.population import Population
from pymoo.core.result import Result
from pymoo.optimize import minimize
from pymoo.util.misc import termination_from_tuple

from costfront.common.global_state import restoring_filters
from costfront.common.types import Termination
from costfront.multiobjective.forms import View
from costfront.multiobjective.pymoo_base import Problem


def check_algorithm(algorithm: object) -> Algorithm:
    """Return a pymoo algorithm that is ready for a new problem."""
    if not isinstance(algorithm, Algorithm):
        raise TypeError(
            "Expected a pymoo algorithm object, such as NSGA2(), or a function "
            f"algorithm(task, seed). Got {algorithm!r}."
        )
    if algorithm.problem is not None:
        raise ValueError(
            "This algorithm is already set up for a problem, and pymoo would go on with that one. "
            "Pass a new algorithm object."
        )
    return algorithm


def check_termination(termination: object) -> Any:
    """Return one of pymoo's objects, or None for its default."""
    if isinstance(termination, Real):
        raise TypeError(f'termination needs a unit: ("n_gen", {termination}) or ("n_eval", ...).')
    return termination_from_tuple(termination)


def run(
    problem: Problem, algorithm: Any, termination: Termination | None, **options: Any
) -> Result:
    """pymoo's `minimize`, on a copy of the algorithm."""
    termination = check_termination(termination)
    # Some algorithms switch all warnings off for good, or divide by a front's zero width.
    with restoring_filters(), np.errstate(divide="ignore", invalid="ignore"):
        return minimize(problem, check_algorithm(algorithm), termination, **options)


def convert_start(algorithm: Any, view: View) -> Any:
    """The algorithm, or a copy whose given start is in the form's variables and not yet scored."""
    start = getattr(getattr(algorithm, "initialization", None), "sampling", None)
    if not isinstance(start, np.ndarray):  # a Population is one too
        return algorithm
    algorithm = copy.deepcopy(algorithm)
    points = np.array(_in_variables(start, view), dtype=np.float64)
    # pymoo's operators make NaN of a point outside the box.
    algorithm.initialization.sampling = points.clip(view.xl, view.xu)
    return algorithm


def _in_variables(start: Any, view: View) -> Any:
    """A start is in the problem's own variables, or is a population that noted them beside X."""
    if not isinstance(start, Population):
        return view.encode(start)
    key = view.original.noted_as
    if any(member.get(key) is None for member in start):
        return view.encode(start.get("X"))
    if np.array_equal(view.decode(start.get("X")), start.get(key)):  # from this very form
        return start.get("X")
    return view.encode(start.get(key))
