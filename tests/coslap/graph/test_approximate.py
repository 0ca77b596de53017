"""The graph that a transformer proposes."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import config_context
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsTransformer, RadiusNeighborsTransformer, kneighbors_graph
from sklearn.preprocessing import FunctionTransformer

import costfront as cf

from oracles import dense_laplacian, table


def proposing(change):
    search = KNeighborsTransformer(n_neighbors=7)
    return FunctionTransformer(lambda X: change(search.fit_transform(X)))


def listed_twice(graph):
    links = graph.tocoo()
    return sparse.coo_array((np.tile(links.data, 2), np.tile([links.row, links.col], 2)))


@pytest.mark.parametrize(
    "neighbors",
    [
        KNeighborsTransformer(n_neighbors=4),
        KNeighborsTransformer(n_neighbors=9, mode="connectivity"),
        RadiusNeighborsTransformer(radius=6),
        proposing(lambda graph: graph.astype(np.float32).tocoo()),
        proposing(lambda graph: graph.tocsc() * 0),
        proposing(listed_twice),
        FunctionTransformer(lambda X: kneighbors_graph(X, 4)),  # no row is its own neighbour
    ],
)
def test_true_proposals_give_the_exact_graph(neighbors):
    X = table()[0]
    with config_context(transform_output="pandas"):
        L = cf.knn_laplacian(X, 4, neighbors=neighbors)
    assert_allclose(L.toarray(), dense_laplacian(X, 4, 0.5), atol=1e-13)


def test_only_proposed_rows_are_joined_and_repeated_ones_weigh_1():
    ring = sparse.csr_array((np.zeros(4), ([0, 1, 2, 3], [1, 2, 3, 0])))
    L = cf.knn_laplacian([[0], [0], [1], [3]], 1, 1, neighbors=FunctionTransformer(lambda _: ring))
    assert_allclose(-L.toarray()[np.triu_indices(4, 1)], np.exp([0, -np.inf, -3, -1, -np.inf, -2]))


def test_the_estimator_fits_a_copy_of_the_transformer():
    (X, y, _), neighbors = table(), KNeighborsTransformer(n_neighbors=5, metric="manhattan")
    before = dict(vars(neighbors))
    model = cf.CosLapLR(neighbors=neighbors, solver="newton").fit(X, y)
    assert vars(neighbors) == before
    own = cf.CosLapLRProblem(
        X,
        y,
        laplacian=cf.knn_laplacian(X, neighbors=neighbors),
        fit_intercept=True,
        lambda_h="auto",
    )
    assert_allclose(pickle.loads(pickle.dumps(model)).coef_[0], own.solve("newton").coef)
    assert not np.allclose(model.coef_, cf.CosLapLR(solver="newton").fit(X, y).coef_)


@pytest.mark.parametrize(
    ("neighbors", "message"),
    [
        (5, "n_neighbors"),
        (KNeighborsTransformer, "transformer object"),
        (KNeighborsTransformer(n_neighbors=3), "n_neighbors=5 or more"),
        (KNeighborsTransformer(mode="connectivity"), "row 0 has 4 besides itself"),
        (proposing(lambda graph: sparse.diags_array(np.arange(60.0)) @ graph), "1 of 60 rows"),
        (proposing(lambda graph: graph[:-1]), r"shape \(59, 60\)"),
        (PCA(2), "must return a sparse matrix"),
    ],
)
def test_a_bad_transformer_is_named(neighbors, message):
    with pytest.raises((TypeError, ValueError), match=message):
        cf.CosLapLRProblem(*table()[:2], neighbors=neighbors)


def test_pynndescent_finds_nearly_the_exact_graph_without_the_global_seed():
    search = pytest.importorskip("pynndescent").PyNNDescentTransformer(n_neighbors=15, n_jobs=1)
    X, state = table(1000, 6)[0], pickle.dumps(np.random.get_state())  # noqa: NPY002
    exact, found = cf.knn_laplacian(X, gamma=0), cf.knn_laplacian(X, gamma=0, neighbors=search)
    assert (exact != found).nnz < 0.02 * exact.nnz
    assert search.random_state is None
    assert pickle.dumps(np.random.get_state()) == state  # noqa: NPY002


def search_in_float32(X):
    rows = sparse.csr_array(X).toarray().astype(np.float32)
    squared = ((rows[:, None] - rows) ** 2).sum(axis=2)
    return sparse.csr_array(squared.argsort().argsort() < 8, dtype=np.float32)


@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
@pytest.mark.parametrize(("shift", "scale"), [(1e8, 1), (0, 1e30), (0, 1e-30), (-1e9, 1e25)])
def test_a_float32_search_finds_the_edges_at_any_shift_and_scale(store, shift, scale):
    X = table()[0]
    neighbors = FunctionTransformer(search_in_float32)
    L = cf.knn_laplacian(store((X + shift) * scale), 4, 0, neighbors=neighbors)
    assert_allclose(L.toarray(), dense_laplacian(X, 4, 0))


def test_clusters_that_float32_blurs_are_refused():
    X = table()[0]
    X[:20] += 1e9
    with pytest.raises(ValueError, match="float32"):
        cf.knn_laplacian(X, neighbors=FunctionTransformer(search_in_float32))
