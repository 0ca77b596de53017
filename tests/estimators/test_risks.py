"""`predict_risk` against the truth, and its held-out scores against refits."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.metrics import balanced_accuracy_score, log_loss
from sklearn.preprocessing import scale

import costfront as cf
from costfront.coslap.solvers import held_out


def rare_events(seed, n=1000, d=20):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n, d))
    truth = expit(1.2 * X[:, 0] - 4)
    return X, random.random(n) < truth, truth


@pytest.fixture(params=["leave-one-out", "folds"])
def method(request, monkeypatch):
    if request.param == "folds":
        monkeypatch.setattr(held_out, "_OPERATIONS_PER_ENTRY", 0)


@pytest.mark.parametrize("settings", [{}, {"l1": 1e-4}, {"bounds": (0, None)}, {"phi": 0.5}])
def test_the_highest_risks_are_near_the_truth(settings, method):
    X_new, _, truth = rare_events(99, 5000)
    said = found = 0
    for seed in range(8):
        risk = cf.CosLapLR(**settings).fit(*rare_events(seed)[:2]).predict_risk(X_new)
        top = risk > np.quantile(risk, 0.95)
        said += risk[top].sum()
        found += truth[top].sum()
    assert said / found == pytest.approx(1, abs=0.25)


def test_the_kernel_s_risks_add_up_to_the_positives():
    said = found = 0
    for seed in range(3):
        data = cf.datasets.make_ships(3000, random_state=seed)
        X = cf.datasets.make_preprocessor().fit_transform(data.X)
        said += cf.KernelCosLapLR().fit(X[::2], data.y[::2]).predict_risk(X[1::2]).sum()
        found += data.y[::2].sum()
    assert said / found == pytest.approx(1, abs=0.1)


def test_wide_noise_gives_about_the_constant_risk():
    X = sparse.random_array((1200, 3000), density=0.01, format="csr", random_state=0) * 10
    y = np.arange(1200) % 5 == 0
    risk = cf.CosLapLR(lambda_g=0).fit(X[:600], y[:600]).predict_risk(X[600:])
    assert log_loss(y[600:], risk) < 1.02 * log_loss(y[600:], np.full(600, 0.2))


@pytest.mark.parametrize("settings", [{}, {"l1": 0.01}, {"fit_intercept": True}])
def test_leave_one_out_is_near_a_refit_without_each_row(settings):
    X, y = np.random.default_rng(0).normal(size=(60, 4)), np.arange(60) % 3 == 0
    X[:, 0] += y

    def fit(weights):
        weights = weights * (np.bincount(y) / np.bincount(y, weights))[y.astype(int)]
        penalties = {"lambda_h": 0.02}
        problem = cf.CosLapLRProblem(
            X, y, sample_weight=weights, phi=0.6, lambda_g=0, **settings | penalties
        )
        return problem, problem.solve("newton")

    refits = [fit(1 - unit)[1] for unit in np.eye(60)]
    exact = np.array([x @ fit.coef + fit.intercept for x, fit in zip(X, refits, strict=True)])
    problem, whole = fit(np.ones(60))
    found = held_out.held_out_scores(problem.program.f, problem.program.vector(whole), np.ones(60))
    seen = X @ whole.coef + whole.intercept
    assert np.abs(found - exact).mean() < 0.1 * np.abs(seen - exact).mean()


@pytest.mark.parametrize("estimator", [cf.CosLapLR, cf.KernelCosLapLR])
@pytest.mark.parametrize("n_positive", [1, 2, 30])
def test_the_risks_keep_the_order_of_the_scores_even_of_noise(estimator, n_positive, method):
    X = np.random.default_rng(0).normal(size=(100, 3))
    model = estimator().fit(X, np.arange(100) < n_positive)
    assert_array_equal(model.predict_risk(X).argsort(), model.decision_function(X).argsort())


def test_the_order_of_the_training_rows_plays_no_part(method):
    X, y, _ = rare_events(0)
    risks = [cf.CosLapLR().fit(X[::step], y[::step]).predict_risk(X) for step in (1, -1)]
    assert_allclose(*risks, rtol=1e-6)


def test_weights_count_as_repeats():
    X, y, _ = rare_events(0, 500, 3)
    weights = np.arange(500) % 4
    weighted = cf.CosLapLR(lambda_g=0).fit(X, y, weights)
    repeated = cf.CosLapLR(lambda_g=0).fit(X.repeat(weights, axis=0), y.repeat(weights))
    assert_allclose(weighted.predict_risk(X), repeated.predict_risk(X), rtol=1e-5)


def test_without_calibration_only_the_lean_of_phi_is_undone():
    X, y, _ = rare_events(0)
    model = cf.CosLapLR(phi=0.9, calibrate=False).fit(X, y)
    assert_allclose(model.predict_risk(X), expit(model.decision_function(X) - np.log(9)))


def test_the_kernel_divides_the_classes_with_ten_labels_and_phi_moves_the_cut():
    X, y = load_breast_cancer(return_X_y=True)
    X = scale(X)

    def predictions(seed, **settings):
        order = np.random.default_rng(seed).permutation(len(y))
        shown = np.concatenate([order[y[order] == label][:5] for label in (0, 1)])
        labels = np.where(np.isin(np.arange(len(y)), shown), y, np.nan)
        return cf.KernelCosLapLR(**settings).fit(X, labels).predict(X)

    assert np.mean([balanced_accuracy_score(y, predictions(seed)) for seed in range(5)]) > 0.85
    low, even, high = (predictions(0, phi=phi).mean() for phi in (0.3, 0.5, 0.7))
    assert low < even < high


def test_the_graph_is_strong_where_the_labels_speak_for_it():
    def ratio_to_scale(X, y):
        shown = np.concatenate([np.flatnonzero(y == label)[:20] for label in (0, 1)])
        labels = np.where(np.isin(np.arange(len(y)), shown), y, np.nan)
        model = cf.KernelCosLapLR(n_components=200).fit(X, labels)
        same = {"kernel_gamma": model.kernel_gamma_, "lambda_h": model.lambda_h_}
        scaled = cf.KernelCosLapLR(n_components=200, lambda_g="scale", **same).fit(X, labels)
        return model.lambda_g_ / scaled.lambda_g_

    X, digits = load_digits(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(X))
    assert ratio_to_scale(X[order], digits[order] % 2) == pytest.approx(100 * 1757 / 40**3)
    cloud = np.random.default_rng(0).normal(size=(1000, 8))
    assert ratio_to_scale(cloud, cloud[:, 0] > 0) == pytest.approx(0.01)
