from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

import costfront as cf

import oracles

X, y, U = oracles.table()
layouts = pytest.mark.parametrize("layout", [np.array, sparse.csr_array])


@layouts
@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("shift", [0, 30])
def test_one_rows_gradient_is_its_formula(layout, intercept, shift):
    rows = X * (X > 0) + [shift, 0, 0, 0]  # Without the shift, some rows are empty.
    weights = np.arange(60) % 3
    problem = cf.CosLapLRProblem(
        layout(rows), y, sample_weight=weights, phi=0.7, lambda_g=0.01, fit_intercept=intercept
    )
    x = np.array([0.1, -1, 0.5, 2, -0.3])[: problem.n_variables]
    penalty = 2 * (problem.lambda_h * x[:4] + 0.01 * problem.graph_matrix @ x[:4])
    for i, sign in enumerate(2 * y - 1):
        row = np.r_[rows[i], 1][: len(x)]
        expected = -sign * (0.7 if y[i] else 0.3) * weights[i] * expit(-sign * row @ x) * row
        expected[:4] += penalty
        assert_allclose(problem.gradient(x, rows=[i]), expected, rtol=1e-11, atol=1e-14)


@layouts
def test_one_rows_gradient_keeps_its_digits_far_from_0(layout):
    rows = X + np.array([1.7e12, -3e9, 0, 0])
    problem = cf.CosLapLRProblem(layout(rows), y, phi=0.5, lambda_g=0, fit_intercept=True)
    coef = np.array([0.7, -1 / 3, 0.2, 0.1])
    b = -rows[0] @ coef
    for i, sign in enumerate(2 * y - 1):
        terms = (Fraction(a) * Fraction(c) for a, c in zip(rows[i], coef, strict=True))
        score = float(sum(terms) + Fraction(b))
        expected = -0.5 * sign * expit(-sign * score) * np.r_[rows[i], 1]
        expected[:4] += 2 * problem.lambda_h * coef
        assert_allclose(problem.gradient(coef, b, rows=[i]), expected, rtol=1e-9)


@layouts
def test_every_way_to_pick_one_row_agrees(layout):
    problem = cf.CosLapLRProblem(layout(X), y, lambda_g=0)
    x = np.ones(4)
    twice = problem.gradient(x, rows=[59, 59])
    mask = np.arange(60) == 59
    for rows in (59, [59], [-1], (59,), [np.int64(59)], np.uint8([59]), slice(59, None), mask):
        assert_allclose(problem.gradient(x, rows=rows), twice)
    assert_array_equal(x, 1)
    for rows in (True, [True], [-61], 60, [[3]], [10**30]):
        with pytest.raises(ValueError, match="rows must pick"):
            problem.gradient(x, rows=rows)


def test_one_row_takes_huge_variables_and_refuses_greater():
    problem = cf.CosLapLRProblem(X + 50, y, lambda_g=0, fit_intercept=True)
    x = np.full(5, 9e99)
    for i in (0, 1):
        assert_allclose(
            problem.gradient(x, rows=[i]), problem.gradient(x, rows=[i, i]), atol=1e-300
        )
    for bad in (np.nan, np.inf, 1e100, 1e300):
        with pytest.raises(ValueError, match="NaN, or numbers beyond"):
            problem.gradient([bad, 0, 0, 0, 0], rows=[0])


def test_the_value_is_that_of_the_smooth_part():
    settings = {"phi": 0.7, "lambda_h": 0.1, "lambda_g": 0.01}
    problem = cf.CosLapLRProblem(
        X, y, X_unlabeled=U, l1=1e12, bounds=(0, 1), fit_intercept=True, **settings
    )
    coef = np.array([0.1, -1, 0.5, 2])
    value, gradient = problem.value_and_gradient(coef, 0.3)
    expected = oracles.equation_14(X, y, U, coef, 0.3, **settings, k=5, gamma=0.5)
    assert value == pytest.approx(expected, rel=1e-12)
    assert_array_equal(gradient, problem.gradient(coef, 0.3))


def test_what_a_study_charges():
    def solver(problem):
        x = np.zeros(4)
        problem.value_and_gradient(x)
        for i in range(30):
            problem.gradient(x, rows=[i])
        return x

    problem = cf.CosLapLRProblem(X, y, lambda_g=0)
    problem.gradient(np.zeros(4), rows=[0])
    assert cf.studies.compare_solvers(problem, solver, max_passes=99)["passes"].item() == 1.5


def test_scipy_pays_one_pass_for_a_value_and_its_gradient():
    problem = cf.CosLapLRProblem(X, y, lambda_g=0)
    calls = minimize(
        problem.value_and_gradient, np.zeros(4), jac=True, method="BFGS", tol=1e-5
    ).nfev
    table = cf.studies.compare_solvers(problem, [("scipy:BFGS", {"tol": 1e-5})], max_passes=999)
    assert table["passes"].item() == calls
