"""The y of an estimator, in which NaN or None marks a row that has no label."""

from collections.abc import Sized
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import assert_all_finite, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from costfront.common.tables import check_dense, check_unmasked
from costfront.common.types import BoolArray, Features
from costfront.decisions.labels import as_array, one_per_row

_NUMBERS = ("boolean", "integer", "floating", "mixed-integer-float")  # as pandas calls them


def read_target(y: ArrayLike, n_rows: int, estimator: object) -> tuple[NDArray[Any], BoolArray]:
    """The labels that y holds, and which rows have one."""
    if y is None:
        raise ValueError(
            f"{type(estimator).__name__} requires y to be passed, but the target y is None."
        )
    check_unmasked(y, "y")
    check_dense(y, "y")

    column = as_array(y)
    if column.ndim != 1 or column.dtype.kind == "c":
        column = column_or_1d(column, warn=True)
    labeled = ~pd.isna(one_per_row(column, n_rows))
    target = column[labeled]

    # A list, or a None among the labels, has left them as objects.
    held = pd.api.types.infer_dtype(target) if target.dtype == object else None
    if held in _NUMBERS or (held == "string" and isinstance(y, list | tuple)):
        target = np.array(target.tolist())
    if target.dtype.kind == "f":
        assert_all_finite(target, input_name="y")
        if len(np.unique(target)) > 2:
            check_classification_targets(target)  # names a regression target as such
    return target, labeled


def of_labeled(values: Any, labeled: BoolArray, name: str) -> Any:
    """The labeled rows' part of something that has an entry for each row."""
    if labeled.all() or np.ndim(values) == 0:
        return values
    return one_per_row(values, len(labeled), name)[labeled]


def count_rows(X: Features) -> int:
    """The rows of an array, a table, a sparse matrix or a list."""
    if hasattr(X, "shape"):
        return int(X.shape[0])
    if isinstance(X, Sized):
        return len(X)
    return len(np.asarray(X))
