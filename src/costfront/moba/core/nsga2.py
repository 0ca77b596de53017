"""The paper's NSGA-II."""

from typing import Any

import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.repair import Repair
from pymoo.operators.crossover.sbx import SBX
from pymoo.operators.mutation.pm import PM

from costfront.common.checks import check_count
from costfront.common.types import FloatArray
from costfront.multiobjective.pymoo_base import Problem


class SortThresholds(Repair):
    """Swaps a pair of thresholds that has t1 > t2."""

    def _do(self, problem: Problem, X: FloatArray, **kwargs: object) -> FloatArray:
        if _has_pairs(problem):
            pairs = X.reshape(len(X), problem.n_var // 2, 2)
            X = np.sort(pairs).reshape(X.shape)
        return np.clip(X, problem.xl, problem.xu)


def _has_pairs(problem: Problem) -> bool:
    """Whether the variables are pairs (t1, t2), by `paired` of the problem or the one it wraps.

    A problem without that attribute is taken to be one pair if it has two variables.
    """
    wrapped = getattr(problem, "problem", None)
    return getattr(problem, "paired", getattr(wrapped, "paired", problem.n_var == 2))


class PaperMutation(PM):
    """Polynomial mutation of each of v variables with probability at most 1/v, as in the paper."""

    def get_prob_var(self, problem: Problem, **kwargs: object) -> Any:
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
