"""With no setting changed, the estimators give a right answer."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss
from sklearn.model_selection import KFold, PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import costfront as cf


def draw(seed, n=2000):
    random = np.random.default_rng(seed)
    y = random.random(n) < 0.1
    X = random.normal(size=(n, 3))
    X[:, 0] += 1.5 * y
    return X, y


X, y = draw(0)
X_NEW, Y_NEW = draw(1, 20_000)
COSTS = cf.Costs(fp=5, fn=40, rp=1, rn=1)
LR = LogisticRegression()


@pytest.mark.parametrize("phi", [0.5, 0.9])
@pytest.mark.parametrize("weights", [None, np.arange(2000) % 4])
def test_the_automatic_ridge_is_that_of_scikit_learn(phi, weights):
    repeats = np.ones(2000) if weights is None else weights
    costs = np.where(y, phi, 1 - phi)
    unit_costs = repeats * costs / np.average(costs, weights=repeats)
    expected = LogisticRegression(tol=1e-12).fit(X, y, sample_weight=unit_costs)
    model = cf.CosLapLR(phi=phi, lambda_g=0).fit(X, y, sample_weight=weights)
    assert_allclose(model.coef_, expected.coef_, atol=1e-6)


def test_weights_that_are_shares_do_not_raise_the_ridge():
    model = cf.CosLapLR().fit(X, y, sample_weight=np.full(2000, 1 / 2000))
    assert_allclose(model.coef_, cf.CosLapLR().fit(X, y).coef_)


@pytest.mark.parametrize("n_labels", [60, 600])
def test_the_kernel_models_risks_beat_the_constant(n_labels):
    model = cf.KernelCosLapLR().fit(X[:n_labels], y[:n_labels], X_unlabeled=X[n_labels:600])
    constant = np.full(len(Y_NEW), y[:n_labels].mean())
    risk = model.predict_risk(X_NEW)
    assert brier_score_loss(Y_NEW, risk) < brier_score_loss(Y_NEW, constant)


RAW = 100 * X[:600] + 1000


@pytest.mark.parametrize("model", [cf.CosLapLR(), cf.KernelCosLapLR()], ids=["linear", "kernel"])
def test_unlabeled_rows_that_missed_the_scaler_are_refused(model):
    pipeline = make_pipeline(StandardScaler(), model)
    with pytest.raises(ValueError, match="NaN or None"):
        pipeline.fit(RAW[:200], y[:200], **{f"{pipeline.steps[1][0]}__X_unlabeled": RAW[200:]})


@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
@pytest.mark.parametrize("factor", [100, 0.001])
def test_a_problem_refuses_them_too_unless_it_has_no_graph(store, factor):
    unlabeled = store(factor * X[200:600])
    with pytest.raises(ValueError, match="another scale"):
        cf.CosLapLRProblem(store(X[:200]), y[:200], X_unlabeled=unlabeled)
    assert cf.CosLapLRProblem(X[:200], y[:200], X_unlabeled=unlabeled, lambda_g=0).lambda_g == 0


@pytest.mark.parametrize("n", [2, 3, 4, 6, 12])
def test_a_few_labels_that_huddle_by_chance_are_no_other_scale(n):
    for seed in range(60):
        rows = np.random.default_rng(seed).lognormal(size=(n + 30, 1))
        problem = cf.CosLapLRProblem(rows[:n], np.arange(n) % 2, X_unlabeled=rows[n:], lambda_g=1)
        assert problem.graph_matrix.shape == (1, 1)


IS_LABELED = np.arange(600) % 3 == 0
WITH_GAPS = {
    "floats": np.where(IS_LABELED, y[:600], np.nan),
    "objects": np.where(IS_LABELED, y[:600], None),
    "list": np.where(IS_LABELED, np.where(y[:600], "detained", "released"), None).tolist(),
    "nullable": pd.Series(y[:600], dtype="boolean").where(IS_LABELED),
}


@pytest.mark.parametrize("labels", WITH_GAPS.values(), ids=list(WITH_GAPS))
@pytest.mark.parametrize("estimator", [cf.CosLapLR, cf.KernelCosLapLR])
def test_rows_without_a_label_are_unlabeled_in_a_pipeline(estimator, labels):
    scaled = StandardScaler().fit_transform(RAW)
    expected = estimator().fit(
        scaled[IS_LABELED], y[:600][IS_LABELED], X_unlabeled=scaled[~IS_LABELED]
    )
    pipeline = make_pipeline(StandardScaler(), estimator()).fit(RAW, labels)
    assert_allclose(pipeline[-1].predict_risk(scaled), expected.predict_risk(scaled))
    assert pipeline.score(RAW, labels) == expected.score(scaled[IS_LABELED], y[:600][IS_LABELED])


@pytest.mark.parametrize("labels", WITH_GAPS.values(), ids=list(WITH_GAPS))
def test_they_reach_a_scorer_that_uses_them_and_are_left_out_of_others(labels):
    rows, known, others = X[:600][IS_LABELED], y[:600][IS_LABELED], X[:600][~IS_LABELED]
    pairs = [
        (cf.MOBAClassifier(cf.CosLapLR()), {"X_unlabeled": others}),
        (cf.MOBAClassifier(LR), {}),
    ]
    for model, params in pairs:
        expected = model.fit(rows, known, **params).score_samples(X)
        assert_allclose(model.fit(X[:600], labels).score_samples(X), expected)
    assert len(cf.MulticlassMOBAClassifier(LR).fit(X[:600], labels).problem_.y) == 50


def test_max_reject_alone_is_the_only_cap():
    rule = cf.MOBAProblem(X[:, 0], y, max_reject=0.4).cheapest(COSTS)
    confusion = rule.evaluate(X[:, 0], y)
    assert confusion.reject_rate == pytest.approx(0.385, abs=5e-4)
    assert confusion.expected_cost(COSTS) == pytest.approx(0.835, abs=5e-4)


@pytest.mark.parametrize(
    ("caps", "expected"),
    [
        ({}, (0.2, 0.2)),
        ({"max_reject_pos": 0.3}, (0.3, 0.2)),
        ({"max_reject": 0.1}, (1, 1)),
        ({"max_reject": 0.1, "max_reject_neg": 0.2}, (1, 0.2)),
    ],
)
def test_a_class_cap_that_is_not_given_is_lifted_by_max_reject(caps, expected):
    problems = [
        cf.MOBAProblem(X[:, 0], y, **caps),
        cf.GroupedMOBAProblem(X[:, 0], y, X[:, 1] > 0, **caps),
        cf.MOBAClassifier(LR, **caps).fit(X, y).problem_,
    ]
    assert {(each.max_reject_pos, each.max_reject_neg) for each in problems} == {expected}


def test_the_same_holds_for_many_classes():
    def caps(**given):
        model = cf.MulticlassMOBAClassifier(LR, **given).fit(X[:200], X[:200].argmax(axis=1))
        return list(model.problem_.max_reject_class.values())

    assert caps() == [0.2] * 3
    assert caps(max_reject=0.1) == [1] * 3
    assert caps(max_reject=0.1, max_reject_class={1: 0.05}) == [1, 0.05, 1]


SHIP = np.arange(1000) // 5
COIN = np.random.default_rng(0).random(200)[SHIP] < 0.5


@pytest.mark.filterwarnings("ignore:The scores rank")
@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("cv", [0.25, 0.6, 4])
def test_no_ship_both_fits_the_scorer_and_chooses_the_thresholds(cv, routing):
    with sklearn.config_context(enable_metadata_routing=routing):
        model = cf.MOBAClassifier(KNeighborsClassifier(3), cv=cv).fit(X[SHIP], COIN, groups=SHIP)
    assert model.front_.confusion.gmean.max() < 0.7
    assert len(model.problem_.y) == pytest.approx(1000 * min(cv, 1), abs=10)


def test_a_splitter_that_ignores_the_groups_is_refused():
    halves = PredefinedSplit(np.arange(1000) % 2 - 1)
    ignoring = list(halves.split())
    with pytest.raises(ValueError, match="both sides"):
        cf.MOBAClassifier(LR, cv=ignoring).fit(X[SHIP], COIN, groups=SHIP)
    with pytest.raises(ValueError, match="both sides"):
        cf.grid_search(X[SHIP], COIN, cv=ignoring, groups=SHIP)


def test_limits_that_one_rule_just_meets_are_met():
    F = cf.MOBAClassifier(LR, algorithm="exact", random_state=2).fit(X, y).front_.F
    fpr, fnr = F[len(F) // 2]
    model = cf.MOBAClassifier(LR, max_fpr=fpr + 1e-9, max_fnr=fnr + 1e-9, random_state=2).fit(X, y)
    confusion = model.rule_.evaluate(model.problem_.scores, model.problem_.y)
    assert (confusion.fpr, confusion.fnr) == (fpr, fnr)


@pytest.mark.parametrize("classifier", [cf.MOBAClassifier, cf.MulticlassMOBAClassifier])
@pytest.mark.parametrize("scorer", [LR, RandomForestClassifier(5)])
def test_two_fits_decide_alike(classifier, scorer):
    first, second = (classifier(scorer).fit(X, y).decide(X_NEW) for _ in range(2))
    assert_array_equal(first, second)


def test_many_classes_are_searched_past_the_exact_limit(monkeypatch):
    monkeypatch.setattr("costfront.moba.multiclass.exact.MAX_ENTRIES", 0)
    model = cf.MulticlassMOBAClassifier(LR).fit(X, y)
    assert model.problem_.pareto_front() is None
    assert 0 < model.front_.confusion.reject_rates.max() <= 0.2


def test_groups_that_mean_nothing_cost_no_more_than_one_pair():
    def cost(by):
        random = np.random.default_rng(0)
        rows, new = (np.c_[each, random.integers(40, size=len(each))] for each in (X, X_NEW))
        model = cf.MOBAClassifier(LR, by=by, select=COSTS).fit(rows, y)
        return -cf.cost_scorer(COSTS)(model, new, Y_NEW)

    assert cost(by=3) == cost(by=None)


def test_with_folds_every_row_chooses_the_thresholds():
    model = cf.MOBAClassifier(LR, cv=KFold(5)).fit(X, y)
    out_of_fold = cross_val_predict(LR, X, y, cv=KFold(5), method="predict_proba")[:, 1]
    assert_array_equal(model.front_.F, cf.MOBAProblem(out_of_fold, y).pareto_front())
    assert_allclose(model.estimator_.coef_, LogisticRegression().fit(X, y).coef_)
    assert len(cf.MOBAClassifier(LR, cv=5).fit(X, y).problem_.y) == 2000
    with pytest.raises(ValueError, match=r"confidence=0\.9"):
        cf.MOBAClassifier(LR, cv=5, confidence=0.9).fit(X, y)
