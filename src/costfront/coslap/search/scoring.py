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
    mean_rank = rankdata(scores, axis=1)[:, positive].mean(axis=1)
    return (mean_rank - (positive.sum() + 1) / 2) / (~positive).sum()


def average_precision(positive: BoolArray, scores: FloatArray) -> FloatArray:
    """The mean, over the positives, of the precision at each one's score."""
    called = rankdata(-scores, "max", axis=1)[:, positive]
    return (rankdata(-scores[:, positive], "max", axis=1) / called).mean(axis=1)


NAMED: dict[str, Measure] = {"roc_auc": roc_auc, "average_precision": average_precision}


def check_scoring(scoring: Any) -> Measure:
    """The measure for a name or for the user's function."""
    if hasattr(scoring, "get_metadata_routing"):
        raise TypeError(
            "scoring takes a function of the labels and the scores, not a scikit-learn scorer. "
            "Pass the function that make_scorer was given, or use GridSearchCV."
        )
    if callable(scoring):
        return partial(_each, scoring)
    return NAMED[check_choice("scoring", scoring, NAMED)]


def _each(function: Callable[..., Any], positive: BoolArray, scores: FloatArray) -> FloatArray:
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
