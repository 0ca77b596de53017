"""The rules of a verdict: a sign for each problem, and ranks and p-values over the problems."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from costfront.common.checks import listing
from costfront.common.types import BoolArray, FloatArray, Label
from costfront.studies.analysis import statistics
from costfront.studies.analysis.measures import Measures
from costfront.studies.analysis.metrics import StudyMetric

ALPHA = 0.05
SIGNS = BETTER, ALIKE, WORSE = "+", "≈", "-"  # in the order of wins, ties and losses

_SAME_TIME = math.log(1.25)  # Two times of methods that draw nothing tie within this ratio.
_SMALLEST_POSITIVE = 1e-300  # stands for 0 on a log scale
_FAILURE_FACTOR = 1e6  # A failure counts as so many times the largest finite value.
_ROUNDING = 8 * np.finfo(float).eps  # relative to the numbers that a value was computed from
_NUMBERS = ["value", "measure", "least", "most"]


class Sample(NamedTuple):
    """Measures on the scale of the tests: finite, and logarithms where the metric is a ratio.

    `least` and `most` bracket a cost that was not seen exactly, as in `Measures`.
    """

    measure: FloatArray
    least: FloatArray
    most: FloatArray
    rounding: FloatArray  # how far rounding may have moved each
    is_bracketed: BoolArray
    draws_nothing: BoolArray

    @classmethod
    def of(cls, rows: pd.DataFrame, metric: StudyMetric) -> "Sample":
        values = rows[["measure", "least", "most"]].to_numpy(float).T
        as_ratios = metric.as_ratio and not metric.higher_is_better
        if as_ratios:
            values = np.log(values.clip(_SMALLEST_POSITIVE))
        # With a finite value for failures, two of them tie, where inf - inf would be NaN.
        failure = _FAILURE_FACTOR * np.abs(values).max(initial=1, where=np.isfinite(values))
        measure, least, most = values.clip(-failure, failure)
        # Near 0, both log x and 1 - x carry the rounding of an x near 1.
        magnitude = np.abs(measure) + (as_ratios or metric.is_share)
        flags = rows[["is_bracketed", "draws_nothing"]].to_numpy(bool).T
        return cls(measure, least, most, _ROUNDING * magnitude, *flags)

    def take(self, index: Any) -> "Sample":
        return Sample._make(column[index] for column in self)

    def minus(self, other: "Sample", metric: StudyMetric) -> FloatArray:
        """By how much each measure is worse than the other's for certain. A tie is exactly 0."""
        between_brackets = (self.least - other.most).clip(min=0)
        between_brackets += (self.most - other.least).clip(max=0)
        is_bracketed = self.is_bracketed | other.is_bracketed
        difference = np.where(is_bracketed, between_brackets, self.measure - other.measure)

        slack = self.rounding + other.rounding
        if metric.is_time:
            slack = slack + _SAME_TIME * (self.draws_nothing & other.draws_nothing)
        return np.where(np.abs(difference) > slack, difference, 0)


class Cells:
    """Each method's observations on each problem. Copies of one run are one observation."""

    def __init__(self, measures: Measures) -> None:
        self._metric = measures.metric
        cell = ["problem", measures.method]
        observations = _observations(measures.rows, cell, measures.method)
        self._sample = Sample.of(observations, measures.metric)
        self._values = observations["value"].to_numpy(float)
        self._positions = observations.groupby(cell, sort=False).indices

    def values(self, problem: Label, method: Label) -> FloatArray:
        return self._values[self._positions[problem, method]]

    def sign(self, problem: Label, method: Label, rival: Label, alpha: float) -> str:
        """How a method did against a rival. It is empty where no test could tell them apart."""
        if not {(problem, method), (problem, rival)} <= self._positions.keys():
            return ""
        own = self._sample.take(self._positions[problem, method])
        other = self._sample.take(self._positions[problem, rival])
        if own.draws_nothing.all() and other.draws_nothing.all():
            (difference,) = own.minus(other, self._metric)
            return SIGNS[1 + int(np.sign(difference))]

        n = len(own.measure)
        rounding = np.concatenate([own.rounding, other.rounding])

        def ranks(first: FloatArray, second: FloatArray) -> FloatArray:
            return statistics.midranks(np.concatenate([first, second]), rounding)

        at_worst = at_best = exact = ranks(own.measure, other.measure)
        if statistics.least_rank_sum_p_value(n, len(other.measure)) >= alpha:
            values_tie = set(exact[:n]) == set(exact[n:])
            return ALIKE if values_tie else ""

        # A sign must hold wherever the costs lie within their brackets.
        if own.is_bracketed.any() or other.is_bracketed.any():
            at_worst = ranks(own.most, other.least)
            at_best = ranks(own.least, other.most)
        if at_worst[:n].mean() < at_worst[n:].mean():
            return BETTER if statistics.rank_sum_p_value(at_worst, n) < alpha else ALIKE
        if at_best[:n].mean() > at_best[n:].mean():
            return WORSE if statistics.rank_sum_p_value(at_best, n) < alpha else ALIKE
        return ALIKE


@dataclass(frozen=True)
class Ranking:
    """The methods, paired by *block*: by problem or, where there is only one, by seed."""

    measures: Measures

    @cached_property
    def block(self) -> str:
        return "problem" if self.measures.rows["problem"].nunique() > 1 else "seed"

    def medians(self, column: str = "measure") -> pd.DataFrame:
        """A row per block, and a column per method."""
        return self._medians[column].unstack()[self.measures.methods]

    @cached_property
    def ranks(self) -> pd.DataFrame:
        """The same shape. A rank is 1, plus the methods that are better, plus half of the tied."""
        methods = self.measures.methods
        ranks = np.full((self.n_blocks, len(methods)), 0.5)  # Each ties with itself.
        for k, method in enumerate(methods):
            for rival in methods:
                ranks[:, k] += (np.sign(self.differences(method, rival)) + 1) / 2
        return pd.DataFrame(ranks, columns=methods)

    @cached_property
    def mean_ranks(self) -> pd.Series:
        """The best first. Of equal ones the name decides, and not the table's order."""
        means = self.ranks.mean()
        return means.loc[sorted(means.index, key=str)].sort_values(kind="stable")

    @property
    def n_blocks(self) -> int:
        return len(self._medians) // len(self.measures.methods)

    def differences(self, method: Label, rival: Label) -> FloatArray:
        """On each block, by how much a method is worse than its rival."""
        return self._samples[method].minus(self._samples[rival], self.measures.metric)

    def leads(self, method: Label, rival: Label) -> bool:
        """Whether the signed ranks of their differences favour the method."""
        differences = self.differences(method, rival)
        differences = differences[differences != 0]
        return bool(np.sign(differences) @ rankdata(np.abs(differences)) < 0)

    def p_values(self, against: Label, was_named: bool) -> tuple[pd.Series, int]:
        """Each method's against one, and the blocks that it takes for any to be significant.

        A leader that the data picked could have been any method, so the correction must then cover
        all pairs. With too few blocks the p-values are missing.
        """
        methods = self.measures.methods
        pairs = list(combinations(methods, 2))
        if was_named:
            pairs = [pair for pair in pairs if against in pair]
        needed = statistics.fewest_pairs(len(pairs), ALPHA) if pairs else 0
        p_values = pd.Series(np.nan, methods)
        if self.n_blocks < needed:
            return p_values, needed

        raw = [
            statistics.signed_rank_p_value(
                self.differences(a, b), self._samples[a].rounding + self._samples[b].rounding
            )
            for a, b in pairs
        ]
        p_values.at[against] = 1.0
        for (a, b), corrected in zip(pairs, statistics.holm(np.array(raw)), strict=True):
            if against in (a, b):
                p_values.loc[b if a == against else a] = corrected
        return p_values, needed

    @cached_property
    def all_draw_nothing(self) -> bool:
        return bool(self._medians["draws_nothing"].all())

    @cached_property
    def _samples(self) -> dict[Any, Sample]:
        """For each method, its medians in the order of the blocks."""
        medians = self._medians
        sample = Sample.of(medians, self.measures.metric)
        positions = medians.groupby(level=self.measures.method).indices
        return {method: sample.take(own) for method, own in positions.items()}

    @cached_property
    def _medians(self) -> pd.DataFrame:
        """A row for each block and method, in the order of the blocks."""
        method = self.measures.method
        rows = self.measures.rows
        if self.block == "seed":  # so that ten seeds of the user's pair with thirty published ones
            is_shared = rows.groupby("seed")[method].transform("nunique") == rows[method].nunique()
            if is_shared.any():
                rows = rows[is_shared]
        check_complete(rows, self.block, method)

        cell = [self.block, method]
        observations = _observations(rows, cell, method)
        by_cell = observations.groupby(cell)
        # A block in which every method did just what it did in another is that block again.
        outcomes = by_cell["checksum"].agg(frozenset).groupby(self.block).agg(tuple)
        first_of = {outcome: label for label, outcome in outcomes[::-1].items()}
        medians = _summed_up(by_cell).reset_index()
        medians[self.block] = medians[self.block].map(outcomes).map(first_of)
        return _summed_up(medians.groupby(cell))


def check_complete(rows: pd.DataFrame, block: str, method: str) -> None:
    """Refuse methods that were run on different problems, or seeds."""
    sizes = rows.groupby([block, method]).size().unstack()
    if sizes.isna().to_numpy().any():
        row, column = np.argwhere(sizes.isna())[0]
        name = sizes.columns[column]
        raise ValueError(
            f"{name!r} has no run on the {block} {listing(sizes.index[[row]])}, so the "
            f"methods cannot be paired. Keep only the {block}s on which it ran, with "
            f"table[table[{block!r}].isin(...)], or drop it, with "
            f"table[table[{method!r}] != {name!r}]."
        )


def check_against(against: Label, methods: list[Label]) -> Any:
    """The method that the others are set against: by default the first."""
    if against is None:
        return methods[0]
    if against not in methods:
        raise ValueError(f"against must be one of {listing(methods)}, got {against!r}.")
    return against


def _observations(rows: pd.DataFrame, cell: list[str], method: str) -> pd.DataFrame:
    """A row for each run of a cell that is no copy of another."""
    # A method draws nothing on a problem if it takes no seed, or if several seeds gave one run.
    by_problem = rows.groupby(["problem", method], sort=False)
    is_one_run = by_problem["checksum"].transform("nunique") == 1
    had_seeds = by_problem["checksum"].transform("size") > 1
    rows = rows.assign(draws_nothing=is_one_run & (had_seeds | ~rows["is_random"]))
    return _summed_up(rows.groupby([*cell, "checksum"], sort=False)).reset_index()


def _summed_up(groups: Any) -> pd.DataFrame:
    """The medians of some groups of runs, with what holds for each group."""
    return (
        groups[_NUMBERS]
        .median()
        .assign(
            is_bracketed=groups["is_bracketed"].any(), draws_nothing=groups["draws_nothing"].all()
        )
    )
