import runpy
import shutil
import sys

import numpy as np
import pandas as pd
import pytest

import costfront as cf
from costfront.catalog import FOLDER
from costfront.catalog.fronts import attach_front, store_front


@pytest.fixture
def stored(tmp_path):
    """A copy of a quick instance, with its front stored, beside the rebuild script."""
    (tmp_path / "grouped").mkdir()
    for file in ("rebuild.py", "grouped/haberman-year.toml", "grouped/haberman-year.csv"):
        shutil.copy(FOLDER / file, tmp_path / file)
    path = tmp_path / "grouped/haberman-year.toml"
    store_front(cf.get_problem(path), path)
    return path


@pytest.fixture
def check(stored, monkeypatch):
    monkeypatch.syspath_prepend(FOLDER)
    monkeypatch.setattr(sys, "argv", ["rebuild.py", "--check"])
    return lambda: runpy.run_path(str(stored.parents[1] / "rebuild.py"), run_name="__main__")


def test_a_stored_front_serves_only_its_own_problem(stored):
    assert attach_front(cf.get_problem(stored), stored)
    assert not attach_front(cf.get_problem(stored, max_reject=0.1), stored)
    assert not attach_front(cf.get_problem(stored, max_reject_pos=0.1), stored)
    file = stored.with_suffix(".csv")
    rows = pd.read_csv(file)
    for column, value in [("score", 9.0), ("group", 0), ("label", 1 - rows.label[0])]:
        edited = rows.copy()
        edited.loc[0, column] = value
        edited.to_csv(file, index=False)
        assert not attach_front(cf.get_problem(stored), stored)


@pytest.mark.parametrize("truncate", [False, True])
def test_a_damaged_front_is_computed_again(stored, truncate):
    exact, file = cf.get_problem(stored).pareto_front(), stored.with_suffix(".npz")
    if truncate:
        file.write_bytes(file.read_bytes()[:500])
    else:
        with np.load(file) as parts:
            tampered = dict(parts) | {"index": parts["index"][:, 1:]}
        np.savez(file, **tampered)
    with pytest.warns(UserWarning, match="damaged"):
        np.testing.assert_array_equal(cf.get_problem(stored).pareto_front(), exact)


def test_check_catches_a_wrong_front_and_a_wrong_record(stored, check, capsys):
    check()
    problem = cf.get_problem(stored)
    fewer = problem.pareto_set()[1:]
    problem.pareto_set = lambda: fewer
    store_front(problem, stored)
    stored.write_text(stored.read_text("utf-8").replace("rows = 306", "rows = 307"), "utf-8")
    with pytest.raises(SystemExit, match="do not match"):
        check()
    assert "not the exact front; rows is recorded as 307" in capsys.readouterr().out
