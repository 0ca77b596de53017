"""What the problems with a positive and a negative class share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from costfront.common.checks import check_flag
from costfront.common.conditions import BackwardsScoresWarning, warn
from costfront.common.types import FloatArray, Generic, IntArray
from costfront.decisions.costs import Costs, check_costs
from costfront.decisions.labels import Labels, ranks_backwards
from costfront.moba.core.front import RuleType
from costfront.moba.core.lines import Lines
from costfront.moba.core.problem import AbstentionProblem, FrontType
from costfront.moba.limits.caps import Caps, class_cap
from costfront.moba.limits.error_rates import ErrorLimits
from costfront.moba.two_class.front import describe_caps
from costfront.moba.two_class.roc import Roc
from costfront.moba.two_class.space import PairSpace

if TYPE_CHECKING:
    import cvxpy as cp


class TwoClassProblem(AbstentionProblem[FrontType], Generic[FrontType, RuleType]):
    """A MOBA problem whose variables are pairs of thresholds."""

    paired = True
    objective_names = ("false positive rate", "false negative rate")
    space: PairSpace
    labels: Labels

    # The settings are read-only, since the exact front is cached.
    @property
    def max_reject_pos(self) -> float:
        """The share of the positives that may be rejected."""
        return self.space.caps.class_shares[0]

    @property
    def max_reject_neg(self) -> float:
        """The share of the negatives that may be rejected."""
        return self.space.caps.class_shares[1]

    @property
    def pos_label(self) -> Any:
        """The label of the positive class."""
        return self.labels.positive

    @property
    def n_pos(self) -> int:
        """The number of positives."""
        return int(self.space.caps.class_sizes[0])

    @property
    def n_neg(self) -> int:
        """The number of negatives."""
        return int(self.space.caps.class_sizes[1])

    def resolution(self) -> FloatArray:
        return 1 / np.array([self.n_neg, self.n_pos])  # one error, in fpr and in fnr

    @property
    def scores(self) -> FloatArray:
        """The scores in rising order; with groups, group by group."""
        cuts, _ = self.space.lines.rows()
        return self.space.lines.next_score[cuts]

    @property
    def y(self) -> Any:
        """The label of each of `scores`."""
        _, classes = self.space.lines.rows()
        return np.array(self.labels[::-1])[classes]

    def cheapest(
        self,
        costs: Costs,
        *,
        exact: bool = True,
        max_fnr: float | None = None,
        max_fpr: float | None = None,
        confidence: float | None = None,
    ) -> RuleType:
        """The rule of least expected cost within the caps; of equal ones, that which rejects least.

        Parameters
        ----------
        costs : Costs
            The price of each outcome.
        exact : bool
            With False, a grouped problem of any size quickly gives a feasible rule that is nearly
            the cheapest. `cost_bound` proves how nearly. A `MOBAProblem` is always exact.
        max_fnr, max_fpr, confidence : float, optional
            Limits on the error rates, as in `Front.best`. This `confidence` is theirs alone: the
            problem's own covers the caps on rejections. A grouped problem refuses it.

        Returns
        -------
        Rule or GroupedRule
            It need not be on the front, whose objectives do not count rejections.

        Raises
        ------
        UnmetLimitsError
            If no rule meets the limits. The message gives the best that can be met.
        TooLargeError
            If a grouped problem is past the size that the manual states, which with limits is
            that of `exact_front`. `exact=False` works there.

        Examples
        --------
        >>> import costfront as cf
        >>> scores, y = [1, 2, 3, 4, 5, 6, 7, 8], [0, 0, 1, 0, 1, 0, 1, 1]
        >>> problem = cf.MOBAProblem(scores, y, max_reject_pos=0.25, max_reject_neg=0.25)
        >>> problem.cheapest(cf.Costs(fp=1, fn=5, rp=0.2, rn=0.2))  # a missed positive costs most
        Rule(t1=2.5, t2=4.5)
        """
        errors = ErrorLimits.build(max_fnr, max_fpr, confidence)
        if check_flag("exact", exact):
            return self.exact_cheapest(check_costs(costs), errors)
        return self.nearly_cheapest(check_costs(costs), errors)

    def cost_bound(
        self,
        costs: Costs,
        *,
        max_fnr: float | None = None,
        max_fpr: float | None = None,
        confidence: float | None = None,
    ) -> float:
        """A proven lower bound on the expected cost of every feasible rule, at any size.

        Parameters
        ----------
        costs, max_fnr, max_fpr, confidence
            As in `cheapest`.

        Returns
        -------
        float
            A cost per example, as from `Confusion.expected_cost`. For a `MOBAProblem` it is that
            of the cheapest rule.

        Raises
        ------
        UnmetLimitsError
            If the bound proves that no rule meets the limits.

        Examples
        --------
        >>> import costfront as cf
        >>> scores, y, ports = [1, 2, 3, 4, 5, 6], [0, 1, 0, 1, 0, 1], list("aaabbb")
        >>> problem = cf.GroupedMOBAProblem(scores, y, ports)
        >>> costs = cf.Costs(fp=3, fn=6, rp=1, rn=1)
        >>> rule = problem.cheapest(costs, exact=False)
        >>> problem.cost_bound(costs), rule.evaluate(scores, y, ports).expected_cost(costs)
        (1.0, 1.0)
        """
        errors = ErrorLimits.build(max_fnr, max_fpr, confidence)
        return self.bound_on_cost(check_costs(costs), errors)

    def to_cvxpy(self, costs: Costs) -> cp.Problem:
        """The cheapest rule as a mixed-integer linear program, to solve or to extend.

        Parameters
        ----------
        costs : Costs
            The price of each outcome.

        Returns
        -------
        cvxpy.Problem
            A fresh one, whose objective is the expected cost. `var_dict["negative"]` and
            `var_dict["positive"]` hold a boolean for each entry of `scores`, and a row with
            neither is rejected. The constraints are the caps, and that each group's decisions are
            those of two thresholds. By default HiGHS stops within 0.01% or 1e-6 of the optimum.
            For a proof, solve with `mip_rel_gap=0, mip_abs_gap=0`.

        Examples
        --------
        >>> import costfront as cf
        >>> scores, y = [1, 2, 3, 4, 5, 6, 7, 8], [0, 0, 1, 0, 1, 0, 1, 1]
        >>> problem = cf.MOBAProblem(scores, y, max_reject_pos=0.25, max_reject_neg=0.25)
        >>> posed = problem.to_cvxpy(cf.Costs(fp=1, fn=5, rp=0.2, rn=0.2))
        >>> round(float(posed.solve("HIGHS")), 3)  # one false positive and two rejections, of 8
        0.175
        """
        from costfront.moba.two_class.milp import formulate  # cvxpy is slow to import

        return formulate(self.space, check_costs(costs))

    def from_cvxpy(self, model: cp.Problem) -> RuleType:
        """The rule that a solved model stands for.

        Parameters
        ----------
        model : cvxpy.Problem
            That of `to_cvxpy`, or one built on its variables. Its own last solve is read, also
            where that ended at a time limit with a feasible point.

        Returns
        -------
        Rule or GroupedRule

        Raises
        ------
        ValueError
            If the model is unsolved, infeasible or another problem's; or if its decisions are
            fractional, are not those of thresholds, or break the caps.

        Examples
        --------
        >>> import cvxpy as cp
        >>> import costfront as cf
        >>> scores, y = [1, 2, 3, 4, 5, 6, 7, 8], [0, 0, 1, 0, 1, 0, 1, 1]
        >>> problem = cf.MOBAProblem(scores, y, max_reject_pos=0.25, max_reject_neg=0.25)
        >>> posed = problem.to_cvxpy(cf.Costs(fp=1, fn=5, rp=0.2, rn=0.2))
        >>> two_alarms = cp.sum(posed.var_dict["positive"]) <= 2
        >>> mine = cp.Problem(posed.objective, [*posed.constraints, two_alarms])
        >>> cost = mine.solve("HIGHS")
        >>> problem.from_cvxpy(mine)
        Rule(t1=4.5, t2=6.5)
        """
        from costfront.moba.two_class.milp import solved_cuts

        return self.make_front(solved_cuts(self.space, model))[0]

    def exact_cheapest(self, costs: Costs, errors: ErrorLimits) -> RuleType:
        raise NotImplementedError

    def nearly_cheapest(self, costs: Costs, errors: ErrorLimits) -> RuleType:
        raise NotImplementedError

    def bound_on_cost(self, costs: Costs, errors: ErrorLimits) -> float:
        raise NotImplementedError

    def arguments(self) -> dict[str, Any]:
        names = "scores", "y", "max_reject_pos", "max_reject_neg", "max_reject", "pos_label"
        return {name: getattr(self, name) for name in names}

    def front_fields(self, cuts: IntArray) -> dict[str, Any]:
        return {
            "thresholds": self.space.lines.thresholds(cuts),
            "confusion": self.space.confusion(cuts),
            "max_reject_pos": self.max_reject_pos,
            "max_reject_neg": self.max_reject_neg,
            "max_reject": self.max_reject,
            "labels": self.labels,
        }

    def describe(self) -> str:
        return f"{self.n_pos} positives, {self.n_neg} negatives, {describe_caps(self)}"


def binary_caps(
    lines: Lines,
    pos: float | None,
    neg: float | None,
    total: float | None,
    confidence: float | None = None,
) -> Caps:
    """Check the caps of the two classes, and count what they allow."""
    shares = class_cap("max_reject_pos", pos, total), class_cap("max_reject_neg", neg, total)
    return Caps.build(shares, lines.class_sizes, total, confidence)


def warn_if_backwards(roc: Roc, labels: Labels) -> None:
    """Warn where negatives outrank positives by more than chance explains."""
    auc = roc.auc()
    if ranks_backwards(auc, roc.n_pos, roc.n_neg):
        warn(
            f"The scores rank the classes backwards (ROC AUC {auc:.2f} for the positive class "
            f"{labels.positive!r}). pos_label may be wrong, or the scores need negating.",
            BackwardsScoresWarning,
        )
