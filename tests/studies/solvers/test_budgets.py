"""Nobody gains by overspending, or by work that the count cannot see."""

import numpy as np
import pytest
from scipy import sparse

import costfront as cf
from costfront.studies import compare_solvers, summarize

rng = np.random.default_rng(0)
X = rng.normal(size=(40, 3))
Y = X[:, 0] + rng.normal(size=40) > 0
PROBLEM = cf.CosLapLRProblem(X, Y)
P = {"p": PROBLEM}
BEST = PROBLEM.solve("newton")
POOR = np.ones(3)


def spends(problem, callback, total, reports=True):
    problem.gradient(POOR)
    callback(POOR)
    for _ in range(total - 1):
        problem.gradient(POOR)
    if reports:
        callback(BEST)
    return BEST


@pytest.mark.parametrize("trace", [False, True])
@pytest.mark.parametrize("reports", [False, True])
@pytest.mark.parametrize(("total", "passes", "point"), [(6, 6, BEST), (7, 1, POOR), (25, 1, POOR)])
def test_a_point_counts_up_to_one_pass_past_the_budget(total, passes, point, reports, trace):
    solver = spends, {"total": total, "reports": reports}
    last = compare_solvers(P, solver, max_passes=5, trace=trace).iloc[-1]
    assert (last["passes"], last["objective"]) == (passes, PROBLEM.objective(point))
    assert last["status"] == ("optimal" if point is BEST else "user_limit")


def test_a_first_report_past_the_budget_has_no_score():
    def late(problem, callback):
        callback(BEST, passes=24)

    table = compare_solvers(P, [late, (spends, {"total": 25})], max_passes=5)
    assert np.isnan(table["objective"][0])
    assert "past max_passes=5" in table["error"][0]
    assert summarize(table, metric="gap")["mean_rank"].to_dict() == {"spends": 1, "late": 2}


def multiplies(problem, callback):
    problem.gradient(POOR)
    callback(problem.X.T @ (problem.X @ POOR))
    return POOR


def test_work_on_the_rows_is_warned_of_from_workers_and_from_the_cache(tmp_path):
    problems = {"dense": PROBLEM, "sparse": cf.CosLapLRProblem(sparse.csr_array(X), Y)}
    for n_jobs in (2, None):
        with pytest.warns(cf.CostfrontWarning, match="multiplies.* lower bound") as caught:
            compare_solvers(problems, multiplies, trace=True, n_jobs=n_jobs, cache=tmp_path)
        assert [warning.filename for warning in caught] == [__file__]


def test_asking_for_sizes_is_no_work_on_the_rows():
    def asks(problem):
        assert isinstance(problem, cf.CosLapLRProblem)
        assert repr(problem) == repr(PROBLEM)
        return problem.gradient(np.zeros(problem.n_variables)) / problem.lipschitz

    assert compare_solvers(P, asks, max_passes=5)["passes"].tolist() == [1]


def test_a_solver_is_budgeted_by_the_total_that_it_reports():
    def own(problem, callback):
        for step in range(1, 100):
            problem.gradient(problem.X[step])
            callback(POOR / step, passes=2.5 * step)

    table = compare_solvers(P, own, max_passes=8, trace=True)
    assert table["passes"].tolist() == [2.5, 5, 7.5]
    assert table["objective"].iloc[-1] == PROBLEM.objective(POOR / 3)


@pytest.mark.parametrize("passes", [-1, np.nan, np.inf, "3", True, 1.5])
def test_a_total_is_a_number_that_never_falls(passes):
    def solver(problem, callback):
        callback(POOR, passes=2)
        callback(POOR, passes=passes)
        return POOR

    assert "callback's passes" in compare_solvers(P, solver)["error"][0]
    with pytest.raises((TypeError, ValueError), match="callback's passes"):
        PROBLEM.solve(solver)


@pytest.mark.parametrize("ending", ["gradient", "answer", "budget"])
def test_a_solver_that_diverges_keeps_its_trace(ending):
    def diverges(problem, callback):
        for passes, size in enumerate([1, 1e40, 1e80, 1e120], 1):
            callback(size * POOR, passes=passes)
        return problem.gradient(size * POOR) if ending == "gradient" else size * POOR

    budget = 4 if ending == "budget" else None
    table = compare_solvers(P, [diverges, "newton"], trace=True, max_passes=budget)
    rows = table.query("solver == 'diverges'")
    expected = [PROBLEM.objective(size * POOR) for size in (1, 1e40, 1e80)]
    assert rows["objective"].tolist() == [*expected, np.inf]
    assert set(rows["status"]) == {"solver_error"}
    assert rows["error"].str.contains("beyond 1e100").all()
    assert summarize(table, metric="gap")["mean_rank"]["diverges"] == 2


def test_a_cone_solve_within_a_solver_is_not_free():
    def polishes(problem):
        with pytest.raises(AttributeError, match="immutable"):
            problem.lambda_h = 5.0
        return problem.solve("newton", x0=problem.solve("CLARABEL"))

    assert compare_solvers(P, polishes)["pass_count"].tolist() == ["lower bound"]
