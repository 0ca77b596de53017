"""No table is misread: each analysis gives the same answer however the rows come, or refuses."""

import io
from itertools import product

import numpy as np
import pandas as pd
import polars
import pyarrow
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

import costfront as cf
from costfront.studies import compare_algorithms, compare_solvers, results_table, summarize

NAMES = ["a", "b", "c"]
NEW_IN_04 = ["violation", "form", "budget", "n_evals_made", "checksum", "max_passes", "time_limit"]
NEW_IN_04 += ["repeats", "pass_count"]


def algorithm_runs(seed):
    """Synthetic, with runs that have no volume and runs that are infeasible."""
    random = np.random.default_rng(seed)
    rows = []
    for problem, name, run in product("pqr", NAMES, range(4)):
        reach = random.normal(NAMES.index(name) / 2, 0.7)
        checksum = random.integers(2**32)
        for n_evals in (50, 100):
            level = reach - 20 / n_evals
            scores = np.clip(level, 0, 1), 2 - min(level, 1) if level > -0.5 else np.inf
            violation = max(-0.5 - level, 0)
            rows.append((problem, name, run, n_evals, *scores, violation, checksum))
    columns = ["problem", "algorithm", "seed", "n_evals", "hv_ratio", "igd_plus", "violation"]
    table = pd.DataFrame(rows, columns=[*columns, "checksum"])
    return table.assign(form="scrambled", budget=100, n_evals_made=table["n_evals"])


def solver_runs(seed):
    """Synthetic traces, some of which end short of the optimum."""
    random = np.random.default_rng(seed)
    rows = []
    for problem, name, run in product("pqr", NAMES, range(4)):
        rate, pace = random.uniform(1 + NAMES.index(name), 5), random.uniform(1, 3)
        status = "optimal" if 3 * rate > 7 else "user_limit"
        for step in (1, 2, 3):
            gap = 10 ** -(rate * step)
            rows.append((problem, name, run, status, step, pace * step, 2.0 * step, 1 + gap, gap))
    columns = ["problem", "solver", "seed", "status", "iteration", "time", "passes"]
    table = pd.DataFrame(rows, columns=[*columns, "objective", "gap"])
    return table.assign(n_iter=3, solve_time=9.0, max_passes=50, time_limit=np.nan, repeats=1)


def drawn(figure):
    def lines(table):
        ax = figure(table, ax=Figure().subplots())
        return sorted(np.nan_to_num(line.get_xydata()).round(9).tolist() for line in ax.lines)

    return lines


def by_method(analysis, **options):
    def frame(table):
        method = "solver" if "solver" in table else "algorithm"
        first = min(np.unique(np.asarray(table[method])), key=str.casefold)
        found = analysis(table, against=first, **options).rename(str.casefold)
        return found.rename(columns=str.casefold).sort_index().sort_index(axis=1).round(9).to_csv()

    return frame


TABLES = [by_method(summarize), by_method(results_table), by_method(summarize, tol=1e-3)]
FIGURES = ["convergence", "data_profile", "ecdf", "performance_profile", "critical_difference"]
ANALYSES = TABLES + [drawn(getattr(cf.plots, name)) for name in FIGURES]


def method_of(table):
    return "solver" if "solver" in table else "algorithm"


def shuffled(table, random):
    return table.sample(frac=1, random_state=random)


def split_and_joined(table, random):
    parts = [
        part.reset_index(drop=True) for _, part in table.groupby(random.choice(["seed", "problem"]))
    ]
    return pd.concat(parts[::-1])


def renamed(table, random):
    names = {name: table[name].str.upper() for name in ("problem", method_of(table))}
    return table.assign(**names)


def through_csv(table, random):
    return pd.read_csv(io.StringIO(table.to_csv()))


def copied_under_new_seeds(table, random):
    return pd.concat([table, table.assign(seed=table["seed"] + table["seed"].max() + 1)])


def duplicated(table, random):
    return pd.concat([table, table.sample(random.integers(1, len(table)), random_state=random)])


def merged_under_one_name(table, random):
    method = method_of(table)
    return table.assign(**{method: table[method].replace({"c": "b", "C": "B"})})


def under_another_protocol(table, random):
    other = {
        "solver": [{"max_passes": 9}, {"time_limit": 9}],
        "algorithm": [{"form": "ranks"}, {"budget": 9}],
    }
    method = method_of(table)
    is_moved = table[method].str.lower() == "c"
    return pd.concat([table[~is_moved], table[is_moved].assign(**random.choice(other[method]))])


@settings(max_examples=40)
@given(
    make=st.sampled_from([algorithm_runs, solver_runs]),
    changes=st.lists(
        st.sampled_from([shuffled, split_and_joined, renamed, through_csv]), min_size=1, max_size=3
    ),
    fault=st.sampled_from([duplicated, merged_under_one_name, under_another_protocol]),
    analysis=st.sampled_from(ANALYSES),
    seed=st.integers(0, 1000),
)
def test_each_analysis_gives_the_same_answer_or_refuses(make, changes, fault, analysis, seed):
    random = np.random.default_rng(seed)
    table = changed = make(seed)
    for change in changes:
        changed = change(changed, random)
    assert analysis(changed) == analysis(table)
    with pytest.raises(ValueError, match=r"twice|cannot be compared"):
        analysis(shuffled(fault(changed, random), random))


@pytest.mark.parametrize("make", [algorithm_runs, solver_runs])
@pytest.mark.parametrize("problems", ["p", "pqr"])
def test_copies_under_new_seeds_prove_nothing_more(make, problems):
    table = make(0)
    table = table[table["problem"].isin(list(problems))]
    doubled = copied_under_new_seeds(table, None)
    tested = ["mean_rank", "p_value", "wins", "ties", "losses"]
    assert summarize(doubled)[tested].equals(summarize(table)[tested])
    assert results_table(doubled).iloc[-1].equals(results_table(table).iloc[-1])


@pytest.mark.parametrize("analysis", ANALYSES)
@pytest.mark.parametrize("make", [algorithm_runs, solver_runs])
def test_a_table_that_did_not_record_its_protocol_opens_and_joins(make, analysis):
    table = make(1)
    table = table[
        table.get("igd_plus", table["seed"]).groupby(table["problem"]).transform("min") < np.inf
    ]
    old = table.drop(columns=NEW_IN_04, errors="ignore")
    is_old = table[method_of(table)] == "c"
    assert analysis(pd.concat([table[~is_old], old[is_old]])) == analysis(old)


@pytest.mark.parametrize("convert", [polars.from_pandas, pyarrow.Table.from_pandas])
def test_other_libraries_tables_are_read(convert):
    table = algorithm_runs(2)
    assert summarize(convert(table)).equals(summarize(table))


def test_runs_are_ordered_by_volume_then_distance_then_violation():
    scores = {
        "crashed": (np.nan, np.nan, np.nan),
        "far outside": (0, np.inf, 9),
        "just outside": (0, np.inf, 0.1),
        "far": (0, 50, 0),
        "near": (0, 2, 0),
        "some volume": (1e-9, 70, 0),
    }
    table = pd.DataFrame(scores, ["hv_ratio", "igd_plus", "violation"]).T
    table = table.rename_axis("algorithm").reset_index().assign(problem="p", seed=0)
    assert summarize(table).index.tolist() == list(scores)[::-1]


def random_search(task, seed):
    random = np.random.default_rng(seed)
    while True:
        task.evaluate(random.random((100, task.n_var)))


def test_random_search_is_not_better_than_itself():
    tables = [
        compare_algorithms("moba/pima", {name: random_search}, seeds=range(3), n_evals=n_evals)
        for name, n_evals in (("short", 100), ("long", 5000))
    ]
    with pytest.raises(ValueError, match="budget=100; 'long' with budget=5000"):
        results_table(pd.concat(tables))


def test_methods_that_draw_nothing_are_one_observation():
    solvers = {"two": ("newton", {"max_iter": 2}), "three": ("newton", {"max_iter": 3})}
    table = compare_solvers("coslap/pima", solvers, seeds=range(6))
    assert summarize(table, metric="gap")["p_value"].isna().all()
    assert results_table(table, "gap").iloc[-1].tolist() == ["", "1/0/0"]

    def grid(size):
        return lambda task: task.evaluate(list(product(np.linspace(0, 1, size), repeat=2)))

    grids = {"coarse": grid(5), "fine": grid(20)}
    table = compare_algorithms("moba/pima", grids, seeds=range(6), form="ranks", n_evals=400)
    assert summarize(table)["p_value"].isna().all()
    assert summarize(table)["problems_needed"].tolist() == [6, 6]


def test_a_run_that_was_cut_short_says_so():
    def gives_up(task, seed):
        task.evaluate(np.random.default_rng(seed).random((300, task.n_var)))

    table = compare_algorithms("moba/pima", [random_search, gives_up], seeds=[0, 1])
    assert table["n_evals_made"].tolist() == [10_000, 10_000, 300, 300]
    assert summarize(table)["cut_short"].to_dict() == {"random_search": 0, "gives_up": 2}
    assert "[2 cut short]" in results_table(table).loc["moba/pima", "gives_up"]
