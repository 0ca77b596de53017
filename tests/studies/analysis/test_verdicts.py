"""The rules of a verdict, on synthetic tables."""

import io
from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy.stats import binom, friedmanchisquare, mannwhitneyu, rankdata

import costfront as cf
from costfront.studies import results_table, summarize
from costfront.studies.analysis import statistics


def runs(values):
    """A table from an array of shape (methods, problems, seeds)."""
    index = pd.MultiIndex.from_product(map(range, values.shape), names=["m", "p", "seed"])
    table = pd.DataFrame({"hv_ratio": values.ravel()}, index).reset_index()
    return table.assign(algorithm=table.pop("m").map("m{}".format), problem=table.pop("p"))


def identical(seed, *shape):
    return runs(np.random.default_rng(seed).uniform(0.1, 0.9, shape))


def is_within_sampling_error(found):
    return sum(found) <= binom.ppf(0.995, len(found), 0.05)


def bars(table, ax=None):
    """The ranks that each bar of the diagram spans."""
    ax = cf.plots.critical_difference(table, ax=ax or Figure().subplots())
    return [line.get_xdata() for line in ax.lines if line.get_linewidth() > 2]


def test_no_default_test_finds_more_than_5_percent_among_identical_methods():
    trials = [identical(seed, 8, 30, 1) for seed in range(150)]
    assert is_within_sampling_error([(summarize(t)["p_value"] < 0.05).any() for t in trials])

    signs = results_table(identical(0, 3, 400, 10)).iloc[:-1, 1:].to_numpy().ravel()
    assert is_within_sampling_error([cell[-1] != "≈" for cell in signs])


def test_no_diagram_finds_more_than_5_percent_among_identical_methods():
    """With two methods on four problems, Friedman's usual approximation would find 12.5%."""
    ax = Figure().subplots()
    found = []
    for seed in range(120):
        found.append(not bars(identical(seed, 2, 4, 1), ax))
        for line in ax.lines:
            line.remove()
    assert is_within_sampling_error(found)


def test_friedmans_p_value_is_that_of_enumeration_or_of_scipy():
    ranks = np.array([[1, 2, 3], [1, 2, 3], [1, 3, 2], [1.5, 1.5, 3]])
    shuffles = np.array(list(product(*map(permutations, ranks))))
    exact = np.mean((shuffles.sum(axis=1) ** 2).sum(axis=1) >= (ranks.sum(axis=0) ** 2).sum())
    assert statistics.friedman_p_value(ranks) == pytest.approx(exact, abs=0.01)

    values = np.random.default_rng(0).integers(5, size=(40, 4)) + np.arange(4)
    expected = friedmanchisquare(*values.T).pvalue
    assert statistics.friedman_p_value(rankdata(values, axis=1)) == pytest.approx(expected)
    # Demšar (2006) works this out for four methods on 14 data sets.
    assert statistics.nemenyi_distance(4, 14, 0.05) == pytest.approx(1.25, abs=0.005)


@given(st.lists(st.floats(0, 1), min_size=2, max_size=14, unique=True), st.data())
def test_without_ties_the_rank_sum_test_is_scipys(values, data):
    n = data.draw(st.integers(1, len(values) - 1))
    expected = mannwhitneyu(values[:n], values[n:], method="exact").pvalue
    assert statistics.rank_sum_p_value(rankdata(values), n) == pytest.approx(expected)


def in_order(n_methods, n_problems, n_seeds=4):
    noise = np.random.default_rng(0).uniform(0, 0.01, (n_methods, n_problems, n_seeds))
    return runs(np.linspace(0.9, 0.1, n_methods)[:, None, None] + noise)


def test_the_diagram_tells_the_best_of_seven_from_the_worst_on_eight_problems():
    spans = bars(in_order(7, 8))
    assert len(spans) > 1
    assert not any(low < 1 and high > 7 for low, high in spans)


@pytest.mark.parametrize(("against", "needed"), [("m0", 9), (None, 11)])
def test_a_test_that_nothing_could_pass_has_no_p_value_and_says_what_it_would_take(against, needed):
    short = summarize(in_order(8, needed - 1), against=against)
    assert short["p_value"].isna().all()
    assert set(short["problems_needed"]) == {needed}

    enough = summarize(in_order(8, needed), against=against)
    assert (enough["p_value"].iloc[1:] < 0.05).all()
    assert "problems_needed" not in enough
    assert set(summarize(in_order(8, 1), against=against)["seeds_needed"]) == {needed}


def test_both_tables_have_one_tally_in_one_order():
    random = np.random.default_rng(0)
    table = runs(random.normal(random.normal(0.5, 0.05, (3, 14, 1)), 0.04, (3, 14, 10)))
    summary = summarize(table, against="m0")[["wins", "ties", "losses"]].drop("m0")
    results = results_table(table, against="m0")
    assert results.index[-1] == "+/≈/-"
    for method, tally in summary.iterrows():
        assert results[method].iloc[-1] == "/".join(map(str, tally))
        assert tally.min() > 0


def test_where_no_test_could_tell_there_is_no_sign_unless_the_values_tie():
    table = in_order(2, 1, n_seeds=3)
    assert results_table(table).iloc[:, 1].str[-1].tolist() == [")", "0"]
    assert summarize(table).loc["m1", ["wins", "ties", "losses"]].tolist() == [0, 0, 0]
    twin = table.query("algorithm == 'm0'").assign(algorithm="twin")
    assert results_table(pd.concat([table, twin])).loc[0, "twin"].endswith("≈")


def solver_runs(metric, **values):
    table = pd.DataFrame({"solver": list(values), metric: list(values.values())})
    status = np.where(table[metric].isna(), "solver_error", "optimal")
    return table.assign(problem="p", status=status)


def test_methods_that_draw_nothing_are_compared_by_their_values():
    passes = results_table(solver_runs("passes", a=8, b=146, c=np.nan, d=8, e=7), "passes")
    assert [cell[-1] for cell in passes.iloc[0, 1:]] == list("--≈+")
    times = results_table(solver_runs("solve_time", a=1, b=1.24, c=1.26, d=0.81, e=0.79))
    assert [cell[-1] for cell in times.iloc[0, 1:]] == list("≈-≈+")
    drawing = solver_runs("passes", a=8, b=146).assign(is_random=[False, True])
    assert results_table(drawing, "passes").iloc[0, 1] == "1.46e+02"


def test_a_method_that_did_not_run_is_an_empty_cell_and_has_no_rank():
    table = in_order(3, 3).query("not (problem == 0 and algorithm == 'm0')")
    table = table.query("not (problem == 1 and algorithm == 'm2')")
    results = results_table(table, against="m0")
    assert (results.loc[0, "m0"], results.loc[1, "m2"]) == ("", "")
    assert results.iloc[-1].to_dict() == {"m0": "", "m1": "0/0/2", "m2": "0/0/1"}
    assert cf.studies.to_latex(results).count("textbf") == 3
    with pytest.raises(ValueError, match="has no run on the problem"):
        summarize(table)


@pytest.mark.parametrize("column", ["algorithm", "problem"])
@pytest.mark.parametrize("name", ["None", "NA"])
def test_a_name_that_a_csv_loses_is_said_to_be_missing(column, name):
    table = in_order(2, 2).astype({"problem": str})
    text = table.replace({column: {table[column][0]: name}}).to_csv()
    with pytest.raises(ValueError, match=f"{column}'s name is missing.*keep_default_na"):
        summarize(pd.read_csv(io.StringIO(text)))
    assert (
        len(summarize(pd.read_csv(io.StringIO(text), keep_default_na=False, na_values=[""]))) == 2
    )


def test_the_anytime_score_holds_each_checkpoint_until_the_next():
    curves = {"early": [0.5, 0.6, 0.7], "late": [0, 0.1, 0.9], "crashed": [np.nan] * 3}
    table = pd.DataFrame(curves).assign(n_evals=[100, 400, 1000], problem="p", seed=0)
    table = table.melt(["n_evals", "problem", "seed"], var_name="algorithm", value_name="hv_ratio")
    summary = summarize(table, metric="anytime")
    assert summary["anytime"].to_dict() == pytest.approx(
        {"early": 0.51, "late": 0.06, "crashed": 0}
    )
    assert summary["failed"].tolist() == [0, 0, 1]
    assert results_table(table, "anytime").loc["p", "early"] == "5.10e-01"
    with pytest.raises(ValueError, match="checkpoints"):
        summarize(table.query("n_evals == 1000"), metric="anytime")
    fewer = table.query("algorithm != 'late' or n_evals != 400")  # so that nobody has 400
    assert summarize(fewer, metric="anytime")["anytime"].tolist() == pytest.approx([0.45, 0, 0])
