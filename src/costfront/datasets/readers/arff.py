"""Weka's ARFF, dense and sparse, and KEEL's dialect of it.

scipy reads neither KEEL files nor sparse rows, and liac-arff reads no KEEL files. The formats
differ in a few header words only, so one small grammar serves them all.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from costfront.datasets.readers.cells import Cells
from costfront.datasets.readers.layout import lines_of
from costfront.datasets.readers.numerals import GAP, MISSING
from costfront.datasets.readers.roles import Request, find_column
from costfront.datasets.readers.target import UNLABELED

MAX_CELLS = 2 * 10**8  # Sparse rows are spread out, at 8 bytes a cell.

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_CELL = re.compile(rf",\s*+((?:{_QUOTED})(?=\s*+(?:,|$))|[^,]*+)")
_TOKEN = re.compile(rf"{_QUOTED}|[^\s,]++")
_ENTRY = re.compile(rf"(?:^|,)\s*+([0-9]{{1,18}})\s++({_QUOTED}|[^,]++)\s*+")
_WEIGHT = re.compile(r"[\s,}]\{\s*[-+.\deE]+\s*\}$")
_ATTRIBUTE = re.compile(rf"({_QUOTED}|[^\s{{]++)\s*+(?:\{{(.*)\}}\s*(?:%.*)?|([a-z]++).*)", re.I)
_KEYWORD = re.compile(r"@([a-z]*)\s*(.*)", re.I)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}

Lines = Iterator[tuple[int, str]]


def is_arff(text: str) -> bool:
    """Whether the file declares attributes."""
    return bool(
        re.search(r"(?im)^[ \t]*+@(attribute|relation)\b", "".join(islice(lines_of(text), 10_000)))
    )


@dataclass
class _Header:
    names: list[str] = field(default_factory=list)
    # For each attribute: None if numeric, the values as written if nominal, or [] for free text.
    values: list[list[str] | None] = field(default_factory=list)
    inputs: set[int] | None = None
    output: int | None = None
    end: int = 1


def read_arff(text: list[str], request: Request) -> tuple[pd.DataFrame, list[Cells]]:
    """The features, each held to its declaration, and the target, if any, still as text."""
    stripped = enumerate(map(str.strip, text), 1)
    lines = ((number, line) for number, line in stripped if line and line[0] != "%")
    header = _read_header(lines)
    roles = request.resolve(header.names, header.end, header.output)
    rows = [(number, line) for number, line in lines if line.strip(", \t")]
    if not rows:
        raise ValueError(f"line {header.end}: no rows follow @data.")
    if len(rows) * len(header.names) > MAX_CELLS:
        raise ValueError(
            f"line {header.end}: {len(rows):,} rows of {len(header.names):,} columns are more than "
            f"{MAX_CELLS:,} cells, which is the limit. Select features first."
        )
    for values in filter(None, header.values):
        # {a b c} is three values in Weka, and one in KEEL, where a row then holds it whole.
        if len(values) == 1 and not any(values[0] in map(str.strip, r.split(",")) for _, r in rows):
            values[:] = _TOKEN.findall(values[0])
    table = _read_rows(rows, header)

    def cells(k: int) -> Cells:
        return _column(
            header.names[k], table[:, k], header.values[k] or [], lambda row: rows[row][0]
        )

    def read(k: int) -> Any:
        numeric = header.values[k] is None and k not in roles.categorical
        return cells(k).as_numbers() if numeric else cells(k).as_categories()

    inputs = {*(header.inputs or roles.features), header.output}
    columns = {header.names[k]: read(k) for k in roles.features if k in inputs}
    targets = [cells(k) for k in roles.targets]
    for target in (column for column in targets if column.declared):
        marks = {text for text in target.texts if text.casefold() in UNLABELED}
        replace(target, declared=[*target.declared, *marks - {*target.declared}]).as_categories()
    return pd.DataFrame(columns), targets


def _column(name: str, written: Any, values: list[str], line_of: Callable[[int], int]) -> Cells:
    codes, distinct = pd.factorize(written)
    exact = {_unquote(value): None for value in values if value not in MISSING}
    # Spaces inside quotes count only where they tell two values apart.
    trim = str.strip if len(set(map(str.strip, exact))) == len(exact) else str
    texts = [GAP if cell in MISSING else trim(_unquote(cell)) for cell in distinct]
    return Cells.build(name, codes, texts, line_of, declared=list(map(trim, exact)))


def _read_header(lines: Lines) -> _Header:
    header, started = _Header(), False
    for number, line in lines:
        header.end, keyword = number, _KEYWORD.match(line)
        if keyword is None and not started:
            continue  # a title
        started = True
        word, rest = (keyword[1].lower(), keyword[2]) if keyword else ("", "")
        if word == "data" and rest[:1] in ("", "%"):
            return header
        if word == "attribute":
            _add_attribute(header, rest, number)
        elif word in ("input", "inputs", "output", "outputs"):
            label = f"line {number}: @{word}"
            given = _split(_uncomment(rest), number)
            found = [find_column(label, _unquote(name), header.names) for name in given]
            if word.startswith("input"):
                header.inputs = set(found)
            else:
                header.output = found[-1]
        elif word != "relation":
            raise ValueError(f"line {number}: expected @attribute or @data, got {line[:60]!r}.")
    raise ValueError(f"line {header.end}: the file ends before @data. Put it above the rows.")


def _add_attribute(header: _Header, declaration: str, number: int) -> None:
    match = _ATTRIBUTE.fullmatch(declaration)
    kind = match and (match[3] or "nominal").lower()
    known = ("numeric", "real", "integer", "string", "date")
    if match is None or (match[3] and kind not in known):
        raise ValueError(
            f"line {number}: cannot read the attribute {declaration[:60]!r}. Give a name, quoted "
            f"if it has spaces, then {{its, values}} or one of {', '.join(known)}."
        )
    values: list[str] | None = None if kind in known[:3] else []
    if kind == "nominal":
        values = list(filter(None, _split(match[2], number)))
    header.names.append(_unquote(match[1]))
    header.values.append(values)


def _read_rows(rows: list[tuple[int, str]], header: _Header) -> Any:
    width = len(header.names)
    # What a sparse row leaves out is 0, which for a nominal attribute is its first value.
    zeros = np.array(["0" if v is None else (v or ["?"])[0] for v in header.values], dtype=object)
    table = np.empty((len(rows), width), dtype=object)
    # Weka ends a row at any %. KEEL writes values such as 50% without quotes.
    literal = any(v == [] or "%" in "".join(v or ()) for v in header.values)
    for row, (number, written) in zip(table, rows, strict=True):
        line = _uncomment(written, literal)
        if _WEIGHT.search(line):
            raise ValueError(
                f"line {number} ends in a row weight, and row weights are not supported. "
                "Delete them, or repeat each row as often as its weight says."
            )
        if line[0] == "{":
            row[:] = zeros
            for index, value in _entries(line, number, width).items():
                row[index] = value
        elif len(cells := _split(line, number, width)) == width:
            row[:] = cells
        else:
            raise ValueError(
                f"line {number} has {len(cells)} cells for {width} attributes. Give each row a "
                "cell per attribute, separated by commas, with ? for a missing one."
            )
    return table


def _uncomment(line: str, literal: bool = True) -> str:
    """The line without its comment. Where `literal`, a % inside a word starts none."""
    if "%" not in line:
        return line
    comment = r"(?<![^\s'\"}])%" if literal else "%"
    parts = re.finditer(rf"(?<![^\s,])(?:{_QUOTED})|({comment})", line)
    return line[: next((part.start() for part in parts if part[1]), None)].rstrip()


def _split(line: str, number: int, width: int | None = None) -> list[str]:
    """The cells, with their quotes. KEEL's may be empty or hold spaces, and Weka's may not."""
    cells = line.split("," if "," in line else "\t")
    if "'" in line or '"' in line:
        cells = _CELL.findall("," + line)
    cells = [cell.strip() for cell in cells]
    if width and not any(cells[width:]):
        cells = cells[:width]
    if (width and len(cells) != width) or any(map(_is_open, cells)):
        cells = _TOKEN.findall(line)
    if any(map(_is_open, cells)):
        raise ValueError(f"line {number}: cannot read {line[:60]!r}. Close each quote.")
    return cells


def _entries(line: str, number: int, width: int) -> dict[int, str]:
    found = _ENTRY.findall(line[1:-1])
    entries = {int(index): value.strip() for index, value in found}
    rest = _ENTRY.sub("", line[1:-1]).strip(", \t")
    if line[-1] != "}" or rest or any(map(_is_open, entries.values())):
        raise ValueError(f"line {number}: close each quote, and write {{index value, ...}}.")
    if len(entries) < len(found) or (top := max(entries, default=0)) >= width:
        fault = "an index twice" if len(entries) < len(found) else f"the index {top:,}"
        raise ValueError(f"line {number} gives {fault}. Give each of 0 to {width - 1:,} once.")
    return entries


def _is_open(cell: str) -> bool:
    return cell[:1] in ("'", '"') and not re.fullmatch(_QUOTED, cell)


def _unquote(cell: str) -> str:
    if cell[:1] not in ("'", '"'):
        return cell
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), cell[1:-1])
