"""The problem that an algorithm sees in a study: it counts evaluations and keeps the best."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from pymoo.core.problem import Problem

from costfront._typing import BoolArray, FloatArray
from costfront.moba.core.indicators import efficient
from costfront.studies.runner.clock import BudgetSpent, Clock

Judge = Callable[[Any, dict[str, Any]], BoolArray]  # which of these points are feasible
_WAITING = 4096  # points that may wait for the dominance filter


class Checkpoint(NamedTuple):
    """The non-dominated feasible objectives so far, and the feasible share of the points."""

    F: FloatArray
    feasible_share: float


class Log:
    """What a run has found at each of some rising numbers of evaluations."""

    def __init__(self, n_obj: int, budgets: Sequence[int], clock: Clock) -> None:
        self.budgets, self.clock = budgets, clock
        self.count = self._feasible = self._room = 0
        self._batches = [np.empty((0, n_obj))]
        self._reached: list[Checkpoint] = []

    def add(self, F: FloatArray, feasible: BoolArray) -> None:
        while len(F):
            due = self.budgets[len(self._reached)] - self.count
            self._batches.append(F[:due][feasible[:due]])
            self.count += len(F[:due])
            self._feasible += len(self._batches[-1])
            self._room += len(F[:due])
            if len(F) >= due or self._room > max(_WAITING, len(self._batches[0])):
                with self.clock.stopped():
                    now = self._filter()
                self._reached += [now] * (len(F) >= due)
            F, feasible = F[due:], feasible[due:]

    def checkpoints(self) -> list[Checkpoint]:
        """One per budget. A run that ended early stands where it ended."""
        missing = len(self.budgets) - len(self._reached)
        return self._reached + ([self._filter()] * missing if missing else [])

    def _filter(self) -> Checkpoint:
        F = np.vstack(self._batches)
        self._batches, self._room = [F[efficient(F)] if len(F) else F], 0
        return Checkpoint(self._batches[0], self._feasible / max(self.count, 1))


class Counted(Problem):
    """A pymoo problem with a budget of `n_evals` evaluations. It is otherwise the one it wraps."""

    def __init__(self, inner: Problem, judge: Judge, log: Log) -> None:
        self._inner, self._judge, self._log = inner, judge, log
        shape = ("n_var", "n_obj", "n_ieq_constr", "n_eq_constr", "vtype", "requires_kwargs")
        super().__init__(**{name: getattr(inner, name) for name in shape})
        self.xl, self.xu, self.n_evals = _own(inner.xl), _own(inner.xu), log.budgets[-1]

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
        X = X if isinstance(X, np.ndarray | dict) else np.array(X)
        return super().evaluate(X, *args, **kwargs)

    def _evaluate(self, X: Any, out: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        log = self._log
        room = self.n_evals - log.count
        if room == 0 or log.clock.read() >= log.clock.limit:
            raise BudgetSpent
        asked = sorted({"F", "G", "H", *out})
        out |= self._inner.evaluate(
            X[:room], *args, return_values_of=asked, return_as_dictionary=True, **kwargs
        )
        now = log.clock.read()
        log.add(out["F"], self._judge(X[:room], out))
        log.clock.rewind(now)
        if len(X) > room:
            raise BudgetSpent


def _own(bound: Any) -> Any:
    return None if bound is None else bound.copy()
