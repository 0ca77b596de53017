"""Statistics of the runs' measures: mean ranks, and tests between pairs of methods."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import wilcoxon

from costfront._typing import FloatArray
from costfront.studies.analysis.measures import EFFORTS, Measures

_SMALLEST_POSITIVE = 1e-300  # stands for 0 on a log scale
_FAILURE_FACTOR = 1e6  # A failure counts as so many times the largest finite value.


def mean_ranks(measures: Measures) -> pd.Series:
    """Each method's mean rank, the best first."""
    return measures.paired().rank(axis=1).mean().sort_values(kind="stable")


def pairwise_p_values(measures: Measures, methods: pd.Index) -> FloatArray:
    """Wilcoxon's signed-rank test of each pair, with Holm's correction: a symmetric matrix."""
    values = measures.paired()[methods].to_numpy(float)
    if measures.metric in (*EFFORTS, "gap") and not measures.higher_is_better:
        values = np.log(values.clip(_SMALLEST_POSITIVE))  # These differ by factors.
    # With a finite value for failures, two of them tie, where inf - inf would be NaN.
    failure = _FAILURE_FACTOR * np.abs(values).max(initial=1, where=np.isfinite(values))
    values = values.clip(-failure, failure)

    uncorrected = [_signed_rank_p_value(a - b) for a, b in combinations(values.T, 2)]
    corrected = _holm(np.array(uncorrected))
    first, second = np.triu_indices(len(methods), 1)  # in the order of `combinations`
    p_values = np.ones((len(methods), len(methods)))
    p_values[first, second] = corrected
    p_values[second, first] = corrected
    return p_values


def _signed_rank_p_value(differences: FloatArray) -> float:
    if not differences.any():
        return 1.0
    return float(wilcoxon(differences[differences != 0]).pvalue)


def _holm(p_values: FloatArray) -> FloatArray:
    """The k-th smallest of m is multiplied by m - k + 1, and none may fall below an earlier one."""
    order = np.argsort(p_values)
    factors = np.arange(len(p_values), 0, -1)
    corrected = np.empty_like(p_values)
    corrected[order] = np.maximum.accumulate(factors * p_values[order])
    return np.minimum(corrected, 1)
