"""Checks on a user's DataFrame before it is encoded, and conversion of numbers held as text."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from costfront.common.checks import listing
from costfront.common.conditions import warn
from costfront.common.tables import as_pandas
from costfront.common.types import BoolArray, Features
from costfront.datasets.readers.shared.cells import TextColumn, is_gap
from costfront.datasets.readers.shared.kinds import Kind, kind_of
from costfront.decisions.spellings import TRUTH_VALUES, is_declared

_TIMES = ("timedelta", "timedelta64", "datetime64")
_MANY_ROWS = 20  # Fewer rows than this can be all distinct, all empty or all new by chance.
_DISTINCT_SHARE_OF_IDS = 0.9
_SIGNIFICANCE_LEVEL = 1e-9

_TAKE_NUMBER = r'Keep the number alone, as with .str.extract(r"(-?[\d.]+)")[0].astype(float)'
_REMEDIES = {
    Kind.NUMBERS_WITH_SLIPS: 'among its numbers. Use pd.to_numeric(column, errors="coerce")',
    Kind.MARKED_NUMBERS: f"as numbers with marks. Remove any between thousands. {_TAKE_NUMBER}",
    Kind.NUMBERS_WITH_UNITS: f"as numbers with a unit. {_TAKE_NUMBER}",
    Kind.DATES: "as dates or times. Turn them into numbers, as with "
    '(pd.to_datetime(column) - pd.Timestamp("2000")) / pd.Timedelta(days=1)',
}


def as_table(X: Features, *, rename: bool = True) -> pd.DataFrame:
    """A shallow copy whose column names are text: scikit-learn takes integers for positions."""
    X = as_pandas(X)
    if not isinstance(X, pd.DataFrame | np.ndarray | list):
        raise TypeError(f"X must be a table with its rows in memory, got {type(X)}. Convert it.")
    table = pd.DataFrame(X).copy(deep=False)
    if rename:
        table.columns = [name if isinstance(name, str) else f"x{name}" for name in table.columns]
    if table.columns.has_duplicates:
        repeated = table.columns[table.columns.duplicated()].unique()
        raise ValueError(f"Several columns are named {listing(repeated)}. Rename them.")
    return table


def refuse_times(X: pd.DataFrame) -> None:
    """Refuse dates and durations, whose unit only the user can choose."""
    times = [name for name, column in X.items() if pd.api.types.infer_dtype(column) in _TIMES]
    if times:
        raise ValueError(
            f"{listing(times)} holds dates or times (datetime or timedelta). Turn them into "
            "numbers, for example with .dt.year or .dt.total_seconds(), or drop them."
        )


def find_numbers(X: pd.DataFrame) -> list[str]:
    """The text columns that hold numbers. Those that are neither numbers nor categories raise."""
    found = []
    for name, column in X.items():
        if column.dtype.kind not in "OU" or is_declared(column):
            continue
        cells = _text_column(column)
        kind, telling = kind_of(cells)
        if kind in _REMEDIES:
            raise ValueError(
                f"{name!r} holds {_some(cells, telling)} {_REMEDIES[kind]}. Or drop the column, "
                'or make it categories with .astype("category"), or categorical= for a file.'
            )
        if kind is Kind.NUMBERS and not np.isnan(cells.numbers).all():
            found.append(str(name))
    return found


def convert_numbers(X: pd.DataFrame, names: Iterable[str]) -> None:
    """Turn these columns into floats, in place, where they are not yet numbers."""
    for name in names:
        if name in X and X[name].dtype.kind in "OUb":
            cells = _text_column(X[name])
            truth = np.array([TRUTH_VALUES.get(text.lower(), np.nan) for text in cells.texts])
            if (unreadable := cells.words & np.isnan(truth)).any():
                raise ValueError(
                    f"{name!r} held numbers in fitting, but now holds {_some(cells, unreadable)}. "
                    'Correct those cells, or fit again with the column as astype("category").'
                )
            X[name] = np.where(cells.words, truth, cells.numbers)[cells.codes]
        if name in X and X[name].isin([np.inf, -np.inf]).any():
            raise ValueError(f"{name!r} holds an infinite number. Correct it or leave it empty.")


def warn_of_identifiers(text: pd.DataFrame) -> None:
    """Point out the categorical columns in which nearly every row has a value of its own."""
    names = []
    for name, column in text.items():
        filled = column[~column.map(is_gap).astype(bool)]
        if len(filled) >= _MANY_ROWS and filled.nunique() > _DISTINCT_SHARE_OF_IDS * len(filled):
            names.append(name)
    if names:
        warn(
            f"Nearly all values of {listing(names)} differ, as IDs do, so one-hot encoding learns "
            "nothing from them. Drop IDs."
        )


def is_beyond_chance(happened: BoolArray, usual_share: float) -> bool:
    """Whether `happened` is true far more often than `usual_share`, by a binomial test.

    Its share of the rows must also be more than halfway from `usual_share` to 1.
    """
    n_rows = len(happened)
    count = int(happened.sum())
    if n_rows < _MANY_ROWS or count <= n_rows * (1 + usual_share) / 2:
        return False
    return bool(bdtrc(count - 1, n_rows, usual_share) < _SIGNIFICANCE_LEVEL)


def _text_column(column: pd.Series) -> TextColumn:
    as_text = column.astype(object).where(column.notna(), "").map(str)
    codes, distinct = pd.factorize(as_text)
    texts = [text.strip() for text in distinct]
    return TextColumn(str(column.name), codes, texts, line_of=lambda row: row)


def _some(cells: TextColumn, chosen: BoolArray) -> str:
    return listing([cells.texts[k] for k in np.flatnonzero(chosen)], 3)
