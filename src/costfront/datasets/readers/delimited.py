"""CSV and its relatives: from rows to typed columns."""

import io
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from costfront._conditions import restoring_filters
from costfront.datasets.readers.cells import Cells
from costfront.datasets.readers.layout import Layout, records
from costfront.datasets.readers.numerals import is_gap, is_number
from costfront.datasets.readers.roles import Request

_AS_IS: dict[str, Any] = {"na_values": [""], "keep_default_na": False}
if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1):  # later ones are exact unasked
    _AS_IS["float_precision"] = "round_trip"


def read_delimited(text: str, layout: Layout, request: Request) -> tuple[pd.DataFrame, list[Cells]]:
    """The typed features, and the target, if any, still as text."""
    first, line = layout.sample[0][0], layout.header_line
    names = [name or f"column {k + 1}" for k, name in enumerate(layout.names)]
    asked = request.resolve(names, line)  # to refuse a wrong request before a long wait
    rows = text.split("\n", first - 1)[-1].encode()

    def parse(as_text: set[int], columns: Any = None) -> pd.DataFrame:
        sep, decimal = layout.sep.replace(" ", r"\s+"), layout.notation.decimal
        options = {"sep": sep, "decimal": decimal, "dtype": dict.fromkeys(as_text, object)}
        return pd.read_csv(
            io.BytesIO(rows),
            header=None,
            skipinitialspace=True,
            usecols=columns,
            **options,
            **_AS_IS,
        )

    words = {k for k, cell in enumerate(layout.sample[0][1]) if cell and not is_number(cell)}
    written = {*asked.targets, *asked.categorical, *words}
    try:
        with restoring_filters(pd.errors.DtypeWarning):  # they are text below
            frame = parse(written)
    except pd.errors.ParserError:  # a long row, or an open quote
        _check_rows(text, layout)
        frame = parse(written, range(len(names)))  # only blank rows were long
    if not _is_full(frame, rows, layout):
        _check_rows(text, layout)

    def line_of(row: int) -> int:
        return next(islice((n for n, _ in records(text, layout.sep) if n >= first), row, None))

    # Spreadsheets leave empty columns without a name.
    void = [not name and _is_blank(frame[k]).all() for k, name in enumerate(layout.names)]
    width = len(void) - void[::-1].index(False)
    roles = request.resolve(names[:width], line)

    # Whatever is not plain numbers is taken as it was written: pandas respells 007 and TRUE.
    plain = {k for k, v in frame.items() if v.dtype.kind in "iuf" and not np.isinf(v).any()}
    as_written = frame
    if again := {*roles.targets, *set(roles.features) - plain} - written:
        as_written = parse(written | again, written | again)
    blank = np.ones(len(frame), dtype=bool)
    for k in roles.targets:  # first, as it is quick and leaves few rows to look at
        blank = _is_blank(as_written[k])
    for k in frame:
        blank[blank] = _is_blank(frame[k][blank])
    frame, as_written = frame[~blank], as_written[~blank]

    def cells(k: int) -> Cells:
        codes, distinct = pd.factorize(as_written[k])
        texts = [cell.strip() for cell in distinct]
        if codes.min() < 0:
            texts.append("")  # An empty cell has the code -1, which picks the last text.
        return Cells.build(names[k], codes, texts, line_of, notation=layout.notation)

    columns: dict[str, Any] = {}
    index, has_names = None, any(layout.names)
    for k in roles.features:
        if has_names and void[k]:
            continue
        if has_names and k == 0 and not layout.names[0] and frame[0].is_unique:
            # Row names, as pandas and R write them. A blank row has turned integers into floats.
            whole = 0 in plain and (frame[0] % 1 == 0).all()
            index = pd.Index(
                (frame if 0 in plain else as_written)[0].to_numpy(np.int64 if whole else None)
            )
        elif k in roles.categorical:
            columns[names[k]] = cells(k).as_categories()
        elif k in plain:
            columns[names[k]] = frame[k].to_numpy(float)
        else:
            # A few new cases may all say NA. The fitted preprocessor knows whether that is a gap.
            column = cells(k)
            undecided = not roles.targets and column.where(is_gap).all()
            columns[names[k]] = column.as_categories() if undecided else column.as_inferred()
    return pd.DataFrame(columns, index), [cells(k) for k in roles.targets]


def _is_full(frame: pd.DataFrame, rows: bytes, layout: Layout) -> bool:
    """Whether the separators prove that no row is short. pandas pads such a row in silence."""
    if layout.sep in (" ", layout.notation.decimal) or frame.shape[1] != len(layout.names):
        return False
    texts = (column.value_counts() for _, column in frame.items() if column.dtype.kind == "O")
    spare = rows.count(layout.sep.encode()) - len(frame) * (frame.shape[1] - 1)
    if b'"' in rows:
        spare -= sum(n * str(cell).count(layout.sep) for held in texts for cell, n in held.items())
    return not spare


def _check_rows(text: str, layout: Layout) -> None:
    """Name the line of a row that has the wrong length."""
    for line, row in records(text, layout.sep):
        if line >= layout.sample[0][0]:
            layout.check(line, row)


def _is_blank(column: pd.Series) -> Any:
    if column.dtype.kind != "O":
        return np.array(column.isna())
    codes, values = pd.factorize(column)
    return np.array([*(not str(value).strip() for value in values), True])[codes]
