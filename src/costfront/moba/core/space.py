"""The rules of a problem as rows of cuts: the interface that each member of the family implements.

A member has one or more lines of scores, and a rule rejects a band of each line. The cuts of all
lines are numbered in one sequence, so a whole population is scored by indexing.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from costfront._typing import FloatArray, IntArray
from costfront.moba.core.indicators import efficient
from costfront.moba.core.lines import BOUND, Line, midpoints
from costfront.moba.limits.caps import Limits


class RuleSpace(ABC):
    """What forms, searches and fronts need to know of a problem."""

    #: 2 where a band lies between two cuts; 1 where it runs from the start of its line to a cut.
    cuts_per_line: ClassVar[int]

    def __init__(self, lines: Sequence[Line], limits: Limits) -> None:
        self.lines, self.limits = lines, limits
        # `take` would copy the whole of a table that is not row-major, on every call.
        self.below = np.ascontiguousarray(np.concatenate([line.below for line in lines]))
        ends = np.cumsum([len(line.below) for line in lines])
        self.first, self.last = np.r_[0, ends[:-1]], ends - 1
        self.n_var = self.cuts_per_line * len(lines)

    @abstractmethod
    def confusion(self, cuts: IntArray) -> Any:
        """What each rule does with each class."""

    @abstractmethod
    def objectives(self, cuts: IntArray) -> FloatArray:
        """A row of error rates for each rule."""

    @abstractmethod
    def exact(self) -> IntArray:
        """The exact front, as `efficient` would give it from all rules, or a `TooLargeError`."""

    def locate(self, thresholds: FloatArray) -> IntArray:
        """The cut that each threshold makes."""
        return self._search([line.values for line in self.lines], thresholds, "right")

    def thresholds(self, cuts: IntArray) -> FloatArray:
        """A threshold for each cut, midway between its neighbouring scores."""
        return self._thresholds[cuts]

    def bounds(self) -> FloatArray:
        """The lower and the upper bound of each threshold."""
        return np.repeat([line.bounds() for line in self.lines], self.cuts_per_line, axis=0).T

    def at_quantiles(self, quantiles: FloatArray) -> IntArray:
        """The cuts at quantiles of each line, with each pair sorted."""
        by_line = quantiles.reshape(len(quantiles), len(self.lines), self.cuts_per_line)
        return self._search(self._ranks, np.sort(by_line).reshape(quantiles.shape), "left")

    def quantiles(self, cuts: IntArray) -> FloatArray:
        """A quantile that gives each cut."""
        return np.concatenate([np.append(ranks, 1.0) for ranks in self._ranks])[cuts]

    def bands(self, cuts: IntArray) -> tuple[IntArray, IntArray]:
        """Where each rule's reject band on each line starts, and where it ends."""
        if self.cuts_per_line == 1:
            return np.broadcast_to(self.first, cuts.shape), cuts
        # Crossed thresholds are infeasible, and are scored as t1 = t2.
        return np.minimum(cuts[:, ::2], cuts[:, 1::2]), cuts[:, 1::2]

    def count_below(self, cuts: IntArray) -> IntArray:
        """For a cut on each line, how many of each class lie below them in all."""
        return self.below.take(cuts.T, axis=0).sum(axis=0)

    def rejected(self, cuts: IntArray) -> IntArray:
        """How many of each class each rule rejects."""
        start, end = self.bands(cuts)
        return self.count_below(end) - self.count_below(start)

    def score(self, thresholds: FloatArray) -> tuple[FloatArray, FloatArray]:
        """pymoo's F and G. G holds each class's cap, each t1 - t2, and then the cap on all."""
        cuts = self.locate(thresholds)
        G = self.limits.excess(self.rejected(cuts))
        if self.cuts_per_line == 2:
            t1, t2 = thresholds[:, ::2], thresholds[:, 1::2]
            crossed = t1.clip(-BOUND, BOUND) - t2.clip(-BOUND, BOUND)
            crossed = np.where((crossed == 0) & (t1 > t2), BOUND, crossed)  # hidden by the clip
            G = np.hstack([G[:, :2], crossed, G[:, 2:]])
        return self.objectives(cuts), G

    def narrow(self, cuts: IntArray) -> IntArray:
        """The rules with all their bands shortened, by one factor, just enough to meet the caps."""
        start, end = self.bands(cuts)
        base, width = self.count_below(start), end - start
        steps = np.maximum(width.max(axis=1, keepdims=True), 1)
        fits, too_far = np.zeros_like(steps), steps + 1
        while (too_far - fits > 1).any():
            middle = (fits + too_far) // 2
            allowed = self.limits.allows(self.count_below(start + width * middle // steps) - base)
            fits = np.where(allowed[:, None], middle, fits)
            too_far = np.where(allowed[:, None], too_far, middle)
        narrowed = cuts.copy()
        narrowed[:, self.cuts_per_line - 1 :: self.cuts_per_line] = start + width * fits // steps
        return narrowed

    def efficient(self, cuts: IntArray) -> IntArray:
        """The non-dominated rules in sorted order. Of equal ones, that which rejects least."""
        ties = self.rejected(cuts).sum(axis=1), cuts.sum(axis=1)
        return cuts[efficient(self.objectives(cuts), *ties)]

    def without_rejection(self) -> IntArray:
        """Rules that are feasible under any caps."""
        if self.cuts_per_line == 1:
            return np.array([self.first])
        return np.repeat([self.first, self.last], 2, axis=1)  # all positive, and all negative

    def _search(self, tables: Sequence[FloatArray], points: FloatArray, side: Any) -> IntArray:
        if np.isnan(points).any():
            raise ValueError("A threshold is NaN. Thresholds must be numbers.")
        cuts = np.empty(points.shape, dtype=np.int64)
        for k, table in enumerate(tables):
            own = slice(k * self.cuts_per_line, (k + 1) * self.cuts_per_line)
            cuts[:, own] = table.searchsorted(points[:, own], side)
        return cuts + np.repeat(self.first, self.cuts_per_line)

    @cached_property
    def _thresholds(self) -> FloatArray:
        parts = [
            np.r_[ends[0], midpoints(values[:-1], values[1:]), ends[1]][: len(below)]
            for values, below, ends in self.lines
        ]
        return np.concatenate(parts)

    @cached_property
    def _ranks(self) -> list[FloatArray]:
        """Each distinct score's mid-rank in its line, with every class weighing the same."""
        sizes = self.limits.class_sizes
        masses = [(line.below / sizes).sum(axis=1) for line in self.lines]
        return [(mass[:-1] + mass[1:]) / (2 * mass[-1]) for mass in masses]
