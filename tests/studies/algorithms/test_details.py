"""Problems past the exact limit, budgets by problem, listed checkpoints, and `details`."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.indicators.hv import HV
from pymoo.problems import get_problem

import costfront as cf
from costfront.moba.core.rule_forms import FORMS
from costfront.studies import compare_algorithms

import oracles

SCORES, Y = oracles.gaussian_scores(200)
GROUPED = cf.GroupedMOBAProblem(SCORES, Y, np.arange(200) % 3, max_reject_neg=0.5)


def broken(task):
    raise RuntimeError("No.")


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_past_the_exact_limit_a_run_is_measured_against_the_bound():
    problem = cf.GroupedMOBAProblem(*oracles.gaussian_scores(8000), np.arange(8000) % 20)
    inner = problem.solve("isotonic")

    def knowing(task):
        task.evaluate(problem.form("scrambled", seed=0).quantiles(inner.thresholds))

    table = compare_algorithms(
        {"p": problem}, knowing, seeds=[0], form="scrambled", keep_fronts=True
    )
    bound = problem.outer_front()
    volume = HV(ref_point=1.1 * bound.max(axis=0))
    assert table["hv_ratio"][0] == pytest.approx(volume(inner.F) / volume(bound))
    assert 0.999 < table["hv_ratio"][0] < 1
    assert legend(cf.plots.attainment(table))[0] == "proven bound"
    assert legend(cf.plots.front(inner, exact=bound))[0] == "proven bound"
    with pytest.raises(ValueError, match="the front has 2 objectives"):
        cf.plots.front(inner, exact=bound.T)


def test_attainment_finds_an_instances_front_after_concat():
    how = {"seeds": [0], "n_evals": 50, "keep_fronts": True}
    tables = [compare_algorithms(name, NSGA2(10), **how) for name in ("moba/pima", "moba/ecoli3")]
    ax = cf.plots.attainment(pd.concat(tables), problem="moba/pima")
    assert_array_equal(ax.lines[0].get_xydata(), cf.get_problem("moba/pima").pareto_front())


def test_budgets_by_problem_and_listed_checkpoints():
    problems = {"two": cf.MOBAProblem(SCORES, Y), "six": GROUPED}
    how = {"seeds": [0], "n_evals": lambda problem: 50 * problem.n_var, "details": True}
    table = compare_algorithms(
        problems, {"a": NSGA2(20), "b": broken}, checkpoints=[150, 30.0], **how
    )
    for _, rows in table.groupby("algorithm"):
        assert rows["n_evals"].tolist() == [30, 100, 30, 150, 300]
        assert rows["budget"].tolist() == [100, 100, 300, 300, 300]
        assert set(rows["form"]) == {"scrambled"}
    assert table["versions"].str.contains(f"costfront {cf.__version__}; pymoo ", regex=False).all()
    shorter = compare_algorithms(GROUPED, NSGA2(20), seeds=[0], n_evals=150)
    assert table.query("n_evals == 150")["hv_ratio"].iloc[0] == shorter["hv_ratio"][0]
    with pytest.raises(ValueError, match="n_evals for two must be a whole number"):
        compare_algorithms(problems, NSGA2(), n_evals=lambda problem: 0.5)


def test_runs_that_differ_in_their_budget_alone_are_refused():
    tables = [
        compare_algorithms(GROUPED, {name: NSGA2(10)}, seeds=[0], n_evals=n_evals)
        for name, n_evals in (("short", 10), ("long", 20))
    ]
    with pytest.raises(ValueError, match="budget=10; 'long' with budget=20"):
        cf.studies.summarize(pd.concat(tables))


def test_the_first_feasible_evaluation_is_counted_from_1():
    def late(task):
        for batch in ([[0, 1]] * 3, [[0, 1], [0.5, 0.5], [0.4, 0.4]], [[0.3, 0.3]]):
            task.evaluate(batch)

    def never(task):
        task.evaluate([[0, 1]])

    table = compare_algorithms(
        "moba/pima", [late, never], seeds=[0], form="quantiles", details=True
    )
    assert_array_equal(table["first_feasible"], [5, np.nan])


@pytest.mark.parametrize("form", FORMS)
def test_the_kept_thresholds_give_back_the_objectives(form):
    how = {"seeds": [1], "n_evals": 400, "checkpoints": 2, "keep_fronts": True, "details": True}
    table = compare_algorithms(GROUPED, NSGA2(40), form=form, **how)
    assert len(table["F"].iloc[-1]) > 1
    for row in table.itertuples():
        assert row.form == form
        assert_array_equal(GROUPED.evaluate(row.X)[0], row.F)


def test_another_pymoo_problem_keeps_its_variables():
    problem = get_problem("bnh")
    how = {"seeds": [0], "n_evals": 60, "keep_fronts": True, "details": True}
    (row,) = compare_algorithms(problem, NSGA2(20), **how).itertuples()
    assert_array_equal(problem.evaluate(row.X)[0], row.F)
    assert row.form == "plain"
