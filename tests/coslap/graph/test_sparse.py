"""The graph of sparse rows."""

import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.neighbors import KNeighborsTransformer, kneighbors_graph
from sklearn.preprocessing import normalize

import costfront as cf
from costfront.coslap.graph.neighbors import exact_sparse

from oracles import dense_laplacian, table

shapes = st.tuples(st.integers(1, 40), st.integers(1, 12))
tied_rows = arrays(float, shapes, elements=st.integers(-2, 2), fill=st.just(0.0))


def scattered(n, d, per_row, values=None):
    random = np.random.default_rng(0)
    places = np.repeat(np.arange(n), per_row), random.integers(0, d, n * per_row)
    data = random.choice(values, n * per_row) if values else random.normal(size=n * per_row)
    return sparse.coo_array((data.astype(float), places), shape=(n, d)).tocsr()  # sums repeats


@given(tied_rows, st.integers(1, 8))
def test_sparse_rows_give_the_dense_definition_with_ties(X, k):
    L = cf.knn_laplacian(sparse.csr_array(X), k, 0.7)
    assert_allclose(L.toarray(), dense_laplacian(X, k, 0.7), atol=1e-12)


@pytest.mark.parametrize(
    "X",
    [
        scattered(1200, 60, 4),
        scattered(500, 300, 2, [-1, 0, 1]),  # with stored zeros
        scattered(500, 30, 5, [0.1, 0.2, -0.3]),
        normalize(scattered(400, 900, 3)),
        sparse.hstack([scattered(300, 40, 3), 1e9 + scattered(300, 1, 1).toarray()]),
        sparse.hstack([scattered(300, 40, 3), scattered(300, 1, 1, [0, 0, 999999999])]),
        1e-170 * scattered(100, 20, 2),
        1e90 * scattered(100, 20, 2),
        sparse.csr_array((9, 4)),
    ],
    ids=["blocks", "ties", "decimals", "unit", "offset", "sentinel", "tiny", "huge", "empty"],
)
def test_sparse_and_dense_searches_agree(X):
    assert (cf.knn_laplacian(X, 4, 0) != cf.knn_laplacian(X.toarray(), 4, 0)).nnz == 0


def test_unsorted_and_split_entries_are_read_and_left_alone():
    X = sparse.csr_array(([1.0, 2, 1, 2, 2, 0, 5], [1, 0, 1, 0, 1, 0, 1], [0, 3, 5, 6, 7]))
    assert_allclose(cf.knn_laplacian(X, 1).toarray(), dense_laplacian(X.toarray(), 1, 0.5))
    assert_array_equal(X.indices, [1, 0, 1, 0, 1, 0, 1])


def test_100_000_features_stay_sparse():
    X = scattered(3000, 100_000, 20)  # 2.4 GB if dense
    tracemalloc.start()
    problem = cf.CosLapLRProblem(X[:2000], np.arange(2000) % 2, X_unlabeled=X[2000:])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6
    W = kneighbors_graph(X, 5, mode="distance")
    W.data = np.exp(-0.5 * W.data)
    v = np.random.default_rng(0).normal(size=100_000)
    expected = X.T @ (sparse.csgraph.laplacian(W.maximum(W.T)) @ (X @ v))
    assert_allclose(problem.graph_matrix @ v, expected, atol=1e-9)


def test_rows_that_share_no_column_add_little_work(monkeypatch):
    pairs, measure = [], exact_sparse.closest

    def counting(X, rows, candidates, k):
        pairs.append(candidates.size)
        return measure(X, rows, candidates, k)

    monkeypatch.setattr(exact_sparse, "closest", counting)
    cf.knn_laplacian(sparse.eye_array(2000))
    assert sum(pairs) < 20 * 2000  # all pairs tie


@pytest.mark.parametrize("neighbors", [None, KNeighborsTransformer(n_neighbors=8)])
@pytest.mark.parametrize("labeled", [np.array, sparse.csr_matrix])
@pytest.mark.parametrize("unlabeled", [np.array, sparse.coo_array])
def test_every_mix_gives_one_graph_and_pickles(labeled, unlabeled, neighbors):
    nodes, y = table(90)[0], np.arange(60) % 2
    rows = {"X": labeled(nodes[:60]), "y": y, "X_unlabeled": unlabeled(nodes[60:])}
    for lambda_g in (0, 1):  # before the search, and after it
        problem = cf.CosLapLRProblem(**rows, neighbors=neighbors, lambda_g=lambda_g)
        matrix = pickle.loads(pickle.dumps(problem)).replace(lambda_g=1).graph_matrix
        assert_allclose(matrix, nodes.T @ dense_laplacian(nodes, 5, 0.5) @ nodes, atol=1e-10)


def test_the_limits_refuse_before_any_search(monkeypatch):
    monkeypatch.delattr("costfront.coslap.graph.edges.nearest_neighbors")
    monkeypatch.delattr("costfront.coslap.graph.edges.proposed_neighbors")
    with pytest.raises(cf.TooLargeError, match=r"limit is 500,000 rows.*neighbors="):
        cf.knn_laplacian(sparse.eye_array(500_001))
    for neighbors in (None, KNeighborsTransformer()):
        with pytest.raises(cf.TooLargeError, match="limit is 100,000,000"):
            cf.knn_laplacian(np.zeros((100_001, 1)), 1000, neighbors=neighbors)
    with pytest.raises(ValueError, match="limit is 10,000,000"):
        cf.knn_laplacian(sparse.csr_array((3, 10**7 + 1)))
