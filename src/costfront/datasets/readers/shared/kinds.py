"""Whether a text column holds numbers, categories or dates, for the readers and preprocessor."""

import re
from enum import Enum, auto

import numpy as np

from costfront.common.types import BoolArray
from costfront.datasets.readers.shared.cells import TextColumn

_MAX_CODES = 20  # More distinct numbers than this are measurements.
_MAX_UNITS = 3  # in one column, such as mm, cm and m

_ZERO_PADDED = re.compile(r"0[0-9]+")
_NAME = re.compile(r"[^\W\d_]{2}|^\w+\+?$")  # "Other", "X" and "5+", but not "-" or "n.a."
_MARKED_NUMBER = re.compile(r"[-+−(]?[$€£¥]?\s?-?\d[\d.,'\u2019\s]*[%$€£¥)]?")
_WITH_UNIT = re.compile(r"([A-Z]{3} )?([-+−]?\d[\d.,]*)(?(1)|\s?((?:[^\W\d_]|°)[\w/.°]{0,9}))")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAYS = (
    r"(19|20)\d\d[-/](0[1-9]|1[0-2])",
    r"\d{4}([-/.]\d\d?){2}",
    r"(\d\d?[-/.]){2}\d{4}|(\d\d?/){2}\d\d",
    rf"(\d\d?[-. ]+)?{_MONTH}[- ](\d\d?,? )?(\d\d){{1,2}}",
)
_TIME = r"\d\d?:\d\d(:\d\d[.\d]*)? ?([ap]m|z|utc|[-+]\d\d:?\d\d)?"
_DATE = re.compile(rf"({'|'.join(_DAYS)})([T ]{_TIME})?|{_TIME}", re.IGNORECASE)


class Kind(Enum):
    """What a column of text holds. Only NUMBERS and CATEGORIES can be used without converting."""

    NUMBERS = auto()
    CATEGORIES = auto()
    NUMBERS_WITH_SLIPS = auto()  # such as one "n.a." among measurements
    MARKED_NUMBERS = auto()  # $5, 12%, (3) or 1 234
    NUMBERS_WITH_UNITS = auto()  # 12.4 m
    DATES = auto()


def kind_of(column: TextColumn) -> tuple[Kind, BoolArray]:
    """The column's kind, and which of its texts keep it from being numbers."""
    words = column.words
    numbers = column.numbers[~np.isnan(column.numbers)]
    has_fractions = bool(np.modf(numbers)[0].any())
    if not has_fractions and (codes := column.where(is_zero_padded)).any():
        return Kind.CATEGORIES, codes
    if not words.any():
        return Kind.NUMBERS, words

    rows_of_words = column.counts[words].sum()
    rows_of_numbers = column.counts[~np.isnan(column.numbers)].sum()
    if len(numbers) > _MAX_CODES or has_fractions:
        are_slips = rows_of_numbers >= rows_of_words or len(numbers) > words.sum()
    else:  # A few whole numbers beside names that are common, such as "Other", are codes.
        rows_of_names = column.counts[words & column.where(_NAME.search)].sum()
        are_slips = rows_of_numbers >= rows_of_words and rows_of_names < max(
            5, rows_of_numbers / 20
        )

    dates = words & column.where(_DATE.fullmatch)
    marked = words & ~dates & column.where(_MARKED_NUMBER.fullmatch)
    if column.counts[marked].sum() > rows_of_words / 2:
        return Kind.MARKED_NUMBERS, words if are_slips else marked
    if are_slips:
        return Kind.NUMBERS_WITH_SLIPS, words
    if column.counts[dates].sum() > rows_of_words / 2:
        return Kind.DATES, dates
    with_unit = words & column.where(_WITH_UNIT.fullmatch)
    if column.counts[with_unit].sum() > rows_of_words / 2 and _are_measured(column, with_unit):
        return Kind.NUMBERS_WITH_UNITS, with_unit
    return Kind.CATEGORIES, words


def is_zero_padded(text: str) -> bool:
    """Whether a text is a code such as 007, and so no number."""
    return bool(_ZERO_PADDED.fullmatch(text))


def _are_measured(column: TextColumn, with_unit: BoolArray) -> bool:
    """Whether the texts `with_unit` are measurements, not names such as 2nd, 4WD or 36 months."""
    parts = [_WITH_UNIT.findall(column.texts[k])[0] for k in np.flatnonzero(with_unit)]
    amounts = {amount for _, amount, _ in parts}
    units = {(before + after).casefold() for before, _, after in parts}
    has_fractions = any(re.search(r"[.,]\d", amount) for amount in amounts)
    return len(units) <= _MAX_UNITS and (has_fractions or len(amounts) > _MAX_CODES)
