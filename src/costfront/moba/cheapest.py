"""The cheapest feasible rule: its cost is f(i) + g(j), with j in a window that depends on i."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from costfront._typing import IntArray
from costfront.decisions.costs import Costs
from costfront.moba.cuts import Cuts


def cheapest_pair(cuts: Cuts, limits: Sequence[int], costs: Costs) -> tuple[int, int]:
    """The cuts of least expected cost within the limits of `Cuts.reach`."""
    # A price that no saving can repay is a cap of 0. In the sums it would drown the other costs.
    others = max(map(abs, (costs.tp, costs.tn, costs.fp, costs.fn, min(costs.rp, costs.rn, 0))))
    most = 2 * (cuts.n_pos + cuts.n_neg) * others
    limits = list(limits)
    if costs.rp > most:
        limits[0], costs = 0, replace(costs, rp=0)
    if costs.rn > most:
        limits[1], costs = 0, replace(costs, rn=0)
    return cheapest_within(cuts, costs, cuts.reach(*limits))


def cheapest_within(cuts: Cuts, costs: Costs, reach: IntArray) -> tuple[int, int]:
    """The cheapest i ≤ j ≤ reach[i]; of equal costs, the pair that rejects least."""
    # Each term is what a decision costs over rejecting the same examples.
    f = (costs.fn - costs.rp) * cuts.pos + (costs.tn - costs.rn) * cuts.neg
    g = (costs.tp - costs.rp) * (cuts.n_pos - cuts.pos)
    g = g + (costs.fp - costs.rn) * (cuts.n_neg - cuts.neg)
    partner = _window_argmin(g, reach)
    total = f + g[partner]
    best = total.argmin()
    i = np.flatnonzero(total <= total[best] + 1e-15 * (abs(f[best]) + abs(g[partner[best]])))
    best = i[cuts.rejected(i, partner[i]).argmin()]
    return int(best), int(partner[best])


def _window_argmin(values: NDArray[Any], reach: IntArray) -> IntArray:
    """For each i, the first position of the least of values[i : reach[i] + 1].

    A window is the union of two runs whose length is a power of two, and the least of every such
    run follows from those of half its length.
    """
    found = np.arange(len(values))
    lengths = reach - found + 1
    where, span = found.copy(), 1  # values[k], at where[k], is the least of `span` from k onwards
    while 2 * span <= lengths.max():
        where = np.where(values[span:] < values[:-span], where[span:], where[:-span])
        values, span = np.minimum(values[:-span], values[span:]), 2 * span
        left = np.flatnonzero((span <= lengths) & (lengths < 2 * span))
        right = reach[left] - span + 1
        found[left] = where[np.where(values[right] < values[left], right, left)]
    return found
