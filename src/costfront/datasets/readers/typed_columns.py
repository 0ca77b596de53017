"""Give a delimited file's column its dtype: strictly for training data, leniently for new cases."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.extensions import ExtensionArray

from costfront.datasets.readers.shared.cells import TextColumn, is_gap
from costfront.datasets.readers.shared.column_roles import ColumnRequest
from costfront.datasets.readers.shared.kinds import Kind, kind_of
from costfront.decisions.spellings import usual_spellings

Cells = NDArray[np.generic] | ExtensionArray

_WHOLE = re.compile(r"-?[0-9]+")
_EXACT_INTEGERS = 2**53  # Floats hold every integer below it.


def for_fitting(column: TextColumn, request: ColumnRequest) -> Cells:
    """Numbers or categories. Dates and numbers with units stay text, for the user to convert."""
    kind, telling = kind_of(column)
    if kind is Kind.NUMBERS or (request.predates(3) and not column.words.any()):
        return column.as_numbers("Correct it or leave it empty.")
    remedy = f"If the column holds categories, pass categorical=[{column.name!r}]; or drop it."
    if kind is Kind.NUMBERS_WITH_SLIPS:
        return column.as_numbers(f"Correct it or leave it empty. {remedy}")
    if kind is Kind.MARKED_NUMBERS:
        column.refuse(
            telling,
            f"is not a plain number. Save numbers with no unit and with "
            f'{column.notation.decimal!r} as the decimal mark. Pass thousands="," for 1,234.5, "." '
            f'for 1.234,5 or " " for 1 234. {remedy}',
        )
    categories = column.as_categories()
    if request.predates(2):
        return categories
    if kind is Kind.CATEGORIES or request.predates(3):
        return _one_spelling(categories)
    return np.asarray(categories, dtype=object)


def as_typed(column: TextColumn) -> Cells:
    """A column of new cases. They may be too few to show its kind, so no cell is refused or lost.

    The fitted preprocessor reads any of these types as the kind that the column had in fitting.
    """
    kind, _ = kind_of(column)
    gaps = column.where(is_gap)
    if kind is Kind.NUMBERS and not gaps.all():
        numbers = column.numbers[column.codes]
        if not (gaps | column.where(_WHOLE.fullmatch)).all():
            return numbers
        if np.nanmax(np.abs(numbers)) < _EXACT_INTEGERS:
            return (
                pd.Series(numbers).astype("Int64").array if gaps.any() else numbers.astype(np.int64)
            )
    # The dtype `category` says that the cells are categories just as they are spelled.
    categories = column.as_categories()
    n_spellings = len(categories.categories)
    if kind is Kind.CATEGORIES and len(_one_spelling(categories).categories) == n_spellings:
        return categories
    return np.asarray(categories, dtype=object)


def _one_spelling(column: pd.Categorical) -> pd.Categorical:
    """Merge the categories that differ only in spelling, under the commonest spelling."""
    names = column.categories
    usual = usual_spellings(names.tolist(), column.value_counts().to_numpy())
    kept, merged = np.unique(usual, return_inverse=True)
    return pd.Categorical.from_codes(np.append(merged, -1)[column.codes], names[kept])
