import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pymoo.algorithms.moo.nsga2 import NSGA2
from sklearn.feature_selection import RFE
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import costfront as cf

codes = np.arange(180) % 3
X = np.random.default_rng(0).normal(1.3 * np.eye(3)[codes])
y = np.take(["tug", "ferry", "barge"], codes)


def moba(scorer, **settings):
    return cf.MulticlassMOBAClassifier(
        scorer, **{"algorithm": "exact", "random_state": 0} | settings
    )


def test_the_thresholds_come_from_the_held_out_rows_within_the_caps():
    caps = {"max_reject_class": {"tug": 0.1, "ferry": 0.3, "barge": 0.3}, "max_reject": 0.15}
    split = PredefinedSplit(np.where(np.arange(180) < 90, -1, 0))
    model = moba(LogisticRegression(), cv=split, **caps).fit(X, y)
    scores = LogisticRegression().fit(X[:90], y[:90]).predict_proba(X[90:])
    front = cf.MulticlassMOBAProblem(scores, y[90:], **caps).exact_front()
    assert_array_equal(model.decide(X[90:]), front.best("balanced_accuracy").decide(scores))
    rejected = model.decide(X[90:]) == -1
    assert 0 < rejected.mean() <= 0.15
    assert rejected[y[90:] == "tug"].mean() <= 0.1
    assert_array_equal(model.reselect("f1").decide(X[90:]), front.best("f1").decide(scores))


@pytest.mark.parametrize("scorer", [LogisticRegression(), RidgeClassifier()])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_predict_is_the_scorers_and_agrees_with_decide(scorer, n_classes):
    rows, labels = X[codes < n_classes], y[codes < n_classes]
    frozen = FrozenEstimator(scorer.fit(rows, labels))
    model = pickle.loads(pickle.dumps(moba(frozen, cv="prefit").fit(rows, labels)))
    decisions = model.decide(X)
    assert set(decisions) == set(range(-1, n_classes))
    assert_array_equal(model.predict(X), scorer.predict(X))
    assert_array_equal(model.predict(X)[decisions >= 0], model.classes_[decisions[decisions >= 0]])


def test_the_same_seed_gives_the_same_rule():
    model = moba(LogisticRegression(), algorithm=NSGA2(4))
    assert model.fit(X, y).rule_ == model.fit(X, y).rule_


@pytest.mark.parametrize(
    ("scorer", "labels", "message"),
    [
        (make_pipeline(SVC(decision_function_shape="ovo")), y, "pairs of classes"),
        (LogisticRegression(), np.r_[["raft"], y[1:]], "'raft' has 1 examples"),
        (RFE(SVC(kernel="linear", decision_function_shape="ovo")), y, "pairs of classes"),
        (FrozenEstimator(LogisticRegression().fit(X, codes)), y, "Spell the labels"),
    ],
)
def test_refusals(scorer, labels, message):
    with pytest.raises(ValueError, match=message):
        moba(scorer).fit(X, labels)
