"""Rankings of all groups' rows as one line, on which the exact methods for one pair then run.

A *prefix* takes some of the lowest scores of every group. A rule is two prefixes, one inside the
other, and H(k) is the most negatives that a prefix can hold with k positives or fewer. Real
rankings give feasible rules. An ideal one, which is everywhere as good as H, gives a bound.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from costfront.common.types import FloatArray, IntArray
from costfront.moba.core.lines import Lines
from costfront.moba.two_class.roc import Roc

# Finding H takes about a second at the first limit, and 80 MB at the second.
_MAX_WORK = 2 * 10**9  # the groups' corners times the positives
_MAX_CELLS = 4 * 10**7  # the groups times the positives
_UNREACHABLE = -(2**30)  # stays negative, whatever count is added
_BLOCK = 2**18  # numbers compared at once


class MergedRanking:
    """All groups' scores, sorted by a key that never decreases along any one group's line.

    Each group keeps its own order, so any two cuts make a rule, with the counts that `roc` gives.
    """

    def __init__(self, lines: Lines, key: FloatArray) -> None:
        """`key` has an entry for each cut's `next_score`, and inf at the end of each line."""
        n_scores = len(key) - len(lines)
        order = np.argsort(key, kind="stable")[:n_scores]
        self.roc = Roc.from_steps(*lines.steps()[order].T)
        places = np.full(len(key), np.inf)
        places[order] = np.arange(1, n_scores + 1)
        self._places = replace(lines, next_score=places)

    def rules(self, i: IntArray, j: IntArray) -> IntArray:
        pairs = np.array([i, j], dtype=np.float64)
        return self._places.locate(np.tile(pairs, (len(self._places), 1)).T)


class Hulls:
    """The convex hull of each group's ROC curve. Its edges are the blocks of isotonic regression.

    The bound's proof rests on them, so they are found in integers.
    """

    def __init__(self, lines: Lines) -> None:
        self._lines = lines
        is_end = np.zeros(len(lines.below), dtype=bool)
        is_end[lines.first] = True
        is_end[lines.last] = True

        # Pool the neighbouring blocks whose share of positives does not rise, until none is left.
        vertices = np.arange(len(lines.below))
        while True:
            pos, neg = np.diff(lines.below.take(vertices, axis=0), axis=0).T
            rises = pos[:-1] * neg[1:] < pos[1:] * neg[:-1]
            keep = is_end[vertices]
            keep[1:-1] |= rises
            if keep.all():
                break
            vertices = vertices[keep]

        self._vertices = vertices
        within_group = pos + neg > 0  # The other steps lead from one group to the next.
        self._shares = np.full(len(pos), np.inf)
        self._shares[within_group] = pos[within_group] / (pos + neg)[within_group]
        by_share = np.argsort(self._shares)[: within_group.sum()]
        self._merged = Roc.from_steps(pos[by_share], neg[by_share])

    def ranking(self) -> MergedRanking:
        """The scores by their isotonic estimate of the share of positives."""
        shares = np.repeat(self._shares, np.diff(self._vertices))
        return MergedRanking(self._lines, np.append(shares, np.inf))

    def most_negatives(self) -> IntArray:
        """A bound on H(k) for each k: the blocks, merged by share, trace H's concave hull."""
        hull = self._merged
        k = np.arange(hull.n_pos)
        vertex = hull.pos.searchsorted(k, side="right") - 1
        rise = np.diff(hull.neg)[vertex]
        run = np.diff(hull.pos)[vertex]
        return np.append(hull.neg[vertex] + (k - hull.pos[vertex]) * rise // run, hull.n_neg)


class BestPrefixes:
    """H itself, with the prefixes that attain it. It is much tighter where the groups are few.

    One of these prefixes need not lie inside the next. `rules` then shrinks the lower one, so the
    rule may differ from what `roc` promises, and must be scored again.
    """

    def __init__(self, lines: Lines, groups: Sequence[Roc]) -> None:
        self._lines = lines
        self._groups = groups

        # A table holds the most negatives for each exact count of positives, in the groups so far.
        self._tables = [np.zeros(1, dtype=np.int32)]
        for group in groups:
            before = self._tables[-1]
            after = np.full(len(before) + group.n_pos, _UNREACHABLE, dtype=np.int32)
            corners = group.corners()
            for pos, neg in np.column_stack([group.pos, group.neg])[corners].tolist():
                reached = after[pos : pos + len(before)]
                np.maximum(reached, before + neg, out=reached)
            self._tables.append(after)

        most = self.most_negatives()
        pos = np.flatnonzero(np.diff(most, prepend=-1))
        points = np.vstack([[0, 0], np.column_stack([pos, most[pos]]), lines.class_sizes])
        self.roc = Roc(*np.unique(points, axis=0).T)

    @staticmethod
    def is_affordable(lines: Lines) -> bool:
        n_pos = int(lines.class_sizes[0])
        has_pos, has_neg = lines.steps().T > 0
        n_corners = np.count_nonzero(has_neg[:-1] & has_pos[1:]) + len(lines)
        return bool(n_corners * n_pos <= _MAX_WORK and len(lines) * n_pos <= _MAX_CELLS)

    def most_negatives(self) -> IntArray:
        """H(k) for each k."""
        return np.maximum.accumulate(self._tables[-1]).astype(np.int64)

    def rules(self, i: IntArray, j: IntArray) -> IntArray:
        wanted, inverse = np.unique([i, j], return_inverse=True)
        lower, upper = self._prefixes(wanted)[inverse.reshape(2, -1)]
        return np.stack([np.minimum(lower, upper), upper], axis=2).reshape(len(i), -1)

    def _prefixes(self, cuts: IntArray) -> IntArray:
        """Each group's cut, for each cut of `roc`: walk back through the tables."""
        is_inner = (cuts > 0) & (cuts < self.roc.last)
        left = self.roc.pos[cuts[is_inner]]  # the positives that the earlier groups must give
        own = np.empty((len(left), len(self._groups)), dtype=np.int64)
        for g in reversed(range(len(self._groups))):
            own[:, g] = _best_corners(self._groups[g], self._tables[g], left)
            left = left - self._groups[g].pos[own[:, g]]

        prefixes = np.where(cuts[:, None] == 0, self._lines.first, self._lines.last)
        prefixes[is_inner] = self._lines.first + own
        return prefixes


def _best_corners(group: Roc, before: NDArray[np.int32], totals: IntArray) -> IntArray:
    """For each total of positives, the corner that gives most negatives when added to `before`."""
    corners = group.corners()
    padded = np.pad(before, 1, constant_values=_UNREACHABLE)
    best = np.empty(len(totals), dtype=np.int64)
    size = max(_BLOCK // len(corners), 1)
    for start in range(0, len(totals), size):
        rest = totals[start : start + size, None] - group.pos[corners]
        negatives = padded.take(rest + 1, mode="clip") + group.neg[corners]
        best[start : start + size] = corners[negatives.argmax(axis=1)]
    return best


def ideal_ranking(most_negatives: IntArray) -> Roc:
    """The ranking that has `most_negatives[k]` negatives before its (k + 1)-th positive."""
    n_pos = len(most_negatives) - 1
    is_positive = np.zeros(n_pos + most_negatives[-1], dtype=bool)
    is_positive[most_negatives[:-1] + np.arange(n_pos)] = True
    return Roc.from_steps(is_positive, ~is_positive)
