from functools import partial

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import costfront as cf
from costfront.studies import compare_solvers
from costfront.studies.solvers import trace

rng = np.random.default_rng(0)
X = rng.normal(size=(40, 3))
Y = X[:, 0] + rng.normal(size=40) > 0
PROBLEM = cf.CosLapLRProblem(X, Y, fit_intercept=True)
P = {"p": PROBLEM}


def descent(problem, callback, steps=10**9):
    x = np.zeros(problem.n_variables)
    for _ in range(steps):
        x -= problem.gradient(x) / problem.lipschitz  # in place, as users write it
        callback(x)
    return x


def noisy(problem, seed=0):
    return np.random.default_rng(seed).normal(size=problem.n_variables)


def test_passes_equal_a_count_by_hand():
    def solver(problem, callback):
        x = np.zeros(4)
        for work in (
            lambda: problem.objective(x),
            lambda: (problem.gradient(x), problem.gradient(x)),
            lambda: problem.gradient(x, rows=np.arange(10)),
            lambda: problem.hvp(x, x + 1),
            lambda: problem.hessian(x),
            lambda: (problem.prox(x, 1), problem.lipschitz, problem.gap(x)),
            lambda: problem.replace(l1=0.1).gradient(x),
        ):
            work()
            callback(x)
        return x

    table = compare_solvers(P, solver, trace=True)
    assert table["passes"].tolist() == [1, 3, 3.25, 4.25, 5.25, 6.25, 7.25]
    assert table["iteration"].tolist() == [1, 2, 3, 4, 5, 6, 7]


@pytest.mark.parametrize("room", [2**23, 9], ids=["scored after", "scored on the way"])
def test_each_iterate_has_its_own_objective_and_gap(room, monkeypatch):
    monkeypatch.setattr(trace, "_MAX_UNSCORED_NUMBERS", room)
    seen = []
    descent(PROBLEM, lambda x: seen.append(x.copy()), 6)
    table = compare_solvers(P, (descent, {"steps": 6}), trace=True)
    assert table["objective"].tolist() == [PROBLEM.objective(x) for x in seen]
    assert table["gap"].tolist() == [PROBLEM.gap(x) for x in seen]
    assert table["time"].is_monotonic_increasing
    assert table["time"].max() <= table["solve_time"][0]
    assert set(table["n_iter"]) == {6}


@pytest.mark.parametrize("name", ["newton", "scipy:L-BFGS-B", "scipy:trust-constr", "scipy:TNC"])
def test_our_solvers_report_and_stop(name):
    table = compare_solvers(P, name, trace=True)
    assert len(table) > 2
    assert table["objective"].iloc[-1] == PROBLEM.solve(name).objective
    budget = table["passes"][1]
    (short,) = compare_solvers(P, name, max_passes=budget).itertuples()
    assert (short.status, short.passes) == ("user_limit", budget)
    assert short.objective == table["objective"][1]


def test_a_cone_solver_has_no_passes():
    table = compare_solvers(P, "CLARABEL", trace=True, max_passes=1)
    assert table["status"][0] == "optimal"
    assert table["passes"].isna().all()


def test_a_long_trace_is_thinned_and_keeps_its_ends():
    def idle(problem, callback):
        for _ in range(100_000):
            callback(np.zeros(4))
        return np.zeros(4)

    kept = compare_solvers(P, idle, trace=True)["iteration"].to_numpy(float)
    assert len(kept) < 700
    assert (kept[:300] == np.arange(1, 301)).all()
    assert kept[-1] == 100_000
    assert (kept[301:] / kept[300:-1]).max() < 1.03


def test_a_budget_gets_past_except_and_past_silence():
    def stubborn(problem, callback):
        while True:
            try:
                descent(problem, callback)
            except Exception:
                continue

    def falls_silent(problem, callback):
        callback(np.ones(4))
        descent(problem, lambda x: None)

    silent = partial(descent, callback=lambda x: None)
    table = compare_solvers(P, [stubborn, falls_silent, silent], max_passes=5)
    assert table["status"].tolist() == ["user_limit", "user_limit", "solver_error"]
    assert table["passes"][0] == 5
    assert table["objective"][1] == PROBLEM.objective(np.ones(4))
    assert "max_passes=5 without reporting" in table["error"][2]


def test_a_diverging_iterate_is_infinite_and_a_misshapen_one_an_error():
    def recovers(problem, callback):
        callback(np.full(4, np.nan))
        return np.zeros(4)

    table = compare_solvers(P, [recovers, lambda p, callback: callback([1, 2])], trace=True)
    assert table["gap"][:2].tolist() == [np.inf, PROBLEM.gap(np.zeros(4))]
    assert "vector of 4 variables, got 2" in table["error"][2]


def test_seeds_and_callbacks_are_passed_only_when_asked_for_and_options_win():
    def gaps(solver, **options):
        return compare_solvers(P, solver, **options)["gap"].tolist()

    by_seed = [PROBLEM.gap(noisy(PROBLEM, seed)) for seed in range(3)]
    assert gaps(noisy, seeds=range(3)) == by_seed
    assert gaps(noisy) == by_seed[:1]
    assert gaps((noisy, {"seed": 2}), seeds=[0, 1]) == by_seed[2:] * 2
    assert gaps(partial(noisy, seed=2), seeds=[0, 1]) == by_seed[2:] * 2

    def tells(problem, callback=None):
        return np.full(4, float(callback is None))

    assert gaps(tells) == [PROBLEM.gap(np.ones(4))]
    assert gaps(tells, max_passes=1) == [PROBLEM.gap(np.zeros(4))]
    assert "seeds=" in compare_solvers(P, lambda p, seed: 0)["error"][0]


def test_a_table_depends_on_neither_order_nor_earlier_runs():
    def spoils(problem, x0):
        x0 += 1
        return x0

    x0 = np.zeros(4)
    solvers = {"a": (spoils, {"x0": x0}), "b": partial(spoils, x0=x0), "c": descent, "d": "newton"}
    forwards, backwards = (
        compare_solvers(P, dict(items), seeds=[0, 1], repeats=2, max_passes=9, trace=True)
        .drop(columns=["time", "solve_time"])
        .sort_values(["solver", "seed", "iteration"], ignore_index=True)
        for items in (solvers.items(), reversed(solvers.items()))
    )
    assert_frame_equal(forwards, backwards)
    assert set(forwards["objective"][:4]) == {PROBLEM.objective(np.ones(4))}
    assert not x0.any()


def test_no_run_profits_from_an_earlier_one():
    def finds_nothing_ready(problem):
        assert vars(problem.program).keys() == {"f", "X"}
        return np.zeros(4) * problem.lipschitz

    table = compare_solvers(cf.CosLapLRProblem(X, Y, fit_intercept=True), [finds_nothing_ready] * 2)
    assert table["error"].isna().all()


def test_with_repeats_a_row_describes_one_run(monkeypatch):
    now, best = [0.0], PROBLEM.solve("newton")
    monkeypatch.setattr("costfront.coslap.solvers.solve.perf_counter", lambda: now[0])
    runs = iter([(5, np.r_[best.coef, best.intercept]), (1, np.zeros(4)), (3, np.ones(4))])

    def erratic(problem):
        seconds, x = next(runs)
        now[0] += seconds
        return x

    (row,) = compare_solvers(P, erratic, repeats=3).itertuples()
    assert (row.solve_time, row.status) == (1, "optimal_inaccurate")
    assert row.objective == PROBLEM.objective(np.zeros(4))


def test_scoring_on_the_way_is_off_the_clock(monkeypatch):
    now, gap = [0.0], cf.CosLapLRProblem.gap
    for module in ("coslap.solvers.solve", "studies.runner.clock"):
        monkeypatch.setattr(f"costfront.{module}.perf_counter", lambda: now[0])
    monkeypatch.setattr(trace, "_MAX_UNSCORED_NUMBERS", 0)

    def slow_gap(self, x):
        now[0] += 100
        return gap(self, x)

    def solver(problem, callback):
        for _ in range(3):
            now[0] += 1
            callback(np.zeros(4))
        return np.zeros(4)

    monkeypatch.setattr(cf.CosLapLRProblem, "gap", slow_gap)
    table = compare_solvers(P, solver, trace=True)
    assert (table["time"].tolist(), table["solve_time"][0]) == ([1, 2, 3], 3)


def test_storing_an_iterate_is_off_the_clock(monkeypatch):
    now = [0.0]
    for module in ("coslap.solvers.solve", "studies.runner.clock"):
        monkeypatch.setattr(f"costfront.{module}.perf_counter", lambda: now[0])

    class SlowToCopy:
        def __array__(self, dtype=None, copy=None):
            now[0] += 100
            return np.zeros(4)

    def solver(problem, callback):
        for _ in range(3):
            now[0] += 1
            callback(SlowToCopy())
        return np.zeros(4)

    table = compare_solvers(P, solver, trace=True)
    assert (table["time"].tolist(), table["solve_time"][0]) == ([1, 2, 3], 3)


def test_fista_adapts_its_step():
    table = compare_solvers("l1/breast-cancer", "fista", trace=True, max_passes=150)
    assert table["gap"].min() <= 1e-6
