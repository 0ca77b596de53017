"""Tortorella's reject rule, from the convex hull of the ROC curve."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from costfront.common.types import IntArray, Label
from costfront.decisions.costs import Costs, check_costs
from costfront.decisions.rule import Rule
from costfront.moba.one_pair.cheapest import cheapest_pair
from costfront.moba.two_class.roc import Roc
from costfront.moba.two_class.space import one_line, rule_at


def reject_condition(costs: Costs) -> bool:
    """Whether rejecting can pay at these costs, by eq. 19 of the MOBA paper as printed.

    That is (tn - rn) / (fn - rp) > (fp - rn) / (tp - rp). Where each rejection costs more than a
    right answer and less than a wrong one, rejecting cannot pay unless this holds. For other
    costs a divisor changes sign, and it proves nothing.

    Parameters
    ----------
    costs : Costs
        The price of each outcome.

    Returns
    -------
    bool

    Examples
    --------
    >>> import costfront as cf
    >>> cf.baselines.reject_condition(cf.Costs(fp=1, fn=1, rp=0.2, rn=0.2))
    True
    >>> cf.baselines.reject_condition(cf.Costs(fp=1, fn=1, rp=0.6, rn=0.6))  # a coin costs 0.5
    False
    """
    c = check_costs(costs)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        return bool(np.divide(c.tn - c.rn, c.fn - c.rp) > np.divide(c.fp - c.rn, c.tp - c.rp))


def tortorella(scores: ArrayLike, y: ArrayLike, costs: Costs, *, pos_label: Label = None) -> Rule:
    """Tortorella's rule: the least expected cost, with no cap on rejections (MOBA paper, eq. 2-3).

    Each threshold is where a line of equal cost touches the ROC convex hull. That needs each
    rejection to cost between a right and a wrong answer; for other costs all rules are searched.

    Parameters
    ----------
    scores, y, pos_label
        As in `MOBAProblem`.
    costs : Costs
        The price of each outcome.

    Returns
    -------
    Rule

    Examples
    --------
    >>> import costfront as cf
    >>> scores, y = [1, 2, 3, 4, 5, 6, 7, 8], [0, 0, 1, 0, 1, 0, 1, 1]
    >>> cf.baselines.tortorella(scores, y, cf.Costs(fp=1, fn=1, rp=0.2, rn=0.2))
    Rule(t1=2.5, t2=6.5)
    """
    c = check_costs(costs)
    line, labels = one_line(scores, y, pos_label)
    roc = Roc.of(line)
    if not (c.tp < c.rp < c.fn and c.tn < c.rn < c.fp):
        pair: Any = cheapest_pair(roc, (roc.n_pos, roc.n_neg), c)
        return rule_at(line, pair, labels)
    hull = roc.hull()

    def touches(per_positive: float, per_negative: float) -> IntArray:
        cost = per_positive * roc.pos[hull] - per_negative * roc.neg[hull]
        return hull[cost == cost.min()]

    # Where a line touches along an edge, take the end that rejects least.
    lower = touches(c.fn - c.rp, c.rn - c.tn)[-1]
    upper = touches(c.rp - c.tp, c.fp - c.rn)[0]
    if lower >= upper or not reject_condition(c):
        lower = upper = touches(c.fn - c.tp, c.fp - c.tn)[0]
    return rule_at(line, (lower, upper), labels)
