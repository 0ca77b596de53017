import io

import numpy as np
import pandas as pd
import pytest

from costfront.studies import summarize, to_latex


def solver_table():
    rows = [
        (f"p{k}", solver, "optimal" if solver != "wrong" else "optimal_inaccurate", time)
        for k in range(8)
        for solver, time in (("wrong", 0.1), ("slow", 2.0 + k), ("fast", 1.0))
    ]
    return pd.DataFrame(rows, columns=["problem", "solver", "status", "solve_time"])


def test_ranks_and_corrected_p_values_worked_by_hand():
    summary = summarize(pd.read_csv(io.StringIO(solver_table().to_csv())))
    assert summary["mean_rank"].to_dict() == {"fast": 1, "slow": 2, "wrong": 3}
    assert summary["failed"].tolist() == [0, 0, 8]
    assert summary["solve_time"].tolist() == [1, 5.5, np.inf]
    # Eight wins of eight have a two-sided chance of 2 / 2⁸, and there are three pairs.
    assert summary["p_value"].tolist() == pytest.approx([1, 3 * 2 / 2**8, 3 * 2 / 2**8])
    assert summary[["wins", "ties", "losses"]].to_numpy().tolist() == [
        [0, 8, 0],
        [0, 0, 8],
        [0, 0, 8],
    ]
    assert summarize(solver_table(), against="slow")["wins"].tolist() == [8, 0, 0]


def test_more_hypervolume_is_better_and_the_last_checkpoint_counts():
    rows = [
        ("p", name, seed, n_evals, value)
        for seed in range(3)
        for name, values in (("early", (0.8, 0.9)), ("late", (0.1, 0.95)), ("twin", (0.1, 0.95)))
        for n_evals, value in zip((10, 20), values, strict=True)
    ]
    summary = summarize(
        pd.DataFrame(rows, columns=["problem", "algorithm", "seed", "n_evals", "hv_ratio"])
    )
    assert summary["mean_rank"].to_dict() == {"late": 1.5, "twin": 1.5, "early": 3}
    assert summary["hv_ratio"].tolist() == pytest.approx([0.95, 0.95, 0.9])
    assert summary.loc["twin", ["wins", "ties", "losses"]].tolist() == [0, 1, 0]


def test_an_unpaired_table_is_refused():
    with pytest.raises(ValueError, match="'wrong' has no run on the problem 'p0'"):
        summarize(solver_table().iloc[1:])


def test_labels_stay_text_in_latex():
    table = pd.DataFrame(
        {"a_b": [0.123456, np.nan]}, pd.Index(["$x_1$ 5% & \\", "[1]"], name="solver")
    )
    lines = to_latex(table).splitlines()
    assert lines[2] == r"solver & a\_b \\"
    assert lines[4:6] == [r"\$x\_1\$ 5\% \& \textbackslash{} & 0.1235 \\", r"{[}1] & -- \\"]


def test_rounding_ties_and_missing_measures_are_named():
    table = solver_table()
    assert (
        summarize(table.assign(gap=1e-15 * table["solve_time"]), metric="gap")["mean_rank"]
        .eq(2)
        .all()
    )
    with pytest.raises(ValueError, match="'slow', 'fast' reported no n_iter"):
        summarize(table.assign(n_iter=None), metric="n_iter")


def test_budgets_must_agree():
    table = pd.DataFrame({"problem": "p", "algorithm": ["a", "b"], "seed": 0, "hv_ratio": 0.9})
    assert len(summarize(table.assign(n_evals=[100, None]))) == 2
    with pytest.raises(ValueError, match="n_evals=100; 'b' with n_evals=400"):
        summarize(table.assign(n_evals=[100, 400]))


def test_the_correction_is_holms_and_not_bonferronis():
    # b loses to a on all 8 problems, and c on all but the one with the least difference.
    step = np.arange(1, 9)
    times = {"a": np.ones(8), "b": 100.0 + step, "c": np.r_[0.7, 1 + step[1:]]}
    table = pd.DataFrame(times).rename_axis("problem").reset_index()
    table = table.melt("problem", var_name="solver", value_name="solve_time")
    p_values = summarize(table.assign(status="optimal"), against="a")["p_value"]
    # The raw values are 2 and 4 in 256. The least is doubled, and the other is not.
    assert p_values.to_dict() == pytest.approx({"a": 1, "c": 4 / 256, "b": 4 / 256})


def test_any_numeric_column_can_rank_in_either_direction():
    table = solver_table().assign(status="optimal", memory=[3, 1, 2] * 8)
    with pytest.raises(ValueError, match="higher_is_better"):
        summarize(table, metric="memory")
    lowest = summarize(table, metric="memory", higher_is_better=False)
    assert list(lowest.index) == ["slow", "fast", "wrong"]
    highest = summarize(table, metric="memory", higher_is_better=True)
    assert highest["memory"].to_dict() == {"wrong": 3, "fast": 2, "slow": 1}
    with pytest.raises(ValueError, match="memory"):
        summarize(table, metric="memroy")


def test_a_trace_ranks_by_its_end_or_by_what_reaching_a_gap_cost():
    gaps = {"early": [1e-3, 1e-4, 1e-5], "late": [1, 1, 1e-9], "never": [1, 1, 1]}
    table = pd.DataFrame(gaps).assign(iteration=[1, 2, 3], passes=[2, 4, 6])
    table = table.melt(["iteration", "passes"], var_name="solver", value_name="gap")
    table = table.assign(problem="p", status="user_limit")
    assert summarize(table, metric="gap")["gap"].to_dict() == {
        "late": 1e-9,
        "early": 1e-5,
        "never": 1,
    }
    summary = summarize(table, metric="passes", tol=1e-4)
    assert summary["passes"].to_dict() == {"early": 4, "late": 6, "never": np.inf}
    assert summary["failed"].tolist() == [0, 0, 1]
    unseen = table.assign(passes=table["passes"].mask(table["solver"] == "late"))
    with pytest.raises(ValueError, match="'late' reported no passes"):
        summarize(unseen, metric="passes", tol=1e-4)


def test_an_index_named_like_a_number_is_still_a_column():
    table = pd.DataFrame({"a": [1]}, pd.Index([5], name=0))
    assert to_latex(table).splitlines()[4] == r"5 & 1 \\"


def test_each_level_of_the_columns_is_a_line_in_latex():
    table = solver_table().groupby("solver").agg({"solve_time": ["min", "max"]})
    head = [r"solver & solve\_time & solve\_time \\", r" & min & max \\", r"\midrule"]
    assert to_latex(table).splitlines()[2:5] == head
