"""Weka's ARFF, dense and sparse, and KEEL's dialect of it.

scipy reads neither KEEL files nor sparse rows, and liac-arff reads no KEEL files. The formats
differ in a few header words only, so one small grammar serves them all.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from costfront.common.conditions import TooLargeError
from costfront.datasets.readers.shared.cells import GAP, MISSING, TextColumn
from costfront.datasets.readers.shared.column_roles import ColumnRequest, find_column
from costfront.datasets.readers.shared.kinds import Kind, kind_of
from costfront.datasets.readers.shared.labels import UNLABELED
from costfront.datasets.readers.shared.text import lines_of

MAX_CELLS = 2 * 10**8  # Sparse rows are made dense, at 8 bytes a cell.

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
# A cell between commas, a word between spaces or commas, and a sparse row's "index value".
_CELL = re.compile(rf",\s*+((?:{_QUOTED})(?=\s*+(?:,|$))|[^,]*+)")
_TOKEN = re.compile(rf"{_QUOTED}|[^\s,]++")
_ENTRY = re.compile(rf"(?:^|,)\s*+([0-9]{{1,18}})\s++({_QUOTED}|[^,]++)\s*+")
_WEIGHT = re.compile(r"[\s,}]\{\s*[-+.\deE]+\s*\}$")
# The values end at the first unquoted brace that only a comment follows.
_NOMINAL = rf"\{{((?>(?<![^\s,{{])(?:{_QUOTED})|.)*?)\}}\s*+(?:%.*)?"
# A name, then either {nominal, values} or a type.
_ATTRIBUTE = re.compile(rf"({_QUOTED}|[^\s{{]++)\s*+(?:{_NOMINAL}|([a-z]++).*)", re.I)
_KEYWORD = re.compile(r"@([a-z]*)\s*(.*)", re.I)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_DECLARATION = re.compile(r"(?im)^[ \t]*+@(attribute|relation)\b")
_NUMERIC_TYPES = ("numeric", "real", "integer")
_TYPES = (*_NUMERIC_TYPES, "string", "date")
_MAX_TITLE_LINES = 10_000  # comments and titles above the first declaration

NumberedLine = tuple[int, str]


def is_arff(text: str) -> bool:
    """Whether the file declares attributes."""
    head = "".join(islice(lines_of(text), _MAX_TITLE_LINES))
    return bool(_DECLARATION.search(head))


@dataclass
class _Attribute:
    name: str
    numeric: bool = False
    values: list[str] = field(default_factory=list)  # as written; none for numbers or free text

    @property
    def zero(self) -> str:
        """The value of a cell that a sparse row omits. A nominal attribute's is its first value."""
        if self.numeric:
            return "0"
        return self.values[0] if self.values else "?"


@dataclass
class _Header:
    attributes: list[_Attribute] = field(default_factory=list)
    inputs: set[int] | None = None
    outputs: list[int] = field(default_factory=list)
    last_line: int = 1

    @property
    def names(self) -> list[str]:
        return [attribute.name for attribute in self.attributes]

    @property
    def target(self) -> int | None:
        """KEEL's last @output, or without any, the last attribute that @inputs does not list."""
        if self.outputs:
            return self.outputs[-1]
        if not self.inputs:
            return None
        return max(set(range(len(self.attributes))) - self.inputs, default=None)

    def is_feature(self, k: int, targets: list[int]) -> bool:
        """Whether attribute k is a feature. An output is one only if the target is no output."""
        outputs: Sequence[int | None] = self.outputs or [self.target]
        if k in outputs:
            return not any(target in outputs for target in targets)
        return not self.inputs or k in self.inputs


def read_arff(text: str, request: ColumnRequest) -> tuple[pd.DataFrame, list[TextColumn]]:
    """The features, checked against the header, and the target, if any, still as text."""
    stripped = enumerate(map(str.strip, text.split("\n")), 1)
    lines = ((number, line) for number, line in stripped if line and line[0] != "%")
    header = _read_header(lines)
    attributes = header.attributes
    roles = request.resolve(header.names, header.last_line, header.target)

    rows = [(number, line) for number, line in lines if line.strip(", \t")]
    if not rows:
        raise ValueError(f"line {header.last_line}: no rows follow @data.")
    if len(rows) * len(attributes) > MAX_CELLS:
        raise TooLargeError(
            f"line {header.last_line}: {len(rows):,} rows of {len(attributes):,} columns are more "
            f"than {MAX_CELLS:,} cells, which is the limit. Select features first."
        )
    for attribute in attributes:
        # {a b c} is three values in Weka, and one in KEEL, where a row then holds it whole.
        if len(attribute.values) == 1 and not _is_a_cell(attribute.values[0], rows):
            attribute.values = _TOKEN.findall(attribute.values[0])
    table = _read_rows(rows, attributes)

    features: dict[str, Any] = {}
    for k in roles.features:
        if not header.is_feature(k, roles.targets):
            continue
        column = _text_column(attributes[k], table[:, k], rows)
        if attributes[k].numeric and k not in roles.categorical:
            features[column.name] = column.as_numbers()
        elif column.declared or k in roles.categorical or not _needs_converting(column, request):
            features[column.name] = column.as_categories()
        else:
            features[column.name] = np.asarray(column.as_categories(), dtype=object)

    targets = [_text_column(attributes[k], table[:, k], rows) for k in roles.targets]
    for target in targets:
        _refuse_undeclared_labels(target)
    return pd.DataFrame(features), targets


def _needs_converting(column: TextColumn, request: ColumnRequest) -> bool:
    kind, _ = kind_of(column)
    return kind in (Kind.DATES, Kind.NUMBERS_WITH_UNITS) and not request.predates(3)


def _is_a_cell(value: str, rows: list[NumberedLine]) -> bool:
    return any(value in map(str.strip, _uncomment(line).split(",")) for _, line in rows)


def _text_column(attribute: _Attribute, cells: Any, rows: list[NumberedLine]) -> TextColumn:
    values = [_unquote(value) for value in attribute.values if value not in MISSING]
    declared = list(dict.fromkeys(values))
    # Spaces inside quotes count only where they tell two values apart.
    spaces_count = len({value.strip() for value in declared}) < len(declared)
    trim = str if spaces_count else str.strip

    codes, distinct = pd.factorize(cells)
    texts = [GAP if cell in MISSING else trim(_unquote(cell)) for cell in distinct]
    return TextColumn.merged(
        attribute.name,
        codes,
        texts,
        line_of=lambda row: rows[row][0],
        declared=[trim(value) for value in declared],
    )


def _refuse_undeclared_labels(target: TextColumn) -> None:
    """Refuse labels that the header does not declare, except the marks of unlabeled rows."""
    if target.declared:
        marks = {text for text in target.texts if text.casefold() in UNLABELED}
        allowed = [*target.declared, *marks.difference(target.declared)]
        replace(target, declared=allowed).as_categories()


def _read_header(lines: Iterator[NumberedLine]) -> _Header:
    """Consume the lines up to @data."""
    header = _Header()
    started = False
    for number, line in lines:
        header.last_line = number
        keyword = _KEYWORD.match(line)
        if keyword is None:
            if started:
                raise _unexpected(line, number)
            continue  # a title
        started = True
        word = keyword[1].lower()
        rest = keyword[2]
        if word == "data" and rest[:1] in ("", "%"):
            return header
        if word == "attribute":
            header.attributes.append(_read_attribute(rest, number))
        elif word in ("input", "inputs", "output", "outputs"):
            label = f"line {number}: @{word}"
            given = _split(_uncomment(rest), number)
            names = header.names
            found = [find_column(label, _unquote(name), names) for name in given]
            if word.startswith("input"):
                header.inputs = {*found, *(header.inputs or ())}
            else:
                header.outputs += found
        elif word != "relation":
            raise _unexpected(line, number)
    raise ValueError(f"line {header.last_line}: the file ends before @data. Put it above the rows.")


def _unexpected(line: str, number: int) -> ValueError:
    return ValueError(f"line {number}: expected @attribute or @data, got {line[:60]!r}.")


def _read_attribute(declaration: str, number: int) -> _Attribute:
    match = _ATTRIBUTE.fullmatch(declaration)
    if match:
        name, nominal_values, type_name = match.groups()
        if nominal_values is not None:
            values = [value for value in _split(nominal_values, number) if value]
            return _Attribute(_unquote(name), values=values)
        if type_name.lower() in _TYPES:
            return _Attribute(_unquote(name), numeric=type_name.lower() in _NUMERIC_TYPES)
    raise ValueError(
        f"line {number}: cannot read the attribute {declaration[:60]!r}. Give a name, quoted "
        f"if it has spaces, then {{its, values}} or one of {', '.join(_TYPES)}."
    )


def _read_rows(rows: list[NumberedLine], attributes: list[_Attribute]) -> Any:
    """An array of the cells as they are written."""
    width = len(attributes)
    zeros = np.array([attribute.zero for attribute in attributes], dtype=object)
    # Weka ends a row at any %. KEEL declares values such as 50%, and writes them without quotes.
    with_percent = [value for each in attributes for value in each.values if "%" in value]
    table = np.empty((len(rows), width), dtype=object)
    for row, (number, written) in zip(table, rows, strict=True):
        line = _uncomment(written, with_percent)
        if _WEIGHT.search(line):
            raise ValueError(
                f"line {number} ends in a row weight, and row weights are not supported. "
                "Delete them, or repeat each row as often as its weight says."
            )
        if line[0] == "{":
            row[:] = zeros
            for index, value in _sparse_entries(line, number, width).items():
                row[index] = value
            continue
        cells = _split(line, number, width)
        if len(cells) != width:
            raise ValueError(
                f"line {number} has {len(cells)} cells for {width} attributes. Give each row a "
                "cell per attribute, separated by commas, with ? for a missing one."
            )
        row[:] = cells
    return table


def _uncomment(line: str, values: list[str] | None = None) -> str:
    """The line without its % comment. A % inside quotes or one of `values` does not start one.

    Where `values` is None, as in the header, neither does a % inside any word.
    """
    if "%" not in line:
        return line
    comment = r"(?<![^\s'\"}])%" if values is None else "%"
    # Quoted cells and the values are matched too, so that the search steps over any % in them.
    whole = "|".join([_QUOTED, *map(re.escape, sorted(values or (), key=len, reverse=True))])
    for part in re.finditer(rf"(?<![^\s,])(?:{whole})|({comment})", line):
        if part[1]:
            return line[: part.start()].rstrip()
    return line


def _split(line: str, number: int, width: int | None = None) -> list[str]:
    """The cells, with their quotes. KEEL's may be empty or hold spaces, and Weka's may not."""
    if "'" in line or '"' in line:
        cells = _CELL.findall("," + line)
    elif "," in line:
        cells = line.split(",")
    else:
        cells = line.split("\t")
    cells = [cell.strip() for cell in cells]
    if width and not any(cells[width:]):  # separators at the end
        cells = cells[:width]
    if (width and len(cells) != width) or any(map(_has_open_quote, cells)):
        cells = _TOKEN.findall(line)  # Weka also separates by spaces
    if any(map(_has_open_quote, cells)):
        raise ValueError(f"line {number}: cannot read {line[:60]!r}. Close each quote.")
    return cells


def _sparse_entries(line: str, number: int, width: int) -> dict[int, str]:
    inside = line[1:-1]
    found = _ENTRY.findall(inside)
    entries = {int(index): value.strip() for index, value in found}
    unread = _ENTRY.sub("", inside).strip(", \t")
    if line[-1] != "}" or unread or any(map(_has_open_quote, entries.values())):
        raise ValueError(f"line {number}: close each quote, and write {{index value, ...}}.")

    highest = max(entries, default=0)
    if len(entries) < len(found):
        fault = "an index twice"
    elif highest >= width:
        fault = f"the index {highest:,}"
    else:
        return entries
    raise ValueError(f"line {number} gives {fault}. Give each of 0 to {width - 1:,} once.")


def _has_open_quote(cell: str) -> bool:
    return cell[:1] in ("'", '"') and not re.fullmatch(_QUOTED, cell)


def _unquote(cell: str) -> str:
    if cell[:1] not in ("'", '"'):
        return cell
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), cell[1:-1])
