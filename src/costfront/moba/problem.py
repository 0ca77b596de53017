"""The MOBA problem."""

from __future__ import annotations

import copy
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from pymoo.core.problem import Problem

from costfront._checks import check_choice, check_number, check_share
from costfront._stored import Stored
from costfront._tables import check_numbers
from costfront._typing import FloatArray, IntArray
from costfront._warnings import restoring_filters, warn
from costfront.decisions.costs import Costs, check_costs
from costfront.decisions.rule import Rule
from costfront.moba.algorithms import convert_start, last_points, run
from costfront.moba.caps import allowed_count, confident_counts
from costfront.moba.cheapest import cheapest_pair
from costfront.moba.cuts import Cuts, efficient
from costfront.moba.exact import exact_pairs
from costfront.moba.forms import Ranks, Unconstrained
from costfront.moba.front import Front, hypervolume

FORMS: dict[str, Any] = {"ranks": Ranks, "plain": copy.copy, "unconstrained": Unconstrained}

_DERIVED = {"_cuts", "_caps", "_confidence", "_limits", "_exact", "_reach", "_quantiles", "cache"}
_BOUND = 1e300  # pymoo's operators add and subtract the bounds


class MOBAProblem(Stored, Problem):
    """Minimise (FP/(FP+TN), FN/(FN+TP)) subject to RP/P ≤ cap, RN/N ≤ cap and t1 ≤ t2 (eq. 5-6).

    A pymoo problem in the variables (t1, t2). A score above t2 is called positive, one at or
    below t1 negative, and the rest are rejected. A rate with no classified example is 1.

    Parameters
    ----------
    scores : array-like of shape (n,)
        Higher means more likely positive. Use scores of rows that the model was not fitted on.
    y : array-like of shape (n,)
        Any two labels.
    max_reject_pos, max_reject_neg : float
        The share of each class that may be rejected, from 0 to 1.
    pos_label : optional
        The positive class, or "minority" for the rarer one; by default the greater label.
    confidence : float, optional
        Tighten the caps so that, with this probability, they hold on new data for every
        rule of a `Front`, and that of `cheapest`, at once.

    Attributes
    ----------
    scores, y : ndarray
        The scores in rising order, and their labels.
    n_pos, n_neg : int
        The sizes of the classes.
    allowed_rejections : tuple of int
        How many positives and negatives a rule may reject.
    """

    def __init__(
        self,
        scores: ArrayLike,
        y: ArrayLike,
        *,
        max_reject_pos: float = 0.2,
        max_reject_neg: float = 0.2,
        pos_label: Any = None,
        confidence: float | None = None,
    ) -> None:
        caps = (
            check_share("max_reject_pos", max_reject_pos),
            check_share("max_reject_neg", max_reject_neg),
        )
        if confidence is not None:
            hint = "Write 95% as 0.95."
            confidence = check_number("confidence", confidence, 0, 1, strict=True, hint=hint)
        self._cuts = cuts = Cuts.build(scores, y, pos_label)
        self._caps, self._confidence = caps, confidence
        self._limits = (
            (allowed_count(caps[0], cuts.n_pos), allowed_count(caps[1], cuts.n_neg))
            if confidence is None
            else confident_counts(caps, (cuts.n_pos, cuts.n_neg), confidence)
        )
        _warn_if_backwards(cuts)
        low, high = _bounds(cuts)
        super().__init__(n_var=2, n_obj=2, n_ieq_constr=3, xl=low, xu=high, vtype=float)

    # Read-only, since the exact front is cached.
    max_reject_pos = property(lambda self: self._caps[0])
    max_reject_neg = property(lambda self: self._caps[1])
    confidence = property(lambda self: self._confidence)
    allowed_rejections = property(lambda self: self._limits)
    pos_label = property(lambda self: self._cuts.labels.positive)
    n_pos = property(lambda self: self._cuts.n_pos)
    n_neg = property(lambda self: self._cuts.n_neg)

    @property
    def scores(self) -> FloatArray:
        return np.repeat(self._cuts.values, np.diff(self._cuts.pos + self._cuts.neg))

    @property
    def y(self) -> Any:
        counts = np.column_stack([np.diff(self._cuts.neg), np.diff(self._cuts.pos)])
        return np.repeat(np.tile(self._cuts.labels, len(counts)), counts.ravel())

    def __repr__(self) -> str:
        confidence = "" if self.confidence is None else f", confidence={self.confidence:g}"
        return (
            f"MOBAProblem({self.n_pos} positives, {self.n_neg} negatives, max_reject_pos="
            f"{self.max_reject_pos:g}, max_reject_neg={self.max_reject_neg:g}{confidence})"
        )

    __str__ = __repr__

    def _state(self) -> dict[str, Any]:
        ours = vars(Problem()).keys() - {"xl", "xu", "data"} | _DERIVED
        return {name: value for name, value in vars(self).items() if name not in ours} | {
            "scores": self.scores,
            "y": self.y,
            "max_reject_pos": self.max_reject_pos,
            "max_reject_neg": self.max_reject_neg,
            "pos_label": self.pos_label,
            "confidence": self.confidence,
        }

    def _restore(self, state: dict[str, Any]) -> None:
        if "scores" in state:
            names = "scores", "y", "max_reject_pos", "max_reject_neg", "pos_label", "confidence"
            with restoring_filters(ignore="The scores rank|With confidence"):
                MOBAProblem.__init__(self, **{name: state.pop(name) for name in names})
        self.__dict__.update(state)

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__.update(vars(self))
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        # pymoo's history copies the problem in every generation. The scores never change.
        twin = copy.copy(self)
        twin.xl, twin.xu = np.array(self.xl), np.array(self.xu)
        return twin

    def solve(
        self,
        algorithm: Any = None,
        termination: Any = ("n_gen", 100),
        *,
        seed: int | None = None,
        form: str = "ranks",
        callback: Any = None,
        save_history: bool = False,
        verbose: bool = False,
    ) -> Front:
        """Search for the front with a pymoo algorithm.

        Parameters
        ----------
        algorithm : pymoo algorithm, optional
            By default `paper_nsga2()`. A copy is run, and your object is left as it was.
            A starting population, `sampling=array`, holds thresholds in every form.
        termination : tuple or pymoo termination
            As in `pymoo.optimize.minimize`.
        seed : int, optional
            The same seed gives the same front.
        form : {"ranks", "plain", "unconstrained"}
            "ranks" searches over quantiles of the scores, where every point is feasible, and
            returns the best of all points tried. `algorithm.problem.thresholds(X)` decodes them
            in a callback. "plain" is this problem as it stands, and "unconstrained" is
            `unconstrained()`: as in the paper, these return the last population's front.
        callback, save_history, verbose
            pymoo's own. The history becomes `front.history`.
        """
        # What is not given here is left to the algorithm object, as in `minimize`.
        given = {"seed": seed, "callback": callback}
        options = {name: value for name, value in given.items() if value is not None}
        options |= {"save_history": True} if save_history else {}
        tried, result = self._search(algorithm, termination, form, verbose=verbose, **options)
        found = tried if form == "ranks" else last_points(result.algorithm)
        return replace(self.front(found), history=list(result.history or ()))

    def exact_front(self) -> Front:
        """The true Pareto front. It is computed once, in memory linear in the scores."""
        return self._front(*self._exact)

    def front(self, X: ArrayLike | None) -> Front:
        """The front of thresholds found by any means, of shape (n_points, 2).

        Infeasible and dominated points are dropped. If none is feasible (pymoo then gives None),
        it warns and returns the all-negative and the all-positive rule.
        """
        check_numbers(X, "X")
        points = np.empty((0, 2)) if X is None else np.atleast_2d(np.asarray(X, dtype=np.float64))
        if points.shape[1:] != (2,) and points.size:
            raise ValueError(f"X must have a row (t1, t2) per point, got shape {points.shape}.")
        i, j = self._feasible_pairs(points.reshape(-1, 2))
        if not len(i):
            warn(
                "No point is feasible, so the front holds only the all-negative and all-positive "
                'rules. solve(form="ranks") tries feasible points only.',
            )
            i = j = np.array([0, len(self._cuts.values)])
        return self._front(*efficient(self._cuts, i, j))

    def gap(self, front: Front) -> float:
        """The share of the exact front's hypervolume that a front of this problem lacks.

        The reference point is (1, 1). The thresholds are scored again, on this problem's scores.
        """
        if not isinstance(front, Front):
            raise TypeError("Expected a Front. problem.front(X) makes one from thresholds.")
        best = hypervolume(self.pareto_front())
        return max(1 - hypervolume(self.front(front.thresholds).F) / best, 0.0) if best else 0.0

    def cheapest(self, costs: Costs) -> Rule:
        """The cheapest of all feasible rules; of equal ones, that which rejects least."""
        return self._cuts.rule(*cheapest_pair(self._cuts, self._limits, check_costs(costs)))

    def unconstrained(self) -> Problem:
        """The same problem with no constraints: an infeasible rule scores (1, 1)."""
        return Unconstrained(self)

    def pareto_front(self, *args: Any, **kwargs: Any) -> FloatArray:
        """The exact front's objectives."""
        return np.column_stack(self._cuts.objectives(*self._exact))

    def pareto_set(self, *args: Any, **kwargs: Any) -> FloatArray:
        """The exact front's thresholds, row for row with `pareto_front`."""
        return self._cuts.thresholds(np.column_stack(self._exact))

    def _evaluate(self, X: FloatArray, out: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        out["F"], out["G"] = self._score(X)

    def _score(self, X: FloatArray) -> tuple[FloatArray, FloatArray]:
        if np.isnan(X).any():
            raise ValueError("A threshold is NaN. Thresholds must be numbers.")
        cuts = self._cuts
        i, j = cuts.locate(X).T
        i = np.minimum(i, j)  # crossed thresholds are infeasible, and are scored as t1 = t2
        rates = self._caps
        if self.confidence is not None:
            rates = self._limits[0] / cuts.n_pos, self._limits[1] / cuts.n_neg
        t1, t2 = np.clip(X, -_BOUND, _BOUND).T
        G = [
            (cuts.pos[j] - cuts.pos[i]) / cuts.n_pos - rates[0],
            (cuts.neg[j] - cuts.neg[i]) / cuts.n_neg - rates[1],
            np.where((t1 == t2) & (X[:, 0] > X[:, 1]), _BOUND, t1 - t2),
        ]
        return np.column_stack(cuts.objectives(i, j)), np.column_stack(G)

    def _feasible_pairs(self, X: FloatArray) -> tuple[IntArray, IntArray]:
        i, j = self._cuts.locate(X[(self._score(X)[1] <= 0).all(axis=1)]).T
        return i, j

    def _search(
        self, algorithm: Any, termination: Any, form: str, **options: Any
    ) -> tuple[FloatArray, Any]:
        """The thresholds of every point that an algorithm tries, in order, and pymoo's result."""
        shown = FORMS[check_choice("form", form, FORMS)](self)
        algorithm = convert_start(algorithm, shown if form == "ranks" else None)
        shown.callback = log = _Log()
        result = run(shown, algorithm, termination, **options)
        shown.callback = None
        tried = np.vstack(log.batches)
        return shown.thresholds(tried) if form == "ranks" else tried, result

    def _front(self, i: IntArray, j: IntArray) -> Front:
        cuts = self._cuts
        thresholds = cuts.thresholds(np.column_stack([i, j]))
        return Front(thresholds, cuts.confusion(i, j), *self._caps, cuts.labels)

    @cached_property
    def _exact(self) -> tuple[IntArray, IntArray]:
        return exact_pairs(self._cuts, self._reach)

    @cached_property
    def _reach(self) -> IntArray:
        return self._cuts.reach(self._limits)

    @cached_property
    def _quantiles(self) -> FloatArray:
        """Each distinct score's mid-rank in an equal mixture of the two classes."""
        below = self._cuts.pos / self.n_pos + self._cuts.neg / self.n_neg
        return (below[:-1] + below[1:]) / 4


class _Log:
    """Keeps each batch of points that a problem evaluates."""

    def __init__(self) -> None:
        self.batches: list[FloatArray] = []

    def __call__(self, X: FloatArray, out: Any) -> None:
        self.batches.append(np.array(X, dtype=np.float64))


def _bounds(cuts: Cuts) -> tuple[float, float]:
    """Bounds past the scores, but for infinite and nearly infinite ones."""
    moderate = cuts.values[np.abs(cuts.values) < _BOUND]
    return replace(cuts, values=moderate).ends() if len(moderate) else (-1.0, 1.0)


def _warn_if_backwards(cuts: Cuts) -> None:
    noise = np.sqrt((cuts.n_pos + cuts.n_neg + 1) / (12 * cuts.n_pos * cuts.n_neg))
    if (auc := cuts.auc()) < 0.5 - min(3 * noise, 0.1):
        warn(
            f"The scores rank the classes backwards (ROC AUC {auc:.2f} for the positive class "
            f"{cuts.labels.positive!r}). pos_label may be wrong, or the scores need negating.",
        )
