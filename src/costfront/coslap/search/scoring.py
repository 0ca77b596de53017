"""What a grid search can rank its settings by. Each measure takes a row of scores per setting."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.stats import rankdata

from costfront._checks import check_choice
from costfront._typing import BoolArray, FloatArray

Measure = Callable[[BoolArray, FloatArray], FloatArray]


def roc_auc(positive: BoolArray, scores: FloatArray) -> FloatArray:
    """The chance that a positive outranks a negative, where a tie counts half."""
    n_positive = positive.sum()
    n_negative = len(positive) - n_positive
    mean_rank = rankdata(scores, axis=1)[:, positive].mean(axis=1)
    least_mean_rank = (n_positive + 1) / 2  # with every positive below every negative
    return (mean_rank - least_mean_rank) / n_negative


def average_precision(positive: BoolArray, scores: FloatArray) -> FloatArray:
    """The mean, over the positives, of the precision at each one's score."""
    # A "max" rank of minus the score counts the rows that score as high or higher.
    called = rankdata(-scores, "max", axis=1)[:, positive]
    hits = rankdata(-scores[:, positive], "max", axis=1)
    return (hits / called).mean(axis=1)


_NAMED: dict[str, Measure] = {"roc_auc": roc_auc, "average_precision": average_precision}


def check_scoring(scoring: Any) -> Measure:
    """The measure for a name or for the user's function."""
    if hasattr(scoring, "get_metadata_routing"):
        raise TypeError(
            "scoring takes a function of the labels and the scores, not a scikit-learn scorer. "
            "Pass the function that make_scorer was given, or use GridSearchCV."
        )
    if callable(scoring):
        return partial(_measure_each_row, scoring)
    return _NAMED[check_choice("scoring", scoring, _NAMED)]


def _measure_each_row(
    function: Callable[..., Any], positive: BoolArray, scores: FloatArray
) -> FloatArray:
    returned = [function(positive.astype(int), row) for row in scores]
    try:
        values = np.array([float(value) for value in returned])
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"scoring(y, scores) must return one number, the greater the better ({error})."
        ) from error
    if np.isnan(values).any():
        raise ValueError("scoring returned NaN. Make it return -inf for a setting to avoid.")
    return values
