"""How a delimited file is laid out: its separator, its header and its decimal mark."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

from costfront.datasets.readers.numerals import Notation, is_gap, is_number

_SEPARATORS = "\t;|,"  # Decimal commas can pass for separators, so a tie goes to the others.
_SAMPLE_ROWS = 200
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_GROUPED = re.compile(r"[-+]?\d{1,3}(\W\d{3})+([.,]\d+)?")
_END = "\0"

Record = tuple[int, list[str]]


def lines_of(text: str) -> Iterator[str]:
    """The lines with their ends, one at a time: most questions need only the first few."""
    return (line[0] for line in re.finditer(".*\n", text))


def records(text: str, sep: str) -> Iterator[Record]:
    """The line number and trimmed cells of each row that is not blank."""
    lines = lines_of(text)
    if sep == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    reader = csv.reader(chain(lines, [_END]), delimiter=sep, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            if row == [_END]:
                return
            if row and row[-1].endswith(_END):
                raise csv.Error("the file ends inside it")
            if any(cells := list(map(str.strip, row))):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {line}: a cell does not end ({error}). Close its quote.") from error


class Layout(NamedTuple):
    """What the first rows say about the file."""

    sep: str
    notation: Notation
    header_line: int
    names: list[str]  # empty where the file has none
    sample: list[Record]  # the first rows of data

    def check(self, line: int, cells: list[str]) -> None:
        """Refuse a row with too many or too few cells."""
        if len(cells) != len(self.names):
            raise ValueError(
                f"line {line} has {len(cells)} cells, but line {self.header_line} has "
                f"{len(self.names)}. Give each row a cell per column, separated by {self.sep!r}; "
                "quote cells that hold the separator, and delete notes."
            )


def find_layout(
    text: str,
    sep: str | None,
    decimal: str | None,
    thousands: str | None,
    header: bool | None,
) -> Layout:
    """Work out whatever the user has not given."""
    sep = sep or _find_separator(text)
    sample = _sample(text, sep)
    start = _count_titles(sample) if header is False else _find_header(sample)
    body = sample[start:] if header is False else sample[start + 1 :]
    if not body:
        raise ValueError(f"line {sample[-1][0] if sample else 1}: the file has no rows of data.")
    line, names = sample[start]
    decimal = decimal or {",": ".", ".": ","}.get(thousands or "")
    notation = Notation(decimal or _find_decimal(text, sep, body), thousands)
    layout = Layout(sep, notation, line, [""] * len(names) if header is False else names, body)
    for record in body:
        layout.check(*record)
    if header is None and _header_is_data(layout):
        raise ValueError(
            f"line {line} looks like data, not like column names. Pass header=False if the file "
            "has no header, or header=True if these are the names."
        )
    return layout


def _sample(text: str, sep: str) -> list[Record]:
    return list(islice(records(text, sep), _SAMPLE_ROWS))


def _usual_width(sample: list[Record]) -> tuple[int, int]:
    """The commonest number of cells above one, and how many rows have it."""
    widths = Counter(len(cells) for _, cells in reversed(sample) if len(cells) > 1)
    return widths.most_common(1)[0] if widths else (1, 0)


def _find_separator(text: str) -> str:
    support = dict.fromkeys(_SEPARATORS, 0)
    for sep in _SEPARATORS:
        with suppress(ValueError):  # quotes pair up under the right separator only
            support[sep] = _usual_width(_sample(text, sep))[1]
    best = max(support, key=support.__getitem__)
    if support[best] > 1:
        return best
    return " " if _usual_width(_sample(text, " "))[1] > max(support[best], 1) else best


def _count_titles(sample: list[Record]) -> int:
    """How many rows of titles stand above data that has no header."""
    width = _usual_width(sample)[0]
    for k, (_, cells) in enumerate(sample):
        below = zip(cells, sample[-1][1], strict=False)
        misplaced = any(_is_word(cell) and _is_numeral(other) for cell, other in below)
        lone = not any(cells[1:])
        misplaced |= lone and width > 2 and all(row[0] != cells[0] for _, row in sample[k + 1 :])
        # One sign is too few: a row of data that is cut short is no title, and must be refused.
        signs = [misplaced, lone, len(cells) != width]
        if not _is_word(cells[0]) or sum(signs) < 2:
            return k
    return 0


def _find_header(sample: list[Record]) -> int:
    """How many rows of titles and notes stand above the header."""
    width = _usual_width(sample)[0]
    first = next((k for k, (_, cells) in enumerate(sample) if any(cells[1:])), 0)
    # A title can hold the separator. It is skipped only where the header below is beyond doubt.
    for k, (_, cells) in enumerate(sample[:-1]):
        if len(cells) == width and not cells[0] and cells[-1] and sum(map(bool, cells)) >= 2:
            return k  # a title starts at the left: this header lacks its first names
        if len(cells) == width and sum(map(bool, cells)) >= max(2, width - 1):
            below = zip(cells, sample[k + 1][1], strict=False)
            named = any(name and _is_numeral(cell) for name, cell in below)
            return k if named and not any(map(_is_numeral, cells)) else first
    return first


def _find_decimal(text: str, sep: str, sample: list[Record]) -> str:
    cells = [(line, cell) for line, row in sample for cell in row if "," in cell or "." in cell]
    commas = [(line, cell) for line, cell in cells if "," in cell and is_number(cell, ",")]
    points = [cell for _, cell in cells if is_number(cell, ".")]
    if len(commas) <= len(points):
        later = sep == ";" and not points and re.search(r",\d+ *[;\n]", text)
        return "," if later else "."
    if sep != ";" and all(_THOUSANDS.fullmatch(cell) for _, cell in commas):
        raise ValueError(
            f"line {commas[0][0]}: in {commas[0][1]!r} the comma may mark decimals or thousands. "
            'Pass decimal="," or thousands=",".'
        )
    return ","


def _header_is_data(layout: Layout) -> bool:
    columns = zip(*(cells for _, cells in layout.sample), strict=True)
    named = list(zip(layout.names, columns, strict=True))
    above_numbers = [name for name, cells in named if not any(map(_is_word, cells))]
    numbers = sum(map(_is_numeral, above_numbers))
    if words := sum(map(_is_word, above_numbers)):
        return numbers > words
    return numbers > 0 or any(
        name and not _is_numeral(name) and name.casefold() in map(str.casefold, cells)
        for name, cells in named
    )


def _is_numeral(text: str) -> bool:
    """Whether a cell is a number in any notation."""
    return is_number(text) or bool(_GROUPED.fullmatch(text))


def _is_word(text: str) -> bool:
    return not (is_gap(text) or _is_numeral(text))
