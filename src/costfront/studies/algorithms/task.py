"""The problem that an algorithm sees in a study."""

from typing import Any

import numpy as np
from pymoo.core.meta import Meta
from pymoo.core.problem import Problem

from costfront._typing import FloatArray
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
        with self._budget.lock:
            if self._clock.read() >= self._clock.limit:
                self._budget.end()
            super()._evaluate(X, out, *args, **kwargs)

    def _record(self, X: Any, out: dict[str, Any]) -> None:
        # Judging the points is the study's work, so the algorithm is not charged for it.
        reading = self._clock.read()
        self._archive.add(X, out["F"], _violation(self._inner, X, out))
        self._clock.rewind(reading)


def is_ours(problem: Problem) -> bool:
    """Whether it is a MOBA problem or a form of one, as no wrapper of pymoo's has changed it."""
    return isinstance(problem, AbstentionProblem | Form) and not isinstance(problem, Meta)


def _violation(problem: Problem, X: Any, out: dict[str, Any]) -> FloatArray:
    """Each point's total. The problem judges, whatever its form hides and wherever a run went."""
    G = out["G"]
    if isinstance(problem, Unconstrained) and is_ours(problem):
        _, G = problem.problem.evaluate(X)
    violation = G.clip(0).sum(axis=1)
    violation += (np.abs(out["H"]) - _EQUALITY_TOL).clip(0).sum(axis=1)

    # A threshold beyond the scores is still a rule. Elsewhere, such a point could beat the front.
    if not is_ours(problem) and problem.has_bounds() and X.ndim == 2:
        violation += np.maximum(problem.xl - X, X - problem.xu).clip(0).sum(axis=1)
    is_usable = np.isfinite(out["F"]).all(axis=1) & ~np.isnan(violation)
    return np.where(is_usable, violation, np.inf)
