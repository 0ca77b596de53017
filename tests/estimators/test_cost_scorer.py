import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import costfront as cf

# Each price is a digit of its own, so a total shows how often each outcome was counted.
DIGITS = cf.Costs(tp=1, rp=10, fn=100, fp=1000, rn=10_000, tn=100_000)
SAID = np.repeat([1, 0, -1, 1, 0, -1], [1, 2, 3, 4, 5, 6])
POSITIVE = np.arange(21) < 6

COSTS = cf.Costs(fp=1, fn=3, rp=0.1, rn=0.1)
Y = np.arange(400) % 3 == 0
X = np.random.default_rng(0).normal(1.5 * Y)[:, None]


class Echo:
    """Decides whatever X says."""

    def __init__(self, **attributes):
        vars(self).update(attributes)

    def decide(self, X):
        return X


def abstainer(**options):
    options |= {"max_reject_pos": 1, "max_reject_neg": 1, "algorithm": "exact", "random_state": 0}
    return cf.MOBAClassifier(LogisticRegression(), select=COSTS, **options)


def cost_of_rule(model, X, y):
    return model.rule_.evaluate(model.score_samples(X), y).expected_cost(COSTS)


def test_each_outcome_has_its_own_price():
    assert cf.cost_scorer(DIGITS)(Echo(), SAID, POSITIVE) == pytest.approx(-654_321 / 21, abs=1e-8)


def test_weights_count_as_repeats():
    said, y = [1, 0, -1, 1, 0, -1], [1, 1, 1, 0, 0, 0]
    score = cf.cost_scorer(DIGITS)(Echo(), said, y, sample_weight=[6, 5, 4, 3, 2, 1])
    assert score == pytest.approx(-123_456 / 21, abs=1e-8)


@pytest.mark.parametrize(("positive", "negative"), [("bad", "good"), (1, 2), (2, 1)])
def test_the_positive_class_is_the_classifiers(positive, negative):
    model = Echo(classes_=sorted([positive, negative]), pos_label_=positive)
    score = cf.cost_scorer(DIGITS)(model, SAID, np.where(POSITIVE, positive, negative))
    assert score == pytest.approx(-654_321 / 21, abs=1e-8)


def test_a_fold_may_lack_a_class():
    score = cf.cost_scorer(DIGITS)(Echo(classes_=[0, 1]), [1, -1], [0, 0])
    assert score == -101_000 / 2


@pytest.mark.parametrize("pos_label", ["bad", "minority"])
def test_it_agrees_with_the_rules_own_cost(pos_label):
    y = np.where(Y, "bad", "good")
    model = abstainer(max_reject=0.3, pos_label=pos_label).fit(X, y)
    assert set(model.decide(X)) == {-1, 0, 1}
    assert cf.cost_scorer(COSTS)(model, X, y) == pytest.approx(-cost_of_rule(model, X, y))


def test_a_pipelines_steps_are_applied():
    flip = FunctionTransformer(np.negative)
    pipeline = make_pipeline(flip, make_pipeline(abstainer(max_reject=0.3))).fit(X, Y)
    expected = -cost_of_rule(pipeline[-1][-1], -X, Y)
    assert cf.cost_scorer(COSTS)(pipeline, X, Y) == pytest.approx(expected)


def test_a_search_tells_caps_apart_and_can_be_stored():
    caps, folds = [0, 0.2, 0.5], StratifiedKFold(2)
    search = GridSearchCV(
        abstainer(), {"max_reject": caps}, scoring=cf.cost_scorer(COSTS), cv=folds
    ).fit(X, Y)
    by_hand = [
        [cost_of_rule(abstainer(max_reject=cap).fit(X[a], Y[a]), X[b], Y[b]) for cap in caps]
        for a, b in folds.split(X, Y)
    ]
    assert search.cv_results_["mean_test_score"] == pytest.approx(-np.mean(by_hand, axis=0))
    assert search.best_params_ == {"max_reject": 0.5}  # a review is far cheaper than an error

    stored, expected = (
        pickle.loads(pickle.dumps(search)),
        cost_of_rule(search.best_estimator_, X, Y),
    )
    assert stored.score(X, Y) == pytest.approx(-expected)
    assert cf.cost_scorer(COSTS)(stored, X, Y) == pytest.approx(-expected)


def test_costs_must_be_named():
    with pytest.raises(TypeError, match=r"costfront\.Costs"):
        cf.cost_scorer((1, 5, 0.2, 0.2))


def test_a_classifier_that_cannot_abstain_is_told_the_remedy():
    with pytest.raises(TypeError, match=r"LogisticRegression has no method decide.*MOBAClassifier"):
        cf.cost_scorer(COSTS)(LogisticRegression().fit(X, Y), X, Y)


def test_class_indices_are_not_read_as_decisions():
    # With two classes its 0, 1 and -1 look valid, but mean negative, positive and reject.
    model = cf.MulticlassMOBAClassifier(LogisticRegression(), algorithm="exact", random_state=0)
    with pytest.raises(TypeError, match="a positive and a negative class"):
        cf.cost_scorer(COSTS)(model.fit(X, Y), X, Y)


@pytest.mark.parametrize(
    ("said", "y", "message"),
    [
        ([1, 2], [0, 1], r"\+1, -1 or 0"),
        ([[1], [0]], [0, 1], r"\+1, -1 or 0"),
        ([1, 0], [0, 7], "7"),
        ([1, 0], [0, 1, 1], "3"),
    ],
)
def test_bad_decisions_and_labels_are_refused(said, y, message):
    with pytest.raises(ValueError, match=message):
        cf.cost_scorer(COSTS)(Echo(classes_=[0, 1]), said, y)


@pytest.mark.parametrize("weights", [[1, np.nan], [1, -2], [0, 0], [1, 1, 1]])
def test_bad_weights_are_refused(weights):
    with pytest.raises(ValueError, match="sample_weight"):
        cf.cost_scorer(COSTS)(Echo(), [1, 0], [0, 1], sample_weight=weights)


def test_labels_in_another_order_are_refused():
    with pytest.raises(ValueError, match="order"):
        cf.cost_scorer(COSTS)(Echo(), pd.Series([1, 0]), pd.Series([0, 1], index=[1, 0]))
