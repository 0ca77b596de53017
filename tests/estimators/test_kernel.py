import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from sklearn.datasets import make_moons

import costfront as cf

ROWS, LABELS = make_moons(200, noise=0.07, random_state=0)
X, y, U = ROWS[:6], LABELS[:6], ROWS[6:]
NEW, TRUTH = make_moons(200, noise=0.07, random_state=1)


def fit(rows=X, unlabeled=U, **settings):
    return cf.KernelCosLapLR(**settings).fit(rows, y, X_unlabeled=unlabeled)


def test_the_graph_finds_the_moons():
    assert fit().score(NEW, TRUTH) > 0.97 > 0.9 > fit(lambda_g=0).score(NEW, TRUTH)


@pytest.mark.parametrize(("kernel", "metric"), [("rbf", "sqeuclidean"), ("laplacian", "cityblock")])
def test_with_every_row_a_landmark_it_is_the_exact_kernel_model(kernel, metric):
    nodes, weights = ROWS[:20], np.arange(1.0, 7)
    K = np.exp(-4 * cdist(nodes, nodes, metric))
    penalty = 0.01 * K + 0.02 * K @ cf.knn_laplacian(nodes, 3, 0.7).toarray() @ K
    cost = np.where(y, 0.7, 0.3) * weights / weights.sum()

    def objective(v):
        margins = (2 * y - 1) * (K[:6] @ v[:-1] + v[-1])
        return cost @ np.logaddexp(0, -margins) + v[:-1] @ penalty @ v[:-1]

    best = minimize(objective, np.zeros(21), jac="3-point", tol=1e-10)
    model = cf.KernelCosLapLR(
        kernel, kernel_gamma=4, phi=0.7, lambda_h=0.01, lambda_g=0.02, n_neighbors=3, gamma=0.7
    )
    model.set_params(pos_label=1).fit(X, y, weights, X_unlabeled=nodes[6:])
    assert model.solution_.objective == pytest.approx(best.fun, rel=1e-6)
    expected = np.exp(-4 * cdist(NEW, nodes, metric)) @ best.x[:-1] + best.x[-1]
    cut = model.solution_.intercept - model.intercept_[0]
    assert_allclose(model.decision_function(NEW), expected - cut, atol=2e-3)


@pytest.mark.parametrize(("scale", "shift"), [(1e-6, 0), (1e6, 0), (1, 1e7)])
def test_the_defaults_follow_the_units(scale, shift):
    moved = fit(scale * X + shift, scale * U + shift)
    assert_allclose(moved.predict_risk(scale * NEW + shift), fit().predict_risk(NEW), atol=1e-3)


@pytest.mark.parametrize("kernel", ["rbf", "laplacian"])
def test_sparse_and_dense_agree(kernel):
    dense, thin = fit(kernel=kernel), fit(sparse.csr_array(X), kernel=kernel)
    for model, rows in [(thin, NEW), (dense, sparse.coo_matrix(NEW))]:
        assert_allclose(model.predict_risk(rows), dense.predict_risk(NEW), atol=1e-3)


def test_unlabeled_columns_are_matched_by_name():
    frame, rest = (pd.DataFrame(rows, columns=["a", "b"]) for rows in (X, U))
    assert_allclose(fit(frame, rest[["b", "a"]]).landmarks_, ROWS)


def test_the_seed_picks_the_landmarks_and_leaves_the_global_state():
    before = pickle.dumps(np.random.get_state())  # noqa: NPY002
    a, b, c, _ = (fit(n_components=30, random_state=seed) for seed in (0, 0, 1, None))
    assert_array_equal(a.coef_, b.coef_)
    assert not np.array_equal(a.landmarks_, c.landmarks_)
    assert pickle.dumps(np.random.get_state()) == before  # noqa: NPY002


def test_repeated_rows_give_their_share_of_positives():
    rows, labels = np.repeat([[0.0], [1.0]], 20, axis=0), np.repeat([0, 1, 0, 1], [15, 5, 4, 16])
    model = cf.KernelCosLapLR(phi=0.8, lambda_h=1e-8, calibrate=False).fit(rows, labels)
    assert_allclose(model.predict_risk([[0], [1]]), [0.25, 0.8], atol=1e-3)


def test_a_pickle_is_versioned_and_holds_no_scikit_learn_object():
    model = fit(n_components=30)
    stored = pickle.dumps(model)
    assert b"sklearn" not in stored
    assert_array_equal(pickle.loads(stored).predict_risk(NEW), model.predict_risk(NEW))
    with pytest.raises(ValueError, match="Upgrade"):
        cf.KernelCosLapLR().__setstate__(model.__getstate__() | {"version": 99})


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("kernel", "poly"),
        ("kernel_gamma", 0),
        ("gamma", "scale"),
        ("lambda_g", -1),
        ("lambda_h", 0),
        ("n_components", 0.5),
        ("n_neighbors", 0),
    ],
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        fit(**{name: value})


def test_too_many_features_are_refused():
    with pytest.raises(cf.TooLargeError, match="Lower n_components"):
        fit(unlabeled=np.zeros((500_000, 2)))


@pytest.mark.parametrize("kernel", ["rbf", "laplacian"])
@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
@pytest.mark.parametrize("n_coded", [1, 60])
def test_how_far_the_outliers_lie_changes_nothing(kernel, store, n_coded):
    def scores(code):
        rows = store(np.vstack([ROWS, np.c_[np.full(n_coded, code), ROWS[:n_coded, 1]]]))
        model = cf.KernelCosLapLR(kernel).fit(rows, np.r_[LABELS, LABELS[:n_coded]])
        assert model.score(rows[:200], LABELS) > 0.99
        return model.decision_function(rows)

    assert_allclose(scores(99999999), scores(999), atol=1e-3)


def test_sparse_rows_far_from_the_origin():
    model = fit(sparse.csr_array(X + 1e8), sparse.csr_array(U + 1e8))
    assert_allclose(model.decision_function(NEW + 1e8), fit().decision_function(NEW), atol=1e-3)
