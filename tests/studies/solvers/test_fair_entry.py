"""One solver, entered in two ways, never differs from itself, and none gets anything for free."""

import copy
import time
from functools import partial

import numpy as np
import pandas as pd
import pytest

import costfront as cf
from costfront.studies import compare_solvers, results_table, summarize


def synthetic(seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(60, 5)) * np.geomspace(1, 5, 5)
    y = X[:, 0] + random.normal(size=60) > 0
    return cf.CosLapLRProblem(X, y, lambda_g=0, lambda_h=0.01, fit_intercept=True)


PROBLEMS = {f"p{seed}": synthetic(seed) for seed in range(8)}
PROBLEM = PROBLEMS["p0"]


def iterates(problem, momentum):
    """With momentum the gap ripples, so a rerun can miss where it first was small."""
    x = ahead = np.zeros(problem.n_variables)
    for k in range(10**9):
        before, x = x, ahead - problem.gradient(ahead) / problem.lipschitz
        ahead = x + momentum * k / (k + 3) * (x - before)
        yield x


def calling_back(problem, callback, momentum=1):
    for x in iterates(problem, momentum):
        callback(x)


def limited(problem, max_iter=10**6, momentum=1):
    return next(x for k, x in enumerate(iterates(problem, momentum), 1) if k == max_iter)


def assert_all_tie(table, **how):
    summary = summarize(table, **how)
    n_problems = table["problem"].nunique()
    assert (summary[["wins", "ties", "losses"]] == [0, n_problems, 0]).all(axis=None)
    assert summary["mean_rank"].nunique() == 1
    assert not (summary["p_value"] < 1).any()


def test_with_a_callback_and_with_max_iter_the_cost_ties():
    solvers = [calling_back, limited, partial(limited, max_iter=999)]
    table = compare_solvers(PROBLEMS, solvers, trace=True, max_passes=300)
    assert summarize(table, metric="passes", tol=1e-6)["passes"].nunique() > 1
    for tol in (1e-2, 1e-4, 1e-5, 1e-6, 1e-7):
        assert_all_tie(table, metric="passes", tol=tol)


def test_a_bracketed_cost_still_loses_to_one_outside_its_bracket():
    table = compare_solvers(PROBLEMS, ["newton", limited], trace=True, max_passes=300)
    assert summarize(table, metric="passes", tol=1e-6).loc["limited", "losses"] == 8


@pytest.mark.parametrize("trace", [True, False])
@pytest.mark.parametrize("budget", [60, 33.5])
def test_the_last_rerun_fills_the_budget(trace, budget):
    solvers = [(calling_back, {"momentum": 0}), (limited, {"momentum": 0})]
    table = compare_solvers(PROBLEMS, solvers, trace=trace, max_passes=budget)
    assert set(table.groupby(["problem", "solver"])["passes"].max()) == {np.ceil(budget)}
    assert_all_tie(table, metric="gap")


@pytest.mark.parametrize("name", ["newton", "fista", "scipy:L-BFGS-B"])
def test_by_name_and_inside_a_function(name):
    def inside(problem, callback=None):
        return problem.solve(name, callback=callback)

    assert_all_tie(compare_solvers(PROBLEMS, [name, inside]), metric="passes")
    traces = compare_solvers(PROBLEMS, [name, inside], trace=True)
    assert_all_tie(traces, metric="passes", tol=1e-11)
    assert not summarize(traces, metric="passes", tol=1e-11)["failed"].any()


def test_in_one_call_and_in_two():
    how = {"seeds": range(4), "trace": True, "max_passes": 10}
    tables = [compare_solvers(PROBLEM, {name: "saga"}, **how) for name in ("first", "second")]
    assert_all_tie(pd.concat(tables), metric="gap")


@pytest.mark.parametrize("name", ["fista", "saga", "scipy:L-BFGS-B"])
def test_in_a_trace_no_default_tolerance_stops_a_solver(name):
    table = compare_solvers(PROBLEM, [name, (name, {"tol": 1e-300})], trace=True, max_passes=1000)
    assert summarize(table, metric="passes", tol=1e-12)["failed"].tolist() == [0, 0]
    assert table.query("solver == @name")["passes"].max() < 1000  # Rounding ended it.


def compiles_at_first():
    compiled = []

    def solver(problem):
        if not compiled:
            time.sleep(0.5)
            compiled.append(True)
        return np.zeros(problem.n_variables)

    return solver


@pytest.mark.parametrize("time_limit", [None, 0.2])
def test_the_first_run_in_a_process_does_not_pay_for_compiling(time_limit):
    table = compare_solvers(PROBLEM, compiles_at_first(), seeds=range(2), time_limit=time_limit)
    assert table["error"].isna().all()
    assert table["solve_time"].max() < 0.2


def test_runs_that_the_clock_ends_are_still_copies_of_one_run():
    def dawdles(problem, callback):
        for x in iterates(problem, 0):
            time.sleep(0.005)
            callback(x)

    table = compare_solvers(
        PROBLEM, ["newton", dawdles], seeds=range(3), time_limit=0.1, trace=True
    )
    assert results_table(table).iloc[-1].tolist() == ["", "0/0/1"]


def test_a_solver_that_draws_gets_no_sign_from_one_run():
    def draws(problem):
        return np.random.normal(size=problem.n_variables)  # noqa: NPY002

    table = compare_solvers(PROBLEM, ["newton", "saga", draws, "fista"], max_passes=4)
    assert table["is_random"].tolist() == [False, True, True, False]
    assert results_table(table, "gap").iloc[-1].tolist() == ["", "0/0/0", "0/0/0", "0/0/1"]


def test_a_rerun_that_raises_keeps_its_curve_and_its_error():
    def fragile(problem, max_iter=200):
        if max_iter > 50:
            raise MemoryError("too many")
        return limited(problem, max_iter)

    table = compare_solvers(PROBLEM, fragile, trace=True)
    assert table["iteration"].iloc[[0, -1]].tolist() == [1, 50]
    assert table["error"].str.contains("too many").all()
    assert set(table["status"]) == {"solver_error"}


CAPPED = PROBLEM.capped(0.1)


@pytest.mark.parametrize("problem", [PROBLEM, CAPPED], ids=["plain", "capped"])
@pytest.mark.parametrize("way", ["gap", "solve"])
def test_a_gap_costs_a_pass_and_does_not_tell_the_optimum(problem, way):
    optimum = problem.solve("newton").objective
    x = np.r_[np.zeros(5), -3.0]
    assert problem.objective(x) - problem.gap(x) == pytest.approx(optimum)
    gaps = []

    def asks(given):
        for _ in range(100):
            gaps.append(given.solve(lambda _: x).gap if way == "solve" else given.gap(x))
        return x

    assert compare_solvers(problem, asks)["passes"].tolist() == [100]
    assert problem.objective(x) - gaps[-1] < 0.9 * optimum


def test_settings_are_free_to_read_and_rows_are_not():
    def reading(look):
        def solver(problem):
            look(problem)
            return problem.constraint_gradient(np.zeros(6))

        return solver

    looks = {
        "settings": lambda p: (p.l1, p.bounds, p.mean_cost, p.problem.l1, p.problem.graph_matrix),
        "oracle": lambda p: p.problem.gradient(np.zeros(6)),
        "X": lambda p: p.X,
        "inner X": lambda p: p.problem.X,
        "copy": copy.deepcopy,
        "trade-off": lambda p: p.problem.tradeoff(),
    }
    table = compare_solvers(CAPPED, {name: reading(look) for name, look in looks.items()})
    assert table["pass_count"].tolist() == 2 * ["counted"] + 4 * ["lower bound"]
    assert table["passes"][1] == pytest.approx(table["passes"][0] + 1)


@pytest.mark.parametrize(("shift", "status"), [(1000, False), (-1e-3, False), (1e-8, True)])
def test_a_capped_point_is_optimal_only_if_it_nearly_meets_the_cap(shift, status):
    x = np.asarray(CAPPED.solve("newton")) + np.r_[np.zeros(5), shift]
    solution = CAPPED.solve(lambda problem: x)
    assert (solution.status == "optimal") == status

    (row,) = compare_solvers(CAPPED, lambda problem: x, trace=True).itertuples()
    assert (row.status, row.gap) == (solution.status, solution.gap)
    assert row.violation == pytest.approx(max(CAPPED.constraint(x), 0))
    assert status or row.gap >= row.violation


def test_clarabel_has_one_thread_however_it_is_entered(capfd):
    def inside(problem):
        return problem.solve("CLARABEL", verbose=True, direct_solve_method="faer")

    named = "CLARABEL", {"verbose": True, "direct_solve_method": "faer"}
    assert compare_solvers(PROBLEM, [named, inside])["error"].isna().all()
    printed = capfd.readouterr().out
    assert printed.count("(1 thread)") == printed.count("linear algebra:") > 1
