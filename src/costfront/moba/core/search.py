"""Search a form of a problem with an algorithm, and collect the rules that it found."""

from typing import Any

import numpy as np
from pymoo.core.algorithm import Algorithm
from pymoo.core.problem import Problem

from costfront._typing import FloatArray
from costfront.moba.core.algorithms import convert_start, run
from costfront.moba.core.forms import Quantiles
from costfront.moba.core.space import RuleSpace

_ROOM = 2**14  # rules taken in before the dominated ones are dropped


def search(
    task: Problem, space: RuleSpace, algorithm: Any, termination: Any, **options: Any
) -> tuple[FloatArray, list[Any]]:
    """The thresholds of the rules that were found, and pymoo's history."""
    algorithm = convert_start(algorithm, task)
    if isinstance(task, Quantiles):
        archive = _Archive(space)
        task.callback = archive
        result = run(task, algorithm, termination, **options)
        task.callback = None
        thresholds = archive.thresholds()
    else:  # as in the paper
        result = run(task, algorithm, termination, **options)
        thresholds = _last_points(result.algorithm)
    return thresholds, list(result.history or ())


def _last_points(algorithm: Algorithm) -> FloatArray:
    """The last population, and whatever else the algorithm holds as its optimum."""
    held = [members for members in (algorithm.pop, algorithm.opt) if members is not None]
    return np.array([member.X for members in held for member in members])


class _Archive:
    """A form's callback that keeps the best feasible rules tried, in bounded memory."""

    def __init__(self, space: RuleSpace) -> None:
        self.space = space
        self.batches = [np.empty((0, space.n_var))]
        self.room = _ROOM

    def __call__(self, X: FloatArray, out: dict[str, Any]) -> None:
        tried = np.atleast_2d(out["thresholds"])
        if "G" in out:
            tried = tried[(np.atleast_2d(out["G"]) <= 0).all(axis=1)]
        self.batches.append(tried)
        self.room -= len(tried)
        if self.room < 0:
            best = self.space.efficient(self.space.lines.locate(self.thresholds()))
            self.batches = [self.space.lines.thresholds(best)]
            self.room = max(_ROOM, len(best))

    def thresholds(self) -> FloatArray:
        """A row for each rule that is kept."""
        return np.vstack(self.batches)
