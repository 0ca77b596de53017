"""Dividing the rows between the scorer and the thresholds."""

from collections.abc import Sized
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedShuffleSplit, check_cv
from sklearn.utils import _safe_indexing  # documented, despite its underscore

from costfront._checks import check_number, listing
from costfront._conditions import warn
from costfront._typing import IntArray

_OTHER_ROWS = ("X_unlabeled", "eval_set", "X_val", "y_val")  # arguments of fit that are never split


def split_rows(
    cv: Any,
    X: Any,
    target: NDArray[Any],
    strata: NDArray[Any],
    counted: IntArray,
    random: np.random.RandomState,
    split_params: dict[str, Any],
) -> tuple[IntArray, IntArray]:
    """The training and the held-out rows among the counted, each with examples of every class."""
    class_sizes = np.bincount(strata[counted])
    n_classes = len(class_sizes)

    def too_few(code: Any) -> ValueError:
        label = target[counted][strata[counted] == code][:1]
        return ValueError(
            f"The class {listing(label)} has {class_sizes[code]} examples, "
            f"and cv={cv!r} leaves a part without it. Hold out another share, or add examples."
        )

    if isinstance(cv, Real) and not isinstance(cv, Integral):
        share = check_number("cv", cv, 0, 1, strict=True, hint="It is the share held out.")
        n_held_out = np.ceil(share * len(counted))
        n_train = len(counted) - n_held_out
        # scikit-learn refuses these too, but names no remedy.
        if class_sizes.min() < 2 or min(n_held_out, n_train) < n_classes:
            raise too_few(class_sizes.argmin())
        splitter = StratifiedShuffleSplit(1, test_size=share, random_state=random)
    else:
        splitter = check_cv(cv, strata, classifier=True)

    if isinstance(cv, Real):  # The split is ours, so it is drawn as if the others were not there.
        params = take_params(split_params, counted, len(strata))
        splits = splitter.split(counted, strata[counted], **params)
        train, held_out = (counted[part] for part in next(splits))
    else:  # A user's splitter may name rows by their position in X.
        splits = splitter.split(X, strata, **split_params)
        train, held_out = (_among(counted, part, len(strata)) for part in next(splits))
    if next(splits, None) is not None:
        warn(
            "Thresholds belong to one fitted model, so only the first split of cv is used. "
            "Pass a share, such as cv=0.25, or a splitter with one split."
        )
    for part in (train, held_out):
        sizes_in_part = np.bincount(strata[part], minlength=n_classes)
        if not sizes_in_part.all():
            raise too_few(sizes_in_part.argmin())
    return train, held_out


def _among(counted: IntArray, part: Any, n_rows: int) -> IntArray:
    rows = np.arange(n_rows)[part]  # from a mask or a list, too
    return rows[np.isin(rows, counted)]


def take_rows(table: Any, rows: IntArray) -> Any:
    """Some rows, by position, of an array, a table, a sparse matrix or a list."""
    return _safe_indexing(table, rows)


def take_params(params: dict[str, Any], rows: IntArray, n_rows: int) -> dict[str, Any]:
    """The arguments of a `fit` on some of the rows. Those with an entry per row are cut to them."""
    taken = {name: take_rows(value, rows) for name, value in per_row(params, n_rows).items()}
    return params | taken


def per_row(params: dict[str, Any], n_rows: int) -> dict[str, Any]:
    """The arguments of a `fit` that have an entry for each row."""
    return {name: value for name, value in params.items() if _is_per_row(name, value, n_rows)}


def _is_per_row(name: str, value: Any, n_rows: int) -> bool:
    # A Pipeline puts its step's name in front of the argument's.
    if name.endswith(_OTHER_ROWS) or isinstance(value, str | dict):
        return False
    if hasattr(value, "shape"):
        return bool(value.shape[:1] == (n_rows,))
    return isinstance(value, Sized) and len(value) == n_rows
