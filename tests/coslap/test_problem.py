import copy
import gc
import pickle
import tracemalloc

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime, minimize
from sklearn.linear_model import LogisticRegression

import costfront as cf
from costfront.coslap.objective.certificate import duality_gap

import oracles
from oracles import dense_laplacian, equation_14, table

X, y, U = table()
SETTINGS = {"phi": 0.8, "lambda_h": 0.01, "lambda_g": 0.003, "n_neighbors": 4, "gamma": 0.7}


def build(**settings):
    return cf.CosLapLRProblem(X, y, X_unlabeled=U, **SETTINGS | settings)


@pytest.mark.parametrize("b", [0, 0.4])
def test_numpy_and_cvxpy_both_give_equation_14(b):
    problem, coef = build(fit_intercept=bool(b)), np.array([0.5, -1, 2, 0.1])
    expected = pytest.approx(equation_14(X, y, U, coef, b, *SETTINGS.values()), abs=1e-12)
    assert problem.objective(coef, b) == expected
    posed = problem.to_cvxpy()
    posed.var_dict["coef"].value = coef
    if b:
        posed.var_dict["intercept"].value = b
    assert posed.objective.value == expected
    assert posed.is_dcp()
    assert cp.logistic in posed.atoms()


@pytest.mark.parametrize("fit_intercept", [False, True])
def test_derivatives_match_finite_differences(fit_intercept):
    problem = cf.CosLapLRProblem(X + 1, y, fit_intercept=fit_intercept)
    x = np.linspace(-1, 1, problem.n_variables)
    assert_allclose(problem.gradient(x), approx_fprime(x, problem.objective), atol=1e-6)
    assert_allclose(problem.hessian(x), approx_fprime(x, problem.gradient), atol=1e-6)


def test_the_optimum_matches_scikit_learn_on_transformed_features():
    nodes = np.vstack([X, U])
    Q = 0.01 * np.eye(4) + 0.003 * nodes.T @ dense_laplacian(nodes, 4, 0.7) @ nodes
    R = np.linalg.inv(np.linalg.cholesky(Q)).T
    oracle = LogisticRegression(fit_intercept=False, tol=1e-12, solver="newton-cg")
    oracle.fit(X @ R, y, np.where(y, 0.8, 0.2) / (2 * len(y)))  # Its penalty is ½βᵀβ.
    assert_allclose(build().solve("newton").coef, R @ oracle.coef_[0], atol=1e-7)


@given(st.integers(0, 10**6), st.booleans(), st.integers(-7, 3), st.floats(0.01, 0.99))
def test_the_gap_is_never_below_the_true_distance(seed, fit_intercept, power, phi):
    problem = cf.CosLapLRProblem(*table(25, 3, seed=seed)[:2], phi=phi, fit_intercept=fit_intercept)
    best = minimize(
        problem.objective, np.zeros(problem.n_variables), jac=problem.gradient, tol=1e-12
    )
    x = best.x + 10.0**power * np.random.default_rng(seed).normal(size=problem.n_variables)
    distance = problem.objective(x) - best.fun
    assert distance <= problem.gap(x) <= 1.001 * distance + 1e-11
    # The dual bound at the point itself, without the help of a solve.
    assert (
        duality_gap(problem.program.f, oracles.point_of(problem, x))
        >= distance * (1 - 1e-9) - 1e-15
    )


def test_balanced_and_scale_are_resolved():
    problem = cf.CosLapLRProblem(X, y, lambda_h=0.25)
    assert problem.phi == np.mean(y == 0)
    assert problem.lambda_g * np.trace(problem.graph_matrix) == pytest.approx(0.25 * 4)


@pytest.mark.parametrize(
    ("labels", "pos_label"),
    [(("released", "detained"), "detained"), ((-1, 1), None), ((False, True), None), ((7, 2), 2)],
)
def test_any_two_labels_give_the_same_fit(labels, pos_label):
    other = cf.CosLapLRProblem(
        X, np.take(labels, y), X_unlabeled=U, pos_label=pos_label, **SETTINGS
    )
    assert_allclose(other.solve("newton").coef, build().solve("newton").coef)


def test_unlabeled_columns_are_aligned_by_name():
    frame, rest = pd.DataFrame(X, columns=list("abcd")), pd.DataFrame(U, columns=list("abcd"))
    problem = cf.CosLapLRProblem(frame, y, X_unlabeled=rest[list("dcab")], **SETTINGS)
    assert_allclose(problem.graph_matrix, build().graph_matrix)
    assert problem.feature_names == tuple("abcd")
    with pytest.raises(ValueError, match="Missing: 'b'"):
        cf.CosLapLRProblem(frame, y, X_unlabeled=rest.drop(columns="b"))


def test_it_is_immutable_and_owns_its_arrays():
    mine = X.copy()
    problem = cf.CosLapLRProblem(mine, y, fit_intercept=True)
    before = problem.solve("newton").objective
    assert (mine == X).all()
    mine[:] = 0
    assert problem.solve().objective == pytest.approx(before)
    with pytest.raises(AttributeError, match="immutable"):
        problem.phi = 0.3


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_copies_after_a_solve(duplicate):
    problem = build()
    solution = problem.solve()
    assert duplicate(problem).objective(duplicate(solution).coef) == solution.objective


def test_memory_stays_flat_over_many_solves():
    def memory_after(n_solves):
        for lambda_h in np.linspace(0.01, 1, n_solves):
            build(lambda_h=lambda_h).solve()
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    memory_after(1)
    tracemalloc.start()
    early, late = memory_after(2), memory_after(10)
    tracemalloc.stop()
    assert late - early < 100e3


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": np.where(X > 2, np.nan, X)}, "NaN at row"),
        ({"X": np.where(X > 2, np.inf, X)}, "inf at row"),
        ({"X": pd.DataFrame({"flag": ["a"] * 60})}, "not numeric: 'flag'"),
        ({"X": np.broadcast_to(0.0, (60, 10**8))}, "limit is 10,000,000"),
        ({"X_unlabeled": U[:, 1:]}, "3 columns but X has 4"),
        ({"y": y[1:]}, "59 labels for 60 rows"),
        ({"y": 0 * y}, "one class"),
        ({"y": np.arange(60) % 3 - 1}, "X_unlabeled"),
        ({"pos_label": "yes"}, "Choose from 0, 1"),
        ({"phi": 1}, r"phi must be a number in \(0, 1\)"),
        ({"lambda_h": 0}, "no optimum"),
        ({"lambda_g": -1}, "lambda_g"),
        ({"n_neighbors": 2.5}, "whole number"),
        ({"gamma": np.nan}, "gamma"),
        ({"fit_intercept": "False"}, "True or False"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        cf.CosLapLRProblem(**{"X": X, "y": y} | change)


def test_the_dual_bound_is_tight_where_the_ridge_dominates():
    problem, x = build(lambda_h=100, lambda_g=0), np.ones(4)
    distance = problem.objective(x) - problem.solve("newton").objective
    assert (
        distance <= duality_gap(problem.program.f, oracles.point_of(problem, x)) <= 1.01 * distance
    )


@pytest.mark.parametrize("length", [-30, -2, 2, 30])
def test_rounding_in_a_huge_graph_term_certifies_no_wrong_point(length):
    rows = 1e7 * np.c_[X, X[:, 0] + X[:, 1]]
    problem = cf.CosLapLRProblem(rows, y, gamma=0.5e-7, lambda_g=0.125)
    solution = problem.solve(lambda _: length * np.array([1, 1, 0, 0, -1]))
    assert solution.status != "optimal"
    assert solution.objective >= problem.lambda_h * 3 * length**2
