"""FISTA and SAGA, the curves of solvers without a callback, the export, and two threads."""

import threading

import numpy as np
import pytest
from scipy import sparse
from scipy.io import loadmat
from threadpoolctl import threadpool_info, threadpool_limits

import costfront as cf

FORMS = {
    "plain": {"lambda_g": 0},
    "graph and intercept": {"fit_intercept": True},
    "l1": {"l1": 0.01, "lambda_h": 0, "fit_intercept": True},
    "bounds and weights": {"bounds": (0.05, 0.3), "sample_weight": np.arange(80) % 3},
}


def make(form, is_sparse, d=5):
    random = np.random.default_rng(0)
    X = random.normal(size=(80, d)) * (random.random((80, d)) < min(0.6, 9 / d))
    y = X[:, 0] + random.normal(size=80) > 0.5
    settings = {"lambda_h": 0.01} | FORMS[form]
    return cf.CosLapLRProblem(sparse.csr_array(X) if is_sparse else X, y, **settings)


@pytest.mark.parametrize("is_sparse", [False, True])
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("solver", ["fista", "saga"])
def test_a_baseline_reaches_clarabels_optimum(solver, form, is_sparse):
    problem = make(form, is_sparse)
    solution = problem.solve(solver)
    assert solution.status == "optimal"
    assert solution.objective == pytest.approx(problem.solve().objective, rel=1e-6)


def test_a_study_counts_their_passes_and_seeds_saga():
    problem = make("plain", is_sparse=False)
    table = cf.studies.compare_solvers(problem, ["fista", "saga"], seeds=[0, 1], max_passes=5)
    assert table["passes"].tolist() == [6, 6, 5, 5]  # A step of FISTA takes two.
    assert (table["pass_count"] == "counted").all()
    assert table.groupby("solver")["gap"].nunique().to_dict() == {"fista": 1, "saga": 2}
    assert table["objective"][3] == problem.solve("saga", seed=1, max_iter=4).objective


def descent(problem, max_iter=20):
    x = np.zeros(problem.n_variables)
    for _ in range(max_iter):
        x -= problem.gradient(x)
    return x


def test_a_solver_without_a_callback_is_run_again_with_more_iterations():
    problem = make("plain", is_sparse=False)
    table = cf.studies.compare_solvers(problem, [descent, "CLARABEL"], trace=True)
    mine = table[table["solver"] == "descent"]
    assert mine["iteration"].tolist() == mine["passes"].tolist() == [1, 2, 3, 5, 8, 12, 18, 20]
    expected = [problem.objective(descent(problem, k)) for k in mine["iteration"]]
    np.testing.assert_allclose(mine["objective"], expected)

    cone = table[table["solver"] == "CLARABEL"]
    assert cone["gap"].iloc[0] > 1e-5
    assert cone["iteration"].iloc[-1] == problem.solve().n_iter
    assert (cone["status"] == "optimal").all()
    assert cone["time"].is_monotonic_increasing

    def needs_three(problem, max_iter):
        return descent(problem, int(max_iter)) * {False: 1}[max_iter < 3]

    late = cf.studies.compare_solvers(problem, (needs_three, {"max_iter": 6.0}), trace=True)
    assert late["iteration"].tolist() == [3, 5, 6]

    within = cf.studies.compare_solvers(problem, descent, trace=True, max_passes=9)
    assert within["iteration"].tolist() == [1, 2, 3, 5, 8, 9]
    assert (within["status"] == "user_limit").all()


@pytest.mark.parametrize(("is_sparse", "d"), [(False, 5), (True, 5), (False, 600), (True, 600)])
@pytest.mark.parametrize("form", FORMS)
def test_the_objective_is_rebuilt_from_the_exported_file_alone(form, is_sparse, d, tmp_path):
    problem = make(form, is_sparse, d)
    problem.export(tmp_path / "instance.mat")
    m = loadmat(tmp_path / "instance.mat")
    assert sparse.issparse(m["X"]) == sparse.issparse(m["graph_factor"]) == is_sparse

    beta = np.random.default_rng(1).normal(size=(d, 1)).clip(m["lower"], m["upper"])
    b = 0.7 * m["fit_intercept"].item()
    value = (
        np.mean(m["costs"] * np.logaddexp(0, -m["y"] * (m["X"] @ beta + b)))
        + m["lambda_h"] * np.sum(beta**2)
        + m["lambda_g"] * np.sum((m["graph_factor"] @ beta) ** 2)
        + m["l1"] * np.abs(beta).sum()
    )
    assert value.item() == pytest.approx(problem.objective(beta.ravel(), b), rel=1e-10)


def test_a_large_sparse_fit_keeps_to_the_limit_on_threads_and_does_not_depend_on_it():
    random = np.random.default_rng(0)
    X = sparse.csr_array(random.random((4000, 1100)) < 0.2) / 15
    y = X @ random.normal(size=1100) > random.normal(size=4000)
    problem = cf.CosLapLRProblem(X, y, lambda_h=1e-4, lambda_g=0, fit_intercept=True)
    before = threading.active_count()
    extra = {}
    coef = {}
    for limit in (1, 2):
        seen = []
        with threadpool_limits(limit):
            pools = threadpool_info()
            solution = problem.solve(
                "newton", callback=lambda x, seen=seen: seen.append(threading.active_count())
            )
            assert threadpool_info() == pools
        assert solution.status == "optimal"
        extra[limit] = max(seen) - before
        coef[limit] = solution.coef
    assert extra == {1: 0, 2: 1}
    np.testing.assert_array_equal(coef[1], coef[2])


@pytest.mark.slow
def test_newton_recovers_where_a_weak_l1_term_lets_a_column_lose_its_curvature():
    assert cf.get_problem("l1/splice", l1=1.3e-6).solve("newton").status == "optimal"
