"""The ways in which a pymoo algorithm can be shown the problem."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from pymoo.core.problem import Problem

from costfront._typing import FloatArray

if TYPE_CHECKING:
    from costfront.moba.problem import MOBAProblem


class _Form(Problem):
    """MOBA with the same front and no constraints."""

    def __init__(self, problem: "MOBAProblem", xl: Any, xu: Any) -> None:
        super().__init__(n_var=2, n_obj=2, xl=xl, xu=xu, vtype=float)
        self.problem = problem

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self  # pymoo's history would copy the scores in every generation

    def _calc_pareto_front(self, *args: Any, **kwargs: Any) -> FloatArray:
        return self.problem.pareto_front()


class Unconstrained(_Form):
    """The paper's form: the variables are (t1, t2), and an infeasible rule scores (1, 1)."""

    def __init__(self, problem: "MOBAProblem") -> None:
        super().__init__(problem, problem.xl, problem.xu)

    def thresholds(self, X: FloatArray) -> FloatArray:
        """(t1, t2) for each decision vector."""
        return X

    def _evaluate(self, X: FloatArray, out: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        F, G = self.problem._score(X)
        out["F"] = np.where((G > 0).any(axis=1, keepdims=True), 1.0, F)

    def _calc_pareto_set(self, *args: Any, **kwargs: Any) -> FloatArray:
        return self.problem.pareto_set()


class Ranks(_Form):
    """The variables are two quantiles of the scores, with both classes weighing the same.

    They are sorted, and the upper one is pulled back to the furthest cut that the caps allow.
    So every point is feasible, and the search is the same under any monotone map of the scores.
    """

    def __init__(self, problem: "MOBAProblem") -> None:
        super().__init__(problem, 0.0, 1.0)

    def thresholds(self, X: FloatArray) -> FloatArray:
        """(t1, t2) for each decision vector."""
        return self.problem._cuts.thresholds(self._pairs(X))

    def quantiles(self, thresholds: FloatArray) -> FloatArray:
        """The decision vector for each (t1, t2)."""
        return np.append(self.problem._quantiles, 1.0)[self.problem._cuts.locate(thresholds)]

    def _pairs(self, X: FloatArray) -> Any:
        pairs = self.problem._quantiles.searchsorted(np.sort(X, axis=1))
        pairs[:, 1] = np.minimum(pairs[:, 1], self.problem._reach[pairs[:, 0]])
        return pairs

    def _evaluate(self, X: FloatArray, out: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        cuts, pairs = self.problem._cuts, self._pairs(X)
        out["F"] = np.column_stack(cuts.objectives(*pairs.T))
        out["thresholds"] = cuts.thresholds(pairs)  # so that its population can start another run
