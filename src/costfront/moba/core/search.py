"""Search a form of a problem with an algorithm, and collect the rules that it found."""

import secrets
from typing import Any

import numpy as np
from pymoo.core.algorithm import Algorithm
from pymoo.core.problem import Problem
from pymoo.core.termination import TerminateIfAny
from pymoo.termination.max_eval import MaximumFunctionCallTermination

from costfront._checks import check_count, listing
from costfront._method import Method
from costfront._typing import FloatArray
from costfront.moba.core.algorithms import check_termination, convert_start, run
from costfront.moba.core.budget import BudgetedProblem, is_function, spend_budget
from costfront.moba.core.forms import Quantiles
from costfront.moba.core.space import RuleSpace

PAPERS_TERMINATION = ("n_gen", 100)
_PAPERS_EVALUATIONS = 2000  # those generations, of 20 points each
_ROOM = 2**21  # thresholds taken in before the dominated rules are dropped
_MOST_WAITING = 2**14  # rules, likewise


def search(
    form: Problem, space: RuleSpace, method: Method, termination: Any, options: dict[str, Any]
) -> tuple[FloatArray, list[Any]]:
    """The thresholds of the rules that were found, and pymoo's history."""
    if is_function(method.optimizer):
        return _search_by_function(form, space, method, termination, **options), []
    return _search_by_pymoo(form, space, method, termination, options)


def _search_by_pymoo(
    form: Problem, space: RuleSpace, method: Method, termination: Any, options: dict[str, Any]
) -> tuple[FloatArray, list[Any]]:
    algorithm = convert_start(method.optimizer, form)
    options = options | method.options
    if (own := options.pop("termination", None)) is not None:
        termination = _either(own, termination)

    if isinstance(form, Quantiles):
        archive = _Archive(form, space)
        form.callback = archive.add
        result = run(form, algorithm, termination, **options)
        form.callback = None
        thresholds = archive.thresholds()
    else:  # as in the paper
        result = run(form, algorithm, termination, **options)
        thresholds = _last_points(result.algorithm)
    return thresholds, list(result.history or ())


def _either(own: Any, given: Any) -> Any:
    """The termination among an algorithm's options, or one that `solve` was given if sooner."""
    if given is None or given is PAPERS_TERMINATION:
        return own
    return TerminateIfAny(check_termination(own), check_termination(given))


def _last_points(algorithm: Algorithm) -> FloatArray:
    """The last population, and whatever else the algorithm holds as its optimum."""
    held = [members for members in (algorithm.pop, algorithm.opt) if members is not None]
    return np.array([member.X for members in held for member in members])


def _search_by_function(
    form: Problem,
    space: RuleSpace,
    method: Method,
    termination: Any,
    seed: int | None = None,
    **pymoo_options: Any,
) -> FloatArray:
    if pymoo_options:
        raise ValueError(
            f"{listing(pymoo_options)} can only be used with a pymoo algorithm object, and this "
            "algorithm is a function. Pass them to pymoo's minimize inside it."
        )
    if seed is None and "seed" in method.required:
        seed = secrets.randbits(31)
    archive = _Archive(form, space)
    spend_budget(_ArchivedTask(form, _evaluations(termination), archive), method, seed)
    return archive.thresholds()


def _evaluations(termination: Any) -> int:
    """The budget of a function."""
    if termination is None or termination == PAPERS_TERMINATION:
        return _PAPERS_EVALUATIONS
    checked = check_termination(termination)
    if isinstance(checked, MaximumFunctionCallTermination):
        count = checked.n_max_evals
        whole = isinstance(count, float) and count.is_integer()  # as in 1e4
        return check_count("n_eval", int(count) if whole else count)
    raise ValueError(
        f"A function is stopped by its evaluations alone, so it cannot take the termination "
        f'{termination!r}. Pass ("n_eval", number).'
    )


class _Archive:
    """Keeps the best feasible rules tried, in bounded memory."""

    def __init__(self, form: Problem, space: RuleSpace) -> None:
        self.form = form
        self.space = space
        self.batches = [np.empty((0, space.n_var))]
        self.least_room = min(_ROOM // space.n_var, _MOST_WAITING)
        self.room = self.least_room

    def add(self, X: FloatArray, out: dict[str, Any]) -> None:
        tried = out.get("thresholds")
        if tried is None:
            tried = self.form.thresholds(X)
        tried = np.atleast_2d(tried)
        if "G" in out:
            tried = tried[(np.atleast_2d(out["G"]) <= 0).all(axis=1)]
        self.batches.append(tried.copy())  # the algorithm may write to its own
        self.room -= len(tried)
        if self.room < 0:
            best = self.space.efficient(self.space.feasible(self.thresholds()))
            self.batches = [self.space.lines.thresholds(best)]
            self.room = max(self.least_room, len(best))

    def thresholds(self) -> FloatArray:
        """A row for each rule that is kept."""
        return np.vstack(self.batches)


class _ArchivedTask(BudgetedProblem):
    def __init__(self, form: Problem, n_evals: int, archive: _Archive) -> None:
        super().__init__(form, n_evals)
        self._archive = archive

    def _record(self, X: Any, out: dict[str, Any]) -> None:
        self._archive.add(X, out)
