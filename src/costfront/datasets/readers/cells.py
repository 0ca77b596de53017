"""A column of text, and its reading as numbers or as categories."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NoReturn, Self

import numpy as np
import pandas as pd

from costfront._checks import listing
from costfront._typing import BoolArray, FloatArray, IntArray
from costfront.datasets.readers.numerals import MISSING, Notation, is_gap, spelling

# A number with a unit or with marks that its notation lacks: $5, 12%, (3) or 1 234.
_DRESSED_NUMBER = re.compile(r"[-+−(]?[$€£¥]?\s?-?\d[\d.,'\u2019\s]*[%$€£¥)]?")
_WORD = re.compile(r"[^\W\d_]{2}|^\w+\+?$")  # "Other", "X" and "5+", but not "-" or "n.a."


@dataclass(frozen=True)
class Cells:
    """A column as `pd.factorize` gives it: each row's code, and the text of each code."""

    name: str
    codes: IntArray
    texts: list[str]
    line_of: Callable[[int], int]
    notation: Notation = field(default_factory=Notation)
    declared: Sequence[str] = ()

    @classmethod
    def build(cls, name: str, codes: Any, texts: list[str], *args: Any, **options: Any) -> Self:
        """Merge the texts that trimming or unquoting has made equal."""
        merged, distinct = pd.factorize(np.array(texts, dtype=object))
        return cls(name, merged[codes], distinct.tolist(), *args, **options)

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

    def keys(self, texts: Sequence[str]) -> list[float | str]:
        """The value that each text names. Spellings that are declared apart stay apart."""
        alike = Counter(map(spelling, self.declared))
        return [text if alike[spelling(text)] > 1 else spelling(text) for text in texts]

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
        if (bad := self.words | np.isinf(self.numbers)).any():
            self.refuse(bad, f"is not a finite number, but the column is numeric. {remedy}")
        return self.numbers[self.codes]

    def as_categories(self) -> pd.Categorical:
        """The column as its sorted categories, or as those that the file declares."""
        categories = self.declared or sorted(set(self.texts).difference(MISSING))
        keys = self.keys if self.declared else list
        position = {key: k for k, key in enumerate(keys(categories))}
        codes = np.array([position.get(key, -1) for key in keys(self.texts)], dtype=np.int64)
        if (bad := (codes < 0) & ~self.where(MISSING.__contains__)).any():
            self.refuse(bad, f"is not declared. Correct it to one of {listing(categories)}.")
        return pd.Categorical.from_codes(codes[self.codes], categories)

    def as_inferred(self) -> FloatArray | pd.Categorical:
        """Numbers or categories. A column that is nearly numeric is an error, not categories."""
        if not self.words.any():
            return self.as_numbers("Correct it or leave it empty.")
        numeric, words, counts = ~np.isnan(self.numbers), self.words, self.counts
        n_numbers, n_words = counts[numeric].sum(), counts[words].sum()
        remedy = f"If the column holds categories, pass categorical=[{self.name!r}]; or drop it."
        dressed = words & self.where(_DRESSED_NUMBER.fullmatch)
        mostly_dressed = counts[dressed].sum() > n_words / 2
        if mostly_dressed:
            remedy = (
                f"Save numbers with no unit and with {self.notation.decimal!r} as the decimal "
                f'mark. Pass thousands="," for 1,234.5, "." for 1.234,5 or " " for 1 234. {remedy}'
            )
        # A few whole numbers beside words that are common, such as "Other", are codes.
        few = numeric.sum() <= 20 and not np.modf(self.numbers[numeric])[0].any()
        codes = few and counts[words & self.where(_WORD.search)].sum() >= max(5, n_numbers / 20)
        if not codes and (n_numbers >= n_words or (not few and numeric.sum() > words.sum())):
            return self.as_numbers(f"Correct it or leave it empty. {remedy}")
        if mostly_dressed:
            self.refuse(dressed, f"is not a plain number. {remedy}")
        return self.as_categories()
