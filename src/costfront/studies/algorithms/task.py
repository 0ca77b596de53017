"""The problem that an algorithm sees in a study."""

from typing import Any

import numpy as np
from pymoo.core.problem import Problem

from costfront._method import BudgetSpent
from costfront._typing import BoolArray
from costfront.moba.core.budget import BudgetedProblem
from costfront.moba.core.forms import Form, Unconstrained
from costfront.moba.core.problem import AbstentionProblem
from costfront.studies.algorithms.archive import RunArchive
from costfront.studies.runner.clock import Clock

_EQUALITY_TOL = 1e-4  # pymoo's tolerance for an equality constraint


class StudyTask(BudgetedProblem):
    """It gives every evaluation to the run's archive, and also ends the run at its time limit."""

    def __init__(self, inner: Problem, archive: RunArchive, clock: Clock) -> None:
        super().__init__(inner, archive.budgets[-1])
        self._archive = archive
        self._clock = clock

    def _evaluate(self, X: Any, out: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        if self._clock.read() >= self._clock.limit:
            raise BudgetSpent
        super()._evaluate(X, out, *args, **kwargs)

    def _record(self, X: Any, out: dict[str, Any]) -> None:
        # Judging the points is the study's work, so the algorithm is not charged for it.
        reading = self._clock.read()
        self._archive.add(X, out["F"], _feasible(self._inner, X, out))
        self._clock.rewind(reading)


def _feasible(problem: Problem, X: Any, out: dict[str, Any]) -> BoolArray:
    """The problem judges, whatever its form hides and wherever the algorithm went."""
    G = out["G"]
    if isinstance(problem, Unconstrained):
        _, G = problem.problem.evaluate(X)
    feasible = (G <= 0).all(axis=1)
    feasible &= (np.abs(out["H"]) <= _EQUALITY_TOL).all(axis=1)
    feasible &= np.isfinite(out["F"]).all(axis=1)

    # A threshold beyond the scores is still a rule. Elsewhere, such a point could beat the front.
    if not isinstance(problem, AbstentionProblem | Form) and problem.has_bounds() and X.ndim == 2:
        feasible &= ((problem.xl <= X) & (problem.xu >= X)).all(axis=1)
    return feasible
