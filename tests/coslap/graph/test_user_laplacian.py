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
