"""The cheapest feasible rule: its cost is f(i) + g(j), with j in a window that depends on i."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from costfront.common.types import BoolArray, IntArray
from costfront.decisions.confusion import Confusion
from costfront.decisions.costs import Costs
from costfront.moba.limits.error_rates import ErrorLimits
from costfront.moba.two_class.roc import Roc

_ANY_ERRORS = ErrorLimits({})


def cheapest_pair(
    roc: Roc, allowed: Sequence[int], costs: Costs, errors: ErrorLimits = _ANY_ERRORS
) -> tuple[int, int] | None:
    """The cheapest cuts within the rejections `allowed`, or None if none meet `errors`."""
    # The limits on errors can need rejections at any price, but then of both classes: a band that
    # holds one class alone has no lower error rates than a single cut at one of its ends.
    for counts, prices in (_without_dear_rejections(roc, allowed, costs), (allowed, costs)):
        reach = roc.reach(*counts)
        first, last = _windows(roc, reach, errors)
        if (first <= last).any():
            return cheapest_within(roc, prices, last, first)
    return None


def _without_dear_rejections(
    roc: Roc, allowed: Sequence[int], costs: Costs
) -> tuple[Sequence[int], Costs]:
    """Replace a rejection price too high ever to pay by a cap of 0, so that sums stay accurate."""
    others = (costs.tp, costs.tn, costs.fp, costs.fn, min(costs.rp, costs.rn, 0))
    greatest_saving = 2 * (roc.n_pos + roc.n_neg) * max(map(abs, others))
    counts = list(allowed)
    if costs.rp > greatest_saving:
        counts[0] = 0
        costs = replace(costs, rp=0)
    if costs.rn > greatest_saving:
        counts[1] = 0
        costs = replace(costs, rn=0)
    return counts, costs


def near_misses(roc: Roc, allowed: Sequence[int], errors: ErrorLimits) -> Confusion:
    """Feasible rules, including those that come nearest to meeting the limits on errors."""
    reach = roc.reach(*allowed)
    lower = np.arange(len(reach))

    def fnr_is_worse(upper: IntArray) -> BoolArray:
        confusion = roc.confusion(lower, upper)
        return errors.bound("fnr", confusion) >= errors.bound("fpr", confusion)

    crossing = _bisect(fnr_is_worse, lower, reach)
    first, last = _windows(roc, reach, errors)
    uppers = np.clip([first, last, crossing - 1, crossing], lower, reach)
    return roc.confusion(np.tile(lower, len(uppers)), uppers.ravel())


def _windows(roc: Roc, reach: IntArray, errors: ErrorLimits) -> tuple[IntArray, IntArray]:
    """For each lower cut, the first and last upper cut that qualify.

    As the upper cut rises, fpr can only fall and fnr can only grow.
    """
    lower = np.arange(len(reach))
    first = lower
    last = reach
    if "fpr" in errors.given:
        first = _bisect(lambda j: errors.meets("fpr", roc.confusion(lower, j)), lower, reach)
    if "fnr" in errors.given:
        last = _bisect(lambda j: ~errors.meets("fnr", roc.confusion(lower, j)), lower, reach) - 1
    return first, last


def _bisect(holds: Callable[[IntArray], BoolArray], low: IntArray, top: IntArray) -> IntArray:
    """For each entry, the first j from low to top from which on `holds` is true, or top + 1."""
    high = top + 1
    while (undecided := low < high).any():
        middle = np.minimum((low + high) // 2, top)
        found = holds(middle)
        low = np.where(undecided & ~found, middle + 1, low)
        high = np.where(undecided & found, middle, high)
    return low


def cheapest_within(
    roc: Roc, costs: Costs, last: IntArray, first: IntArray | None = None
) -> tuple[int, int]:
    """The cheapest i, j with first[i] ≤ j ≤ last[i]; of equal costs, that which rejects least."""
    if first is None:
        first = np.arange(len(last))
    lower = np.flatnonzero(first <= last)

    # Each term is what a decision costs over rejecting the same examples.
    f = (costs.fn - costs.rp) * roc.pos[lower] + (costs.tn - costs.rn) * roc.neg[lower]
    g = (costs.tp - costs.rp) * (roc.n_pos - roc.pos)
    g += (costs.fp - costs.rn) * (roc.n_neg - roc.neg)
    upper = _window_argmin(g, first[lower], last[lower])
    total = f + g[upper]

    best = total.argmin()
    rounding = 1e-15 * (abs(f[best]) + abs(g[upper[best]]))
    tied = np.flatnonzero(total <= total[best] + rounding)
    best = tied[roc.rejected(lower[tied], upper[tied]).argmin()]
    return int(lower[best]), int(upper[best])


def _window_argmin(values: NDArray[Any], first: IntArray, last: IntArray) -> IntArray:
    """For each window, the first position of the least of values[first : last + 1].

    A window is the union of two runs whose length is a power of two, and the least of every such
    run follows from those of half its length.
    """
    found = first.copy()
    lengths = last - first + 1
    # least[k], at where[k], is the least of `span` values from k onwards.
    least = values
    where = np.arange(len(values))
    span = 1
    while 2 * span <= lengths.max():
        where = np.where(least[span:] < least[:-span], where[span:], where[:-span])
        least = np.minimum(least[:-span], least[span:])
        span *= 2
        windows = np.flatnonzero((span <= lengths) & (lengths < 2 * span))
        left = first[windows]
        right = last[windows] - span + 1
        found[windows] = where[np.where(least[right] < least[left], right, left)]
    return found
