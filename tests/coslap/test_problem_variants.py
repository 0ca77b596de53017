"""Sparse rows, weights, the L1 term and bounds, against cvxpy and dense formulas written here."""

import pickle
import tracemalloc

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.optimize import approx_fprime
from sklearn.linear_model import LogisticRegression

import costfront as cf
from costfront.coslap.objective.certificate import duality_gap

import oracles
from oracles import dense_laplacian, table

X, y, U = table(60, 5)
SIGNS = (np.array([0, -np.inf, -0.1, 0.2, -np.inf]), np.array([np.inf, 0, 0.1, 0.5, np.inf]))
FORMS = {
    "ridge": {},
    "elastic": {"l1": 0.01},
    "pure l1": {"l1": 0.01, "lambda_h": 0, "lambda_g": 0},
    "l1 and graph": {"l1": 0.01, "lambda_h": 0},
    "bounds": {"bounds": SIGNS},
    "l1 and bounds": {"l1": 0.005, "lambda_h": 0, "bounds": SIGNS},
}


def draw(seed, form, fit_intercept, as_sparse):
    """A problem, and the same one written in cvxpy from its definition."""
    random, (rows, labels, unlabeled) = np.random.default_rng(seed), table(30, 5, 8, seed)
    rows = np.where(random.random(rows.shape) < 0.7, rows + 6 * (seed % 2) * np.eye(5)[0], 0)
    rows[:, 1] += 8 * (seed % 3 == 0)  # far enough from 0 for the problem to centre its rows
    weights = np.r_[1, 1, random.integers(0, 4, 28)]
    L = dense_laplacian(np.vstack([rows, unlabeled]), 3, 0.5)
    own = {"phi": 0.7, "lambda_h": 0.01, "lambda_g": 0.001, "l1": 0} | FORMS[form]
    problem = cf.CosLapLRProblem(
        sparse.csr_array(rows) if as_sparse else rows,
        labels,
        X_unlabeled=unlabeled,
        laplacian=L,
        sample_weight=weights,
        fit_intercept=fit_intercept,
        **own,
    )
    x = cp.Variable(problem.n_variables)
    margins = cp.multiply(2 * labels - 1, rows @ x[:5] + (x[5] if fit_intercept else 0))
    value = (weights * np.where(labels, 0.7, 0.3) / weights.sum()) @ cp.logistic(-margins)
    nodes = np.vstack([rows, unlabeled])
    value += cp.quad_form(
        x[:5], own["lambda_h"] * np.eye(5) + own["lambda_g"] * nodes.T @ L @ nodes, True
    )
    return problem, x, value + own["l1"] * cp.norm1(x[:5])


problems = st.builds(
    draw, st.integers(0, 10**6), st.sampled_from(list(FORMS)), st.booleans(), st.booleans()
)


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
@settings(max_examples=120)
@given(problems, st.integers(-8, 2), st.integers(0, 99))
def test_the_gap_is_never_below_the_true_distance_and_is_tight(drawn, power, seed):
    problem, x, value = drawn
    box = [np.clip(side, -1e3, 1e3) for side in problem.bounds or (-1e3, 1e3)]
    cp.Problem(cp.Minimize(value), [x[:5] >= box[0], x[:5] <= box[1]]).solve("CLARABEL")
    x.value = theirs = problem.prox(x.value, 0)
    reached = value.value  # at a feasible point, so not below the optimum
    assert problem.objective(theirs) == pytest.approx(reached, abs=1e-13)

    found = problem.solve("newton")
    assert found.gap < 1e-10
    assert found.objective <= reached + 1e-12
    point = problem.prox(theirs + 10.0**power * np.random.default_rng(seed).normal(size=x.size), 0)
    distance = problem.objective(point) - found.objective
    assert distance <= problem.gap(point) <= distance + 1e-10
    # The dual bound at the point itself, without the help of a solve.
    assert (
        duality_gap(problem.program.f, oracles.point_of(problem, point))
        >= distance * (1 - 1e-9) - 1e-14
    )


@settings(max_examples=40)
@given(problems)
def test_the_oracles_agree_with_finite_differences_and_each_other(drawn):
    problem, random = drawn[0], np.random.default_rng(0)
    x, v = random.normal(size=(2, problem.n_variables)) / 3
    smooth = problem.replace(l1=0, bounds=None, lambda_h=0.5)
    ridge = 2 * (0.5 - problem.lambda_h) * np.r_[x[:5], 0][: len(x)]
    assert_allclose(problem.gradient(x) + ridge, approx_fprime(x, smooth.objective), atol=1e-5)
    assert_allclose(problem.hessian(x), approx_fprime(x, problem.gradient), atol=1e-5)
    assert_allclose(problem.hvp(x, v), problem.hessian(x) @ v, atol=1e-12)
    batches = [problem.gradient(x, rows=rows) for rows in random.permutation(30).reshape(5, 6)]
    assert_allclose(np.mean(batches, axis=0), problem.gradient(x), atol=1e-13)
    peak = np.linalg.norm(problem.hessian(0 * x), 2)
    assert peak <= problem.lipschitz <= 1.001 * peak


@pytest.mark.parametrize("form", FORMS)
def test_a_cone_solver_and_a_pickle_reach_newtons_optimum(form):
    problem = draw(1, form, True, True)[0]
    best = problem.solve("newton").objective
    assert problem.solve("CLARABEL").objective == pytest.approx(best, abs=1e-6)
    posed = problem.to_cvxpy()
    assert posed.solve("CLARABEL") == pytest.approx(best, abs=1e-6)
    assert pickle.loads(pickle.dumps(problem)).solve("newton").objective == pytest.approx(best)


def test_newton_has_scikit_learns_exact_zeros():
    rows, labels, _ = table(80, 120)
    found = cf.CosLapLRProblem(rows, labels, phi=0.5, lambda_h=0, l1=0.02).solve("newton")
    pure = {"l1_ratio": 1} if LogisticRegression().l1_ratio == 0 else {"penalty": "l1"}
    peer = LogisticRegression(
        solver="saga", tol=1e-9, max_iter=10**5, fit_intercept=False, random_state=0, **pure
    )
    peer.fit(rows * (0.5 / 80 / 0.02), labels)  # Larger rows stand for a weaker penalty.
    assert_allclose(found.coef, peer.coef_[0] * (0.5 / 80 / 0.02), atol=1e-5)
    assert_array_equal(found.coef == 0, peer.coef_[0] == 0)
    assert 5 < np.count_nonzero(found.coef) < 60


@pytest.mark.parametrize(
    "extra", [{}, {"l1": 1e-3}, {"bounds": (0, None)}, {"l1": 1e-3, "lambda_h": 0}]
)
def test_wide_sparse_and_dense_fits_agree_with_a_matrix_free_graph(extra):
    rows = sparse.random_array((150, 900), density=0.03, random_state=0, format="csr")
    labels, L = np.arange(150) % 3 == 0, dense_laplacian(rows.toarray()[:, :40], 3, 0.5)
    own = {"laplacian": L, "lambda_g": 1e-4, "fit_intercept": True} | extra
    thin, full = (cf.CosLapLRProblem(given, labels, **own) for given in (rows, rows.toarray()))
    found = thin.solve("newton")
    assert found.gap < 1e-10
    assert full.gap(found.coef, found.intercept) < 1e-10
    assert_allclose(thin.graph_matrix, rows.T @ L @ rows, atol=1e-12)
    posed = thin.to_cvxpy()
    posed.var_dict["coef"].value, posed.var_dict["intercept"].value = found.coef, found.intercept
    assert posed.objective.value == pytest.approx(found.objective)


def test_many_features_take_no_square_matrix():
    random = np.random.default_rng(0)
    entries = random.random(8000), (np.arange(8000) % 400, random.integers(200_000, size=8000))
    rows, labels = sparse.csr_array(entries, shape=(400, 200_000)), np.arange(400) % 2
    ring = sparse.csgraph.laplacian(sparse.eye_array(400, k=1) + sparse.eye_array(400, k=-1))
    tracemalloc.start()
    problem = cf.CosLapLRProblem(rows, labels, laplacian=ring, lambda_g=1e-3, fit_intercept=True)
    statuses = [p.solve("newton").status for p in (problem, problem.replace(l1=1e-4))]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert statuses == ["optimal"] * 2
    assert peak < 40 * 8 * 200_000
    v = np.zeros(200_001)
    for _ in range(60):  # the power method, which approaches the constant from below
        v = problem.hvp(0 * v, v / np.linalg.norm(v) if v.any() else v + 1)
    assert np.linalg.norm(v) <= problem.lipschitz <= 1.01 * np.linalg.norm(v)
    with pytest.raises(cf.TooLargeError, match="Use hvp"):
        problem.hessian(v)
    with pytest.raises(
        cf.TooLargeError, match=r"d×d matrix\. Solvers that can: newton, .*scipy:L-BFGS-B"
    ):
        problem.solve("scipy:BFGS")


@pytest.mark.parametrize("extra", [{}, {"l1": 1e-3, "lambda_h": 0}])
def test_many_rows_start_from_a_sample_that_may_miss_an_outlier(extra):
    rows, labels, _ = table(40_000, 3)
    rows[5, 1] = 1e7
    problem = cf.CosLapLRProblem(rows, labels, lambda_g=0, fit_intercept=True, **extra)
    found, from_zero = problem.solve("newton"), problem.solve("newton", x0=np.zeros(4))
    assert found.status == "optimal"
    assert_allclose(found.coef, from_zero.coef, atol=1e-7)


def test_whole_weights_are_repeated_rows_and_a_zero_weight_is_an_unlabeled_row():
    counts, x = np.arange(60) % 3 + 1, np.linspace(-1, 1, 5)
    weighted = cf.CosLapLRProblem(X, y, sample_weight=counts, lambda_g=0)
    repeated = cf.CosLapLRProblem(X.repeat(counts, axis=0), y.repeat(counts), lambda_g=0)
    assert weighted.objective(x) == pytest.approx(repeated.objective(x))
    muted = cf.CosLapLRProblem(X, y, sample_weight=np.arange(60) < 40)
    assert muted.objective(x) == pytest.approx(
        cf.CosLapLRProblem(X[:40], y[:40], X_unlabeled=X[40:]).objective(x)
    )


def test_prox_worked_by_hand():
    problem = cf.CosLapLRProblem(X[:, :3], y, l1=0.5, bounds=([None, 0, -1], 1), fit_intercept=True)
    assert problem.prox([-3, -3, 0.4, 7], 2).tolist() == [-2, 0, 0, 7]
    assert problem.prox([3, 1.5, -9, -7], 2).tolist() == [1, 0.5, -1, -7]


def test_replace_moves_one_setting_and_shares_the_rest():
    problem, x = cf.CosLapLRProblem(X, y, X_unlabeled=U), np.ones(5)
    moved = problem.replace(lambda_h=1.0)
    assert (moved.phi, moved.lambda_g) == (problem.phi, problem.lambda_g)
    assert moved.X is problem.X
    assert moved.graph_matrix is problem.graph_matrix
    assert moved.objective(x) - problem.objective(x) == pytest.approx(5 * (1 - 2**-9))
    assert moved.solve("newton").gap < 1e-12 < problem.lipschitz < moved.lipschitz
    without = pickle.loads(pickle.dumps(cf.CosLapLRProblem(X, y, X_unlabeled=U, lambda_g=0)))
    assert without.replace(lambda_g="scale").objective(x) == problem.objective(x)
    with pytest.raises(ValueError, match="Unknown setting to replace 'gamma'"):
        problem.replace(gamma=1)


def test_a_bound_missed_by_rounding_is_forgiven_and_a_real_miss_is_not():
    problem = cf.CosLapLRProblem(X, y, bounds=(0, None))
    best = problem.solve("newton").coef
    assert (best == 0).any()
    assert problem.objective(best - 1e-12) == problem.gap(best - 1e-12) == np.inf
    forgiven = problem.solve(lambda _: best - 1e-12)
    assert (forgiven.status, forgiven.coef.min()) == ("optimal", 0)
    assert problem.solve(lambda _: best - 0.01).status != "optimal"
    assert problem.solve("scipy:L-BFGS-B").objective == pytest.approx(problem.objective(best))


@pytest.mark.parametrize(
    ("extra", "solver", "message"),
    [
        ({"l1": 0.1}, "scipy:L-BFGS-B", "an L1 term. Solvers that can: newton, .*CLARABEL"),
        ({"bounds": (0, 1)}, "scipy:BFGS", "bounds.*Solvers that can: newton, .*scipy:L-BFGS-B"),
    ],
)
def test_a_solver_that_cannot_names_those_that_can(extra, solver, message):
    with pytest.raises(ValueError, match=message):
        cf.CosLapLRProblem(X, y, **extra).solve(solver)


def test_too_many_features_are_refused_before_a_copy():
    with pytest.raises(cf.TooLargeError, match="the limit is 10,000,000"):
        cf.CosLapLRProblem(np.broadcast_to(0.0, (60, 10**7 + 1)), y)


def test_bounds_in_a_series_are_matched_by_name():
    lower = pd.Series(range(5), index=list("edcba"))
    problem = cf.CosLapLRProblem(pd.DataFrame(X, columns=list("abcde")), y, bounds=(lower, None))
    assert problem.bounds[0].tolist() == [4, 3, 2, 1, 0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"l1": -1}, "l1 must be"),
        ({"bounds": (1, 0)}, "no coefficient meets"),
        ({"bounds": (np.nan, 0)}, "no coefficient meets"),
        ({"bounds": [(0, 1)] * 5}, r"must be \(lower, upper\)"),
        ({"bounds": (np.zeros(6), None)}, "5 features"),
        ({"sample_weight": -np.ones(60)}, "not negative"),
        ({"sample_weight": y}, "every row of a class"),
        ({"sample_weight": np.ones(3)}, "60 labeled rows"),
        ({"X": sparse.csr_array(np.where(X > 2, np.nan, X))}, "NaN at row"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        cf.CosLapLRProblem(**{"X": X, "y": y} | change)


@pytest.mark.parametrize("rows", [[], [60], [0.5], np.ones(3, dtype=bool)])
def test_a_bad_batch_is_named(rows):
    with pytest.raises(ValueError, match="rows must pick"):
        cf.CosLapLRProblem(X, y).gradient(np.zeros(5), rows=rows)


def test_a_row_drawn_twice_counts_twice_in_a_batch():
    problem, x = cf.CosLapLRProblem(X, y), np.ones(5)
    singles = [problem.gradient(x, rows=[row]) for row in (3, 3, 7)]
    assert_allclose(problem.gradient(x, rows=[3, 3, 7]), np.mean(singles, axis=0))


def test_lipschitz_is_in_the_users_variables_where_the_rows_lie_far_from_0():
    problem = cf.CosLapLRProblem(X + 50, y, phi=0.5, lambda_h=0.1, lambda_g=0, fit_intercept=True)
    design = np.c_[X + 50, np.ones(60)]
    peak = 0.5 / 4 * design.T @ design / 60 + np.diag([0.2] * 5 + [0])
    assert problem.lipschitz == pytest.approx(np.linalg.norm(peak, 2))
