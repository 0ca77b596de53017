import numpy as np
import pytest
from scipy import sparse

import costfront as cf
from costfront.coslap.solvers.newton import single_precision
from costfront.coslap.solvers.newton.single_precision import SinglePrecision

import oracles

X, Y, U = oracles.table(n=300, d=150)


@pytest.fixture(autouse=True)
def _at_any_size(monkeypatch):
    monkeypatch.setattr(single_precision, "_LEAST_ENTRIES", 0)


@pytest.mark.parametrize("fit_intercept", [False, True])
@pytest.mark.parametrize("storage", [np.array, sparse.csr_array])
def test_products_have_six_digits_and_the_optimum_has_all(storage, fit_intercept):
    problem = cf.CosLapLRProblem(storage(X), Y, X_unlabeled=U, fit_intercept=fit_intercept)
    f = problem.program.f
    assert SinglePrecision.suits(f)
    x, v = np.random.default_rng(0).normal(0, 0.1, (2, problem.n_variables))
    product = SinglePrecision(f).product(f.hessian(f.point(x)))
    expected = problem.hessian(x) @ v
    for size in (1e-60, 1, 1e60):
        error = np.linalg.norm(product(size * v) / size - expected)
        assert error < 1e-6 * np.linalg.norm(expected)
    assert problem.solve("newton").gap < 1e-12


@pytest.mark.parametrize(("scale", "lambda_h"), [(1, 1e-9), (1e40, 1e80), (1e-40, 1e-80)])
def test_hard_problems_stay_in_double_precision(scale, lambda_h):
    problem = cf.CosLapLRProblem(scale * X, Y, lambda_h=lambda_h, lambda_g=0)
    assert not SinglePrecision.suits(problem.program.f)


@pytest.mark.parametrize("unit", [1e-50, 1e40])
def test_the_units_of_a_laplacian_do_not_matter(unit):
    L = cf.knn_laplacian(X, gamma=1e-3)
    plain = cf.CosLapLRProblem(X, Y, laplacian=L, lambda_g=1e-5)
    f = cf.CosLapLRProblem(X, Y, laplacian=unit * L, lambda_g=1e-5 / unit).program.f
    assert SinglePrecision.suits(f)
    x, v = np.random.default_rng(0).normal(0, 0.1, (2, plain.n_variables))
    product = SinglePrecision(f).product(f.hessian(f.point(x)))
    assert product(v) == pytest.approx(plain.hessian(x) @ v, abs=1e-7)
