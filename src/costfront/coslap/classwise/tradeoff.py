"""The trade-off between the two classes' losses, as a pymoo problem."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from costfront.common.checks import check_choice, read_only
from costfront.common.conditions import NoFeasiblePointWarning, warn
from costfront.common.types import FloatArray
from costfront.coslap.base import ConvexProblem
from costfront.coslap.classwise.front import COIN, OBJECTIVES, TradeoffFront, tradeoff_values
from costfront.coslap.classwise.losses import ClassLosses
from costfront.coslap.classwise.sandwich import Proof, prove, replay
from costfront.coslap.classwise.scrambled_form import ScrambledTradeoff
from costfront.coslap.inputs.features import MAX_MAGNITUDE
from costfront.multiobjective.dominance import efficient
from costfront.multiobjective.forms import check_points, shaped_like
from costfront.multiobjective.indicators import missing_share
from costfront.multiobjective.problem import ProvenProblem

_LEAST_WIDTH = 1e-3  # the least range by which a study scales an objective, for tiny fronts


class TradeoffProblem(ProvenProblem[TradeoffFront]):
    """Minimise (L₊ + P, L₋ + P), with both at most log 2: no worse than a coin on either class.

    L₊ and L₋ are the classes' mean logistic losses, and P is all the penalties over the mean cost.
    This is the paper's sweep over φ as one pymoo problem, in which every variable acts on every
    row. `CosLapLRProblem.tradeoff()` makes it, and proves its front by some 80 weighted fits.

    `evaluate` gives F and G = F - log 2, and on request "dF" and "dG". With an L1 term those are
    subgradients. In the form "scrambled", the box is also widened and shifted, so that the zero
    vector lies off its centre. That map is affine, so the problem stays convex and has gradients.

    Parameters
    ----------
    problem : CosLapLRProblem
        Its rows, weights, penalties and bounds are kept.
    proof : dict, optional
        The proof that a pickle or an instance of the suite stored for this very problem.

    Attributes
    ----------
    problem : CosLapLRProblem
        As given.
    xl, xu : ndarray
        The box: ±B within the bounds, for the least power of two B that holds the Pareto set.

    Examples
    --------
    >>> import costfront as cf
    >>> X, y = [[-2], [1], [-1], [2]], [0, 0, 1, 1]
    >>> tradeoff = cf.CosLapLRProblem(X, y, lambda_g=0, fit_intercept=True).tradeoff()
    >>> F, G = tradeoff.evaluate([0.4, 0.0])
    >>> F.round(3).tolist(), bool((G <= 0).all())
    ([0.643, 0.643], True)
    """

    forms: ClassVar = {"scrambled": ScrambledTradeoff}
    derived = frozenset({"problem", "_losses", "_proof", "_shared", "_is_bounded"})
    objective_names = OBJECTIVES

    def __init__(self, problem: ConvexProblem, proof: dict[str, Any] | None = None) -> None:
        self.problem = problem
        self._losses = ClassLosses(problem.program.f)
        problem.program.f.meter.was_bypassed = True  # A solver's meter does not see `evaluate`.
        self._is_bounded = problem.bounds is not None
        self._shared: dict[str, FloatArray] = {}  # what all copies compute once between them
        if proof is None:
            self._proof, self._shared["fits"] = prove(self._losses)
        else:
            self._proof = Proof(**proof)
        corner = np.full(problem.n_variables, self._proof.radius)
        super().__init__(
            n_var=problem.n_variables,
            n_obj=2,
            n_ieq_constr=2,
            xl=self._within_bounds(-corner),
            xu=self._within_bounds(corner),
            vtype=float,
        )

    def __repr__(self) -> str:
        return f"TradeoffProblem({self.problem!r})"

    def solve_by_name(self, name: str) -> TradeoffFront:
        check_choice("algorithm", name, ["newton"])
        fits = self.pareto_set()
        F, _ = self._score(fits, with_gradients=False)
        return TradeoffFront(read_only(fits), read_only(F))

    def variables(self, X: ArrayLike | None) -> FloatArray:
        """Turn points into models. This only copies them; the scrambled form converts them.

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

    def front(self, X: ArrayLike | None) -> TradeoffFront:
        """The front of models found by any means.

        Parameters
        ----------
        X : array-like of shape (n_points, n_var), or None
            Points that are dominated, worse than a coin or outside the bounds are dropped.

        Returns
        -------
        TradeoffFront
            If no point is feasible (pymoo then gives None), it warns and is empty.
        """
        points = check_points(X, self.n_var)
        F, _ = self._score(points, with_gradients=False)
        kept = np.flatnonzero(self.violation(points, F - COIN) == 0)
        if len(kept):
            kept = kept[efficient(F[kept])]
        else:
            warn(
                "No point beats a coin on both classes, so the front is empty. Search for longer, "
                'or see the answer with solve("newton").',
                NoFeasiblePointWarning,
            )
        return TradeoffFront(read_only(points[kept]), read_only(F[kept]))

    def outer_front(self) -> FloatArray:
        """A proven bound on the front: every feasible point is weakly dominated by one of these.

        Returns
        -------
        ndarray of shape (n_points, 2)
            The corners of a fine staircase just beyond the front, which no model need reach.
        """
        if "outer" not in self._shared:
            self._shared["outer"] = self._proof.outer_front()
        return self._shared["outer"].copy()

    def gap(self, front: TradeoffFront) -> float:
        """A proven upper bound on the share of the true front's hypervolume that a front lacks.

        Parameters
        ----------
        front : TradeoffFront
            Its models are scored again, on this problem.

        Returns
        -------
        float
            From 0 to 1. The volume reaches up to log 2 in both objectives. Only the models count,
            and not their mixes, so even the fits of "newton" lack the steps between them.
        """
        if not isinstance(front, TradeoffFront):
            raise TypeError("Expected a TradeoffFront. tradeoff.front(X) makes one from points.")
        if not len(front):
            return 1.0
        return missing_share(self.front(front.X).F, self.outer_front(), worst=COIN)

    def pareto_front(self, *args: object, **kwargs: object) -> FloatArray:
        """The objectives of the weighted fits, as pymoo's indicators and plots take them.

        Parameters
        ----------
        *args, **kwargs
            What pymoo passes. They are ignored.

        Returns
        -------
        ndarray of shape (n_models, 2)
        """
        return self._proof.F[self._proof.on_front()]

    def pareto_set(self, *args: object, **kwargs: object) -> FloatArray:
        """The variables of the weighted fits, row for row with `pareto_front`.

        Parameters
        ----------
        *args, **kwargs
            What pymoo passes. They are ignored.

        Returns
        -------
        ndarray of shape (n_models, n_var)
            A stored proof lacks them, so there the first call makes the fits again.
        """
        if "fits" not in self._shared:
            self._shared["fits"] = replay(self._losses, self._proof)
        return self._shared["fits"][self._proof.on_front()]

    def _evaluate(
        self, X: FloatArray, out: dict[str, Any], *args: object, **kwargs: object
    ) -> None:
        out.update(tradeoff_values(X, out, self._score))

    def _score(self, X: ArrayLike, with_gradients: bool) -> tuple[FloatArray, Any]:
        points = check_points(X, self.n_var)
        if not max(points.max(initial=0), -points.min(initial=0)) < MAX_MAGNITUDE:
            raise ValueError("The variables hold NaN, or numbers beyond 1e100.")
        dF = np.zeros((len(points), 2, self.n_var)) if with_gradients else None
        return self._losses.score(points, dF), dF

    def _within_bounds(self, points: FloatArray) -> FloatArray:
        return self.problem.program.f.project(points)

    def violation(self, X: FloatArray, G: FloatArray) -> FloatArray:
        violation = super().violation(X, G)
        if self._is_bounded:  # A point outside the bounds could beat the front.
            points = check_points(X, self.n_var)
            violation += np.abs(points - self._within_bounds(points)).sum(axis=1)
        return violation

    def is_exact(self) -> bool:
        return False

    def resolution(self) -> float:
        return _LEAST_WIDTH

    def arguments(self) -> dict[str, Any]:
        return {"problem": self.problem, "proof": self._proof._asdict()}
