"""CSV and its relatives: from rows to typed columns."""

import csv
import io
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from costfront._warnings import restoring_filters
from costfront.datasets.cells import Cells
from costfront.datasets.layout import Layout, records
from costfront.datasets.roles import Request

_AS_IS: dict[str, Any] = {"na_values": [""], "keep_default_na": False}
if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1):  # later ones are exact unasked
    _AS_IS["float_precision"] = "round_trip"


def read_delimited(
    lines: list[str], layout: Layout, request: Request
) -> tuple[pd.DataFrame, Cells]:
    """The typed features, and the target still as text."""
    first, line = layout.sample[0][0], layout.header_line
    names = [name or f"column {k + 1}" for k, name in enumerate(layout.names)]
    request.resolve(names, line)  # to refuse a wrong request before a long wait
    rows = _checked_rows(lines, layout)

    def parse(columns: Any, dtype: type | None = None) -> pd.DataFrame:
        sep, decimal = layout.sep.replace(" ", r"\s+"), layout.notation.decimal
        options = {"sep": sep, "decimal": decimal, "usecols": sorted(columns), "dtype": dtype}
        return pd.read_csv(
            io.BytesIO(rows), header=None, skipinitialspace=True, **options, **_AS_IS
        )

    with restoring_filters(ignore="Columns .* have mixed types"):  # they are taken as text below
        frame = parse(range(len(layout.names)))

    def line_of(row: int) -> int:
        return next(islice((n for n, _ in records(lines, layout.sep) if n >= first), row, None))

    # Spreadsheets leave empty columns without a name.
    void = [not name and _is_blank(frame[k]).all() for k, name in enumerate(layout.names)]
    width = len(void) - void[::-1].index(False)
    roles = request.resolve(names[:width], line)

    # Whatever is not plain numbers is taken as it was written: pandas respells 007 and TRUE.
    plain = {k for k, v in frame.items() if v.dtype.kind in "iuf" and not np.isinf(v).any()}
    text = parse({roles.target, *roles.categorical, *set(roles.features) - plain}, dtype=object)
    blank = _is_blank(text[roles.target])
    for k in frame:
        blank[blank] = _is_blank(frame[k][blank])
    frame, text = frame[~blank], text[~blank]

    def cells(k: int) -> Cells:
        codes, written = pd.factorize(text[k])
        texts = [cell.strip() for cell in written] + [""] * bool(codes.min() < 0)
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
                (frame if 0 in plain else text)[0].to_numpy(np.int64 if whole else None)
            )
        elif k in roles.categorical:
            columns[names[k]] = cells(k).as_categories()
        else:
            columns[names[k]] = frame[k].to_numpy(float) if k in plain else cells(k).as_inferred()
    return pd.DataFrame(columns, index), cells(roles.target)


def _checked_rows(lines: list[str], layout: Layout) -> bytes:
    """The rows of data. pandas would pad a short one in silence, and knows no line numbers."""
    first, widths = layout.sample[0][0], set()
    rows = lines[first - 1 :]
    with suppress(csv.Error):
        # The added row is empty unless a quote is still open.
        reader = csv.reader([*rows, "\n", "\n"], delimiter=layout.sep, skipinitialspace=True)
        *counted, last = map(len, reader)
        widths = set() if last else set(counted)
    if widths - {0} != {len(layout.names)} or layout.sep == " ":
        for line, row in records(lines, layout.sep):
            if line >= first:
                layout.check(line, row)
    return "".join(rows).encode()


def _is_blank(column: pd.Series) -> Any:
    if column.dtype.kind != "O":
        return np.array(column.isna())
    codes, values = pd.factorize(column)
    return np.array([*(not str(value).strip() for value in values), True])[codes]
