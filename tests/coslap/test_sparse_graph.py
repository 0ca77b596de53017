"""The graph of sparse rows, and the graph that a transformer proposes."""

import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import config_context
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsTransformer, RadiusNeighborsTransformer, kneighbors_graph
from sklearn.preprocessing import FunctionTransformer, normalize

import costfront as cf
from costfront.coslap.graph.neighbors import sparse as sparse_neighbors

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
    pairs, measure = [], sparse_neighbors.closest

    def counting(X, rows, candidates, k):
        pairs.append(candidates.size)
        return measure(X, rows, candidates, k)

    monkeypatch.setattr(sparse_neighbors, "closest", counting)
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
        X, y, laplacian=cf.knn_laplacian(X, neighbors=neighbors), fit_intercept=True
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


def test_the_limits_refuse_before_any_search(monkeypatch):
    monkeypatch.delattr("costfront.coslap.graph.edges.nearest_neighbors")
    monkeypatch.delattr("costfront.coslap.graph.edges.proposed_neighbors")
    with pytest.raises(ValueError, match=r"limit is 500,000 rows.*neighbors="):
        cf.knn_laplacian(sparse.eye_array(500_001))
    for neighbors in (None, KNeighborsTransformer()):
        with pytest.raises(ValueError, match="limit is 100,000,000"):
            cf.knn_laplacian(np.zeros((100_001, 1)), 1000, neighbors=neighbors)
    with pytest.raises(ValueError, match="limit is 10,000,000"):
        cf.knn_laplacian(sparse.csr_array((3, 10**7 + 1)))


def test_pynndescent_finds_nearly_the_exact_graph_without_the_global_seed():
    search = pytest.importorskip("pynndescent").PyNNDescentTransformer(n_neighbors=15, n_jobs=1)
    X, state = table(1000, 6)[0], pickle.dumps(np.random.get_state())  # noqa: NPY002
    exact, found = cf.knn_laplacian(X, gamma=0), cf.knn_laplacian(X, gamma=0, neighbors=search)
    assert (exact != found).nnz < 0.02 * exact.nnz
    assert search.random_state is None
    assert pickle.dumps(np.random.get_state()) == state  # noqa: NPY002
