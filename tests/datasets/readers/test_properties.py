import csv
import io
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from costfront.datasets import read_dataset

WORDS = ["red", "NA", "two words", "a,b", "semi;colon", 'say "x"', "it's", "été", "50% off"]
numbers = (
    st.none() | st.floats(-1e9, 1e9).map(lambda x: round(x, 5)) | st.integers(-9, 9).map(float)
)
rows = st.tuples(numbers, st.none() | st.sampled_from(WORDS), st.sampled_from(["yes", "no", None]))
tables = st.lists(rows, max_size=12).map(
    lambda more: [(1.5, "red", "yes"), (2.5, "red", "no"), *more]
)
FORMATS = [",", ";", "\t", "arff", "sparse", "keel"]


def write(table, form):
    if len(form) == 1:
        text = io.StringIO()
        mark = "," if form == ";" else "."
        cells = [("" if x is None else repr(x).replace(".", mark), *rest) for x, *rest in table]
        csv.writer(text, delimiter=form).writerows([("x", "word", "y"), *cells])
        return text.getvalue()

    def cell(value):
        return "?" if value is None else repr(value)

    lines = ["@relation t", "@attribute x real" + " [-1e9, 1e9]" * (form == "keel")]
    lines += [f"@attribute word {{{', '.join(map(repr, WORDS))}}}", "@attribute y {yes, no}"]
    lines += ["@inputs x, word", "@outputs y"] * (form == "keel") + ["@data"]
    for row in table:
        entries = [
            f"{k} {cell(value)}" for k, value in enumerate(row) if value not in (0, "red", "yes")
        ]
        lines.append(f"{{{', '.join(entries)}}}" if form == "sparse" else ", ".join(map(cell, row)))
    return "\n".join(lines)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("files") / "table"


@pytest.mark.parametrize("form", FORMATS)
@settings(max_examples=40)
@given(tables)
def test_a_written_table_reads_back(path, form, table):
    path.write_bytes(write(table, form).encode())
    data = read_dataset(path, pos_label="yes")
    # In a delimited file, a row with no cell at all is a blank row.
    table = [row for row in table if len(form) > 1 or row != (None, None, None)]
    assert data.y.tolist() == [label == "yes" for *_, label in table if label]
    for frame, labeled in ((data.X, True), (data.X_unlabeled, False)):
        part = [row for row in table if bool(row[2]) == labeled]
        np.testing.assert_array_equal(frame["x"], np.array([row[0] for row in part], float))
        assert [w if isinstance(w, str) else None for w in frame["word"]] == [
            row[1] for row in part
        ]


junk = st.sampled_from(
    [*(bytes([b]) for b in b",;\t\"'{}@%\n\r \0\xff?9e-"), b"", b"9" * 30, b"@data"]
)


@pytest.mark.parametrize("form", FORMATS)
@settings(max_examples=120)
@given(
    tables,
    st.lists(st.tuples(st.integers(0, 999), st.integers(0, 8), junk), min_size=1, max_size=4),
)
def test_a_mutated_file_gives_a_result_or_names_a_line(path, form, table, edits):
    content = bytearray(write(table, form).encode())
    for start, length, insert in edits:
        start %= len(content) + 1
        content[start : start + length] = insert
    path.write_bytes(content)
    try:
        data = read_dataset(path)
    except ValueError as error:
        assert re.search(r"line \d", str(error))  # noqa: PT017
    else:
        assert set(data.y) == {0, 1}
        assert len(data.y) == len(data.X)
