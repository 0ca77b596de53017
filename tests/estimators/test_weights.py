"""A weight counts as repeats, or reaches the scorer alone."""

import pickle

import numpy as np
import pytest
import sklearn
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, PredefinedSplit, cross_validate
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

import costfront as cf

random = np.random.default_rng(0)
X = np.column_stack([random.normal(size=(200, 2)), random.integers(2, size=200)])
signal = X[:, 0] + 0.5 * random.normal(size=200)
KEPT = random.random(200) < 0.6
UNEQUAL = random.uniform(1, 5, 200)
COSTS = cf.Costs(fp=1, fn=3, rp=0.4, rn=0.4)

KINDS = {
    "binary": (cf.MOBAClassifier, {}, signal > 0),
    "by": (cf.MOBAClassifier, {"by": 2}, signal > 0),
    # The positives are the rarer class only once the rows of weight 0 are left out.
    "minority": (cf.MOBAClassifier, {"pos_label": "minority"}, (signal > 0.3) | ~KEPT),
    "multiclass": (cf.MulticlassMOBAClassifier, {}, np.digitize(signal, [-0.5, 0.5])),
}


def scaled(model):
    return Pipeline([("scale", StandardScaler()), ("model", model)])


@pytest.fixture(params=["plain", "step", "routed", "alias", "prefit"])
def route(request):
    with sklearn.config_context(enable_metadata_routing=request.param in ("routed", "alias")):
        yield request.param


def build(kind, route):
    """A classifier, its labels, and the name under which it takes weights."""
    classifier, settings, y = KINDS[kind]
    scorer, name, cv = LogisticRegression(), "sample_weight", 0.5
    if route == "step":
        scorer, name = scaled(scorer), "model__sample_weight"
    elif route == "routed":
        scorer.set_fit_request(sample_weight=True)
    elif route == "alias":
        scorer, name = scaled(scorer.set_fit_request(sample_weight="exposure")), "exposure"
        scorer[0].set_fit_request(sample_weight=False)
    elif route == "prefit":
        scorer, cv = scorer.fit(X, y), "prefit"
    return classifier(scorer, cv=cv, algorithm="exact", random_state=0, **settings), y, name


@pytest.mark.parametrize("kind", KINDS)
def test_a_row_of_weight_0_is_as_good_as_absent(kind, route):
    model, y, name = build(kind, route)
    expected = model.fit(X[KEPT], y[KEPT]).front_.thresholds
    assert model.fit(X, y, **{name: KEPT * 1.0}).front_.thresholds == pytest.approx(expected)


@pytest.mark.parametrize("kind", ["binary", "multiclass"])
def test_a_fraction_is_refused_unless_it_is_for_the_scorer_alone(kind, route):
    model, y, name = build(kind, route)
    if route != "alias":
        with pytest.raises(ValueError, match=f"estimator__{name}"):
            model.fit(X, y, **{name: UNEQUAL})
        name = f"estimator__{name}"
    if route in ("plain", "step", "routed", "alias"):
        unweighted = model.fit(X, y).score_samples(X)
        assert model.fit(X, y, **{name: UNEQUAL}).score_samples(X) != pytest.approx(unweighted)
        assert len(model.problem_.y) == 100


@pytest.mark.parametrize("kind", KINDS)
def test_whole_weights_are_repeats(kind):
    model, y, _ = build(kind, "prefit")
    repeats = np.where(abs(X[:, 0] - 0.7) < 0.5, 5, 1)
    if kind == "minority":  # which goes by the rows
        model.set_params(pos_label=False)
    expected = model.fit(X.repeat(repeats, axis=0), y.repeat(repeats)).rule_
    assert model.fit(X, y, sample_weight=repeats).rule_ == expected
    with pytest.raises(cf.TooLargeError, match="sample_weight"):
        model.fit(X, y, sample_weight=repeats * 1e9)


def test_a_frozen_scorer_takes_weights_with_routing_as_without():
    model, y, _ = build("binary", "prefit")
    model.set_params(estimator=FrozenEstimator(model.estimator), cv=0.5)
    expected = model.fit(X, y, sample_weight=UNEQUAL.round()).rule_
    with sklearn.config_context(enable_metadata_routing=True):
        assert model.fit(X, y, sample_weight=UNEQUAL.round()).rule_ == expected


def test_weightless_rows_do_not_outvote_the_others():
    rows, y = [[0], [1], [2], [3]] * 20 + [[2]] * 80, [0, 0, 1, 1] * 20 + [0] * 80
    model = cf.MOBAClassifier(
        LogisticRegression(), select="accuracy", algorithm="exact", cv=0.5, random_state=0
    )
    model.fit(rows, y, sample_weight=[1] * 80 + [0] * 80)
    assert model.predict(rows[:4]).tolist() == [0, 0, 1, 1]


def test_a_splitter_keeps_its_positions():
    model, y, _ = build("binary", "plain")
    fold = np.where(np.arange(200) < 90, -1, 0)
    expected = model.set_params(cv=PredefinedSplit(fold[KEPT])).fit(X[KEPT], y[KEPT]).rule_
    rule = model.set_params(cv=PredefinedSplit(fold)).fit(X, y, sample_weight=KEPT).rule_
    assert (rule.t1, rule.t2) == pytest.approx((expected.t1, expected.t2))


@pytest.mark.parametrize("weights", [signal > 0, np.ones(7), np.where(KEPT, 1, np.nan), 0])
def test_bad_weights_are_refused(weights):
    model, y, _ = build("binary", "prefit")
    with pytest.raises(ValueError, match="sample_weight"):
        model.fit(X, y, sample_weight=weights)


class Fixed(LogisticRegression):
    def decide(self, X):
        return np.sign(X[:, 0]).astype(int)


SPLIT = [(np.arange(100), np.arange(100, 200))]
PAID = (1 * ((X[:, 0] > 0) & (signal <= 0)) + 3 * ((X[:, 0] < 0) & (signal > 0)))[100:]
WEIGHTED = -np.average(PAID, weights=UNEQUAL[100:])


def test_the_cost_scorer_takes_routed_weights_on_request():
    def score(scorer, name="sample_weight"):
        model = Fixed().set_fit_request(sample_weight=name)
        params = {name: UNEQUAL}
        result = cross_validate(model, X, signal > 0, cv=SPLIT, scoring=scorer, params=params)
        return result["test_score"][0]

    scorer = cf.cost_scorer(COSTS)
    with pytest.raises(RuntimeError, match="enable_metadata_routing"):
        scorer.set_score_request(sample_weight=True)
    with sklearn.config_context(enable_metadata_routing=True):
        with pytest.raises(UnsetMetadataPassedError):
            score(scorer)
        scorer.set_score_request(sample_weight=True)
        assert score(pickle.loads(pickle.dumps(scorer))) == pytest.approx(WEIGHTED)
        assert score(scorer.set_score_request(sample_weight="w"), "w") == pytest.approx(WEIGHTED)
        assert score(scorer.set_score_request(sample_weight=False)) == pytest.approx(-PAID.mean())


@pytest.mark.skipif(sklearn.__version__.startswith("1.6."), reason="Its searches weigh no score.")
def test_the_cost_scorer_is_weighted_among_several():
    scoring = {"cost": cf.cost_scorer(COSTS), "accuracy": "accuracy"}
    search = GridSearchCV(Fixed(), {"C": [1]}, scoring=scoring, refit="cost", cv=SPLIT)
    assert search.fit(X, signal > 0, sample_weight=UNEQUAL).best_score_ == pytest.approx(WEIGHTED)
