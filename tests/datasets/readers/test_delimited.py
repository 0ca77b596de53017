import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from costfront.datasets import read_dataset

CLEAN = "age,size,flag,Detained\n3,1.5,NA,yes\n10,NA,None,no\n7,2.25,PA,no\n1,4.5,,\n2,0.5,NA,?\n"


@pytest.fixture
def read(tmp_path):
    def read(text, saved_as="utf-8", **options):
        (tmp_path / "ships.csv").write_bytes(text.encode(saved_as))
        return read_dataset(tmp_path / "ships.csv", **options)

    return read


def test_a_clean_file(read):
    data = read(CLEAN)
    assert data.X["flag"].tolist() == ["NA", "None", "PA"]
    np.testing.assert_array_equal(data.X["size"], [1.5, np.nan, 2.25])
    assert (data.y.tolist(), data.pos_label) == ([1, 0, 0], "yes")
    assert data.X_unlabeled["age"].tolist() == [1, 2]
    assert data.X_unlabeled["flag"].isna().tolist() == [True, False]


SAVED = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,,\n"),
    "blank rows of other lengths": CLEAN.replace("\n", '\n,,,,,,,\n \n, \n""\n'),
    "title": "Inspections, spring\n\n" + CLEAN,
    "padded title": "Inspections,,,\n" + CLEAN,
    "spaces": CLEAN.replace(",", " , "),
    "a space before a quote": CLEAN.replace(",PA", ', "PA"'),
    "letter case": CLEAN.replace("None,no", "None, NO").replace("Detained", "DETAINED"),
    "quotes": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.split()),
    "empty last column": CLEAN.replace("\n", ",\n"),
    "no last newline": CLEAN.strip(),
    "the word unlabeled": CLEAN.replace("?", "Unlabeled"),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_as_people_save_it_reads_like_the_clean_one(read, way):
    clean, saved = read(CLEAN), read(SAVED[way], target="detained")
    assert_frame_equal(saved.X, clean.X)
    assert_frame_equal(saved.X_unlabeled, clean.X_unlabeled)
    assert saved.y.tolist() == [1, 0, 0]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_asked_for_and_never_guessed(read, encoding):
    text = CLEAN.replace("PA", "Curaçao")
    with pytest.raises(ValueError, match=r"line \d is not utf-8.*encoding="):
        read(text, encoding)
    assert read(text, encoding, encoding=encoding).X["flag"][2] == "Curaçao"


@pytest.mark.parametrize("pos_label", [1, "1", 1.0, True])
def test_numeric_labels_with_gaps(read, pos_label):
    data = read("x,y\n1,1\n2,\n3,0\n4,1\n", pos_label=pos_label)
    assert (data.y.tolist(), len(data.X_unlabeled), data.pos_label) == ([1, 0, 1], 1, "1")


@pytest.mark.parametrize(("labels", "greater"), [("ab", "b"), ("ba", "b"), (["10", "9"], "10")])
def test_equal_classes_take_the_greater_label(read, labels, greater):
    assert read("x,y\n" + "".join(f"1,{label}\n" for label in labels)).pos_label == greater


def test_many_classes_need_pos_label(read):
    text = "x,y\n1,a\n2,b\n3,b\n4,c\n"
    with pytest.raises(ValueError, match=r"'b' \(2\), 'a' \(1\), 'c' \(1\)"):
        read(text)
    assert read(text, pos_label="B").y.tolist() == [0, 1, 1, 0]


def test_a_first_row_of_data_is_never_lost(read):
    text = "1.5,2,yes\n2.5,3,no\n3.5,4,no\n"
    with pytest.raises(ValueError, match="header=False"):
        read(text)
    assert len(read(text, header=False).X) == 3


def test_columns_can_be_dropped_or_kept_as_codes(read):
    data = read("id,y,zip\n1,a,01\n2,b,02\n3,b,1\n", target="y", drop="ID", categorical=["zip"])
    assert data.X.to_dict("list") == {"zip": ["01", "02", "1"]}


def test_an_index_that_pandas_wrote_is_no_feature(read):
    text = pd.DataFrame({"x": [5.5, 6.5, 7.5], "y": list("abb")}).to_csv()
    assert list(read(text).X.columns) == ["x"]
    assert_frame_equal(read(text + ",,\n").X, read(text).X)


@pytest.mark.parametrize("at", [3, 250])
@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1.5,2,0,9", " has 4 cells"),
        ("1.5,2", " has 2 cells"),
        ("1.5,oops,0", ", column 'b': 'oops'"),
        ("inf,2,0", ", column 'a': 'inf'"),
    ],
)
def test_one_bad_row_among_many_is_reported_with_its_line(read, row, message, at):
    rows = [f"{k % 99}.5,{k % 77},{k % 2}" for k in range(at + 50)]
    rows[at] = row
    with pytest.raises(ValueError, match=f"line {at + 2}{message}"):
        read("\n".join(["a,b,y", *rows]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows"),
        ("a,y\n", "no rows"),
        ("a,a,y\n1,2,0\n1,2,1\n", "several columns are named 'a'"),
        ('a,y\n1,0\n"2,1\n3,0\n', "line 3"),
        ("a,y\n5%,0\n7%,1\n", "not a plain number"),
        ('a,y\n"1,200",0\n"3,400",1\n', "decimals or thousands"),
        ("a,y\n1,0\n2,0\n", "1 class"),
    ],
)
def test_a_doubtful_file_is_named(read, text, message):
    with pytest.raises(ValueError, match=f"ships.csv: .*{message}"):
        read(text)


def test_a_doubtful_label_is_refused_until_it_is_declared(read):
    text = "x,y\n1,1\n2,0\n3,-1\n"
    with pytest.raises(ValueError, match=r"unlabeled=\['-1'\]"):
        read(text, pos_label=1)
    assert read(text, unlabeled=[-1]).X_unlabeled["x"].tolist() == [3]
    assert read(text, pos_label=1, unlabeled=[]).y.tolist() == [1, 0, 0]


def test_a_file_of_new_cases(read):
    assert read("x,y\n1,\n2,\n", target="y", pos_label="yes").X_unlabeled["x"].tolist() == [1, 2]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([*range(10)] * 6 + ["-"] * 6, "'-'"),
        ([k + 0.5 for k in range(15)] + ["n.a."] * 16, "'n.a.'"),
    ],
)
def test_a_home_made_gap_never_turns_numbers_into_categories(read, cells, message):
    with pytest.raises(ValueError, match=message):
        read("x,y\n" + "".join(f"{cell},{k % 2}\n" for k, cell in enumerate(cells)))


def test_a_header_is_neither_invented_nor_skipped(read):
    with pytest.raises(ValueError, match="header=False"):
        read("1.5,n.a.,3,yes\n2,3,4,no\n5,6,7,yes\n")
    assert len(read(",,x,y\nA,B,?,yes\nA,C,3,no\nD,C,4,no\n", header=True).X) == 3


@pytest.mark.parametrize("run", ["007", "TRUE", "1.50"])
def test_a_long_run_among_words_keeps_its_spelling(read, run):
    rows = "1,dry,yes\n2,oil,no\n" * 2_000 + f"3,{run},no\n" * 600_000
    cargo = read("age,cargo,detained\n" + rows, categorical="cargo").X["cargo"]
    assert cargo.value_counts().to_dict() == {run: 600_000, "dry": 2_000, "oil": 2_000}


@pytest.mark.filterwarnings("error")
def test_a_late_gap_among_numbers_gives_no_warning(read):
    x = read("x,y\n" + "1,0\n" * 300_000 + "NA,1\n").X["x"]
    assert (x.sum(), x.isna().sum()) == (300_000, 1)


def test_a_float_is_the_one_that_was_written(read):
    cells = ["0.000000000000000012345", *(repr(1 - k * 2**-53) for k in range(1, 300))]
    data = read("x,y\n" + "".join(f"{cell},{k % 2}\n" for k, cell in enumerate(cells)))
    assert data.X["x"].tolist() == [1.2345e-17, *(1 - k * 2**-53 for k in range(1, 300))]


@pytest.mark.parametrize("options", [{}, {"header": False}, {"sep": " ", "header": True}])
def test_libsvm_is_named(read, options):
    with pytest.raises(ValueError, match=r"LIBSVM.*load_svmlight_file"):
        read("# heart\n+1 1:0.5 2:1 \n-1 1:-1e-3 3:1 # note\n-1\n", **options)


@pytest.mark.parametrize("title", ["|1x3 Cross validator", "Ships, spring", "Ships,,"])
def test_a_title_above_rows_without_a_header(read, title):
    data = read(f"{title}\n25, 1, no\n38, 2, yes\n28, 3, no\n", header=False)
    assert (data.X["column 1"].tolist(), len(data.X_unlabeled)) == ([25, 38, 28], 0)


@pytest.mark.parametrize("first", ["25,oil", "25"])
def test_a_short_first_row_is_no_title(read, first):
    with pytest.raises(ValueError, match="line 1 has"):
        read(f"{first}\n25,oil,no\n38,gas,yes\n28,oil,no\n", header=False)


@pytest.mark.parametrize("sep", ",;\t")
@pytest.mark.parametrize(
    ("cells", "thousands"),
    [
        (["1,234.5", "12.5", "-1,000,000"], ","),
        (["1.234,5", "12,5", "-1.000.000"], "."),
        (["1 234,5", "12,5", "-1\u202f000\u00a0000"], " "),
        (["1'234.5", "12.5", "-1'000'000"], "'"),
    ],
)
def test_thousands_are_read_when_asked_for(read, cells, thousands, sep):
    text = f"x{sep}y\n" + "".join(f'"{cell}"{sep}{k % 2}\n' for k, cell in enumerate(cells))
    with pytest.raises(ValueError, match="thousands="):
        read(text)
    assert read(text, thousands=thousands).X["x"].tolist() == [1234.5, 12.5, -1e6]


@pytest.mark.parametrize("cell", ["1,5", "0,123", "1_000"])
def test_a_mark_that_groups_no_thousands_is_refused(read, cell):
    with pytest.raises(ValueError, match=f"line 4.*{cell}"):
        read(f"x;y\n1,234;0\n5;1\n{cell};0\n", thousands=",")


def test_minority_is_the_rarer_class_unless_it_is_a_label(read):
    assert read("x,y\n1,a\n2,b\n3,b\n", pos_label="minority").y.tolist() == [1, 0, 0]
    text = "x,y\n1,other\n2,minority\n3,minority\n"
    assert read(text, pos_label="minority").y.tolist() == [0, 1, 1]
    with pytest.raises(ValueError, match="3 classes"):
        read("x,y\n1,a\n2,b\n3,c\n", pos_label="minority")


@pytest.mark.parametrize("pos_label", [None, 1, "'1'"])
def test_cells_in_single_quotes(read, pos_label):
    data = read("'a','c'\n'3','1'\n'?','-1'\n'5','-1'\n'6','?'\n", pos_label=pos_label)
    np.testing.assert_array_equal(data.X["a"], [3, np.nan, 5])
    assert (data.y.tolist(), data.X_unlabeled["a"].tolist()) == ([1, 0, 0], [6])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,c\n'x, y',1\n'z, w',0\n", "single quotes"),
        ("'3','1'\n'4','0'\n'5','0'\n", "header=False"),
        ("12," * 50_000, "no rows of data"),
        ("a,c\n" + "x" * 140_000 + ",1\n", "longer than 131,072"),
    ],
    ids=["separator in quotes", "no header", "one long line", "one long cell"],
)
def test_quotes_and_long_lines_are_blamed_only_where_at_fault(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_apostrophes_are_not_quotes(read):
    data = read("port,owner,c\n's-Gravendeel,Jones',1\nOslo,O'Hara,0\n")
    assert data.X.iloc[0].tolist() == ["'s-Gravendeel", "Jones'"]


@pytest.mark.parametrize(
    "totals", ["Total,10,2.5,", ",10,2.5,", "Grand total:,10,,2", "SUM,10,2.5,2"]
)
def test_a_row_of_totals_is_no_case(read, totals):
    rows = "flag,age,beam,y\nMalta,1,0.5,0\nTogo,2,0.5,1\nPeru,3,1,0\nTogo,4,0.5,1\n"
    data = read(f"{rows}{totals}\n\n")
    assert data.X.equals(read(rows).X)
    assert data.X_unlabeled.empty


@pytest.mark.parametrize("last", ["Total,11,2.5,1", "Malta,10,2.5,", ",10,,"])
def test_a_last_row_that_only_resembles_totals_is_a_case(read, last):
    data = read(f"flag,age,beam,y\nMalta,1,0.5,0\nTogo,2,0.5,1\nPeru,3,1,0\nTogo,4,0.5,1\n{last}\n")
    assert len(data.X) + len(data.X_unlabeled) == 5
