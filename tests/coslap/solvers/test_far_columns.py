"""Years, timestamps and codes: "newton" and the gap do not depend on the rows being centred."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import costfront as cf

FORMS = {
    "ridge": {},
    "l1": {"l1": 1e-3},
    "pure l1": {"l1": 1e-3, "lambda_h": 0},
    "bounds": {"bounds": (-0.5, 0.5)},
    "l1 and bounds": {"l1": 1e-3, "bounds": (0, None)},
}


def categories(seed, n=120, levels=8):
    """Synthetic one-hot columns, a Gaussian column, and labels that depend on both."""
    random = np.random.default_rng(seed)
    level = random.integers(levels, size=n)
    z = random.normal(size=n)
    y = random.normal(size=levels)[level] + z + random.normal(size=n) > 0
    return np.eye(levels)[level], z, y


def common_optimum(X, y, **options):
    """The solution for sparse rows, once both storages have proven the same optimum."""
    dense = cf.CosLapLRProblem(X, y, **options)
    expected = dense.solve("newton")
    found = cf.CosLapLRProblem(sparse.csr_array(X), y, **options).solve("newton")
    assert (found.status, expected.status) == ("optimal", "optimal")
    assert found.objective == pytest.approx(expected.objective, rel=1e-8)
    assert dense.objective(found.coef, found.intercept) == pytest.approx(found.objective, rel=1e-8)
    return found


def test_a_bound_on_a_column_near_100():
    X = np.arange(100.0, 104)[:, None]
    found = common_optimum(X, [0, 1, 0, 1], bounds=(1, None), fit_intercept=True, lambda_g=0)
    margins = np.array([1.5, -0.5, -0.5, 1.5])  # β = 1, and by symmetry b = -101.5
    assert found.objective == pytest.approx(np.logaddexp(0, -margins).mean() / 2 + 2**-9)
    assert found.objective == pytest.approx(0.295826, abs=1e-6)


def test_a_year_beside_one_hot_columns():
    one_hot, z, y = categories(0, n=2000, levels=60)
    age = np.clip(np.round(12 + 5 * z), 0, 23)
    options = {"l1": 1e-3, "fit_intercept": True}
    X = np.c_[one_hot, 2000 + age]
    found = common_optimum(X, y, lambda_g=0, **options)
    near_zero = cf.CosLapLRProblem(np.c_[one_hot, age], y, lambda_g=0, **options)
    assert found.objective == pytest.approx(near_zero.solve("CLARABEL").objective, rel=1e-6)

    model = cf.CosLapLR(lambda_h=2**-9, lambda_g=0, **options).fit(sparse.csr_array(X), y)
    assert model.coef_.ravel() == pytest.approx(found.coef, abs=1e-6)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    seed=st.integers(0, 1000),
    shift=st.sampled_from([0, 100, -2000, 1e6, 99999999, 1.7e9]),
    scale=st.sampled_from([1e-3, 1, 5, 1e3, 1e7]),
    filled=st.sampled_from([1, 0.9, 0.3]),
    form=st.sampled_from(list(FORMS)),
    fit_intercept=st.booleans(),
    weighted=st.booleans(),
    lambda_g=st.sampled_from([0, 1e-4]),
)
def test_storage_does_not_matter_under_any_shift_and_scale(
    seed, shift, scale, filled, form, fit_intercept, weighted, lambda_g
):
    one_hot, z, y = categories(seed)
    random = np.random.default_rng([seed, 1])
    column = (shift + scale * z) * (random.random(len(z)) < filled)
    options = {"fit_intercept": fit_intercept, **FORMS[form]}
    if weighted:
        options["sample_weight"] = random.integers(4, size=len(z))
    if lambda_g:  # One graph for both, since each storage may round a tie in distance its own way.
        options["laplacian"] = cf.knn_laplacian(np.c_[one_hot, z])
    common_optimum(np.c_[one_hot, column], y, lambda_g=lambda_g, **options)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("seed", range(4))
def test_two_far_columns_without_an_intercept(seed, form):
    one_hot, z, y = categories(seed, n=30, levels=3)
    stamps = 1.7e9 + 1e6 * np.random.default_rng(seed).normal(size=30)
    common_optimum(np.c_[one_hot, np.round(2011 + 5 * z), stamps], y, lambda_g=0, **FORMS[form])


@pytest.mark.parametrize("form", ["ridge", "pure l1"])
@pytest.mark.parametrize("seed", range(8))
def test_a_code_for_missing_values(seed, form):
    one_hot, z, y = categories(seed, n=30, levels=3)
    z[:3] = 99999999
    y[:3] = True, False, True
    common_optimum(np.c_[one_hot, z], y, lambda_g=0, fit_intercept=True, **FORMS[form])


@pytest.mark.parametrize("form", ["ridge", "l1"])
def test_a_timestamp_in_a_graph_term_too_wide_for_a_matrix(form):
    one_hot, z, y = categories(0, levels=600)
    z = np.round(z * 2**20) / 2**20  # so that the shift is exact
    options = {"lambda_g": 1e-3, "fit_intercept": True, **FORMS[form]}
    found = common_optimum(np.c_[one_hot, 1.7e9 + z], y, **options)
    near_zero = cf.CosLapLRProblem(np.c_[one_hot, z], y, **options).solve("newton")
    assert found.objective == pytest.approx(near_zero.objective, rel=1e-8)


def test_centring_keeps_the_rows_sparse_and_the_derivatives_as_they_were():
    one_hot, z, y = categories(0)
    X = np.c_[one_hot, 2000 + z]
    problem = cf.CosLapLRProblem(sparse.csr_array(X), y, phi=0.5, lambda_g=0, fit_intercept=True)
    assert problem.program.f.rows.X.nnz <= problem.X.nnz

    A = np.c_[X, np.ones(len(y))]
    hessian = A.T @ A / (8 * len(y)) + np.diag([2 * problem.lambda_h] * X.shape[1] + [0])
    zero = np.zeros(problem.n_variables)
    assert problem.gradient(zero) == pytest.approx(-A.T @ problem.y / (4 * len(y)))
    assert problem.hessian(zero) == pytest.approx(hessian, rel=1e-12)
    assert problem.lipschitz == pytest.approx(np.linalg.eigvalsh(hessian)[-1])
