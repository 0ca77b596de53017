"""How a file writes numbers, and the lack of one."""

import math
import re
from typing import NamedTuple

# Missing in any column. GAP, which no trimmed cell can be, serves where "?" is a declared value.
GAP = " <missing> "
MISSING = ("", "?", "<null>", GAP)
# Missing among numbers only: NA is also Namibia.
_NOT_A_NUMBER = {*MISSING, "na", "n/a", "#n/a", "nan", "null", "none"}
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(_\d{2,3})*_\d{3}([.,]\d*)?")
THOUSANDS = {",": ",", ".": r"\.", " ": r"\s", "'": "['\u2019]"}


class Notation(NamedTuple):
    """The decimal mark, and the mark between thousands if there is one."""

    decimal: str = "."
    thousands: str | None = None

    def read(self, text: str) -> float:
        """The number that a cell spells, or NaN."""
        if "_" in text:  # Python alone reads 1_000
            return math.nan
        if self.thousands and _GROUPED.fullmatch(
            grouped := re.sub(THOUSANDS[self.thousands], "_", text)
        ):
            text = grouped
        if self.decimal == ",":
            text = text.replace(".", "?").replace(",", ".")
        try:
            return float(text) if text.isascii() else math.nan
        except ValueError:
            return math.nan


def is_number(text: str, decimals: str = ".,") -> bool:
    """Whether a cell is a number with one of these decimal marks."""
    return any(not math.isnan(Notation(mark).read(text)) for mark in decimals)


def is_gap(text: str) -> bool:
    """Whether a cell is missing, if its column is numeric."""
    return text.casefold() in _NOT_A_NUMBER


def spelling(text: str) -> float | str:
    """What two spellings of one label share: "Yes" and "YES", or "1" and "1.0"."""
    number = Notation().read(text.replace(",", "."))
    return number if math.isfinite(number) else text.casefold()
