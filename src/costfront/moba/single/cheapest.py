"""The cheapest feasible rule: its cost is f(i) + g(j), with j in a window that depends on i."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from costfront._typing import BoolArray, IntArray
from costfront.decisions.confusion import Confusion
from costfront.decisions.costs import Costs
from costfront.moba.binary.roc import Cuts
from costfront.moba.limits.error_rates import ErrorLimits

_ANY_ERRORS = ErrorLimits({})


def cheapest_pair(
    cuts: Cuts, limits: Sequence[int], costs: Costs, errors: ErrorLimits = _ANY_ERRORS
) -> tuple[int, int]:
    """The cuts of least expected cost within the limits of `Cuts.reach`, and those on errors."""
    # A price that no saving can repay is a cap of 0. In the sums it would drown the other costs.
    others = max(map(abs, (costs.tp, costs.tn, costs.fp, costs.fn, min(costs.rp, costs.rn, 0))))
    most = 2 * (cuts.n_pos + cuts.n_neg) * others
    frugal, cheap = list(limits), costs
    if costs.rp > most:
        frugal[0], cheap = 0, replace(cheap, rp=0)
    if costs.rn > most:
        frugal[1], cheap = 0, replace(cheap, rn=0)
    # The limits on errors can need rejections at any price, but then of both classes: a band that
    # holds one class alone has no lower error rates than a single cut at one of its ends.
    for counts, prices in ((frugal, cheap), (limits, costs)):
        reach = cuts.reach(*counts)
        first, last = _windows(cuts, reach, errors)
        if (first <= last).any():
            return cheapest_within(cuts, prices, last, first)
    raise errors.refusal("feasible rule", _near_misses(cuts, reach, errors))


def _near_misses(cuts: Cuts, reach: IntArray, errors: ErrorLimits) -> Confusion:
    """Feasible rules among which are those that need the least change to the limits on errors."""
    lower = np.arange(len(reach))

    def fnr_is_worse(upper: IntArray) -> BoolArray:
        confusion = cuts.confusion(lower, upper)
        return errors.bound("fnr", confusion) >= errors.bound("fpr", confusion)

    crossing = _bisect(fnr_is_worse, lower, reach)
    uppers = np.clip([*_windows(cuts, reach, errors), crossing - 1, crossing], lower, reach)
    return cuts.confusion(np.tile(lower, len(uppers)), uppers.ravel())


def _windows(cuts: Cuts, reach: IntArray, errors: ErrorLimits) -> tuple[IntArray, IntArray]:
    """For each lower cut, the first and last upper cut that qualify.

    As the upper cut rises, fpr can only fall and fnr can only grow.
    """
    first = lower = np.arange(len(reach))
    last = reach
    if "fpr" in errors.given:
        first = _bisect(lambda j: errors.meets("fpr", cuts.confusion(lower, j)), lower, reach)
    if "fnr" in errors.given:
        last = _bisect(lambda j: ~errors.meets("fnr", cuts.confusion(lower, j)), lower, reach) - 1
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
    cuts: Cuts, costs: Costs, last: IntArray, first: IntArray | None = None
) -> tuple[int, int]:
    """The cheapest i, j with first[i] ≤ j ≤ last[i]; of equal costs, that which rejects least."""
    first = np.arange(len(last)) if first is None else first
    lower = np.flatnonzero(first <= last)
    # Each term is what a decision costs over rejecting the same examples.
    f = ((costs.fn - costs.rp) * cuts.pos + (costs.tn - costs.rn) * cuts.neg)[lower]
    g = (costs.tp - costs.rp) * (cuts.n_pos - cuts.pos)
    g = g + (costs.fp - costs.rn) * (cuts.n_neg - cuts.neg)
    upper = _window_argmin(g, first[lower], last[lower])
    total = f + g[upper]
    best = total.argmin()
    tied = np.flatnonzero(total <= total[best] + 1e-15 * (abs(f[best]) + abs(g[upper[best]])))
    best = tied[cuts.rejected(lower[tied], upper[tied]).argmin()]
    return int(lower[best]), int(upper[best])


def _window_argmin(values: NDArray[Any], first: IntArray, last: IntArray) -> IntArray:
    """For each window, the first position of the least of values[first : last + 1].

    A window is the union of two runs whose length is a power of two, and the least of every such
    run follows from those of half its length.
    """
    found, lengths = first.copy(), last - first + 1
    # values[k], at where[k], is the least of `span` values from k onwards.
    where, span = np.arange(len(values)), 1
    while 2 * span <= lengths.max():
        where = np.where(values[span:] < values[:-span], where[span:], where[:-span])
        values, span = np.minimum(values[:-span], values[span:]), 2 * span
        windows = np.flatnonzero((span <= lengths) & (lengths < 2 * span))
        left, right = first[windows], last[windows] - span + 1
        found[windows] = where[np.where(values[right] < values[left], right, left)]
    return found
