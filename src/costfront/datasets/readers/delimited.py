"""CSV and its relatives.

`find_layout` works out the separator, the header and the decimal mark from the first rows.
`read_delimited` then has pandas parse the whole file. Python's csv module, which is slower but
knows the line of each row, serves the first rows and the errors.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from costfront.common.global_state import restoring_filters
from costfront.common.types import BoolArray
from costfront.datasets.readers.shared.cells import (
    Notation,
    TextColumn,
    is_gap,
    is_number,
    unquoted,
)
from costfront.datasets.readers.shared.column_roles import ColumnRequest
from costfront.datasets.readers.shared.text import lines_of
from costfront.datasets.readers.typed_columns import as_typed, for_fitting

_SEPARATORS = "\t;|,"  # Decimal commas can pass for separators, so a tie goes to the others.
_SAMPLE_ROWS = 200
_AMBIGUOUS_COMMA = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")  # 1,234
_GROUPED_NUMBER = re.compile(r"[-+]?\d{1,3}(\W\d{3})+([.,]\d+)?")  # 1 234,5
_TOTAL = re.compile(r"\s*(grand )?(totals?|sums?)\b.*", re.IGNORECASE)
_FOOTER = re.compile(
    r"""\n"?(grand )?(totals?|sums?)\b[^,;\t|\n]*?(:[$€£¥ ]*[\d.,]+"?)?[,;|\s]*\Z""",
    re.IGNORECASE,
)
_FOOTER_LENGTH = 10_000  # characters, with the blank rows that follow
_FEWEST_SUMMED = 3  # rows
_END_OF_FILE = "\0"  # a safe sentinel, since `read_text` refuses text that holds it

_PANDAS_OPTIONS: dict[str, Any] = {
    "header": None,
    "skipinitialspace": True,
    "na_values": [""],
    "keep_default_na": False,
}
if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1):  # later ones are exact by default
    _PANDAS_OPTIONS["float_precision"] = "round_trip"


class FileRow(NamedTuple):
    """The line on which a row starts, and its trimmed cells."""

    line: int
    cells: list[str]


class Layout(NamedTuple):
    """What the first rows say about the file."""

    sep: str
    notation: Notation
    header_line: int
    names: list[str]  # empty where the file has none
    sample: list[FileRow]  # the first rows of data

    def check_width(self, row: FileRow) -> None:
        """Refuse a row with too many or too few cells, or with a quoted cell cut in pieces."""
        fits = len(row.cells) == len(self.names)
        # A row that fits a header was not cut, and its quotes are apostrophes.
        if not (fits and any(self.names)) and _quotes_span_cells(row.cells):
            raise ValueError(
                f"line {row.line}: single quotes cannot hold the separator {self.sep!r}. "
                "Put such cells in double quotes."
            )
        if not fits:
            raise ValueError(
                f"line {row.line} has {len(row.cells)} cells, but line {self.header_line} has "
                f"{len(self.names)}. Give each row a cell per column, separated by {self.sep!r}; "
                "quote cells that hold the separator, and delete notes."
            )


def _quotes_span_cells(cells: list[str]) -> bool:
    opening = next((k for k, cell in enumerate(cells) if cell.startswith("'")), len(cells))
    return any(cell.endswith("'") for cell in cells[opening + 1 :])


def read_delimited(
    text: str, layout: Layout, request: ColumnRequest
) -> tuple[pd.DataFrame, list[TextColumn]]:
    """The typed features, and the target, if any, still as text."""
    names = [name or f"column {k + 1}" for k, name in enumerate(layout.names)]
    # Resolved before parsing too, to refuse a wrong request before a long wait.
    roles = request.resolve(names, layout.header_line)

    first_row = layout.sample[0]
    body = text.split("\n", first_row.line - 1)[-1].encode()
    start_with_a_word = {
        k for k, cell in enumerate(first_row.cells) if cell and not is_number(cell)
    }
    as_text = {*roles.targets, *roles.categorical, *start_with_a_word}
    parsed = _parse_whole_rows(text, body, layout, as_text)

    # Spreadsheets leave empty columns without a name. Those at the end cannot be the target.
    unused = [not name and _is_blank(parsed[k]).all() for k, name in enumerate(layout.names)]
    width = len(unused) - unused[::-1].index(False)
    roles = request.resolve(names[:width], layout.header_line)

    # Whatever is not plain numbers is taken as it was written: pandas respells 007 and TRUE.
    numeric = {k for k in range(parsed.shape[1]) if _holds_plain_numbers(parsed[k])}
    # Whole numbers may be codes such as 007, so they are parsed again as text. A labeled file skips
    # that if it has no number with a leading zero.
    whole = {k for k in numeric if _is_whole(parsed[k])}
    if request.labeled and not (whole and _has_leading_zero(body)):
        whole = set()
    needed_as_text = set(roles.targets) | (set(roles.features) - numeric) | whole
    written = parsed
    if not needed_as_text <= as_text:
        as_text |= needed_as_text
        written = _parse(body, layout, as_text, columns=as_text)

    blank = _blank_rows(parsed, [written[k] for k in roles.targets])
    if not request.predates(2):
        blank |= _row_of_totals(parsed, numeric, blank)
    parsed = parsed[~blank]
    written = written[~blank]

    def text_column(k: int) -> TextColumn:
        return _text_column(names[k], written[k], text, layout)

    has_header = any(layout.names)
    index = None
    features: dict[str, Any] = {}
    for k in roles.features:
        if has_header and unused[k]:
            continue
        if has_header and k == 0 and not layout.names[0] and parsed[0].is_unique:
            # Row names, as pandas and R write them.
            index = _row_names(parsed[0] if 0 in numeric else written[0])
        elif k in roles.categorical:
            features[names[k]] = text_column(k).as_categories()
        elif k in numeric - whole:
            features[names[k]] = parsed[k].to_numpy(float)
        elif request.labeled:
            features[names[k]] = for_fitting(text_column(k), request)
        else:
            features[names[k]] = as_typed(text_column(k))
    return pd.DataFrame(features, index), [text_column(k) for k in roles.targets]


def without_footer(text: str) -> str:
    """The text without any last lines of one cell that give a total."""
    while footer := _FOOTER.search(text, max(len(text) - _FOOTER_LENGTH, 0)):
        text = text[: footer.start() + 1]
    return text


def _has_leading_zero(body: bytes) -> bool:
    """Whether a 0 stands before a digit, and after neither a digit nor a point."""
    codes = np.frombuffer(b" " + body, np.uint8)
    is_digit = codes - np.uint8(ord("0")) < 10
    starts_number = ~is_digit[:-2] & (codes[:-2] != ord("."))
    return bool((starts_number & (codes[1:-1] == ord("0")) & is_digit[2:]).any())


def _row_of_totals(parsed: pd.DataFrame, numeric: set[int], blank: BoolArray) -> BoolArray:
    """Mark the last row if its numbers are the sums of those above, and any word says "total"."""
    totals = np.zeros(len(parsed), dtype=bool)
    filled_rows = np.flatnonzero(~blank)
    if len(filled_rows) <= _FEWEST_SUMMED:
        return totals
    last = filled_rows[-1]
    cells = {k: column.iloc[last] for k, column in parsed.items()}
    filled = {k: cell for k, cell in cells.items() if not pd.isna(cell) and str(cell).strip()}
    summed = [k for k in filled if k in numeric]
    words = [str(cell) for k, cell in filled.items() if k not in numeric and _is_word(str(cell))]
    if not all(map(_TOTAL.fullmatch, words)):
        return totals

    above = parsed[summed].iloc[:last]
    sums_match = np.allclose(above.sum(), [filled[k] for k in summed], rtol=1e-9, atol=0)
    # A column that is nearly all 0 can match by chance, so only the others are evidence. One such
    # column is enough if the row says "total". Otherwise it takes two.
    n_telling = np.count_nonzero((above.fillna(0) != 0).sum() >= _FEWEST_SUMMED)
    totals[last] = sums_match and n_telling >= (1 if words else 2)
    return totals


def _parse(body: bytes, layout: Layout, as_text: set[int], columns: Any = None) -> pd.DataFrame:
    return pd.read_csv(
        io.BytesIO(body),
        sep=layout.sep.replace(" ", r"\s+"),
        decimal=layout.notation.decimal,
        dtype=dict.fromkeys(as_text, object),
        usecols=columns,
        **_PANDAS_OPTIONS,
    )


def _parse_whole_rows(text: str, body: bytes, layout: Layout, as_text: set[int]) -> pd.DataFrame:
    """Parse every column, and refuse a row of the wrong width."""
    try:
        with restoring_filters(pd.errors.DtypeWarning):  # mixed columns are parsed again, as text
            parsed = _parse(body, layout, as_text)
    except pd.errors.ParserError:  # a long row, or an open quote
        _check_widths(text, layout)
        # Only blank rows were long.
        parsed = _parse(body, layout, as_text, columns=range(len(layout.names)))
    if not _has_every_separator(parsed, body, layout):
        _check_widths(text, layout)
    return parsed


def _has_every_separator(parsed: pd.DataFrame, body: bytes, layout: Layout) -> bool:
    """Whether the separators prove that no row is short. pandas pads such a row in silence."""
    n_rows, n_columns = parsed.shape
    if layout.sep in (" ", layout.notation.decimal) or n_columns != len(layout.names):
        return False
    n_separators = body.count(layout.sep.encode())
    if b'"' in body:  # Those inside quoted cells separate nothing.
        for _, column in parsed.items():
            if column.dtype.kind == "O":
                counts = column.value_counts().items()
                n_separators -= sum(n * str(cell).count(layout.sep) for cell, n in counts)
    return bool(n_separators == n_rows * (n_columns - 1))


def _check_widths(text: str, layout: Layout) -> None:
    for row in _data_rows(text, layout):
        layout.check_width(row)


def _holds_plain_numbers(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf" and not np.isinf(column).any()


def _is_whole(column: pd.Series) -> bool:
    return bool((column.dropna() % 1 == 0).all())


def _blank_rows(parsed: pd.DataFrame, targets: list[pd.Series]) -> BoolArray:
    blank = np.ones(len(parsed), dtype=bool)
    for target in targets:  # Testing the target first is quick, and leaves few rows to look at.
        blank &= _is_blank(target)
    for _, column in parsed.items():
        blank[blank] = _is_blank(column[blank])
    return blank


def _is_blank(column: pd.Series) -> BoolArray:
    if column.dtype.kind != "O":
        return np.array(column.isna())
    codes, values = pd.factorize(column)
    blank = [not str(value).strip() for value in values]
    blank.append(True)  # An empty cell has the code -1, which picks the last.
    return np.array(blank)[codes]


def _text_column(name: str, cells: pd.Series, text: str, layout: Layout) -> TextColumn:
    def line_of(row: int) -> int:
        return next(islice(_data_rows(text, layout), row, None)).line

    codes, distinct = pd.factorize(cells)
    texts = [unquoted(cell.strip()) for cell in distinct]
    if codes.min() < 0:
        texts.append("")  # An empty cell has the code -1, which picks the last text.
    return TextColumn.merged(name, codes, texts, line_of=line_of, notation=layout.notation)


def _row_names(column: pd.Series) -> pd.Index:
    # A blank row has turned integers into floats.
    if _holds_plain_numbers(column) and (column % 1 == 0).all():
        return pd.Index(column.to_numpy(np.int64))
    return pd.Index(column.to_numpy())


def _rows(text: str, sep: str) -> Iterator[FileRow]:
    """Each row that is not blank."""
    lines = lines_of(text)
    if sep == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    # csv silently closes an open quote at the end. If the sentinel lands in a cell, one was open.
    reader = csv.reader(chain(lines, [_END_OF_FILE]), delimiter=sep, skipinitialspace=True)
    line = 1
    try:
        for untrimmed in reader:
            if untrimmed == [_END_OF_FILE]:
                return
            if untrimmed and untrimmed[-1].endswith(_END_OF_FILE):
                raise ValueError(f"line {line}: a cell does not end. Close its quote.")
            cells = list(map(str.strip, untrimmed))
            if any(cells):
                yield FileRow(line, list(map(unquoted, cells)))
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(
            f"line {line}: a cell is longer than {csv.field_size_limit():,} characters, which is "
            "the limit. Shorten it, or name the separator with sep=. Close its quote, if one "
            "is open."
        ) from error


def _data_rows(text: str, layout: Layout) -> Iterator[FileRow]:
    first_line = layout.sample[0].line
    return (row for row in _rows(text, layout.sep) if row.line >= first_line)


def find_layout(
    text: str,
    sep: str | None,
    decimal: str | None,
    thousands: str | None,
    header: bool | None,
) -> Layout:
    """Work out whatever the user has not given."""
    sep = sep or _find_separator(text)
    sample = _first_rows(text, sep)
    if header is False:
        n_titles = _count_titles_above_data(sample)
        data = sample[n_titles:]
    else:
        n_titles = _count_titles_above_header(sample)
        data = sample[n_titles + 1 :]
    if not data:
        last_line = sample[-1].line if sample else 1
        raise ValueError(f"line {last_line}: the file has no rows of data.")

    header_line, names = sample[n_titles]
    if header is False:
        names = [""] * len(names)
    decimal = decimal or _find_decimal(text, sep, thousands, data)
    layout = Layout(sep, Notation(decimal, thousands), header_line, names, data)
    for row in data:
        layout.check_width(row)
    if header is None and _header_is_data(layout):
        raise ValueError(
            f"line {header_line} looks like data, not like column names. Pass header=False if the "
            "file has no header, or header=True if these are the names."
        )
    return layout


def _first_rows(text: str, sep: str) -> list[FileRow]:
    return list(islice(_rows(text, sep), _SAMPLE_ROWS))


def _usual_width(sample: list[FileRow]) -> tuple[int, int]:
    """The commonest width among rows of two cells or more, and how many rows have it."""
    # Reversed, so that a tie goes to the data and not to the titles.
    widths = Counter(len(row.cells) for row in reversed(sample) if len(row.cells) > 1)
    if not widths:
        return 1, 0
    return widths.most_common(1)[0]


def _find_separator(text: str) -> str:
    """The separator under which the most rows have the same width."""
    agreeing = {sep: _count_agreeing(text, sep) for sep in _SEPARATORS}
    best = max(agreeing, key=lambda sep: agreeing[sep])
    # Spaces come last, since the cells of any file may hold them.
    if agreeing[best] <= 1 and _count_agreeing(text, " ") > 1:
        return " "
    return best


def _count_agreeing(text: str, sep: str) -> int:
    try:
        _, n_rows = _usual_width(_first_rows(text, sep))
    except ValueError:  # Under a wrong separator, quotes do not pair up and a line is one cell.
        return 0
    return n_rows


def _count_titles_above_data(sample: list[FileRow]) -> int:
    """How many rows of titles stand above data that has no header."""
    width, _ = _usual_width(sample)
    for k, (_, cells) in enumerate(sample):
        with_last_row = zip(cells, sample[-1].cells, strict=False)
        word_above_number = any(
            _is_word(cell) and _is_numeral(last) for cell, last in with_last_row
        )
        one_cell = not any(cells[1:])
        never_recurs = all(row.cells[0] != cells[0] for row in sample[k + 1 :])
        out_of_place = word_above_number or (one_cell and width > 2 and never_recurs)
        # A title must show two of these signs. With one, it may be a short data row, to be refused.
        signs = [out_of_place, one_cell, len(cells) != width]
        if not _is_word(cells[0]) or sum(signs) < 2:
            return k
    return 0


def _count_titles_above_header(sample: list[FileRow]) -> int:
    """How many rows of titles and notes stand above the header."""
    width, _ = _usual_width(sample)
    n_one_cell_titles = next((k for k, row in enumerate(sample) if any(row.cells[1:])), 0)
    # A title can hold the separator. It is skipped only where the header below is beyond doubt.
    for k, (_, cells) in enumerate(sample[:-1]):
        n_filled = sum(map(bool, cells))
        if len(cells) != width or n_filled < 2:
            continue
        if not cells[0] and cells[-1]:
            return k  # a title starts at the left: this header lacks its first names
        if n_filled >= width - 1:
            with_next_row = zip(cells, sample[k + 1].cells, strict=False)
            heads_a_number = any(name and _is_numeral(cell) for name, cell in with_next_row)
            if heads_a_number and not any(map(_is_numeral, cells)):
                return k
            break
    return n_one_cell_titles


def _find_decimal(text: str, sep: str, thousands: str | None, sample: list[FileRow]) -> str:
    if thousands == ",":
        return "."
    if thousands == ".":
        return ","

    cells = [(row.line, cell) for row in sample for cell in row.cells]
    with_comma = [(line, cell) for line, cell in cells if "," in cell and is_number(cell, ",")]
    n_with_point = sum("." in cell and is_number(cell, ".") for _, cell in cells)
    if len(with_comma) <= n_with_point:
        # The first rows may hold whole numbers only.
        if sep == ";" and not n_with_point and re.search(r",\d+ *[;\n]", text):
            return ","
        return "."
    if sep != ";" and all(_AMBIGUOUS_COMMA.fullmatch(cell) for _, cell in with_comma):
        line, cell = with_comma[0]
        raise ValueError(
            f"line {line}: in {cell!r} the comma may mark decimals or thousands. "
            'Pass decimal="," or thousands=",".'
        )
    return ","


def _header_is_data(layout: Layout) -> bool:
    columns = zip(*(row.cells for row in layout.sample), strict=True)
    named_columns = list(zip(layout.names, columns, strict=True))
    above_numbers = [name for name, cells in named_columns if not any(map(_is_word, cells))]
    n_numbers = sum(map(_is_numeral, above_numbers))
    n_words = sum(map(_is_word, above_numbers))
    if n_numbers or n_words:
        return n_numbers > n_words
    # With no numbers to go by, a name that recurs in its own column is a value.
    return any(
        name and not _is_numeral(name) and name.casefold() in map(str.casefold, cells)
        for name, cells in named_columns
    )


def _is_numeral(text: str) -> bool:
    """Whether a cell is a number in any notation."""
    return is_number(text) or bool(_GROUPED_NUMBER.fullmatch(text))


def _is_word(text: str) -> bool:
    return not (is_gap(text) or _is_numeral(text))
