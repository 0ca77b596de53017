import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose
from scipy import sparse

import costfront as cf
from costfront.coslap.graph.neighbors import exact_dense

from oracles import dense_laplacian, table

shapes = st.tuples(st.integers(2, 45), st.integers(1, 3))
tied_rows = arrays(float, shapes, elements=st.integers(0, 4), fill=st.nothing())


@given(tied_rows, st.integers(1, 8))
def test_equals_the_dense_definition_with_ties(X, k):
    assert_allclose(cf.knn_laplacian(X, k, 0.7).toarray(), dense_laplacian(X, k, 0.7), atol=1e-12)


@pytest.mark.parametrize("d", [2, 14], ids=["tree", "brute force"])
def test_both_searches_equal_the_dense_definition(d):
    X = table(150, d)[0]
    X[0] *= 1e9  # brute force loses digits beside it
    assert_allclose(cf.knn_laplacian(X, 4, 0.3).toarray(), dense_laplacian(X, 4, 0.3), atol=1e-12)


def test_repeated_rows_keep_their_edge():
    L = cf.knn_laplacian([[1, 5], [1, 5], [7, 3], [9, 6], [10, 1]], 2)
    assert sparse.issparse(L)
    assert L[0, 1] == -1
    assert_allclose(L.sum(axis=1), 0, atol=1e-15)


def test_shuffling_tied_rows_changes_nothing():
    random = np.random.default_rng(0)
    X, y = random.integers(0, 4, (200, 3)), random.integers(0, 2, 200)
    order = random.permutation(200)
    first, second = cf.CosLapLRProblem(X, y), cf.CosLapLRProblem(X[order], y[order])
    assert_allclose(first.graph_matrix, second.graph_matrix, rtol=1e-13)
    assert_allclose(first.solve("newton").coef, second.solve("newton").coef, rtol=1e-9)


def test_a_shift_changes_nothing():
    X, y, _ = table()
    matrix = cf.CosLapLRProblem(X, y).graph_matrix
    assert_allclose(cf.CosLapLRProblem(X + 1e6, y).graph_matrix, matrix, atol=1e-7)
    given = cf.CosLapLRProblem(X + 1e6, y, laplacian=cf.knn_laplacian(X))
    assert_allclose(given.graph_matrix, matrix, atol=1e-7)


def test_one_row_repeated_20000_times_takes_linear_memory():
    X = np.vstack([np.ones((20_000, 4)), table()[0]])
    tracemalloc.start()
    L = cf.knn_laplacian(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6
    assert L.nnz <= 11 * len(X)


def test_too_many_neighbours_make_a_complete_graph():
    assert cf.knn_laplacian(table(6)[0], 50).nnz == 36


@pytest.mark.parametrize("lambda_g", ["scale", 0.01])
def test_vanishing_weights_give_the_fit_without_a_graph(lambda_g):
    X, y, _ = table(d=14)
    fit = cf.CosLapLRProblem(X, y, gamma=32, lambda_g=lambda_g).solve("newton")
    assert_allclose(fit.coef, cf.CosLapLRProblem(X, y, lambda_g=0).solve("newton").coef, atol=1e-9)


@pytest.mark.parametrize(
    "reshape",
    [np.copy, np.round, lambda X: X + 1e4 * (X[:, :1] > 0), lambda X: np.r_[1e40 * X[:1], X[1:]]],
    ids=["normal", "ties", "far clusters", "outlier"],
)
def test_single_precision_never_changes_a_neighbour(reshape):
    X = reshape(table(800, 7)[0])
    assert_allclose(cf.knn_laplacian(X, 2, 0).toarray(), dense_laplacian(X, 2, 0))


def test_a_shift_keeps_the_ties_of_decimal_data():
    X = np.random.default_rng(0).integers(0, 12, (200, 4))
    for rows in (X / 10, X / 10 + 1e6):
        assert_allclose(cf.knn_laplacian(rows, 5, 0).toarray(), dense_laplacian(X, 5, 0))


def with_sentinels(n, columns):
    X = table(n, 20)[0]
    X[:, :columns][np.random.default_rng(1).random((n, columns)) < 1 / 3] = 999999999
    return X


@pytest.mark.parametrize("columns", [1, 3])
def test_sentinels_change_no_neighbour(columns):
    X = with_sentinels(400, columns)
    assert_allclose(cf.knn_laplacian(X, 3, 0.5).toarray(), dense_laplacian(X, 3, 0.5), atol=1e-12)


@pytest.mark.parametrize("columns", [1, 3])
def test_sentinels_add_little_work(columns, monkeypatch):
    pairs, measure = [], exact_dense.closest

    def counting(X, rows, candidates, k):
        pairs.append(candidates.size)
        return measure(X, rows, candidates, k)

    monkeypatch.setattr(exact_dense, "closest", counting)
    cf.knn_laplacian(with_sentinels(8000, columns))
    assert sum(pairs) < 50 * 8000  # thousands a row if rounding hides the neighbours


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.ma.masked_greater(table()[0], 2), "masked"),
        (np.arange(6).reshape(3, 2).astype("m8[s]"), "timedelta"),
        (np.array([[1.0], [np.datetime64("NaT", "s")]], dtype=object), "NaT"),
    ],
)
def test_what_is_not_a_number_is_named(X, message):
    with pytest.raises(ValueError, match=message):
        cf.knn_laplacian(X)


def test_an_outlier_does_not_switch_the_graph_term_off():
    X = np.random.default_rng(0).normal(size=(60, 3))

    def weight(code):
        problem = cf.CosLapLRProblem(X, X[:, 0] > 0, X_unlabeled=[[code, 0, 0]], lambda_g="scale")
        return problem.lambda_g

    assert weight(1e12) == pytest.approx(weight(999))
    assert weight(999) > 0
