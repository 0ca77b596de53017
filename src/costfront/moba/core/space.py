"""The rules of a problem as rows of cuts: the interface that each kind of problem implements."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from costfront.common.types import FloatArray, IntArray
from costfront.moba.core.lines import Lines
from costfront.moba.limits.caps import Caps
from costfront.multiobjective.dominance import efficient


class RuleSpace(ABC):
    """What forms, searches and fronts need to know of a problem.

    `lines.py` defines lines and cuts. On each line a rule rejects one *band*: a range of scores
    that ends at the rule's last cut on that line.
    """

    cuts_per_line: ClassVar[int]

    def __init__(self, lines: Lines, caps: Caps) -> None:
        self.lines = lines
        self.caps = caps
        self.n_var = self.cuts_per_line * len(lines)

    @abstractmethod
    def bands(self, cuts: IntArray) -> tuple[IntArray, IntArray]:
        """Where each rule's reject band on each line starts, and where it ends."""

    @abstractmethod
    def confusion(self, cuts: IntArray) -> Any:
        """What each rule does with each class."""

    @abstractmethod
    def objectives(self, cuts: IntArray) -> FloatArray:
        """A row of error rates for each rule."""

    @abstractmethod
    def without_rejection(self) -> IntArray:
        """Some rules that are feasible under any caps."""

    @abstractmethod
    def exact(self) -> IntArray:
        """The exact front, as `efficient` would give it from all rules, or a `TooLargeError`."""

    @property
    def n_constraints(self) -> int:
        """The columns of G in `score`."""
        return len(self.caps.counts)

    def score(self, thresholds: FloatArray) -> tuple[FloatArray, FloatArray]:
        """pymoo's F and G, for rows of thresholds."""
        return self.measure(self.lines.locate(thresholds))

    def measure(self, cuts: IntArray) -> tuple[FloatArray, FloatArray]:
        """Each rule's objectives, and by how much it breaks each cap."""
        return self.objectives(cuts), self.caps.excess(self.rejected(cuts))

    def feasible(self, thresholds: FloatArray) -> IntArray:
        """The rules of those rows of thresholds that meet every constraint."""
        _, G = self.score(thresholds)
        return self.lines.locate(thresholds[(G <= 0).all(axis=1)])

    def rejected(self, cuts: IntArray) -> IntArray:
        """How many of each class each rule rejects."""
        start, end = self.bands(cuts)
        return self.lines.count_below(end) - self.lines.count_below(start)

    def at_quantiles(self, quantiles: FloatArray) -> IntArray:
        """The rules at rows of quantiles."""
        return self.lines.at_quantiles(quantiles)

    def narrow(self, cuts: IntArray) -> IntArray:
        """The rules with all their bands shortened, by one factor, just enough to meet the caps."""
        start, end = self.bands(cuts)
        width = end - start
        below_start = self.lines.count_below(start)

        # The factor is a fraction k / steps. Bisect for each rule's largest k that fits.
        steps = np.maximum(width.max(axis=1, keepdims=True), 1)
        fits = np.zeros_like(steps)
        too_far = steps + 1
        while (too_far - fits > 1).any():
            middle = (fits + too_far) // 2
            rejected = self.lines.count_below(start + width * middle // steps) - below_start
            allowed = self.caps.allows(rejected)[:, None]
            fits = np.where(allowed, middle, fits)
            too_far = np.where(allowed, too_far, middle)

        narrowed = cuts.copy()
        narrowed[:, self.cuts_per_line - 1 :: self.cuts_per_line] = start + width * fits // steps
        return narrowed

    def efficient(self, cuts: IntArray) -> IntArray:
        """The non-dominated rules in sorted order. Of equal ones, that which rejects least."""
        if not len(cuts):
            return cuts
        return cuts[efficient(self.objectives(cuts), *self.ties(cuts))]

    def ties(self, cuts: IntArray) -> tuple[IntArray, IntArray]:
        """The keys that order rules with equal objectives."""
        return self.rejected(cuts).sum(axis=1), cuts.sum(axis=1)


def error_rate(wrong: Any, right: Any) -> FloatArray:
    """wrong / (wrong + right), or 1 where both are 0."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.fmin(wrong / (wrong + right), 1.0)  # fmin passes over the NaN of 0 / 0
