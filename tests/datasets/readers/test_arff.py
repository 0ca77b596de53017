import pytest

from costfront import TooLargeError
from costfront.datasets import read_dataset

HEAD = "% a note\n@RELATION r\n@ATTRIBUTE 'ship age' NUMERIC\n@attribute flag {a, 'b, c'}\n"
HEAD += "@attribute class {no, yes}\n@Data\n"
KEEL = """@relation r
@attribute Class {positive, negative}
@attribute x real[0.0, 9.0]
@attribute id integer [1, 9]
@inputs x
@outputs Class
@data
positive, 1.5, 1
negative, <null>, 2
negative, 3, 3
unlabeled, 4, 4
"""


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "file").write_text(text)
        return read_dataset(tmp_path / "file")

    return read


@pytest.mark.parametrize(
    "rows", ["0,'b, c',yes\n2,a,no\n0,a,NO\n3,a,?\n", "{1 'b, c', 2 yes}\n{0 2}\n{}\n{0 3, 2 ?}\n"]
)
def test_dense_and_sparse_rows(read, rows):
    data = read(HEAD + rows)
    assert data.X.to_dict("list") == {"ship age": [0, 2, 0], "flag": ["b, c", "a", "a"]}
    assert (data.y.tolist(), len(data.X_unlabeled)) == ([1, 0, 0], 1)


def test_semi_supervised_keel(read):
    data = read(KEEL)
    assert data.X.fillna(-1).to_dict("list") == {"x": [1.5, -1, 3]}
    assert (data.y.tolist(), data.X_unlabeled["x"].tolist()) == ([1, 0, 0], [4])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,z,no", "'z' is not declared"),
        ("1,a,maybe", "'maybe' is not declared"),
        ("old,a,no", "'old' is not a finite number"),
        ("1,a", "2 cells for 3"),
        ("{1000000000 1}", "1,000,000,000"),
        ("1,'a,no", "Close each quote"),
    ],
)
def test_a_bad_row_is_reported_with_its_line(read, row, message):
    with pytest.raises(ValueError, match=f"line 8.*{message}"):
        read(f"{HEAD}1,a,yes\n{row}\n1,a,no\n")


def test_a_sparse_file_that_would_not_fit_is_refused(read):
    head = "".join(f"@attribute a{k} real\n" for k in range(20_000))
    with pytest.raises(TooLargeError, match="which is the limit"):
        read(f"{head}@data\n" + "{}\n" * 20_000)


@pytest.mark.parametrize(
    "rows",
    [
        "0,'b, c',yes,\n2,a,no,\n3,a,no, \n",
        "0,'b, c',yes % it's, so\n2,a,no%note\n3,'a',no\t% note\n% the end",
        "0 'b, c' yes\n2  a  no\n3, a no\n",
        "0\t'b, c'\tyes\n2\ta\tno\n3\t\ta\tno\n",
        "{1 'b, c', 2 yes} % note\n{0 2,}\n{0 3}%note\n",
    ],
)
@pytest.mark.parametrize("classes", ["{no, yes}", "{no yes}", "{'no' 'yes'}"])
def test_rows_as_weka_takes_them(read, rows, classes):
    data = read(HEAD.replace("{no, yes}", classes) + rows)
    assert data.X.to_dict("list") == {"ship age": [0, 2, 3], "flag": ["b, c", "a", "a"]}
    assert data.y.tolist() == [1, 0, 0]


def test_keel_values_need_no_quotes(read):
    head = "@relation r\n@attribute x {50%, O'Neil, New York}\n@attribute y {a, b}\n@data\n"
    data = read(head + "50%, a % note\nO'Neil, b\nNew York, b,\n, b\n")
    assert data.X["x"].cat.codes.tolist() == [0, 1, 2, -1]


@pytest.mark.parametrize(
    "values", ["a,A,b", "A,a,b", "1.1,1.10,2", "1.10,1.1,2", "'?',a,b", "'',a,b", "' a',a,b"]
)
def test_declared_values_are_distinct(tmp_path, values):
    head = f"@relation r\n@attribute x {{{values}}}\n@attribute y {{{values}}}\n@data\n"
    (tmp_path / "file").write_text(head + "".join(f"{v},{v}\n" for v in [*values.split(","), "?"]))
    declared = [value.strip("'") for value in values.split(",")]
    data = read_dataset(tmp_path / "file", pos_label=declared[0])
    assert (data.X["x"].tolist(), data.y.tolist()) == (declared, [1, 0, 0])
    assert data.X_unlabeled["x"].isna().tolist() == [True]


@pytest.mark.parametrize("row", ["1,a,no,{5}", "1 a no {0.5} % note", "{0 1}, {5}"])
def test_row_weights_are_named(read, row):
    with pytest.raises(ValueError, match=r"line 8.*row weights"):
        read(f"{HEAD}1,a,yes\n{row}\n")


@pytest.mark.parametrize("comment", [" % see {a, b}", "%}", " % it's {a} % or {b}"])
def test_a_comment_after_nominal_values_may_hold_braces(read, comment):
    head = f"@attribute f {{'x}} %', y}}{comment}\n@attribute c {{n,p}}{comment}\n@data\n"
    data = read(head + "y,n\n'x} %',p\ny,n\n")
    assert data.X["f"].cat.categories.tolist() == ["x} %", "y"]
    assert data.y.tolist() == [0, 1, 0]
