"""What a grid search chooses among, and the measures by which it chooses."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from scipy.stats import rankdata

from costfront.common.checks import check_choice
from costfront.common.conditions import TooLargeError
from costfront.common.types import BoolArray, FloatArray
from costfront.coslap.inputs.settings import check_setting, is_word

PAPER_GRID: dict[str, tuple[float, ...]] = {
    "phi": (0.5, 0.7, 0.9, 0.95, 0.97, 0.99),
    "n_neighbors": (3, 5, 7),
    "gamma": tuple(2.0**power for power in range(-11, 6, 2)),
    "lambda_h": tuple(2.0**power for power in range(-11, 6, 2)),
    "lambda_g": tuple(2.0**power for power in range(-17, -2, 2)),
}
MAX_SETTINGS = 10**7

Grid = dict[str, list[Any]]
Setting = tuple[Any, ...]  # a value for each name of PAPER_GRID


def check_grid(grid: Mapping[str, Any] | None, balanced: float) -> Grid:
    """The paper's grid with the user's values in place, without repeats.

    `balanced` is the φ that the word "balanced" stands for.
    """
    if not isinstance(grid, Mapping | None):
        raise TypeError(f'grid must be a dict such as {{"phi": [0.9, 0.95]}}, got {grid!r}.')
    given: dict[str, Any] = dict(PAPER_GRID)
    for name, values in (grid or {}).items():
        check_choice("grid setting", name, PAPER_GRID)
        several = np.iterable(values) and not isinstance(values, str)
        given[name] = values if several else [values]

    size = math.prod(len(values) for values in given.values())
    if not 0 < size <= MAX_SETTINGS:
        error = TooLargeError if size else ValueError
        raise error(
            f"The grid has {size:,} settings, and must have from 1 to {MAX_SETTINGS:,}. Give each "
            "name a value or more; search a large range coarsely first."
        )

    checked = {}
    for name, values in given.items():
        with_repeats = [_check_value(name, value, balanced) for value in values]
        checked[name] = list(dict.fromkeys(with_repeats))
    return checked


def _check_value(name: str, value: object, balanced: float) -> Any:
    if name == "phi" and is_word(value, "balanced"):
        return balanced
    if name == "lambda_g":
        if is_word(value, "scale"):
            return value
        return check_setting(name, value, 'Or use "scale".')
    return check_setting(name, value)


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


def check_scoring(scoring: str | Callable[..., float]) -> Measure:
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
