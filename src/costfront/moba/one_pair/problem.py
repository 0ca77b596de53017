"""The MOBA problem."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from costfront.common.types import IntArray, Label
from costfront.decisions.costs import Costs
from costfront.decisions.rule import Rule
from costfront.moba.limits.error_rates import ErrorLimits
from costfront.moba.one_pair import release_0_1
from costfront.moba.one_pair.cheapest import cheapest_pair, near_misses
from costfront.moba.one_pair.exact import exact_pairs
from costfront.moba.one_pair.front import Front
from costfront.moba.two_class.problem import TwoClassProblem, binary_caps, warn_if_backwards
from costfront.moba.two_class.roc import Roc
from costfront.moba.two_class.space import PairSpace, one_line, rule_at


class OnePairSpace(PairSpace):
    """One line, on which the caps come down to a furthest upper cut for each lower one."""

    @cached_property
    def roc(self) -> Roc:
        return Roc.of(self.lines)

    def exact(self) -> IntArray:
        return np.column_stack(exact_pairs(self.roc, self._reach))

    def narrow(self, cuts: IntArray) -> IntArray:
        lower, upper = cuts.T
        return np.column_stack([lower, np.minimum(upper, self._reach[lower])])

    @cached_property
    def _reach(self) -> IntArray:
        return self.roc.reach(*self.caps.counts)


class MOBAProblem(TwoClassProblem[Front, Rule]):
    """Choose two thresholds for a classifier that may abstain, so that it errs least in each class.

    A pymoo problem in the variables t1 ≤ t2. A score above t2 is called positive, one at or below
    t1 negative, and the rest are rejected: left undecided. The two objectives are the error rates
    of the classified examples, fpr = FP/(FP+TN) and fnr = FN/(FN+TP), or 1 where there is none.
    The constraints cap the share of each class that is rejected (eq. 5-6 of the MOBA paper).

    Parameters
    ----------
    scores : array-like of shape (n,)
        Higher means more likely positive. Use scores of rows that the model was not fitted on.
    y : array-like of shape (n,)
        Any two labels.
    max_reject_pos, max_reject_neg : float, optional
        The share of each class that may be rejected, from 0 to 1. By default it is 0.2, or with
        `max_reject` there is no such cap.
    max_reject : float, optional
        The share of all examples that may be rejected.
    pos_label : optional
        The positive class, or "minority" for the rarer one. By default labels such as 0 and 1, or
        yes and no, say which it is. Of others it is one with under 45% of the rows, or the last.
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
        How many positives and negatives a rule may reject, and with `max_reject` how many in all.

    Examples
    --------
    >>> import costfront as cf
    >>> scores, y = [1, 2, 3, 4, 5, 6, 7, 8], [0, 0, 1, 0, 1, 0, 1, 1]
    >>> problem = cf.MOBAProblem(scores, y, max_reject_pos=0.25, max_reject_neg=0.25)
    >>> problem.exact_front().thresholds.tolist()
    [[4.5, 6.5], [4.5, 4.5], [2.5, 4.5]]
    """

    space: OnePairSpace

    def __init__(
        self,
        scores: ArrayLike,
        y: ArrayLike,
        *,
        max_reject_pos: float | None = None,
        max_reject_neg: float | None = None,
        max_reject: float | None = None,
        pos_label: Label = None,
        confidence: float | None = None,
    ) -> None:
        line, self.labels = one_line(scores, y, pos_label)
        caps = binary_caps(line, max_reject_pos, max_reject_neg, max_reject, confidence)
        super().__init__(OnePairSpace(line, caps))
        warn_if_backwards(self.space.roc, self.labels)

    @property
    def confidence(self) -> float | None:
        """The probability with which the caps hold on new data, if one was asked for."""
        return self.space.caps.confidence

    def __repr__(self) -> str:
        confidence = "" if self.confidence is None else f", confidence={self.confidence:g}"
        return f"MOBAProblem({self.describe()}{confidence})"

    def exact_cheapest(self, costs: Costs, errors: ErrorLimits) -> Rule:
        return rule_at(self.space.lines, self._cheapest_pair(costs, errors), self.labels)

    # With one pair the exact methods are quick at any size, so nothing needs to be approximated.
    nearly_cheapest = exact_cheapest

    def bound_on_cost(self, costs: Costs, errors: ErrorLimits) -> float:
        return self.space.roc.confusion(*self._cheapest_pair(costs, errors)).expected_cost(costs)

    def isotonic_front(self) -> Front:
        return self.exact_front()

    def _cheapest_pair(self, costs: Costs, errors: ErrorLimits) -> tuple[int, int]:
        roc = self.space.roc
        pair = cheapest_pair(roc, self.allowed_rejections, costs, errors)
        if pair is None:
            raise errors.refusal("feasible rule", near_misses(roc, self.allowed_rejections, errors))
        return pair

    def make_front(self, cuts: IntArray) -> Front:
        return Front(**self.front_fields(cuts))

    def arguments(self) -> dict[str, Any]:
        return super().arguments() | {"confidence": self.confidence}

    def restore_state(self, state: dict[str, Any]) -> None:
        if "_cuts" in state:
            state = release_0_1.upgrade(state)
        super().restore_state(state)
