"""The text of cells, read as numbers, gaps or categories."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, NoReturn, Self

import numpy as np
import pandas as pd

from costfront.common.checks import listing
from costfront.common.types import BoolArray, FloatArray, IntArray

# Missing in any column. GAP, which no trimmed cell can be, serves where "?" is a declared value.
GAP = " <missing> "
MISSING = ("", "?", "<null>", GAP)
# Missing among numbers only: NA is also Namibia.
_NOT_A_NUMBER = {*MISSING, "na", "n/a", "#n/a", "nan", "null", "none"}
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(_\d{2,3})*_\d{3}([.,]\d*)?")
THOUSANDS = {",": ",", ".": r"\.", " ": r"\s", "'": "['\u2019]"}
# A number with a unit or with marks that its notation lacks: $5, 12%, (3) or 1 234.
_DRESSED_NUMBER = re.compile(r"[-+−(]?[$€£¥]?\s?-?\d[\d.,'\u2019\s]*[%$€£¥)]?")
_WORD = re.compile(r"[^\W\d_]{2}|^\w+\+?$")  # "Other", "X" and "5+", but not "-" or "n.a."
_DIGITS = re.compile(r"[0-9]+")
_EXACT_INTEGERS = 2**53  # Floats hold every integer below it.
_LEAST_ID = 10_000  # Distinct whole numbers of five digits or more may be IDs.
MAX_CODES = 20  # More distinct numbers than this are measurements.

LabelKey = float | str


class Notation(NamedTuple):
    """The decimal mark, and the mark between thousands if there is one."""

    decimal: str = "."
    thousands: str | None = None

    def read(self, text: str) -> float:
        """The number that a cell spells, or NaN."""
        if "_" in text:  # Python alone reads 1_000
            return math.nan
        if self.thousands:
            grouped = re.sub(THOUSANDS[self.thousands], "_", text)
            if _GROUPED.fullmatch(grouped):
                text = grouped
        if self.decimal == ",":
            # A point that is left is no decimal mark, so it is made unreadable.
            text = text.replace(".", "?").replace(",", ".")
        if not text.isascii():  # Python also reads the digits of other scripts
            return math.nan
        try:
            return float(text)
        except ValueError:
            return math.nan


def is_number(text: str, decimals: str = ".,") -> bool:
    """Whether a cell is a number with one of these decimal marks."""
    return any(not math.isnan(Notation(mark).read(text)) for mark in decimals)


def is_gap(text: str) -> bool:
    """Whether a cell is missing, if its column is numeric."""
    return text.casefold() in _NOT_A_NUMBER


def is_zero_padded(text: str) -> bool:
    """Whether a text is a code such as 007, and so no number."""
    return text.startswith("0") and text[1:].isdigit()


def unquoted(text: str) -> str:
    """A cell without the single quotes in which Weka and some databases export it."""
    if len(text) > 1 and text[0] == text[-1] == "'":
        return text[1:-1].replace("''", "'").strip()
    return text


def label_key(text: str) -> LabelKey:
    """What two spellings of one label share: "Yes" and "YES", or "1" and "1.0"."""
    number = Notation().read(text.replace(",", "."))
    return number if math.isfinite(number) else text.casefold()


@dataclass(frozen=True)
class TextColumn:
    """A column as `pd.factorize` gives it: each row's code, and the text of each code."""

    name: str
    codes: IntArray
    texts: list[str]
    line_of: Callable[[int], int]  # from a row to its line in the file
    notation: Notation = field(default_factory=Notation)
    declared: Sequence[str] = ()  # the values that the file's header allows

    @classmethod
    def merged(cls, name: str, codes: Any, texts: list[str], **fields: Any) -> Self:
        """Merge the texts that trimming or unquoting has made equal."""
        new_codes, distinct = pd.factorize(np.array(texts, dtype=object))
        return cls(name, new_codes[codes], distinct.tolist(), **fields)

    @cached_property
    def counts(self) -> IntArray:
        """How often each text occurs."""
        return np.bincount(self.codes, minlength=len(self.texts))

    @cached_property
    def numbers(self) -> FloatArray:
        """The number that each text spells, or NaN."""
        return np.fromiter(map(self.notation.read, self.texts), float)

    @cached_property
    def words(self) -> BoolArray:
        """The texts that are neither numbers nor gaps."""
        words = np.isnan(self.numbers)
        words[words] = [not is_gap(self.texts[k]) for k in np.flatnonzero(words)]
        return words

    def keys(self, texts: Sequence[str]) -> list[LabelKey]:
        """The value that each text names. Spellings that are declared apart stay apart."""
        n_declared = Counter(map(label_key, self.declared))
        keys = map(label_key, texts)
        return [text if n_declared[key] > 1 else key for text, key in zip(texts, keys, strict=True)]

    def where(self, test: Callable[[str], Any]) -> BoolArray:
        """The texts that pass a test."""
        return np.array([bool(test(text)) for text in self.texts], dtype=bool)

    def refuse(self, bad: BoolArray, reason: str) -> NoReturn:
        """Report the first cell that holds one of the bad texts."""
        row = int(bad[self.codes].argmax())
        text = self.texts[self.codes[row]][:60]
        raise ValueError(f"line {self.line_of(row)}, column {self.name!r}: {text!r} {reason}")

    def as_numbers(self, remedy: str = "Correct it or write ?.") -> FloatArray:
        """The column as finite numbers and NaN."""
        bad = self.words | np.isinf(self.numbers)
        if bad.any():
            self.refuse(bad, f"is not a finite number, but the column is numeric. {remedy}")
        return self.numbers[self.codes]

    def as_categories(self) -> pd.Categorical:
        """The column as its sorted categories, or as those that the file declares."""
        if not self.declared:
            categories = sorted(set(self.texts).difference(MISSING))
            codes = _positions(self.texts, among=categories)
            return pd.Categorical.from_codes(codes[self.codes], categories)

        codes = _positions(self.keys(self.texts), among=self.keys(self.declared))
        undeclared = (codes < 0) & ~self.where(lambda text: text in MISSING)
        if undeclared.any():
            choices = listing(self.declared)
            self.refuse(undeclared, f"is not declared. Correct it to one of {choices}.")
        return pd.Categorical.from_codes(codes[self.codes], self.declared)

    def as_inferred(self) -> FloatArray | pd.Categorical:
        """Numbers or categories. A column that is nearly numeric is an error, not categories."""
        if not self.words.any():
            return self.as_numbers("Correct it or leave it empty.")

        if self.where(is_zero_padded).any() and not self._has_fractions():
            return self.as_categories()

        remedy = f"If the column holds categories, pass categorical=[{self.name!r}]; or drop it."
        dressed = self.words & self.where(_DRESSED_NUMBER.fullmatch)
        mostly_dressed = self.counts[dressed].sum() > self.counts[self.words].sum() / 2
        if mostly_dressed:
            remedy = (
                f"Save numbers with no unit and with {self.notation.decimal!r} as the decimal "
                f'mark. Pass thousands="," for 1,234.5, "." for 1.234,5 or " " for 1 234. {remedy}'
            )
        if self._is_nearly_numeric():
            return self.as_numbers(f"Correct it or leave it empty. {remedy}")
        if mostly_dressed:
            self.refuse(dressed, f"is not a plain number. {remedy}")
        return self.as_categories()

    def as_ids(self) -> Any:
        """The column as it was typed, if floats would respell what look like IDs, or else None."""
        filled = ~self.where(is_gap)
        if not self.where(_DIGITS.fullmatch)[filled].all() or not filled.any():
            return None
        if self.where(is_zero_padded).any() or self.numbers[filled].max() >= _EXACT_INTEGERS:
            return self.as_categories()
        if self.numbers[filled].min() >= _LEAST_ID and self.counts[filled].max() == 1:
            return pd.array(self.numbers[self.codes], dtype="Int64")
        return None

    def _has_fractions(self) -> bool:
        fractions, _ = np.modf(self.numbers[~np.isnan(self.numbers)])
        return bool(fractions.any())

    def _is_nearly_numeric(self) -> bool:
        """Whether the words look like slips among measurements."""
        numeric = ~np.isnan(self.numbers)
        rows_of_numbers = self.counts[numeric].sum()
        rows_of_words = self.counts[self.words].sum()
        if numeric.sum() > MAX_CODES or self._has_fractions():
            return bool(rows_of_numbers >= rows_of_words or numeric.sum() > self.words.sum())

        # A few whole numbers beside words that are common, such as "Other", are codes.
        rows_of_names = self.counts[self.words & self.where(_WORD.search)].sum()
        names_are_common = rows_of_names >= max(5, rows_of_numbers / 20)
        return bool(not names_are_common and rows_of_numbers >= rows_of_words)


def _positions(keys: Sequence[LabelKey], among: Sequence[LabelKey]) -> IntArray:
    """Where each key stands, or -1, which is pandas' code for a missing category."""
    position = {key: k for k, key in enumerate(among)}
    return np.array([position.get(key, -1) for key in keys], dtype=np.int64)
