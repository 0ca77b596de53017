"""The interface of every MOBA problem."""

from __future__ import annotations

from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from costfront.common.checks import check_choice
from costfront.common.conditions import NoFeasiblePointWarning, TooLargeError, warn
from costfront.common.types import (
    FloatArray,
    IntArray,
    PymooAlgorithm,
)
from costfront.moba.core.front import BaseFront
from costfront.moba.core.nsga2 import paper_nsga2
from costfront.moba.core.rule_forms import FORMS, refuse_gradients
from costfront.moba.core.space import RuleSpace
from costfront.multiobjective.forms import check_points, shaped_like
from costfront.multiobjective.indicators import missing_share
from costfront.multiobjective.problem import ProvenProblem

FrontType = TypeVar("FrontType", bound=BaseFront)


class AbstentionProblem(ProvenProblem[FrontType]):
    """A pymoo problem whose variables are the thresholds of a rule that may abstain.

    Each kind of problem gives its `RuleSpace`, makes its kind of front in `make_front`, and
    gives back its constructor's arguments in `arguments`, which are what a pickle holds.
    """

    #: Whether the variables are pairs (t1, t2).
    paired = False

    forms = FORMS
    default_form = "ranks"
    derived = frozenset({"space", "labels", "_exact"})
    noted_as = "thresholds"
    keeps_last_population = True  # as in the paper

    def __init__(self, space: RuleSpace) -> None:
        self.space = space
        low, high = np.repeat(space.lines.bounds(), space.cuts_per_line, axis=0).T
        super().__init__(
            n_var=space.n_var,
            n_obj=len(space.caps.class_sizes),
            n_ieq_constr=space.n_constraints,
            xl=low,
            xu=high,
            vtype=float,
        )

    def make_front(self, cuts: IntArray) -> FrontType:
        raise NotImplementedError

    def isotonic_front(self) -> FrontType:
        raise ValueError(
            '"isotonic" is for a positive and a negative class. Use the exact front, or search '
            "with a pymoo algorithm."
        )

    def bound_on_front(self) -> FloatArray:
        """What `outer_front` gives past the exact limit, where a kind of problem has a bound."""
        raise TooLargeError(self._exact)

    @property
    def max_reject(self) -> float | None:
        """The share of all examples that may be rejected, where there is such a cap."""
        return self.space.caps.max_reject

    @property
    def allowed_rejections(self) -> tuple[int, ...]:
        """How many of each class a rule may reject, and with `max_reject` how many in all."""
        return tuple(self.space.caps.counts.tolist())

    def solve_by_name(self, name: str) -> FrontType:
        check_choice("algorithm", name, ["isotonic"])
        return self.isotonic_front()

    def thresholds(self, X: ArrayLike | None) -> FloatArray:
        """Turn points into thresholds. This only copies them; other forms convert them.

        Parameters
        ----------
        X : array-like of shape (n_points, n_var) or (n_var,), or None
            Points that an optimiser tried.

        Returns
        -------
        ndarray
            Of the shape of X, or with no rows for None.
        """
        return shaped_like(X, check_points(X, self.n_var).copy())

    def exact_front(self) -> FrontType:
        """The true Pareto front: the rules within the caps that no other such rule dominates.

        One rule dominates another if it is better in some objective and worse in none. The front
        is computed once, and kept.

        Returns
        -------
        Front, GroupedFront or MulticlassFront

        Raises
        ------
        TooLargeError
            If the problem is past the size that the manual states. It can still be searched.
            A grouped one then has `solve("isotonic")` and `outer_front()`.

        Examples
        --------
        >>> import costfront as cf
        >>> scores, y = [1, 2, 3, 4, 5, 6, 7, 8], [0, 0, 1, 0, 1, 0, 1, 1]
        >>> problem = cf.MOBAProblem(scores, y, max_reject_pos=0.25, max_reject_neg=0.25)
        >>> problem.exact_front().F.round(2).tolist()  # fpr and fnr of each rule
        [[0.0, 0.33], [0.25, 0.25], [0.33, 0.0]]
        """
        if isinstance(self._exact, str):
            raise TooLargeError(self._exact)
        return self.make_front(self._exact)

    def outer_front(self) -> FloatArray:
        """A proven bound on the front: no feasible rule is better than all of these points.

        Every feasible rule is weakly dominated by one of them. Within the limit of `exact_front`
        they are its objectives. Past it, a grouped problem gives points that no rule need reach.

        Returns
        -------
        ndarray of shape (n_points, n_obj)

        Raises
        ------
        TooLargeError
            If a multi-class problem is past the limit of `exact_front`.

        Examples
        --------
        >>> import numpy as np
        >>> import costfront as cf
        >>> random = np.random.default_rng(0)
        >>> y, groups = random.random(10_000) < 0.3, random.integers(100, size=10_000)
        >>> problem = cf.GroupedMOBAProblem(random.normal(y), y, groups)  # synthetic scores
        >>> problem.pareto_front() is None, problem.outer_front().shape[1]
        (True, 2)
        >>> problem.gap(problem.solve("isotonic")) < 0.001
        True
        """
        exact = self.pareto_front()
        if exact is None:
            return self.bound_on_front()
        return exact

    def front(self, X: ArrayLike | None) -> FrontType:
        """The front of thresholds found by any means.

        Parameters
        ----------
        X : array-like of shape (n_points, n_var), or None
            Infeasible and dominated points are dropped.

        Returns
        -------
        Front, GroupedFront or MulticlassFront
            If no point is feasible (pymoo then gives None), it warns and holds only rules that
            reject nothing.
        """
        space = self.space
        cuts = space.feasible(check_points(X, self.n_var))
        if not len(cuts):
            warn(
                "No point is feasible, so the front holds only rules that reject nothing. "
                'solve(form="ranks") tries feasible points only.',
                NoFeasiblePointWarning,
            )
            cuts = space.without_rejection()
        return self.make_front(space.efficient(cuts))

    def gap(self, front: FrontType) -> float:
        """The share of the exact front's hypervolume that a front lacks.

        A front's hypervolume is the volume of all the objective values that its rules dominate.
        Past the limit of `exact_front` it is measured against `outer_front`, and is then a proven
        upper bound on that share.

        Parameters
        ----------
        front : Front, GroupedFront or MulticlassFront
            Its thresholds are scored again, on this problem's scores.

        Returns
        -------
        float
            From 0, for the exact front, to 1. The volume reaches up to an error rate of 1. A
            study's `hv_ratio` is a share of another volume, which ends just past the exact front's
            own ends, and so is lower than 1 - gap for a strong classifier.
        """
        if not isinstance(front, BaseFront):
            raise TypeError("Expected a Front. problem.front(X) makes one from thresholds.")
        return missing_share(self.front(front.thresholds).F, self.outer_front(), worst=1.0)

    def pareto_front(self, *args: object, **kwargs: object) -> FloatArray | None:
        """The exact front's objectives, as pymoo's indicators and plots take them.

        Parameters
        ----------
        *args, **kwargs
            What pymoo passes. They are ignored.

        Returns
        -------
        ndarray of shape (n_rules, n_obj), or None
            None where `exact_front` refuses.
        """
        if isinstance(self._exact, str):
            return None
        return self.space.objectives(self._exact)

    def pareto_set(self, *args: object, **kwargs: object) -> FloatArray | None:
        """The exact front's thresholds, row for row with `pareto_front`.

        Parameters
        ----------
        *args, **kwargs
            What pymoo passes. They are ignored.

        Returns
        -------
        ndarray of shape (n_rules, n_var), or None
            None where `exact_front` refuses.
        """
        if isinstance(self._exact, str):
            return None
        return self.space.lines.thresholds(self._exact)

    def _evaluate(
        self, X: FloatArray, out: dict[str, Any], *args: object, **kwargs: object
    ) -> None:
        refuse_gradients(X, out)
        out["F"], out["G"] = self.space.score(check_points(X, self.n_var))

    @cached_property
    def _exact(self) -> IntArray | str:
        """The exact front's cuts, or why there are none."""
        try:
            return self.space.exact()
        except TooLargeError as error:
            return str(error)

    def default_algorithm(self) -> PymooAlgorithm:
        return paper_nsga2()

    def resolution(self) -> FloatArray:
        return 1 / self.space.caps.class_sizes  # the effect of one more error on each objective

    def tie_breakers(self, points: FloatArray) -> tuple[Any, ...]:
        return self.space.ties(self.space.lines.locate(points))


def adopt_exact_front(problem: AbstentionProblem[Any], thresholds: FloatArray) -> None:
    """Give a problem an exact front that was computed earlier for the same scores and caps."""
    problem.__dict__["_exact"] = problem.space.lines.locate(thresholds)
