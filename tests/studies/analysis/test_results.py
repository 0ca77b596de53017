"""The table of means and signs, and the shifted mean, on synthetic runs."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import gmean, mannwhitneyu, rankdata

import costfront as cf
from costfront.studies import results_table, summarize, to_latex


def runs(metric="hv_ratio", method="algorithm", problem="p", **values):
    rows = [(problem, name, *run) for name, own in values.items() for run in enumerate(own)]
    return pd.DataFrame(rows, columns=["problem", method, "seed", metric])


@pytest.mark.parametrize("n_seeds", [5, 10, 40])
def test_signs_are_those_of_scipy(n_seeds):
    random = np.random.default_rng(n_seeds)
    samples = [random.normal([[0.5], [mean]], 0.05, (2, n_seeds)) for mean in np.r_[0.4:0.6:15j]]
    table = pd.concat(runs(problem=k, a=a, b=b) for k, (a, b) in enumerate(samples))
    expected = []
    for a, b in samples:
        test = mannwhitneyu(b, a)
        expected.append("≈" if test.pvalue >= 0.05 else "-+"[int(test.statistic > n_seeds**2 / 2)])
    *cells, counts = results_table(table)["b"]
    assert [cell[-1] for cell in cells] == expected
    assert counts == "/".join(str(expected.count(sign)) for sign in "+≈-")
    assert set(expected) == set("+-≈")


@pytest.mark.parametrize("seed", range(5))
def test_with_ties_the_p_value_is_that_of_enumeration(seed):
    random = np.random.default_rng(seed)
    a = random.integers(3, size=7) / 10
    b = random.integers(1, 7, size=5) / 10
    ranks = rankdata(np.r_[b, a])
    sums = np.array([sum(chosen) for chosen in combinations(ranks, 5)])
    p_value = 2 * min(np.mean(sums <= ranks[:5].sum()), np.mean(sums >= ranks[:5].sum()))
    assert results_table(runs(a=a, b=b), alpha=p_value * 1.0001).loc["p", "b"][-1] == "+"
    assert results_table(runs(a=a, b=b), alpha=p_value * 0.9999).loc["p", "b"][-1] == "≈"


def test_the_sign_follows_the_ranks_and_not_the_mean():
    table = runs("igd_plus", a=[2.0] * 10, b=[1.0] * 9 + [100])
    assert results_table(table, "igd_plus").loc["p", "b"] == "1.09e+01 (3.1e+01) +"
    assert results_table(table, "igd_plus", "b").loc["p", "a"] == "2.00e+00 (0.0e+00) -"
    with pytest.raises(ValueError, match="against must be one of 'a', 'b'"):
        results_table(table, "igd_plus", "c")


def test_runs_without_a_result_are_counted_and_do_not_win():
    table = runs("igd_plus", a=[5, 6, 7], b=[1, np.inf, np.nan], c=[np.inf] * 3)
    results = results_table(table, "igd_plus")
    assert results.loc["p", "b"] == "1.00e+00 [1 failed, 1 infeasible]"
    assert to_latex(results[["a", "c"]]).splitlines()[4] == (
        r"p & \textbf{6.00e+00 (1.0e+00)} & $\infty$ {[}3 infeasible] \\"
    )
    assert r"\textbf{6.00" in to_latex(results)
    assert "textbf" not in to_latex(results[["c"]])


def test_the_best_of_what_is_left_is_bold_and_names_stay_text():
    results = results_table(runs(a=[0.1] * 4, b=[0.9] * 4, c=[0.5] * 4))
    assert r"\textbf{9.00e-01 (0.0e+00) $+$}" in to_latex(results)
    chosen = results.iloc[:1].drop(columns="b").rename(columns={"c": "c_1 +"}, index={"p": "5%"})
    assert r"c\_1 + \\" in to_latex(chosen)
    for latex in (to_latex(chosen), to_latex(chosen.T)):
        assert latex.count("textbf") == 1
        assert r"\textbf{5.00e-01" in latex
    assert to_latex(results).isascii()


def test_the_shifted_mean_counts_a_failure_at_the_limit():
    table = runs("solve_time", "solver", a=[1, 2, 3], b=[1, 2, 0.1])
    table["status"] = ["optimal"] * 5 + ["solver_error"]
    assert results_table(table).loc["p", "b"] == "1.50e+00 (7.1e-01) [1 failed]"
    means = summarize(table.assign(time_limit=60, max_passes=np.nan), shift=10)["shifted_mean"]
    expected = {"a": gmean([11, 12, 13]) - 10, "b": gmean([11, 12, 70]) - 10}
    assert means.to_dict() == pytest.approx(expected)
    with pytest.warns(cf.CostfrontWarning, match="'b' is infinite"):
        assert summarize(table, shift=10).loc["b", "shifted_mean"] == np.inf
    with pytest.raises(ValueError, match="larger shift"):
        summarize(runs(a=[0, 1]), shift=0)


def test_solvers_under_different_limits_are_refused():
    table = runs("gap", "solver", a=[1], b=[1]).assign(status="optimal", repeats=1)
    with pytest.raises(ValueError, match="'a' with max_passes=50; 'b' with max_passes=None"):
        results_table(table.assign(max_passes=[50, np.nan]), "gap")


def test_a_solver_study_records_the_limit_that_the_tables_need():
    def study(max_passes):
        solvers = {f"up to {max_passes}": "newton"}
        how = {"max_passes": max_passes, "trace": True, "details": True}
        return cf.studies.compare_solvers("coslap/breast-cancer", solvers, **how)

    short = study(5)
    assert summarize(short, metric="passes", shift=1)["shifted_mean"].item() == pytest.approx(5)
    with pytest.raises(ValueError, match="'up to 5' with max_passes=5; 'up to 8' with"):
        cf.plots.convergence(pd.concat([short, study(8)]))


@pytest.mark.parametrize("metric", ["hv_ratio", "recall"])
def test_a_share_of_zero_is_never_bold(metric):
    nothing = runs(metric, a=[0, 0], b=[0, 0])
    assert "textbf" not in to_latex(results_table(nothing, metric))
    little = runs(metric, a=[0, 0], b=[0, 0.2])
    assert r"\textbf{1.00e-01" in to_latex(results_table(little, metric))


def test_one_problem_is_paired_on_the_seeds_that_all_methods_have():
    table = runs(a=[0.3], b=[0.2, 0.9])
    assert summarize(table)["hv_ratio"].to_dict() == {"a": 0.3, "b": 0.2}
    with pytest.raises(ValueError, match="has no run on the seed 0, so"):
        summarize(table.query("algorithm == 'a' or seed == 1"))
