"""A Laplacian that the user gives."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.metrics.pairwise import rbf_kernel

import costfront as cf

from oracles import dense_laplacian, table


@pytest.mark.parametrize("power", [1, 2, 3])
@pytest.mark.parametrize("normalised", [False, True])
def test_a_normalised_or_iterated_laplacian_is_used_as_given(normalised, power):
    X, y, _ = table()
    L = dense_laplacian(X, 3, 0.5)
    if normalised:
        L /= np.sqrt(np.outer(L.diagonal(), L.diagonal()))
    L = np.linalg.matrix_power(L, power)
    assert_allclose(cf.CosLapLRProblem(X, y, laplacian=L).graph_matrix, X.T @ L @ X, atol=1e-11)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda L: L[:, 1:], "square"),
        (lambda L: L[1:, 1:], r"\(60, 60\)"),
        (np.triu, "not symmetric"),
        (np.negative, "D - W"),
        (lambda L: L * np.nan, "NaN"),
        (lambda L: np.diag(L.diagonal()) - L + np.eye(60), "L = D - W"),
        (lambda L: sparse.csr_array(np.abs(L)), "L = D - W"),
        (lambda L: rbf_kernel(table()[0]), "L = D - W"),
        (lambda L: rbf_kernel(1e4 * table()[0]), "L = D - W"),
        (lambda L: np.ma.masked_less(L, 0), "masked"),
    ],
)
def test_a_bad_laplacian_is_named(spoil, message):
    X, y, _ = table()
    with pytest.raises(ValueError, match=message):
        cf.CosLapLRProblem(X, y, laplacian=spoil(dense_laplacian(X, 3, 0.5)))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("power", [2, 3])
def test_rounding_in_a_column_that_no_edge_crosses_is_not_indefinite(seed, power):
    rows = np.arange(100)
    A = np.c_[np.random.default_rng(seed).normal(size=(100, 3)), 20 * (rows < 10), 18 * (rows < 1)]
    L = np.linalg.matrix_power(cf.knn_laplacian(A).toarray(), power)
    problem = cf.CosLapLRProblem(A, A[:, 0] > 0, laplacian=L, lambda_g=1e-4)
    assert_allclose(problem.graph_matrix, A.T @ L @ A, atol=1e-8)


def test_a_column_that_a_normalised_laplacian_sends_to_zero():
    for seed in range(6):
        X, y, _ = table(seed=seed)
        L = dense_laplacian(X, 3, 0.5)
        root = np.sqrt(L.diagonal())
        problem = cf.CosLapLRProblem(np.c_[X, root], y, laplacian=L / np.outer(root, root))
        assert_allclose(problem.graph_matrix[-1], 0, atol=1e-11)


@pytest.mark.parametrize("shift", [0, 1e8])
def test_an_indefinite_matrix_is_refused_at_any_shift(shift):
    L = np.array([[1.0, -2, 1], [-2, 3, -1], [1, -1, 0]])  # xᵀLx = -1 at x = (2, 1, 0)
    with pytest.raises(ValueError, match="would not be convex"):
        cf.CosLapLRProblem(np.c_[[2.0, 1, 0]] + shift, [0, 1, 0], laplacian=L)
