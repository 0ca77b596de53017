import bz2
import gzip

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_svmlight_file

import costfront as cf

ROWS = np.array([[0.5, 0, 2], [0, -1, 0], [1, 0, 0], [0, 0, 0], [0, 3, 1e-3], [-2, 1, 0]])
POSITIVE = np.array([True, False, True, True, False, True])


def text(labels=("-1", "+1"), base=1):
    entries = [" ".join(f"{k + base}:{row[k]}" for k in np.flatnonzero(row)) for row in ROWS]
    return "".join(f"{labels[int(p)]} {row}\n" for p, row in zip(POSITIVE, entries, strict=True))


@pytest.fixture
def load(tmp_path):
    def load(content, data="", rest="", name="rows.txt", kind="sparse", **overrides):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        (tmp_path / "mine.toml").write_text(
            f'kind = "{kind}"\n[data]\nfile = "{name}"\n{data}\n[settings]\nlambda_g = 0\n{rest}'
        )
        return cf.get_problem(tmp_path / "mine.toml", **overrides)

    return load


def assert_read(problem, rows=ROWS, positive=POSITIVE):
    assert sparse.issparse(problem.X)
    np.testing.assert_array_equal(problem.X.toarray(), rows)
    np.testing.assert_array_equal(problem.y > 0, positive)


@pytest.mark.parametrize("base", [0, 1])
@pytest.mark.parametrize("labels", [("-1", "+1"), ("0", "1"), ("1", "2"), ("2.0", "4.0")])
def test_the_greater_label_is_positive(load, labels, base):
    assert_read(load(text(labels, base)))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a9a", "# about\n\n" + text().replace("\n", " # a row\n")),
        ("rows.svm", text().replace("\n", "\r\n")),
        ("rows.csv", text().replace(" ", "\t").rstrip()),
        ("rows.gz", gzip.compress(text().encode(), mtime=0)),
        ("rows.bz2", bz2.compress(text().encode())),
    ],
    ids=["comments", "windows", "tabs", "gzip", "bzip2"],
)
def test_ways_to_write_a_file(load, name, content):
    assert_read(load(content, name=name))


def test_the_width_and_the_first_index_can_be_stated(load):
    assert_read(load(text(), "n_features = 5"), np.pad(ROWS, [(0, 0), (0, 2)]))
    assert_read(load(text(), "zero_based = true"), np.pad(ROWS, [(0, 0), (1, 0)]))


def test_pos_label_is_spelled_as_in_the_file(load):
    assert_read(load(text("12"), "pos_label = 1"), positive=~POSITIVE)
    assert_read(load(text("12"), rest='pos_label = "minority"'), positive=~POSITIVE)
    assert_read(load(text("12"), "pos_label = 1", pos_label=2))
    assert_read(load(text("12").replace("1 2:", "7 2:", 1), "pos_label = 2"))


def test_every_kind_of_coslaplr_takes_a_file(load):
    assert_read(load(text(), kind="coslap"))
    assert_read(load(text(), rest="l1 = 0.01", kind="l1"))
    hidden = load(text(), rest="[preprocessing]\nunlabeled_every = 3")
    assert_read(hidden, ROWS[[1, 2, 4, 5]], POSITIVE[[1, 2, 4, 5]])


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (text() + "1 3:1 2:1\n", {}, "rows.txt cannot be read.*rising indices"),
        (text() + "1 2:x\n", {}, "rows.txt cannot be read"),
        (text() + "yes 2:1\n", {}, "one number as its label"),
        ("1,2 1:1\n" + text(), {}, "one number as its label"),
        (text() + "1 99999999999999999999:1\n", {}, "cannot be read"),
        (text() + "1 2000000000:1\n", {}, "limit is 10,000,000"),
        (text() + "1 2:nan\n", {}, "NaN at row 6"),
        (text() + "nan 2:1\n", {}, "finite label"),
        (text() + "3 2:1\n", {}, "Name one in pos_label"),
        (text("11"), {}, "two classes"),
        (text(), {"data": "pos_label = 0"}, "on no line"),
        (text(), {"data": "pos_label = 1", "rest": "pos_label = -1"}, "Keep one of the two"),
        (text(), {"data": "n_features = 2"}, "n_features"),
        (text(base=0), {"data": "zero_based = false"}, "index 0"),
        (text(), {"data": 'target = "y"'}, "Unknown key 'target'"),
        (text(), {"rest": '[preprocessing]\nmethod = "standard"'}, "stays sparse"),
        (text(), {"kind": "l1"}, "weight of its L1 term"),
        (text(), {"name": "rows.gz"}, "rows.gz cannot be read"),
        (bz2.compress(text().encode())[:-9], {"name": "rows.bz2"}, "rows.bz2 cannot be read"),
        (gzip.compress(b"", mtime=0)[:10] + b"\xff" * 9, {"name": "a.gz"}, "a.gz cannot be read"),
    ],
    ids=lambda value: "" if not isinstance(value, str) or "\n" in value else value,
)
def test_a_bad_file_is_explained(load, content, options, message):
    with pytest.raises(ValueError, match=f"mine.toml: .*{message}"):
        load(content, **options)


@pytest.mark.parametrize("labels", [("-1", "+1"), ("1", "2")])
def test_scikit_learns_reader_feeds_the_problem_and_the_estimator(tmp_path, labels):
    (tmp_path / "rows").write_text(text(labels))
    X, y = load_svmlight_file(str(tmp_path / "rows"))
    settings = {"n_neighbors": 2, "fit_intercept": True, "lambda_h": 0.002}
    dense = cf.CosLapLRProblem(ROWS, POSITIVE, **settings).solve("CLARABEL")
    settings["pos_label"] = y.max()
    problem = cf.CosLapLRProblem(X, y, **settings)
    assert_read(problem)
    assert problem.solve("newton").objective == pytest.approx(dense.objective, rel=1e-6)
    model = cf.CosLapLR(solver="newton", **settings).fit(X, y)
    scores = ROWS @ dense.coef + dense.intercept
    np.testing.assert_allclose(model.decision_function(X), scores, atol=1e-2)
    np.testing.assert_array_equal(model.predict(X), np.where(scores > 0, y.max(), y.min()))


def test_read_dataset_advises_keeping_the_rows_sparse(tmp_path):
    (tmp_path / "rows").write_text(text())
    with pytest.raises(ValueError, match="pass its sparse X straight") as raised:
        cf.datasets.read_dataset(tmp_path / "rows")
    assert "toarray" not in str(raised.value)


@pytest.mark.parametrize(("name", "pack"), [("rows.txt", bytes), ("rows.gz", gzip.compress)])
@pytest.mark.parametrize("n_empty", [0, 60])
def test_a_byte_order_mark_and_rows_that_hold_a_label_alone(load, name, pack, n_empty):
    problem = load(pack(("-1\n" * n_empty + text()).encode("utf-8-sig")), name=name)
    np.testing.assert_array_equal(problem.X.toarray(), np.vstack([np.zeros((n_empty, 3)), ROWS]))
