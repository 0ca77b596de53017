"""A search with a budget of evaluations, for studies and for `solve` alike."""

import copy
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn

import numpy as np
from pymoo.core.algorithm import Algorithm
from pymoo.core.problem import Problem
from pymoo.termination.max_gen import MaximumGenerationTermination

from costfront.common.global_state import restoring_filters
from costfront.common.method import BudgetSpent, BudgetSpentInThread, Method
from costfront.multiobjective.forms import SharingCopies
from costfront.multiobjective.run_pymoo import run

Record = Callable[[Any, dict[str, Any]], None]


def cost_of(out: dict[str, Any]) -> int:
    """The evaluations that a point costs: two with its gradients, and one without."""
    return 1 if out.keys().isdisjoint(("dF", "dG", "dH")) else 2


class Budget:
    """The evaluations that a run may make. All copies of its task, and all threads, draw on it."""

    def __init__(self, n_evals: int) -> None:
        self.remaining = n_evals
        self.lock = threading.RLock()
        self._owner = threading.get_ident()

    def end(self) -> NoReturn:
        """End the run."""
        if threading.get_ident() == self._owner:
            raise BudgetSpent
        raise BudgetSpentInThread


class BudgetedProblem(SharingCopies):
    """A pymoo problem with a budget of `n_evals` evaluations. It is otherwise the one it wraps.

    It hands each batch of points, with their values, to `record`.
    """

    def __init__(self, inner: Problem, n_evals: int, record: Record) -> None:
        self._inner = inner
        self._record = record
        self._budget = Budget(n_evals)
        shape = ("n_var", "n_obj", "n_ieq_constr", "n_eq_constr", "vtype", "requires_kwargs")
        super().__init__(**{name: getattr(inner, name) for name in shape})
        # Copies, so that an algorithm cannot move the bounds that it is judged by.
        self.xl = copy.copy(inner.xl)
        self.xu = copy.copy(inner.xu)
        self.n_evals = n_evals

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "cache":
            raise AttributeError(name)
        return getattr(self._inner, name)

    def __getstate__(self) -> Any:
        raise TypeError("Evaluations in another process cannot be counted. Use the study's n_jobs.")

    def name(self) -> str:
        return self._inner.name()

    def pareto_front(self, *args: Any, **kwargs: Any) -> Any:
        return self._inner.pareto_front(*args, **kwargs)

    def pareto_set(self, *args: Any, **kwargs: Any) -> Any:
        return self._inner.pareto_set(*args, **kwargs)

    def _evaluate(self, X: Any, out: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        budget = self._budget
        with budget.lock:
            cost = cost_of(out)
            counted = X[: budget.remaining // cost]
            if len(counted):
                asked = sorted({"F", "G", "H", *out})
                out |= self._inner.evaluate(
                    counted, *args, return_values_of=asked, return_as_dictionary=True, **kwargs
                )
                budget.remaining -= cost * len(counted)
                self._record(counted, out)
            if len(counted) < len(X):
                budget.end()


def is_function(algorithm: Any) -> bool:
    """Whether it is an `algorithm(task, seed)`, and not one of pymoo's objects or classes."""
    return callable(algorithm) and not isinstance(algorithm, type)


def spend_budget(task: BudgetedProblem, method: Method, seed: int | None) -> None:
    """Run a function or a pymoo algorithm until it ends or has used all of its evaluations."""
    with suppress(BudgetSpent), restoring_filters():
        if is_function(method.optimizer):
            _call_function(task, method, seed)
        else:
            _run_algorithm(task, method.optimizer, {"seed": seed} | method.options)
    with task._budget.lock:  # Threads that the run left behind add nothing more.
        task._budget.remaining = 0


def _call_function(task: BudgetedProblem, method: Method, seed: int | None) -> None:
    returned = method.optimizer(task, **method.options_with(seed=seed))
    if task._budget.remaining < task.n_evals:
        return
    if isinstance(returned, np.ndarray):
        raise TypeError(
            "The function returned points without evaluating any. Only those that it gives to "
            "task.evaluate count"
        )
    if isinstance(returned, Algorithm):
        raise TypeError(
            "The function returned a pymoo algorithm without running it. Run it with "
            "pymoo.optimize.minimize(task, algorithm, ('n_eval', task.n_evals), seed=seed)"
        )


def _run_algorithm(task: BudgetedProblem, algorithm: Any, options: dict[str, Any]) -> None:
    termination = options.pop("termination", None)
    if termination is not None:  # the task still ends the run, if its budget is spent first
        run(task, algorithm, termination, **options)
        return
    ended = run(task, algorithm, ("n_eval", task.n_evals), **options).algorithm
    if not isinstance(ended.termination, MaximumGenerationTermination):
        return
    # RVEA turns the budget into generations, and too few of them.
    while task._budget.remaining and not ended.termination.force_termination:
        before = task._budget.remaining
        with np.errstate(divide="ignore", invalid="ignore"):
            ended.next()
        if task._budget.remaining == before:
            break
