"""The problem that an algorithm sees in a study: it counts evaluations, and ends the run."""

import copy
from typing import Any, Self

import numpy as np
from pymoo.core.problem import Problem

from costfront._method import BudgetSpent
from costfront._typing import BoolArray
from costfront.moba.core.forms import Form, Unconstrained
from costfront.moba.core.problem import AbstentionProblem
from costfront.studies.algorithms.archive import RunArchive
from costfront.studies.runner.clock import Clock

_EQUALITY_TOL = 1e-4  # pymoo's tolerance for an equality constraint


class BudgetedProblem(Problem):
    """A pymoo problem with a budget of `n_evals` evaluations. It is otherwise the one it wraps."""

    def __init__(self, inner: Problem, archive: RunArchive, clock: Clock) -> None:
        self._inner = inner
        self._archive = archive
        self._clock = clock
        shape = ("n_var", "n_obj", "n_ieq_constr", "n_eq_constr", "vtype", "requires_kwargs")
        super().__init__(**{name: getattr(inner, name) for name in shape})
        # Copies, so that an algorithm cannot move the bounds that it is judged by.
        self.xl = copy.copy(inner.xl)
        self.xu = copy.copy(inner.xu)
        self.n_evals = archive.budgets[-1]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._inner, name)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self  # a copy would have a budget of its own

    def __getstate__(self) -> Any:
        raise TypeError("Evaluations in another process cannot be counted. Use the study's n_jobs.")

    def name(self) -> str:
        return self._inner.name()

    def pareto_front(self, *args: Any, **kwargs: Any) -> Any:
        return self._inner.pareto_front(*args, **kwargs)

    def pareto_set(self, *args: Any, **kwargs: Any) -> Any:
        return self._inner.pareto_set(*args, **kwargs)

    def evaluate(self, X: Any, *args: Any, **kwargs: Any) -> Any:
        """As in pymoo, and one point or several may be any sequence, as other libraries pass."""
        if not isinstance(X, np.ndarray | dict):
            X = np.array(X)
        return super().evaluate(X, *args, **kwargs)

    def _evaluate(self, X: Any, out: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        remaining = self.n_evals - self._archive.n_evals
        if remaining == 0 or self._clock.read() >= self._clock.limit:
            raise BudgetSpent
        counted = X[:remaining]
        asked = sorted({"F", "G", "H", *out})
        out |= self._inner.evaluate(
            counted, *args, return_values_of=asked, return_as_dictionary=True, **kwargs
        )

        # Judging the points is the study's work, so the algorithm is not charged for it.
        reading = self._clock.read()
        self._archive.add(out["F"], _feasible(self._inner, counted, out))
        self._clock.rewind(reading)
        if len(X) > remaining:
            raise BudgetSpent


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
