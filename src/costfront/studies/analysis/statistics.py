"""Statistics of the runs' measures: mean ranks, and tests between pairs of methods."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu, norm

from costfront.common.types import FloatArray, IntArray
from costfront.studies.analysis.measures import Measures

_SMALLEST_POSITIVE = 1e-300  # stands for 0 on a log scale
_FAILURE_FACTOR = 1e6  # A failure counts as so many times the largest finite value.
_ROUNDING = 8 * np.finfo(float).eps  # relative to the numbers that a value was computed from
_MAX_EXACT_WORK = 6e8  # additions, which is enough for any 1,000 differences
_MAX_EXACT_RUNS = 64  # of two methods together


def mean_ranks(measures: Measures) -> pd.Series:
    """Each method's mean rank, the best first. Of equal ones the name decides, not the table."""
    paired = measures.paired()
    values, rounding = _on_scale_of_test(paired.to_numpy(float), measures)
    ranks = [_midranks(*row) for row in zip(values, rounding, strict=True)]
    means = pd.DataFrame(ranks, columns=paired.columns).mean()
    return means[sorted(means.index, key=str)].sort_values(kind="stable")


def p_values(measures: Measures, pairs: list[tuple[Any, Any]]) -> FloatArray:
    """Wilcoxon's signed-rank test of these pairs of methods, with Holm's correction over them."""
    uncorrected = [_signed_rank_p_value(*_differences(measures, *pair)) for pair in pairs]
    return _holm(np.array(uncorrected))


def wins_ties_losses(measures: Measures, method: Any, rival: Any) -> tuple[int, int, int]:
    """On how many blocks a method is better than, level with, and worse than its rival."""
    differences, rounding = _differences(measures, method, rival)
    wins = int(np.count_nonzero(differences < -rounding))
    losses = int(np.count_nonzero(differences > rounding))
    return wins, len(differences) - wins - losses, losses


def _differences(measures: Measures, first: Any, second: Any) -> tuple[FloatArray, FloatArray]:
    """The difference between two methods on each block, and how far rounding may have moved it."""
    paired = measures.among([first, second]).paired()[[first, second]]
    values, rounding = _on_scale_of_test(paired.to_numpy(float), measures)
    return values[:, 0] - values[:, 1], rounding.sum(axis=1)


def rank_sum_test(first: pd.Series, second: pd.Series, measures: Measures) -> tuple[float, bool]:
    """The two-sided p-value of Wilcoxon's rank-sum test, and whether `first` ranks lower.

    With ties, scipy's `mannwhitneyu` is exact only by enumeration, which is too slow at ten seeds.
    """
    ranks = _midranks(*_on_scale_of_test(np.r_[first, second], measures))
    n = len(first)
    ranks_lower = bool(ranks[:n].mean() < ranks[n:].mean())
    if np.ptp(ranks) == 0:
        return 1.0, ranks_lower
    if len(ranks) > _MAX_EXACT_RUNS:
        return float(mannwhitneyu(ranks[:n], ranks[n:], method="asymptotic").pvalue), ranks_lower

    # ways[k, s] counts the choices of k runs whose doubled ranks, which are whole, add up to s.
    doubled = (2 * ranks).astype(np.int64)
    ways = np.zeros((n + 1, doubled.sum() + 1))
    ways[0, 0] = 1
    for rank in doubled:
        ways[1:, rank:] += ways[:-1, :-rank]
    observed = doubled[:n].sum()
    smaller_tail = min(ways[n, : observed + 1].sum(), ways[n, observed:].sum())
    return min(2 * smaller_tail / ways[n].sum(), 1.0), ranks_lower


def _on_scale_of_test(values: FloatArray, measures: Measures) -> tuple[FloatArray, FloatArray]:
    """Finite values whose differences can be compared, and how far rounding may have moved each."""
    as_ratios = measures.metric.as_ratio and not measures.metric.higher_is_better
    if as_ratios:
        values = np.log(values.clip(_SMALLEST_POSITIVE))
    # With a finite value for failures, two of them tie, where inf - inf would be NaN.
    failure = _FAILURE_FACTOR * np.abs(values).max(initial=1, where=np.isfinite(values))
    values = values.clip(-failure, failure)

    magnitude = np.abs(values)
    if as_ratios or measures.metric.name == "hv_ratio":
        magnitude += 1  # Near 0, both log x and 1 - x carry the rounding of an x near 1.
    return values, _ROUNDING * magnitude


def _midranks(values: FloatArray, rounding: FloatArray) -> FloatArray:
    """Ranks from 1, in which values that differ by rounding alone share their mean rank."""
    order = np.argsort(values)
    rounding = rounding[order]
    is_greater = np.diff(values[order]) > rounding[1:] + rounding[:-1]
    tie = np.append(0, is_greater.cumsum())
    sizes = np.bincount(tie)
    ranks = np.empty(len(values))
    ranks[order] = (sizes.cumsum() - (sizes - 1) / 2)[tie]
    return ranks


def _signed_rank_p_value(differences: FloatArray, rounding: FloatArray) -> float:
    """The share of all choices of signs whose rank sum is as far from even. Zeros are dropped.

    scipy's `wilcoxon` is exact with ties only up to 13 differences, and slow there.
    """
    differs = np.abs(differences) > rounding
    if not differs.any():
        return 1.0
    differences = differences[differs]
    ranks = (2 * _midranks(np.abs(differences), rounding[differs])).astype(np.int64)
    ranks //= np.gcd.reduce(ranks)
    smaller_sum = int(min(ranks[differences > 0].sum(), ranks[differences < 0].sum()))
    return min(2 * _chance_of_at_most(smaller_sum, ranks), 1.0)


def _chance_of_at_most(limit: int, ranks: IntArray) -> float:
    """The chance that the ranks, each taken on the toss of a coin, add up to `limit` or less."""
    if len(ranks) * limit > _MAX_EXACT_WORK:
        return float(norm.cdf(limit + 0.5, ranks.sum() / 2, np.linalg.norm(ranks) / 2))
    chance_of_sum = np.zeros(limit + 1)
    chance_of_sum[0] = 1
    largest = 0
    for rank in np.sort(ranks):
        largest += rank
        possible = chance_of_sum[: largest + 1]
        possible[rank:] += possible[:-rank]
        possible /= 2
    return float(chance_of_sum.sum())


def _holm(p_values: FloatArray) -> FloatArray:
    """The k-th smallest of m is multiplied by m - k + 1, and none may fall below an earlier one."""
    order = np.argsort(p_values)
    factors = np.arange(len(p_values), 0, -1)
    corrected = np.empty_like(p_values)
    corrected[order] = np.maximum.accumulate(factors * p_values[order])
    return np.minimum(corrected, 1)
