"""Rank tests on plain arrays. Each is exact with ties, where scipy's would be slow or inexact."""

import math
from functools import lru_cache

import numpy as np
from scipy.stats import chi2, mannwhitneyu, norm, studentized_range

from costfront.common.types import FloatArray, IntArray

_MAX_EXACT_WORK = 6e8  # additions, which is enough for any 1,000 differences
_MAX_EXACT_RUNS = 64  # of two methods together

# Friedman's p-value comes from shuffles where it is in this range, and its usual approximation
# could put it on the wrong side of a level.
_DOUBTFUL_P_VALUES = 1e-4, 0.2
_SHUFFLES = 4000
_MAX_SHUFFLED_RANKS = 2000  # With more, the approximation is good.


def midranks(values: FloatArray, rounding: FloatArray) -> FloatArray:
    """Ranks from 1, in which values that differ by rounding alone share their mean rank."""
    order = np.argsort(values)
    rounding = rounding[order]
    is_greater = np.diff(values[order]) > rounding[1:] + rounding[:-1]
    tie = np.append(0, is_greater.cumsum())
    sizes = np.bincount(tie)
    ranks = np.empty(len(values))
    ranks[order] = (sizes.cumsum() - (sizes - 1) / 2)[tie]
    return ranks


def rank_sum_p_value(ranks: FloatArray, n: int) -> float:
    """Wilcoxon's two-sided rank-sum test of the first n midranks against the others."""
    if np.ptp(ranks) == 0:
        return 1.0
    if len(ranks) > _MAX_EXACT_RUNS:
        return float(mannwhitneyu(ranks[:n], ranks[n:], method="asymptotic").pvalue)

    doubled = (2 * ranks).astype(np.int64)  # which makes them whole
    ways = _ways_to_sums(tuple(np.sort(doubled).tolist()), n)
    observed = doubled[:n].sum()
    smaller_tail = min(ways[: observed + 1].sum(), ways[observed:].sum())
    return float(min(2 * smaller_tail / ways.sum(), 1.0))


@lru_cache(maxsize=256)
def _ways_to_sums(rising: tuple[int, ...], n: int) -> FloatArray:
    """For each whole number, the ways to choose n of these ranks that add up to it."""
    ways = np.zeros((n + 1, sum(rising[-n:]) + 1))  # a row for each number of ranks chosen so far
    ways[0, 0] = 1
    for seen, rank in enumerate(rising):
        # Only these choices can still end with n ranks, and only these sums are within their reach.
        fewest = max(n - len(rising) + seen, 0)
        most = min(seen, n - 1)
        low = sum(rising[:fewest])
        high = sum(rising[seen - most : seen]) + 1
        taken = ways[fewest : most + 1, low:high]
        ways[fewest + 1 : most + 2, low + rank : high + rank] += taken
    return ways[n].copy()


def least_rank_sum_p_value(n: int, m: int) -> float:
    """That of two samples of these sizes which do not overlap."""
    return 2 / math.comb(n + m, n)


def signed_rank_p_value(differences: FloatArray, rounding: FloatArray) -> float:
    """Wilcoxon's: the share of all choices of signs whose rank sum is as far from even."""
    differs = differences != 0
    if not differs.any():
        return 1.0
    differences = differences[differs]
    ranks = (2 * midranks(np.abs(differences), rounding[differs])).astype(np.int64)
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


def fewest_pairs(n_tests: int, alpha: float) -> int:
    """The differences that one of so many signed-rank tests needs to pass Holm's correction.

    If all n have one sign, the p-value is 2 / 2ⁿ, and the correction multiplies it by `n_tests`.
    """
    return math.floor(math.log2(2 * n_tests / alpha)) + 1


def holm(p_values: FloatArray) -> FloatArray:
    """The k-th smallest of m is multiplied by m - k + 1, and none may fall below an earlier one."""
    order = np.argsort(p_values)
    factors = np.arange(len(p_values), 0, -1)
    corrected = np.empty_like(p_values)
    corrected[order] = np.maximum.accumulate(factors * p_values[order])
    return np.minimum(corrected, 1)


def friedman_p_value(ranks: FloatArray) -> float:
    """Whether any methods differ, given a column of ranks for each and a row per problem."""
    n_methods = ranks.shape[1]
    centred = ranks - (n_methods + 1) / 2
    if not centred.any():
        return 1.0
    spread = (centred.sum(axis=0) ** 2).sum()
    p_value = float(chi2.sf((n_methods - 1) * spread / (centred**2).sum(), n_methods - 1))

    low, high = _DOUBTFUL_P_VALUES
    if not low < p_value < high or ranks.size > _MAX_SHUFFLED_RANKS:
        return p_value
    copies = np.broadcast_to(centred, (_SHUFFLES, *centred.shape))
    shuffled = np.random.default_rng(0).permuted(copies, axis=2)
    spreads = (shuffled.sum(axis=1) ** 2).sum(axis=1)
    return (1 + int(np.count_nonzero(spreads >= spread))) / (1 + _SHUFFLES)


def nemenyi_distance(n_methods: int, n_problems: int, alpha: float) -> float:
    """The least difference between two mean ranks that is significant (Demšar, 2006)."""
    return _range_quantile(n_methods, alpha) * math.sqrt(
        n_methods * (n_methods + 1) / (12 * n_problems)
    )


@lru_cache
def _range_quantile(n_methods: int, alpha: float) -> float:
    return float(studentized_range.isf(alpha, n_methods, np.inf))
