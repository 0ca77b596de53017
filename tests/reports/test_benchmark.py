"""`benchmark`: which rivals it adds, and what it runs again."""

import numpy as np
import pandas as pd
import pytest
from pymoo.problems import get_problem

import costfront as cf
from costfront.studies.rivals import RIVALS, random_search

QUICK = {"seeds": range(2), "n_evals": 150, "n_jobs": 1, "progress": False}


@pytest.fixture(autouse=True)
def without_figures(monkeypatch):
    monkeypatch.setattr("costfront.reports.files.save_figure", lambda draw, pdf: b"")


def rivals_of(table, column="algorithm"):
    rivals = table[table["is_rival"]].groupby("problem", sort=False)[column]
    return {problem: list(names.unique()) for problem, names in rivals}


def test_an_instance_s_rivals_are_the_published_runs(tmp_path, capsys):
    table = cf.benchmark("grouped/cmc-age", {"GDE3": random_search}, tmp_path, **QUICK)
    assert str(tmp_path / "index.html") in capsys.readouterr().out
    assert len(list((tmp_path / "cache").iterdir())) == 2
    published = cf.studies.published(150).query("problem == 'grouped/cmc-age'")
    rivals = table[table["is_rival"]]
    assert rivals["hv_ratio"].tolist() == published["hv_ratio"].tolist()
    assert "GDE3 (rival)" in set(rivals["algorithm"])

    # The user's method is the published random search, so the protocols must give the same runs.
    mine = table.query("algorithm == 'GDE3'")
    same = published.query("algorithm == 'random search' and seed < 2")
    assert mine["hv_ratio"].tolist() == pytest.approx(same["hv_ratio"].tolist(), abs=1e-5)


@pytest.mark.parametrize(
    ("problem", "options"),
    [
        ("grouped/cmc-age", {"form": "quantiles"}),
        ("grouped/cmc-age", {"n_evals": 120}),
        ({"grouped/cmc-age": cf.get_problem("grouped/cmc-age", max_reject=0.5)}, {}),
        (get_problem("zdt1", n_var=3), {}),
    ],
)
def test_under_another_protocol_or_problem_the_rivals_run_here(problem, options, tmp_path):
    table = cf.benchmark(problem, random_search, tmp_path, **QUICK | {"seeds": [0]} | options)
    assert list(rivals_of(table).values()) == [list(RIVALS)]
    assert table["solve_time"].notna().all()
    assert table["error"].isna().all()


def test_rivals_may_be_left_out_or_replaced(tmp_path):
    problems = ["grouped/cmc-age", "moba/pima"]
    alone = cf.benchmark(problems, random_search, tmp_path, rivals=False, **QUICK)
    assert not alone["is_rival"].any()
    table = cf.benchmark(problems, random_search, tmp_path, rivals={"paper": None}, **QUICK)
    assert rivals_of(table) == {name: ["paper"] for name in problems}
    assert set(table.attrs["exact_fronts"]) == set(problems)


def test_each_solver_runs_on_the_problems_that_it_takes(tmp_path):
    X = np.random.default_rng(0).normal(size=(30, 2))
    smooth = cf.CosLapLRProblem(X, X[:, 0] > 0, lambda_g=0, fit_intercept=True)
    problems = {"smooth": smooth, "bounded": smooth.replace(bounds=(0, 1)), "cap": smooth.capped(1)}
    table = cf.benchmark(
        problems, {"mine": "newton"}, tmp_path, time_limit=None, trace=False, progress=False
    )
    rivals = rivals_of(table, "solver")
    assert {"sklearn:lbfgs", "fista", "CLARABEL"} <= set(rivals["smooth"])
    assert set(rivals["smooth"]) - set(rivals["bounded"]) == {
        name for name in rivals["smooth"] if name.startswith("sklearn:")
    }
    assert "scipy:SLSQP" in rivals["cap"]
    assert "fista" not in rivals["cap"]
    assert table["error"].isna().all()


def test_an_interrupted_call_resumes_and_a_repeated_one_runs_nothing(tmp_path):
    log = tmp_path / "log"
    log.touch()

    def mine(task, seed):
        with log.open("a") as file:
            file.write(str(seed))
        if log.read_text() == "01":
            raise KeyboardInterrupt
        random_search(task, seed)

    with pytest.raises(KeyboardInterrupt):
        cf.benchmark("grouped/cmc-age", mine, tmp_path, **QUICK)
    tables = [cf.benchmark("grouped/cmc-age", mine, tmp_path, **QUICK) for _ in range(2)]
    assert log.read_text() == "011"
    pd.testing.assert_frame_equal(*(table.drop(columns="F") for table in tables))


def test_a_solver_that_ran_out_of_passes_is_not_run_again(tmp_path):
    log = tmp_path / "log"

    def silent(problem):
        log.write_text("ran")
        while True:
            problem.gradient(np.zeros(problem.n_variables))

    for expected in ("ran", ""):
        log.write_text("")
        options = {"rivals": False, "time_limit": None, "max_passes": 3}
        table = cf.benchmark("coslap/breast-cancer", silent, tmp_path, **options)
        assert log.read_text() == expected
        assert "max_passes=3" in table["error"][0]


@pytest.mark.parametrize(
    ("problems", "options", "message"),
    [
        (["moba/pima", "l1/german"], {}, "'l1/german' are for solvers"),
        ("moba/pima", {"max_passes": 3}, "no option 'max_passes'"),
        ("l1/german", {"n_evals": 3}, "no option 'n_evals'"),
    ],
)
def test_a_mistake_is_refused_before_any_run(problems, options, message, tmp_path):
    with pytest.raises(TypeError, match=message):
        cf.benchmark(problems, random_search, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_a_solver_that_only_reports_is_judged_by_its_last_gap(tmp_path):
    def few_steps(problem, callback):
        x = np.zeros(problem.n_variables)
        for _ in range(20):
            x = x - problem.gradient(x) / problem.lipschitz
            callback(x)

    how = {"rivals": ["newton"], "time_limit": None}
    table = cf.benchmark("coslap/breast-cancer", few_steps, tmp_path, **how)
    own = table.query("solver == 'few_steps'")
    assert own["error"].isna().all()
    assert own["iteration"].max() == 20
    assert "few_steps ranks 2nd of 2 by " in (tmp_path / "index.html").read_text("utf-8")


def test_rivals_go_by_name_and_failures_are_printed(tmp_path, capsys):
    def broken(task, seed):
        raise RuntimeError("no luck")

    how = {"seeds": [0], "n_evals": 100, "n_jobs": 1}
    table = cf.benchmark("grouped/cmc-age", broken, tmp_path, rivals=["NSGA-II"], **how)
    assert table.set_index("algorithm")["error"].isna().to_dict() == {
        "broken": False,
        "NSGA-II": True,
    }
    assert (
        "broken failed in 1 of 1 run, on grouped/cmc-age. RuntimeError: no luck"
        in capsys.readouterr().err
    )
    with pytest.raises(ValueError, match="No rival algorithm is named 'NSGA2'"):
        cf.benchmark("grouped/cmc-age", broken, tmp_path, rivals=["NSGA2"], **how)
    with pytest.raises(ValueError, match="newtn"):
        cf.benchmark("coslap/breast-cancer", "fista", tmp_path, rivals=["newtn"])
