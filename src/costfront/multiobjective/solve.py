"""What `solve` does with an algorithm: search a form, and collect the best points."""

import secrets
from functools import partial
from typing import Any

import numpy as np
from pymoo.core.algorithm import Algorithm
from pymoo.core.termination import TerminateIfAny
from pymoo.termination.max_eval import MaximumFunctionCallTermination

from costfront.common.checks import check_count, listing
from costfront.common.method import Method
from costfront.common.types import FloatArray, Termination
from costfront.multiobjective.archive import Archive
from costfront.multiobjective.forms import Values, View
from costfront.multiobjective.run_pymoo import check_termination, convert_start, run
from costfront.multiobjective.task import Budget, Task, is_function, spend_budget

DEFAULT_TERMINATION = ("n_gen", 100)
_DEFAULT_EVALUATIONS = 2000  # the budget of an algorithm that is a function


class _OpenTask(Task):
    """The task that `solve` gives a function. Unlike a study's task, it shows the known front."""

    def pareto_front(self, *args: object, **kwargs: object) -> FloatArray | None:
        return self._attribute("pareto_front")()

    def pareto_set(self, *args: object, **kwargs: object) -> FloatArray | None:
        return self._attribute("pareto_set")()


def search(
    view: View, method: Method, termination: Termination | None, options: dict[str, Any]
) -> tuple[FloatArray, list[Any]]:
    """The points that were found, in the problem's own variables, and pymoo's history."""
    archive = Archive(view.n_obj, view.n_var, lambda X: view.original.tie_breakers(view.decode(X)))

    def record(X: FloatArray, out: Values, cost: int = 1) -> None:
        F = np.atleast_2d(out["F"])
        X = np.atleast_2d(X)
        if not len(F):
            return
        G = np.reshape(out.get("G", ()), (len(F), -1))
        archive.add(F, X, view.violation(X, G))

    if is_function(method.optimizer):
        budget = Budget(_evaluations(termination))
        task = _OpenTask(view, budget, view.values, record, partial(getattr, view))
        spend_budget(task, method, _seed_of_function(method, **options))
        return view.decode(archive.best()[1]), []

    options = options | method.options
    if (own := options.pop("termination", None)) is not None:
        termination = _either(own, termination)
    algorithm = convert_start(method.optimizer, view)
    own_callback = view.callback
    if not view.keeps_last_population:
        view.callback = record
    result = run(view, algorithm, termination, **options)
    history = list(result.history or ())
    for held in [view, *(generation.problem for generation in history)]:
        held.callback = own_callback
    found = _last_points(result.algorithm) if view.keeps_last_population else archive.best()[1]
    return view.decode(found), history


def _either(own: Any, given: Any) -> Any:
    """Stop at the algorithm's `own` termination, or at one `given` to `solve` if that is sooner."""
    if given is None or given is DEFAULT_TERMINATION:
        return own
    return TerminateIfAny(check_termination(own), check_termination(given))


def _last_points(algorithm: Algorithm) -> FloatArray:
    """The last population, and whatever else the algorithm holds as its optimum."""
    held = [members for members in (algorithm.pop, algorithm.opt) if members is not None]
    return np.array([member.X for members in held for member in members])


def _seed_of_function(method: Method, seed: int | None = None, **pymoo_options: Any) -> int | None:
    if pymoo_options:
        raise ValueError(
            f"{listing(pymoo_options)} can only be used with a pymoo algorithm object, and this "
            "algorithm is a function. Pass them to pymoo's minimize inside it."
        )
    if seed is None and "seed" in method.required:
        return secrets.randbits(31)
    return seed


def _evaluations(termination: Termination | None) -> int:
    """The budget of a function."""
    if termination is None or termination == DEFAULT_TERMINATION:
        return _DEFAULT_EVALUATIONS
    checked = check_termination(termination)
    if isinstance(checked, MaximumFunctionCallTermination):
        count = checked.n_max_evals
        whole = isinstance(count, float) and count.is_integer()  # as in 1e4
        return check_count("n_eval", int(count) if whole else count)
    raise ValueError(
        f"A function is stopped by its evaluations alone, so it cannot take the termination "
        f'{termination!r}. Pass ("n_eval", number).'
    )
