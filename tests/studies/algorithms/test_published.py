"""The published runs: they can be made again, and they join a user's own."""

import functools
import io
from importlib.metadata import version

import numpy as np
import pandas as pd
import pytest

import costfront as cf

RIVALS = cf.studies.rivals.RIVALS | cf.studies.rivals.GRADIENT_RIVALS
# Their linear algebra rounds differently on another processor, and their paths then part.
ROUNDED_BY_BLAS = ("CMA-ES", "finite differences", "gradient search")
DRAWN = ["convergence", "data_profile", "ecdf", "performance_profile", "critical_difference"]
READERS = [cf.studies.summarize, cf.studies.results_table, *(getattr(cf.plots, f) for f in DRAWN)]
published = functools.cache(cf.studies.published)


@pytest.fixture(scope="module")
def theirs():
    """Two seeds on the grouped instance that has the fewest variables."""
    table = published()
    variables = cf.list_problems("grouped")["variables"]
    name = variables[variables.index.isin(table["problem"])].idxmin()
    return table[(table["problem"] == name) & (table["seed"] < 2)]


@pytest.fixture(scope="module")
def mine(theirs):
    return run(theirs, {"mine": RIVALS["random search"]}, 10_000, keep_fronts=True)


def run(theirs, algorithms, n_evals, **options):
    options |= {"form": "scrambled", "details": True, "checkpoints": theirs["n_evals"].tolist()}
    name = theirs["problem"].iloc[0]
    return cf.studies.compare_algorithms(name, algorithms, seeds=[0, 1], n_evals=n_evals, **options)


def test_the_start_of_the_published_runs_is_reproduced(theirs):
    again = run(theirs, {name: RIVALS[name] for name in ["NSGA-II", "GDE3"]}, 1000)
    both = again.merge(theirs, on=["algorithm", "seed", "n_evals"], suffixes=("", "_published"))
    assert len(both) == len(again)
    assert both["hv_ratio_published"].max() > 0
    recorded = set(theirs["versions"].iloc[0].split("; "))
    if {f"{name} {version(name)}" for name in ("pymoo", "numpy")} <= recorded:
        for metric in ("hv_ratio", "igd_plus"):  # to the six digits that are stored
            np.testing.assert_allclose(both[metric], both[f"{metric}_published"], rtol=1e-5)
    else:
        assert both["hv_ratio"].mean() == pytest.approx(both["hv_ratio_published"].mean(), abs=0.15)


@pytest.mark.parametrize("read", [*READERS, cf.plots.attainment])
def test_another_protocol_is_refused_by_name(read, theirs, mine):
    with pytest.raises(ValueError, match="'mine' with form=ranks; 'NSGA-II'"):
        read(pd.concat([mine.assign(form="ranks"), theirs]))
    with pytest.raises(ValueError, match="twice for 'GDE3'"):
        read(pd.concat([mine.assign(algorithm="GDE3"), theirs]))


@pytest.mark.parametrize("metric", ["hv_ratio", "igd_plus", "first_feasible"])
def test_a_csv_without_checkpoints_gives_the_same_results(metric, theirs, mine):
    last = mine.query("n_evals == budget").drop(columns=["n_evals", "F", "X"])
    stored = pd.read_csv(io.StringIO(last.to_csv(index=False)))
    expected = cf.studies.results_table(pd.concat([mine, theirs]), metric)
    assert cf.studies.results_table(pd.concat([stored, theirs]), metric).equals(expected)
    assert "nan" not in expected.to_string()


def test_what_one_side_lacks_is_not_read_as_failure(theirs, mine):
    bare = mine.query("n_evals == budget").drop(columns=["n_evals", "F", "recall"])
    table = pd.concat([bare, theirs])
    with pytest.raises(ValueError, match=r"'NSGA-II', .* reported no solve_time"):
        cf.studies.summarize(table, metric="solve_time")
    with pytest.raises(ValueError, match=r"'mine' reported no recall.*keep_fronts"):
        cf.studies.summarize(table, metric="recall")
    with pytest.raises(ValueError, match="no fronts of 'mine'"):
        cf.plots.attainment(table)
    with pytest.raises(ValueError, match="'mine' with checkpoints=10000;"):
        cf.plots.ecdf(table)
    with pytest.raises(ValueError, match=r"'mine' has no run on the problem 'q'.*isin"):
        cf.studies.summarize(pd.concat([table, theirs.assign(problem="q")]))


def test_fewer_checkpoints_are_compared_at_those_that_all_runs_have(theirs, mine):
    fewer = [100, 200, 500, 1000, 2000, 5000, 10_000]
    mixed = pd.concat([mine[mine["n_evals"].isin(fewer)], theirs])
    alike = mixed[mixed["n_evals"].isin(fewer)]
    for how in ({"metric": "anytime"}, {"tol": 0.3}):
        assert cf.studies.summarize(mixed, **how).equals(cf.studies.summarize(alike, **how))
    for draw in (cf.plots.ecdf, cf.plots.data_profile):
        for line, expected in zip(draw(mixed).lines, draw(alike).lines, strict=True):
            np.testing.assert_array_equal(line.get_xydata(), expected.get_xydata())


def test_the_correction_counts_the_comparisons_that_are_shown():
    table = published().query("problem.str.startswith('multiclass/')")
    summary = cf.studies.summarize(table, against="random search")
    assert summary.loc["NSGA-II", ["wins", "ties", "losses"]].tolist() == [14, 0, 0]
    assert summary.loc["NSGA-II", "p_value"] == pytest.approx((len(summary) - 1) * 2 / 2**14)


@pytest.mark.parametrize("rival", list(RIVALS))
def test_each_rival_repeats_its_published_runs_where_they_are_cut(rival):
    name = "tradeoff/pima" if rival == "gradient search" else "grouped/german-purpose"
    theirs = published(1500).query("problem == @name and seed in (6, 7)")
    again = cf.studies.compare_algorithms(
        name, {"again": RIVALS[rival]}, seeds=[6, 7], n_evals=1500
    )
    assert set(again) - set(theirs) == {"solve_time"}
    results = cf.studies.summarize(pd.concat([again, theirs]))["hv_ratio"]
    recorded = set(theirs["versions"].iloc[0].split("; "))
    has_same_versions = {f"{each} {version(each)}" for each in ("pymoo", "numpy")} <= recorded
    is_exact = has_same_versions and rival not in ROUNDED_BY_BLAS
    assert results["again"] == pytest.approx(results[rival], abs=1e-5 if is_exact else 0.15)


def test_a_cut_run_is_the_start_of_the_whole_one():
    whole = published().query("n_evals <= 2000").reset_index(drop=True)
    cut = published(2000)
    assert set(cut["budget"]) == {2000}
    assert cut["first_feasible"].max() <= 2000 < whole["first_feasible"].max()
    same = ["problem", "algorithm", "seed", "n_evals", "hv_ratio", "igd_plus", "violation"]
    pd.testing.assert_frame_equal(cut[same], whole[same])
    with pytest.raises(ValueError, match="published checkpoint: 100, 150"):
        cf.studies.published(2500)


@pytest.mark.parametrize(("n_evals", "least"), [(10_000, 0), (100_000, 500)])
def test_every_instance_is_published_and_tells_rivals_apart(n_evals, least):
    suite = cf.list_problems().query("kind != 'moba' and @least <= variables <= 10_000")
    final = published(n_evals).query("n_evals == @n_evals")
    assert set(final["problem"]) == set(suite.index)
    for name, runs in final.groupby("problem"):
        n_seeds = 5 if least else 30 if suite["variables"][name] <= 500 else 10
        assert (runs["algorithm"].value_counts() == n_seeds).all()
        if n_evals == 10_000:
            assert set(runs["algorithm"]) >= set(cf.studies.rivals.RIVALS)
        medians = runs.groupby("algorithm")[["hv_ratio", "igd_plus", "violation"]].median()
        assert len(medians.drop_duplicates()) > 1
