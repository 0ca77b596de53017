"""The figures of a study, on tables small enough to work by hand."""

import numpy as np
import pandas as pd
import pytest

import costfront as cf


def trace(runs):
    """A table from {(problem, solver, seed): gaps}. An iteration takes 2 passes and 1 second."""
    rows = [
        (*run, "optimal" if gaps[-1] < 1e-6 else "user_limit", k, 2.0 * k, float(k), gap)
        for run, gaps in runs.items()
        for k, gap in enumerate(gaps, 1)
    ]
    columns = ["problem", "solver", "seed", "status", "iteration", "passes", "time", "gap"]
    return pd.DataFrame(rows, columns=columns)


TABLE = trace(
    {
        ("p", "a", 0): [1e-2, 1e-8],
        ("p", "b", 0): [1e-1, 1e-2, 1e-4, 1e-8],
        ("q", "a", 0): [1e-1, 1e-1, 1e-3],
        ("q", "b", 0): [1e-8],
    }
)


def steps(line):
    """The corners of a rising staircase, as {x: its new height}."""
    x, y = line.get_data()
    rises = np.diff(y, prepend=0) > 0
    return dict(zip(x[rises].tolist(), y[rises].tolist(), strict=True))


def test_a_data_profile_counts_runs_solved_within_a_budget():
    lines = cf.plots.data_profile(TABLE, tol=1e-6).lines
    assert [steps(line) for line in lines] == [{4: 0.5}, {2: 0.5, 8: 1}]
    lines = cf.plots.data_profile(TABLE, tol=1e-3, x="time").lines
    assert [steps(line) for line in lines] == [{2: 0.5, 3: 1}, {1: 0.5, 3: 1}]


def test_a_performance_profile_at_an_accuracy():
    lines = cf.plots.performance_profile(TABLE, tol=1e-3).lines
    assert [steps(line) for line in lines] == [{1: 0.5, 3: 1}, {1: 0.5, 1.5: 1}]


def test_the_ecdf_pools_runs_and_targets_and_ends_with_the_budget():
    ax = cf.plots.ecdf(TABLE, targets=[1e-2, 1e-6])
    assert [steps(line) for line in ax.lines] == [
        {2: 0.25, 4: 0.5, 6: 0.75},
        {2: 0.5, 4: 0.75, 8: 1},
    ]
    assert ax.get_xlim()[1] < 10


def test_convergence_has_the_median_and_the_quartiles_over_seeds():
    table = trace({("p", "a", 0): [1, 0.1], ("p", "a", 1): [2, 0.2], ("p", "a", 2): [5]})
    ax = cf.plots.convergence(table, x="passes")
    assert np.allclose(ax.lines[0].get_xydata(), [[2, 2], [4, 0.2]])
    corners = {tuple(point) for point in ax.collections[0].get_paths()[0].vertices.round(9)}
    assert corners == {(2, 1.5), (2, 3.5), (4, 0.15), (4, 2.6)}


def test_gaps_of_several_problems_are_averaged_geometrically():
    line = cf.plots.convergence(TABLE[TABLE.solver == "a"], x="iteration").lines[0]
    assert line.get_ydata() == pytest.approx(np.sqrt([1e-3, 1e-9, 1e-11]))


def test_the_attainment_surface_is_what_half_the_runs_matched():
    random = np.random.default_rng(0)
    fronts = [random.integers(9, size=(4, 2)).astype(float) for _ in range(4)] + [np.empty((0, 2))]
    table = pd.DataFrame({"F": fronts, "seed": range(5)}).assign(
        problem="p", algorithm="a", hv_ratio=0.5
    )
    exact, surface = cf.plots.attainment(table, exact=[[0, 0]]).lines
    assert exact.get_xydata().tolist() == [[0, 0]]
    for point in np.ndindex(9, 9):
        runs = sum((point >= F).all(axis=1).any() for F in fronts)
        assert (surface.get_xydata() <= point).all(axis=1).any() == (runs >= 3)


def test_attainment_finds_the_exact_front_in_the_table_or_says_what_is_missing():
    how = {"seeds": [0], "n_evals": 40, "keep_fronts": True}
    table = cf.studies.compare_algorithms("moba/hepatitis", cf.paper_nsga2(), **how)
    exact = cf.get_problem("moba/hepatitis").exact_front().F
    ax = cf.plots.attainment(table)
    assert np.array_equal(ax.lines[0].get_xydata(), exact)
    assert ax.get_xlabel() == "false positive rate"
    with pytest.raises(ValueError, match="keep_fronts=True"):
        cf.plots.attainment(table.drop(columns="F"))


def test_a_bar_joins_only_the_methods_that_the_test_cannot_part():
    wobble = np.resize([0.1, -0.1], 12)
    times = pd.DataFrame({"$a$": 1 + wobble, "b": 1 - wobble, "c": 5 + np.arange(12.0)})
    table = times.rename_axis("problem").reset_index()
    table = table.melt("problem", var_name="solver", value_name="solve_time")
    ax = cf.plots.critical_difference(table.assign(status="optimal"))
    assert [text.get_text().strip() for text in ax.texts] == ["$a$ (1.5)", "b (1.5)", "c (3.0)"]
    assert not ax.texts[0].get_parse_math()
    (bar,) = [line.get_xdata() for line in ax.lines if line.get_linewidth() > 2]
    assert bar == pytest.approx([1.5, 1.5], abs=0.05)


@pytest.mark.parametrize("draw", ["convergence", "data_profile", "ecdf"])
def test_eight_methods_differ_without_colour(draw):
    table = trace({("p", name, 0): [1, 1e-7] for name in "abcdefgh"})
    lines = getattr(cf.plots, draw)(table).lines
    assert len({(line.get_marker(), line.get_linestyle()) for line in lines}) == 8
    assert len({(line.get_mfc() == "white", line.get_linestyle()) for line in lines}) == 8


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_convergence_draws_one_problem_and_owns_up_to_a_mean_over_fewer():
    line = cf.plots.convergence(TABLE, problem="q").lines[0]
    assert line.get_ydata() == pytest.approx([1e-1, 1e-1, 1e-3])
    crashed = TABLE.copy()
    crashed.loc[crashed.index[-1], ["status", "gap"]] = "solver_error", np.nan  # b on q
    assert legend(cf.plots.convergence(crashed)) == ["a", "b (only 1 of 2 problems)"]


@pytest.mark.parametrize(
    ("draw", "options"),
    [
        ("convergence", {"x": "passes"}),
        ("data_profile", {"x": "passes"}),
        ("performance_profile", {"metric": "passes", "tol": 1e-6}),
    ],
)
def test_a_solver_without_passes_is_not_drawn_as_one_that_failed(draw, options):
    table = TABLE.assign(passes=TABLE.passes.mask(TABLE.solver == "b"))
    ax = getattr(cf.plots, draw)(table, **options)
    assert legend(ax)[1] == "b (not counted)"
    assert not len(ax.lines[1].get_xdata())


def test_an_algorithms_data_profile_has_a_reachable_default_and_plain_ticks():
    table = pd.DataFrame({"n_evals": [60, 300, 700], "hv_ratio": [0.5, 0.95, 0.99]})
    ax = cf.plots.data_profile(table.assign(problem="p", algorithm="a", seed=0))
    assert steps(ax.lines[0]) == {300: 1}
    assert {"100", "200", "500"} <= {label.get_text() for label in ax.get_xticklabels()}


def test_attainment_tells_a_crash_from_a_run_that_found_nothing():
    runs = {"algorithm": ["a", "b"], "F": [np.nan, np.empty((0, 2))], "hv_ratio": [np.nan, 0]}
    ax = cf.plots.attainment(pd.DataFrame(runs).assign(problem="p", seed=0))
    assert legend(ax) == ["a (1 failed)", "b (too few runs found a point)"]


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_the_legend_says_where_a_problem_had_no_feasible_point():
    runs = {("p", "late"): [np.inf, 0.2, 0.1], ("q", "late"): [0.3, 0.2, 0.1]}
    runs |= {("p", "early"): [0.4, 0.3, 0.2], ("q", "early"): [0.3, 0.2, 0.1]}
    rows = [(*run, 0, 100 * k, d) for run, ds in runs.items() for k, d in enumerate(ds, 1)]
    table = pd.DataFrame(rows, columns=["problem", "algorithm", "seed", "n_evals", "igd_plus"])
    ax = cf.plots.convergence(table, metric="igd_plus")
    assert legend_of(ax) == ["late (no line up to 100:\nruns with no feasible point)", "early"]


def test_the_legend_tells_of_gaps_above_the_axes():
    ax = cf.plots.convergence(trace({("p", "wild", 0): [1e6, 1e9]}))
    assert legend_of(ax) == ["wild (not shown above 1,000)"]
    assert not ax.yaxis_inverted()


def test_a_profile_tells_of_ratios_past_its_end():
    table = trace({("p", "a", 0): [1e-12], ("p", "b", 0): [10.0]})
    assert "1 past τ = 1e+12" in legend_of(cf.plots.performance_profile(table, metric="gap"))[1]


@pytest.mark.parametrize("draw", [cf.plots.convergence, cf.plots.data_profile])
def test_budgets_that_differ_share_one_axis(draw):
    suite = cf.list_problems("grouped")["variables"].drop_duplicates().iloc[:2]
    rows = [(name, k * n, k / 20) for name, n in suite.items() for k in (10, 20)]
    table = pd.DataFrame(rows, columns=["problem", "n_evals", "hv_ratio"])
    table = table.assign(algorithm="a", seed=0)
    unknown = table.assign(problem="my " + table["problem"])
    told = unknown.copy()
    told.attrs["n_var"] = {f"my {name}": 2 * n for name, n in suite.items()}
    for own, label, x in [
        (table, "evaluations per variable", [10, 20]),
        (told, "evaluations per variable", [5, 10]),
        (unknown, "share of each problem's budget", [0.5, 1]),
    ]:
        ax = draw(own)
        assert ax.get_xlabel() == label
        assert ax.lines[0].get_xdata()[:2].tolist() == x


def test_a_problem_with_more_seeds_weighs_no_more():
    table = trace({("p", "a", 0): [1e-8], ("p", "a", 1): [1e-8], ("q", "a", 0): [100, 1]})
    assert steps(cf.plots.data_profile(table).lines[0]) == {2: 0.5}
    assert cf.plots.convergence(table).lines[0].get_ydata() == pytest.approx([1e-3, 1e-4])


def test_a_title_says_which_problems_are_drawn():
    assert cf.plots.convergence(TABLE, problem="q").get_title() == "q"
    assert cf.plots.convergence(TABLE).get_title() == "over 2 problems"


def test_a_trace_is_drawn_from_its_starting_point():
    problem = cf.get_problem("coslap/breast-cancer")
    start = np.full(problem.n_variables, 0.1)

    def elsewhere(problem, callback):
        callback(start)
        return start - 0.01 * problem.gradient(start)

    def once(problem):
        return start - problem.gradient(start)

    table = cf.studies.compare_solvers({"p": problem}, ["newton", elsewhere, once], trace=True)
    ax = cf.plots.convergence(table, x="passes")
    assert ax.lines[0].get_xydata()[0] == pytest.approx([0, problem.gap(0 * start)])
    assert ax.lines[1].get_xydata()[0] == pytest.approx([0, problem.gap(start)])
    assert ax.lines[2].get_xdata().tolist() == [1]
    assert ax.get_xlim()[0] == 0


def hypervolumes(runs):
    """A table from {(problem, algorithm): the hv_ratio at 100 and at 200 evaluations}."""
    rows = [(*run, 0, 100 * k, hv) for run, own in runs.items() for k, hv in enumerate(own, 1)]
    return pd.DataFrame(rows, columns=["problem", "algorithm", "seed", "n_evals", "hv_ratio"])


BARREN = hypervolumes(
    {("p", "a"): [0, 0.5], ("p", "b"): [0, 0], ("q", "a"): [0, 0], ("q", "b"): [0, 0]}
)


def test_a_run_without_hypervolume_solves_nothing_in_a_performance_profile():
    lines = cf.plots.performance_profile(BARREN).lines
    assert [line.get_ydata().max() for line in lines] == [0.5, 0]


def test_convergence_names_the_algorithms_without_hypervolume():
    legend = cf.plots.convergence(BARREN).get_legend()
    assert ["hypervolume 0" in text.get_text() for text in legend.get_texts()] == [False, True]


def test_convergence_without_any_hypervolume_ends_its_axis_near_the_worst_value():
    assert 1 < cf.plots.convergence(BARREN, problem="q").get_ylim()[1] < 1.2


@pytest.mark.parametrize("last", [200, 10_000])  # on a linear axis, and on a logarithmic one
def test_convergence_is_drawn_where_no_run_found_a_feasible_point(last):
    table = BARREN.query("problem == 'q'").assign(igd_plus=np.inf, n_evals=[100, last] * 2)
    ax = cf.plots.convergence(table, metric="igd_plus")
    ax.figure.canvas.draw()
    low, high = ax.get_xlim()
    assert low <= 100 < last <= high < 2 * last
    assert all("no feasible point" in text.get_text() for text in ax.get_legend().get_texts())
