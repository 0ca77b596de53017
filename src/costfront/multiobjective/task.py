"""The problem as an algorithm is handed it, with a budget of evaluations that ends the run."""

import copy
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn

import numpy as np
from pymoo.core.algorithm import Algorithm
from pymoo.termination.max_gen import MaximumGenerationTermination

from costfront.common.global_state import restoring_filters
from costfront.common.method import BudgetSpent, BudgetSpentInThread, Method
from costfront.multiobjective.forms import Points, SharingCopies, Values
from costfront.multiobjective.pymoo_base import Problem
from costfront.multiobjective.run_pymoo import run

GRADIENTS = frozenset({"dF", "dG", "dH", "ddF", "ddG", "ddH"})  # as pymoo names them
_SIZES = ("n_var", "n_obj", "n_ieq_constr", "n_eq_constr", "vtype", "requires_kwargs")


class Budget:
    """The evaluations that a run may make. All copies of its task, and all threads, draw on it."""

    def __init__(self, n_evals: int, is_out_of_time: Callable[[], bool] = lambda: False) -> None:
        self.remaining = n_evals
        self.is_out_of_time = is_out_of_time
        self.lock = threading.RLock()
        self._owner = threading.get_ident()

    def end(self) -> NoReturn:
        """End the run."""
        if threading.get_ident() == self._owner:
            raise BudgetSpent
        raise BudgetSpentInThread


class Task(SharingCopies):
    """A pymoo problem with another's sizes and bounds, no known front, and `n_evals` evaluations.

    `values(X, asked, ...)` evaluates points. `record(X, values, cost)` is then told of them, and of
    the evaluations that each cost. `attribute(name)` gives any further attribute of the task.
    """

    def __init__(
        self,
        inner: Problem,
        budget: Budget,
        values: Callable[..., Values],
        record: Callable[[Points, Values, int], None],
        attribute: Callable[[str], Any],
    ) -> None:
        self._name = inner.name()
        self._budget = budget
        self._values = values
        self._record = record
        self._attribute = attribute
        super().__init__(**{name: getattr(inner, name) for name in _SIZES})
        # Copies, so that an algorithm cannot move the bounds that it is judged by.
        self.xl = copy.copy(inner.xl)
        self.xu = copy.copy(inner.xu)
        self.n_evals = budget.remaining

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "cache":  # where pymoo keeps a problem's front
            raise AttributeError(name)
        return self._attribute(name)

    def __getstate__(self) -> Any:
        raise TypeError("Evaluations in another process cannot be counted. Use the study's n_jobs.")

    def name(self) -> str:
        return self._name

    def _evaluate(self, X: Points, out: dict[str, Any], *args: object, **kwargs: object) -> None:
        if np.iscomplexobj(X):  # pymoo's complex-step wrapper, which would get gradients for free
            raise ValueError('Points must be real. For gradients, ask return_values_of=["F", "dF"]')
        cost = 1 if GRADIENTS.isdisjoint(out) else 2
        budget = self._budget
        with budget.lock:
            if budget.is_out_of_time():
                budget.end()
            counted = X[: budget.remaining // cost]
            if len(counted):
                values = self._values(counted, list(out), *args, **kwargs)
                budget.remaining -= cost * len(counted)
                self._record(counted, values, cost)
                out |= values
            if len(counted) < len(X):
                budget.end()


def is_function(algorithm: Any) -> bool:
    """Whether it is an `algorithm(task, seed)`, and not one of pymoo's objects or classes."""
    return callable(algorithm) and not isinstance(algorithm, type)


def spend_budget(task: Task, method: Method, seed: int | None) -> None:
    """Run a function or a pymoo algorithm until it ends or has used all of its evaluations."""
    with suppress(BudgetSpent), restoring_filters():
        if is_function(method.optimizer):
            _call_function(task, method, seed)
        else:
            _run_algorithm(task, method.optimizer, {"seed": seed} | method.options)
    with task._budget.lock:  # Threads that the run left behind add nothing more.
        task._budget.remaining = 0


def _call_function(task: Task, method: Method, seed: int | None) -> None:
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


def _run_algorithm(task: Task, algorithm: Any, options: dict[str, Any]) -> None:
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
