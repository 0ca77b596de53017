"""Pietraszek's bounded-abstention model."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from costfront.common.checks import check_number, check_share
from costfront.common.types import Label
from costfront.decisions.costs import Costs
from costfront.decisions.rule import Rule
from costfront.moba.limits.caps import allowed_count
from costfront.moba.one_pair.cheapest import cheapest_within
from costfront.moba.two_class.roc import Roc
from costfront.moba.two_class.space import one_line, rule_at


def bounded_abstention(
    scores: ArrayLike,
    y: ArrayLike,
    *,
    max_reject: float = 0.1,
    cost_ratio: float = 1.0,
    pos_label: Label = None,
) -> Rule:
    """Pietraszek's rule: the least cost of errors, with one cap on all rejections.

    It minimises (cost_ratio × FN + FP) / the classified examples, eq. 4 of the MOBA paper.

    Parameters
    ----------
    scores, y, pos_label
        As in `MOBAProblem`.
    max_reject : float
        The share of all examples that may be rejected. One at least is always classified.
    cost_ratio : float
        The cost of a false negative over that of a false positive.

    Returns
    -------
    Rule
        An exact minimiser on these scores.

    Examples
    --------
    >>> import costfront as cf
    >>> scores, y = [1, 2, 3, 4, 5, 6, 7, 8], [0, 0, 1, 0, 1, 0, 1, 1]
    >>> cf.baselines.bounded_abstention(scores, y, max_reject=0.25, cost_ratio=5)
    Rule(t1=2.5, t2=4.5)
    """
    cap = check_share("max_reject", max_reject)
    cost_ratio = check_number("cost_ratio", cost_ratio, 0, 1e100, strict=True)
    line, labels = one_line(scores, y, pos_label)
    roc = Roc.of(line)
    n = roc.n_pos + roc.n_neg
    reach = roc.reach(n, n, min(allowed_count(cap, n), n - 1))

    # Dinkelbach's method: price a rejection at the best ratio so far, and find the cheapest rule.
    # That rule has a lower ratio, unless the best so far is already the minimum.
    least = np.inf
    best = (0, 0)
    price = max(cost_ratio, 1.0)
    while True:
        pair = cheapest_within(roc, Costs(fn=cost_ratio, fp=1, rp=price, rn=price), reach)
        c = roc.confusion(*pair)
        ratio = (cost_ratio * c.fn + c.fp) / (n - c.rp - c.rn)
        if ratio <= least:
            best = pair
        if ratio >= least:
            return rule_at(line, best, labels)
        least = price = ratio
