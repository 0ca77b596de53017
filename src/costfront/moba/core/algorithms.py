"""The paper's NSGA-II, and a safe way to run any pymoo algorithm."""

import copy
from numbers import Real
from typing import Any

import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.algorithm import Algorithm
from pymoo.core.population import Population
from pymoo.core.problem import Problem
from pymoo.core.repair import Repair
from pymoo.core.result import Result
from pymoo.operators.crossover.sbx import SBX
from pymoo.operators.mutation.pm import PM
from pymoo.optimize import minimize
from pymoo.util.misc import termination_from_tuple

from costfront._checks import check_count
from costfront._conditions import restoring_filters
from costfront._typing import FloatArray
from costfront.moba.core.forms import Quantiles


class SortThresholds(Repair):
    """Swaps a pair of thresholds that has t1 > t2."""

    def _do(self, problem: Problem, X: FloatArray, **kwargs: Any) -> FloatArray:
        if _has_pairs(problem):
            pairs = X.reshape(len(X), problem.n_var // 2, 2)
            X = np.sort(pairs).reshape(X.shape)
        return np.clip(X, problem.xl, problem.xu)


def _has_pairs(problem: Problem) -> bool:
    """One of pymoo's wrappers holds the problem that knows. Any other two variables are a pair."""
    wrapped = getattr(problem, "problem", None)
    return getattr(problem, "paired", getattr(wrapped, "paired", problem.n_var == 2))


class PaperMutation(PM):
    """Polynomial mutation of each of v variables with probability at most 1/v, as in the paper."""

    def get_prob_var(self, problem: Problem, **kwargs: Any) -> Any:
        return np.minimum(super().get_prob_var(problem, **kwargs), 1 / problem.n_var)


def paper_nsga2(pop_size: int = 20) -> NSGA2:
    """NSGA-II with the operators and settings of the MOBA paper's Algorithm 1.

    Crossover has probability 0.9, and mutation 1/v for each of v variables. Both have η = 20. The
    tournament goes by rank and crowding. pymoo's operators are the bounded variants, and a child
    with t1 > t2 has them swapped, where the paper draws it again.

    Parameters
    ----------
    pop_size : int
        The size of the population, at least 2.

    Returns
    -------
    NSGA2
        A new pymoo algorithm, for `solve` or for pymoo's `minimize`.

    Examples
    --------
    >>> import costfront as cf
    >>> scores, y = [1, 2, 3, 4, 5, 6], [0, 0, 1, 0, 1, 1]
    >>> problem = cf.MOBAProblem(scores, y, max_reject_pos=0.4, max_reject_neg=0.4)
    >>> problem.solve(cf.paper_nsga2(pop_size=50), ("n_gen", 2), seed=0).best()
    Rule(t1=2.5, t2=4.5)
    """
    algorithm = NSGA2(
        pop_size=check_count("pop_size", pop_size, 2),
        crossover=SBX(prob=0.9, eta=20, prob_var=1.0),
        mutation=PaperMutation(prob=1.0, prob_var=0.5, eta=20),
        repair=SortThresholds(),
    )
    algorithm.tournament_type = "comp_by_rank_and_crowding"
    return algorithm


def check_algorithm(algorithm: Any) -> Algorithm:
    """Return a pymoo algorithm that is ready for a new problem."""
    if algorithm is None:
        return paper_nsga2()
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


def check_termination(termination: Any) -> Any:
    """Return one of pymoo's objects, or None for its default."""
    if isinstance(termination, Real):
        raise TypeError(f'termination needs a unit: ("n_gen", {termination}) or ("n_eval", ...).')
    return termination_from_tuple(termination)


def convert_start(algorithm: Any, form: Problem) -> Any:
    """The algorithm, or a copy whose given start is in the form's variables and not yet scored."""
    start = getattr(getattr(algorithm, "initialization", None), "sampling", None)
    if not isinstance(start, np.ndarray):  # a Population is one too
        return algorithm
    algorithm = copy.deepcopy(algorithm)
    algorithm.initialization.sampling = np.array(_in_variables(start, form), dtype=np.float64)
    return algorithm


def _in_variables(start: Any, form: Problem) -> Any:
    """A start holds thresholds, or is the population of a run that noted them beside its own X."""
    thresholds = start
    if isinstance(start, Population):
        thresholds = start.get("X")
        if all(member.get("thresholds") is not None for member in start):
            thresholds = start.get("thresholds")
            if np.array_equal(form.thresholds(start.get("X")), thresholds):  # from this very form
                return start.get("X")
    if isinstance(form, Quantiles):
        return form.quantiles(thresholds)
    return thresholds


def run(problem: Problem, algorithm: Any, termination: Any, **options: Any) -> Result:
    """pymoo's `minimize`, on a copy of the algorithm."""
    termination = check_termination(termination)
    # Some algorithms switch all warnings off for good, or divide by a front's zero width.
    with restoring_filters(), np.errstate(divide="ignore", invalid="ignore"):
        return minimize(problem, check_algorithm(algorithm), termination, **options)
