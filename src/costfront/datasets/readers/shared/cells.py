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

# The texts that mean a missing cell in any column. The ARFF reader rewrites its missing cells to
# GAP, which no trimmed cell can equal, because a quoted "?" may be a declared value there.
GAP = " <missing> "
MISSING = ("", "?", "<null>", GAP)
# Missing among numbers only: NA is also Namibia.
_NOT_A_NUMBER = {*MISSING, "na", "n/a", "#n/a", "nan", "null", "none"}
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(_\d{2,3})*_\d{3}([.,]\d*)?")
THOUSANDS = {",": ",", ".": r"\.", " ": r"\s", "'": "['\u2019]"}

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

    def where(self, test: Callable[[str], object]) -> BoolArray:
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

    def as_categories(self) -> "pd.Categorical[Any]":
        """The column as its sorted categories, or as those that the file declares."""
        if not self.declared:
            categories = sorted(set(self.texts).difference(MISSING))
            codes = _positions(self.texts, among=categories)
            return pd.Categorical.from_codes(codes[self.codes], pd.Index(categories))

        codes = _positions(self.keys(self.texts), among=self.keys(self.declared))
        undeclared = (codes < 0) & ~self.where(lambda text: text in MISSING)
        if undeclared.any():
            choices = listing(self.declared)
            self.refuse(undeclared, f"is not declared. Correct it to one of {choices}.")
        return pd.Categorical.from_codes(codes[self.codes], pd.Index(self.declared))


def _positions(keys: Sequence[LabelKey], among: Sequence[LabelKey]) -> IntArray:
    """Where each key stands, or -1, which is pandas' code for a missing category."""
    position = {key: k for k, key in enumerate(among)}
    return np.array([position.get(key, -1) for key in keys], dtype=np.int64)
