"""A file of an older format keeps its meaning."""

import pytest

import costfront as cf

FILES = {
    "scores.csv": "score,passed\n1,0\n2,1\n3,1\n4,1\n",
    "pending.csv": "score,y\n1,no\n2,pending\n3,yes\n",
    "ports.csv": "port,score,y\nOslo,1,0\nOSLO,2,1\n",
    "pets.csv": "cat,dog,y\n0.9,0.1,cat\n0.2,0.8,dog\n",
    "codes.csv": "code,y\n007,0\n012,1\n033,1\n",
    "dates.csv": "day,y\n2020-01-01,0\n2020-01-02,1\n2020-01-02,1\n",
    "rows.svm": "1 1:1\n2 1:2\n2 1:3\n",
}
CAP = "[settings]\nmax_reject = 0.4"


@pytest.fixture
def build(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)

    def build(head, kind, file, rest):
        text = f'{head}\nkind = "{kind}"\n[data]\nfile = "{file}"\n{rest}'
        (tmp_path / "mine.toml").write_text(text)
        return cf.get_problem(tmp_path / "mine.toml")

    return build


@pytest.mark.filterwarnings("ignore:The scores rank")
@pytest.mark.parametrize(
    ("kind", "file", "rest", "probe", "old", "new"),
    [
        ("moba", "scores.csv", CAP, lambda problem: problem.max_reject_pos, 0.2, 1),
        ("moba", "scores.csv", "", lambda problem: problem.n_pos, 1, 3),
        ("grouped", "ports.csv", 'groups = "port"', lambda problem: problem.n_var, 4, 2),
        ("multiclass", "pets.csv", CAP, lambda problem: problem.max_reject_class["cat"], 0.2, 1),
        ("coslap", "ports.csv", "", lambda problem: problem.n_features, 3, 2),
        ("sparse", "rows.svm", "", lambda problem: problem.y.tolist(), [-1, 1, 1], [1, -1, -1]),
    ],
)
def test_each_format_has_its_defaults(build, kind, file, rest, probe, old, new):
    found = [probe(build(head, kind, file, rest)) for head in ("", "format = 1", "format = 2")]
    assert found == [old, old, new]


def test_a_doubtful_label_is_a_class_in_format_1_only(build):
    assert build("format = 1", "moba", "pending.csv", 'pos_label = "yes"').n_neg == 2
    with pytest.raises(ValueError, match="unlabeled="):
        build("format = 2", "moba", "pending.csv", 'pos_label = "yes"')


def test_codes_are_numbers_and_dates_are_categories_up_to_format_2(build):
    assert build("format = 2", "coslap", "codes.csv", "").n_features == 1
    assert build("format = 3", "coslap", "codes.csv", "").n_features == 3
    assert build("format = 2", "coslap", "dates.csv", "").n_features == 2
    with pytest.raises(ValueError, match=r"'day' holds .* as dates"):
        build("format = 3", "coslap", "dates.csv", "")
    assert build("format = 3", "coslap", "dates.csv", 'categorical = "day"').n_features == 2
