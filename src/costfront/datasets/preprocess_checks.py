"""Checks on a user's DataFrame before it is encoded, and its numbers held as text."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from costfront.common.checks import listing
from costfront.common.conditions import warn
from costfront.common.tables import as_pandas
from costfront.datasets.readers.shared.cells import MAX_CODES, TextColumn, is_gap, is_zero_padded

_TIMES = ("timedelta", "timedelta64", "datetime64")
_MIN_ROWS_FOR_IDS = 20
_DISTINCT_SHARE_OF_IDS = 0.9


def as_table(X: Any, *, rename: bool = True) -> pd.DataFrame:
    """A shallow copy whose column names are text: scikit-learn takes integers for positions."""
    X = as_pandas(X)
    if not isinstance(X, pd.DataFrame | np.ndarray | list):
        raise TypeError(f"X must be a table with its rows in memory, got {type(X)}. Convert it.")
    X = pd.DataFrame(X).copy(deep=False)
    if rename:
        X.columns = [name if isinstance(name, str) else f"x{name}" for name in X.columns]
    if X.columns.has_duplicates:
        repeated = X.columns[X.columns.duplicated()].unique()
        raise ValueError(f"Several columns are named {listing(repeated)}. Rename them.")
    return X


def refuse_times(X: pd.DataFrame) -> None:
    """Refuse dates and durations, whose unit only the user can choose."""
    times = [name for name, column in X.items() if pd.api.types.infer_dtype(column) in _TIMES]
    if times:
        raise ValueError(
            f"{listing(times)} holds dates or times (datetime or timedelta). Turn them into "
            "numbers, for example with .dt.year or .dt.total_seconds(), or drop them."
        )


def find_numbers(X: pd.DataFrame) -> list[str]:
    """The text and object columns that hold only numbers and gaps."""
    found = []
    for name, column in X.items():
        if column.dtype.kind not in "OU" or isinstance(column.dtype, pd.CategoricalDtype):
            continue
        cells = _text_column(column)
        numeric = ~np.isnan(cells.numbers)
        if not numeric.any() or cells.where(is_zero_padded).any():
            continue
        if not cells.words.any():
            found.append(name)
        elif numeric.sum() > max(MAX_CODES, cells.words.sum()):
            raise ValueError(
                f"{name!r} holds {_some_words(cells)} among its numbers. Use "
                'pd.to_numeric(column, errors="coerce"), or column.astype("category") for codes.'
            )
    return found


def convert_numbers(X: pd.DataFrame, names: Iterable[Any]) -> None:
    """Turn these columns into floats, in place, where they are not yet numbers."""
    for name in names:
        if name in X and X[name].dtype.kind in "OU":
            cells = _text_column(X[name])
            if cells.words.any():
                raise ValueError(
                    f"{name!r} held numbers in fitting, but now holds "
                    f"{_some_words(cells)}. Correct those cells, or "
                    'fit again with the column as astype("category").'
                )
            X[name] = cells.numbers[cells.codes]


def warn_of_identifiers(text: pd.DataFrame) -> None:
    """Point out the categorical columns in which nearly every row has a value of its own."""
    names = []
    for name, column in text.items():
        filled = column[~column.map(is_gap).astype(bool)]
        n_rows = len(filled)
        if n_rows >= _MIN_ROWS_FOR_IDS and filled.nunique() > _DISTINCT_SHARE_OF_IDS * n_rows:
            names.append(name)
    if names:
        warn(
            f"Nearly all values of {listing(names)} differ, as IDs and dates do, so one-hot "
            "encoding learns nothing from them. Drop IDs, and turn dates into numbers, for "
            "example with pd.to_datetime(column).dt.year."
        )


def _text_column(column: pd.Series) -> TextColumn:
    as_text = column.astype(object).where(column.notna(), "").map(str)
    codes, distinct = pd.factorize(as_text)
    texts = [text.strip() for text in distinct]
    return TextColumn(str(column.name), codes, texts, line_of=lambda row: row)


def _some_words(cells: TextColumn) -> str:
    return listing(np.array(cells.texts)[cells.words], 3)
