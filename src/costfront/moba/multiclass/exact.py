"""The candidates for the exact front of a multi-class problem.

Rejecting a right answer alone never helps. So in an efficient rule each threshold is below all of
its scores, or just past a wrong answer. Those choices are combined class by class, within the caps.
"""

from typing import Any

import numpy as np

from costfront.common.conditions import TooLargeError
from costfront.common.types import BoolArray, IntArray
from costfront.moba.core.lines import Lines
from costfront.moba.limits.caps import Caps

MAX_ENTRIES = 3 * 10**7  # the feasible combinations times the classes


def feasible_combinations(lines: Lines, caps: Caps) -> tuple[IntArray, IntArray]:
    """Every feasible choice of useful cuts, with the rejections of each class."""
    n_classes = len(lines)
    cuts: Any = np.empty((1, 0), np.int32)
    rejected: Any = np.zeros((1, n_classes), np.int32)
    for k in range(n_classes):
        below = lines.counts(k)
        wrong = below.sum(axis=1) - below[:, k]
        useful = np.flatnonzero(np.r_[True, np.diff(wrong) > 0])

        # A higher cut uses more of every cap, so each choice so far has room for the first few.
        usage = caps.usage(below[useful])
        room = caps.counts - caps.usage(rejected)
        fit_each_cap = [
            used.searchsorted(left, "right") for used, left in zip(usage.T, room.T, strict=True)
        ]
        n_fitting = np.min(fit_each_cap, axis=0)
        total = int(n_fitting.sum())
        if total * n_classes > MAX_ENTRIES:
            raise TooLargeError(
                f"The exact front would compare {total:,} rules or more, and the limit for "
                f"{n_classes} classes is {MAX_ENTRIES // n_classes:,}. Use fewer rows or "
                "tighter caps. solve() can still search this problem."
            )

        # Repeat each choice so far, once for each cut that it has room for.
        run_starts = np.cumsum(n_fitting) - n_fitting
        chosen = useful[np.arange(total) - run_starts.repeat(n_fitting)]
        numbered = (lines.first[k] + chosen).astype(np.int32)
        cuts = np.column_stack([cuts.repeat(n_fitting, axis=0), numbered])
        rejected = rejected.repeat(n_fitting, axis=0) + below.astype(np.int32).take(chosen, axis=0)
    return cuts, rejected


def improvable(
    lines: Lines, caps: Caps, cuts: IntArray, rejected: IntArray, right: IntArray
) -> BoolArray:
    """Whether a rule can reject one more wrong answer, and no right one, within the caps.

    That lowers an error rate, unless its class has no right answer left. Most rules can, and
    dropping them is much quicker than comparing them.
    """
    can_gain = (caps.counts[: len(lines)] > rejected) & (right > 0)
    can_gain &= rejected.sum(axis=1, keepdims=True) < caps.total

    steps = lines.steps()
    next_class = steps.argmax(axis=1)
    next_is_one_wrong_row = (steps.sum(axis=1) == 1) & (next_class != lines.line_of_cut)

    found = np.zeros(len(cuts), dtype=bool)
    rules = np.arange(len(cuts))
    for cut in cuts.T:
        found |= next_is_one_wrong_row[cut] & can_gain[rules, next_class[cut]]
    return found
