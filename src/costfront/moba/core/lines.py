"""Labeled scores in rising order, and the cuts between them.

A *line* is the distinct scores that share thresholds: all of them, one group's, or those of one
predicted class. A line of m scores has m + 1 *cuts*, from below its lowest score to above its
highest. Every threshold makes one of these cuts, so a search over thresholds is a search over cuts.
The cuts of all lines are numbered in one sequence, so a whole population is scored by indexing.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from costfront.common.checks import read_only
from costfront.common.conditions import TooLargeError
from costfront.common.types import FloatArray, IntArray
from costfront.moba.core.buckets import Buckets

# Two different fractions with denominators up to 2²⁶ differ by 2⁻⁵² or more, so they round to
# different floats. Comparing error rates as floats is then the same as comparing the counts.
MAX_CLASS_SIZE = 2**26

# Two classes are counted at once, in the high and the low half of one 64-bit number.
_SHIFTS = np.array([32, 0])
_LOW_HALF = 2**32 - 1

BOUND = 1e300  # pymoo's operators add and subtract the bounds of a variable
_LARGEST = np.finfo(np.float64).max


@dataclass(frozen=True, eq=False)
class Lines:
    """One or more lines. A rule is a row with the same number of cuts on each, line after line."""

    #: For each cut, the score just above it, or inf at the end of its line.
    next_score: FloatArray
    #: For each cut, how many of its line's rows lie below it: a column per class.
    below: IntArray
    #: Each line's first cut, and its last.
    first: IntArray
    last: IntArray
    #: The thresholds that stand for every line's first cut and last. By default each has its own.
    shared_ends: tuple[float, float] | None = None

    @classmethod
    def sort(
        cls,
        scores: FloatArray,
        classes: Any,
        n_classes: int,
        line_of_row: IntArray | None = None,
        n_lines: int = 1,
    ) -> Self:
        """The lines of checked rows, whose classes and lines are numbered from 0."""
        order = np.argsort(scores)
        sizes = np.array([len(scores)])
        if line_of_row is not None:
            # NumPy sorts small integers by radix, in linear time.
            codes = line_of_row.astype(np.min_scalar_type(n_lines))
            order = order[np.argsort(codes[order], kind="stable")]
            sizes = np.bincount(line_of_row, minlength=n_lines)
        scores = scores[order]
        classes = classes[order]
        line_ends = np.cumsum(sizes)
        line_starts = line_ends - sizes

        # There is a cut before each score that is new in its line, and one at each line's end.
        is_new = np.r_[True, scores[1:] != scores[:-1], True]
        is_new[line_starts] = True
        new_rows = np.flatnonzero(is_new[: len(scores)])
        slots = new_rows.searchsorted(line_ends)
        rows_before = np.insert(new_rows, slots, line_ends)
        next_score = np.insert(scores[new_rows], slots, np.inf)
        last = slots + np.arange(n_lines)
        first = np.r_[0, last[:-1] + 1]

        below = np.empty((len(next_score), n_classes), dtype=np.int64)
        for k in range(n_classes):
            running = np.r_[0, np.cumsum(classes == k)]
            if running[-1] > MAX_CLASS_SIZE:
                raise TooLargeError(
                    f"One class has {running[-1]:,} scores, and the limit is {MAX_CLASS_SIZE:,}. "
                    "Use a sample."
                )
            in_earlier_lines = np.repeat(running[line_starts], last - first + 1)
            below[:, k] = running[rows_before] - in_earlier_lines
        return cls(read_only(next_score), read_only(below), first, last)

    def __len__(self) -> int:
        return len(self.first)

    @cached_property
    def class_sizes(self) -> IntArray:
        """The rows of each class, over all lines."""
        return self.below[self.last].sum(axis=0)

    @cached_property
    def line_of_cut(self) -> IntArray:
        return np.repeat(np.arange(len(self)), self.last - self.first + 1)

    def counts(self, line: int) -> IntArray:
        """One line's part of `below`."""
        return self.below[self.first[line] : self.last[line] + 1]

    def steps(self) -> IntArray:
        """For each cut, how many rows of each class have the score just above it."""
        steps = np.diff(self.below, axis=0, append=self.below[-1:])
        steps[self.last] = 0
        return steps

    def rows(self) -> tuple[IntArray, IntArray]:
        """The cut just below each row, and its class: by line, by score, and by falling class."""
        steps = self.steps()
        cuts, classes = np.mgrid[: len(steps), : steps.shape[1]]
        repeats = steps[:, ::-1].ravel()
        return cuts.repeat(repeats), classes[:, ::-1].repeat(repeats)

    def count_below(self, cuts: IntArray) -> IntArray:
        """For rows with one cut on each line, how many of each class lie below them in all."""
        if self.below.shape[1] != 2:
            return self.below.take(cuts.T, axis=0).sum(axis=0)
        totals = self._packed_counts.take(cuts).sum(axis=-1)
        return (totals[..., None] >> _SHIFTS) & _LOW_HALF

    def locate(self, thresholds: FloatArray) -> IntArray:
        """The cut that each threshold makes."""
        _refuse_nan(thresholds)
        by_line = thresholds.T.reshape(len(self), -1)
        cuts = np.empty(by_line.shape, dtype=np.int64)
        for line, scores in enumerate(self._scores_by_line):
            cuts[line] = scores.searchsorted(by_line[line], "right")
        cuts += self.first[:, None]
        return cuts.reshape(thresholds.T.shape).T

    def thresholds(self, cuts: IntArray) -> FloatArray:
        """A threshold for each cut, midway between its neighbouring scores."""
        return self._thresholds.take(cuts)

    def at_quantiles(self, quantiles: FloatArray) -> IntArray:
        """The cut that each quantile of its line, from 0 to 1, makes."""
        _refuse_nan(quantiles)
        return self._buckets.cuts(quantiles)

    def quantiles(self, cuts: IntArray) -> FloatArray:
        """The greatest quantile that makes each cut."""
        return self._next_rank[cuts]

    def bounds(self) -> FloatArray:
        """A row for each line, with a threshold below its scores and one above them.

        Infinite and nearly infinite scores are left outside.
        """
        bounds = self._ends.copy()
        for line in np.flatnonzero((np.abs(bounds) >= BOUND).any(axis=1)):
            scores = self._scores_by_line[line]
            moderate = scores[np.abs(scores) < BOUND]
            if len(moderate):
                bounds[line] = outer_thresholds(moderate[0], moderate[-1], len(moderate))
            else:
                bounds[line] = -1, 1
        return bounds

    @cached_property
    def _scores_by_line(self) -> list[FloatArray]:
        ends = zip(self.first, self.last, strict=True)
        return [self.next_score[first:last] for first, last in ends]

    @cached_property
    def _buckets(self) -> Buckets:
        return Buckets(self._next_rank, self.first, self.last)

    @cached_property
    def _packed_counts(self) -> IntArray:
        return (self.below << _SHIFTS).sum(axis=1)

    @cached_property
    def _ends(self) -> FloatArray:
        if self.shared_ends is not None:
            return np.tile(self.shared_ends, (len(self), 1))
        lowest = self.next_score[self.first]
        highest = self.next_score[self.last - 1]
        return np.column_stack(outer_thresholds(lowest, highest, self.last - self.first))

    @cached_property
    def _thresholds(self) -> FloatArray:
        low = self.next_score[:-1]
        high = self.next_score[1:]
        middle = low / 2 + high / 2
        # The midpoint of neighbouring floats can round up, to the wrong side of the cut.
        thresholds = np.r_[0, np.where((low <= middle) & (middle < high), middle, low)]
        thresholds[self.last] = self._ends[:, 1]
        thresholds[self.first] = self._ends[:, 0]
        return thresholds

    @cached_property
    def _next_rank(self) -> FloatArray:
        """The mid-rank of each `next_score` in its line, with every class weighing the same."""
        mass = (self.below / self.class_sizes).sum(axis=1)
        line_mass = np.repeat(mass[self.last], self.last - self.first + 1)
        ranks = np.ones(len(mass))
        inner = np.flatnonzero(np.isfinite(self.next_score))
        ranks[inner] = (mass[inner] + mass[inner + 1]) / (2 * line_mass[inner])
        return ranks


def _refuse_nan(points: FloatArray) -> None:
    if np.isnan(points.min(initial=0)):
        raise ValueError("A threshold is NaN. Thresholds must be numbers.")


def outer_thresholds(lowest: Any, highest: Any, n_distinct: Any) -> tuple[Any, Any]:
    """Thresholds below and above some distinct scores, by half their mean gap."""
    half_gap = (highest / 2 - lowest / 2) / np.maximum(n_distinct - 1, 1)
    margin = np.where(highest > lowest, half_gap, 0.5)
    # Rounding must neither lose the margin nor make a threshold needlessly infinite.
    with np.errstate(over="ignore"):
        below = np.minimum(np.maximum(lowest - margin, -_LARGEST), np.nextafter(lowest, -np.inf))
        above = np.minimum(np.maximum(highest + margin, np.nextafter(highest, np.inf)), _LARGEST)
    return below, above
