import numpy as np
import pytest
from pymoo.indicators.hv import HV

import costfront as cf
from costfront.catalog import FOLDER, read_spec

COSLAP, MOBA = cf.list_problems("coslap"), cf.list_problems("moba")


def test_the_suite_is_listed_with_credit():
    assert min(len(COSLAP), len(MOBA)) >= 12
    assert list(cf.list_problems().index) == [*COSLAP.index, *MOBA.index]
    assert cf.list_problems()[["description", "source", "credit"]].all(axis=None)


@pytest.mark.parametrize("name", COSLAP.index)
def test_recorded_optima_are_recomputed(name):
    problem, record = cf.get_problem(name), read_spec(FOLDER / f"{name}.toml")["record"]
    solution = problem.solve("newton")
    assert solution.status == "optimal"
    assert solution.objective == pytest.approx(record["objective"], rel=1e-9)
    assert problem.X.shape == (record["rows"], record["features"])
    assert list(record["confirmed_by"].values()) == pytest.approx(
        [solution.objective] * 2, rel=2e-6
    )


@pytest.mark.parametrize("name", MOBA.index)
def test_recorded_fronts_are_recomputed(name):
    F = cf.get_problem(name).pareto_front()
    assert len(F) == MOBA.loc[name, "front_size"]
    assert HV(ref_point=np.ones(2))(F) == pytest.approx(MOBA.loc[name, "hypervolume"], abs=1e-12)


def test_overrides_and_near_names():
    assert cf.get_problem("moba/pima", max_reject_pos=0.1).allowed_rejections == (26, 100)
    assert cf.get_problem("coslap/pima", phi=0.9).phi == 0.9
    with pytest.raises(ValueError, match="Did you mean 'moba/pima'"):
        cf.get_problem("moba/pma")
    with pytest.raises(ValueError, match="Did you mean 'lambda_"):
        cf.get_problem("coslap/pima", lambda_=1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("kind = moba", "line 1"),
        ('format = 2\nkind = "moba"', "Upgrade"),
        ('kind = "moba"', r"\[data\] needs"),
        ('kind = "moba"\n[setings]', "Did you mean 'settings'"),
        ('kind = "moba"\ndata = "pima"', "must be a table"),
        ('kind = "moba"\n[data]\ndataset = "pima"', "one column of scores"),
        ('kind = "moba"\n[preprocessing]\nmethod = "none"', r"\[preprocessing\] has no meaning"),
    ],
)
def test_a_bad_file_is_named(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(ValueError, match=f"mine.toml: .*{message}"):
        cf.get_problem(tmp_path / "mine.toml")


@pytest.fixture
def write(tmp_path):
    """A problem over 72 rows of one label, with high scores, and 28 of another."""

    def write(labels, data="", settings="", kind="coslap"):
        rows = [f"{100 - k},000;{labels[k >= 72]}\n" for k in range(100)]
        (tmp_path / "rows.csv").write_text("x;y\n" + "".join(rows))
        (tmp_path / "mine.toml").write_text(
            f'kind = "{kind}"\n[data]\nfile = "rows.csv"\nthousands = ","\n{data}\n'
            f"[settings]\n{settings}"
        )
        return tmp_path / "mine.toml"

    return write


@pytest.mark.parametrize(
    ("labels", "data", "settings", "positives"),
    [
        ("10", "", "pos_label = 1", 72),
        ("10", "", "pos_label = 0", 28),
        ("12", "", "pos_label = 1", 72),
        ("ab", "", 'pos_label = "a"', 72),
        ("ab", 'pos_label = "a"', "pos_label = 1", 72),
        ("10", "", 'pos_label = "minority"', 28),
        ("10", 'pos_label = "minority"', "", 28),
    ],
)
def test_pos_label_is_spelled_as_in_the_file(write, labels, data, settings, positives):
    assert (cf.get_problem(write(labels, data, settings)).y > 0).sum() == positives


def test_a_moba_file_takes_pos_label_and_thousands(write):
    limits = "max_reject_pos = 0.5\nmax_reject_neg = 0.5"
    problem = cf.get_problem(write("10", settings=f"pos_label = 1\n{limits}", kind="moba"))
    assert problem.allowed_rejections == (36, 14)
    assert problem.scores.max() == 100_000


def test_two_pos_labels_conflict_unless_one_overrides(write):
    path = write("12", "pos_label = 2", "pos_label = 1")
    with pytest.raises(ValueError, match="Keep one of the two"):
        cf.get_problem(path)
    assert (cf.get_problem(path, pos_label=1).y > 0).sum() == 72


@pytest.mark.parametrize(("label", "positives"), [("positive", 174), ("minority", 174), (0, 338)])
def test_pos_label_of_a_named_set(label, positives):
    assert (cf.get_problem("coslap/pima", pos_label=label).y > 0).sum() == positives
