"""Groups that mean nothing, frozen scorers, recoded labels, and `classify`."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.ensemble import BaggingClassifier, VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import costfront as cf

COSTS = cf.Costs(fp=1, fn=3, rp=0.3, rn=0.3)


def draw(seed, n, share=0.3):
    random = np.random.default_rng(seed)
    y = random.random(n) < share
    return pd.DataFrame({"x": random.normal(1.5 * y), "g": random.integers(20, size=n)}), y


def test_groups_that_mean_nothing_cost_nothing():
    X_new, y_new = draw(99, 20_000)
    costs = {None: 0, "g": 0}
    for seed in range(4):
        for by in costs:
            model = cf.MOBAClassifier(
                LogisticRegression(), select=COSTS, by=by, algorithm="isotonic"
            )
            decisions = model.fit(*draw(seed, 5000)).decide(X_new)
            costs[by] += cf.Rule(-0.5, 0.5).evaluate(decisions, y_new).expected_cost(COSTS)
    assert costs["g"] <= 1.02 * costs[None]


@pytest.mark.parametrize("select", [COSTS, "gmean", lambda confusion: confusion.accuracy])
def test_groups_that_differ_keep_their_pairs(select):
    X, y = draw(0, 600)
    X["g"] %= 2
    scorer = LogisticRegression().fit(X, y)
    model = cf.MOBAClassifier(scorer, select=select, by="g", cv="prefit")
    assert model.fit(X.assign(x=X["x"] + 2 * X["g"]), y).pairs_.tolist() == [0, 1]


@pytest.mark.parametrize("kind", [cf.MOBAClassifier, cf.MulticlassMOBAClassifier])
def test_a_frozen_scorer_leaves_every_row_to_the_rule(kind):
    X, y = draw(0, 600)
    fitted = make_pipeline(StandardScaler(), LogisticRegression()).fit(*draw(1, 200))
    prefit = kind(fitted, cv="prefit").fit(X, y)
    for frozen in (FrozenEstimator(fitted), make_pipeline(*map(FrozenEstimator, fitted))):
        model = kind(frozen).fit(X, y)
        assert len(model.problem_.scores) == 600
        assert_array_equal(model.decide(X), prefit.decide(X))


ONE_SIDED = [
    cf.CosLapLR(phi=0.95),
    cf.CosLapLR(bounds=(0, None)),
    cf.KernelCosLapLR(phi=0.95),
    cf.MOBAClassifier(LogisticRegression(), select=cf.Costs(fp=1, fn=20, rp=0.3, rn=0.3)),
    cf.MOBAClassifier(LogisticRegression(), select="f1"),
    cf.MOBAClassifier(LogisticRegression(), max_reject_pos=0.05),
    cf.MOBAClassifier(LogisticRegression(), max_fnr=0.5),
    cf.MOBAClassifier(make_pipeline(cf.CosLapLR(phi=0.95))),
]


@pytest.mark.parametrize("labels", [("detained", "released"), ("+1", "-1")])
@pytest.mark.parametrize("model", ONE_SIDED)
def test_in_an_ensemble_that_recodes_the_labels_a_model_refuses_or_is_itself(model, labels):
    X, is_rare = draw(0, 300, share=0.1)
    y = np.where(is_rare, *labels)
    for ensemble in (VotingClassifier([("only", model)]), BaggingClassifier(model, 2)):
        with pytest.raises(ValueError, match='pos_label="minority"'):
            ensemble.fit(X, y)

    told = type(model)(**model.get_params(deep=False) | {"pos_label": "minority"})
    alone = type(model)(**model.get_params(deep=False)).fit(X, y)
    assert_array_equal(VotingClassifier([("only", told)]).fit(X, y).predict(X), alone.predict(X))


@pytest.mark.parametrize("model", [cf.CosLapLR(), cf.MOBAClassifier(cf.CosLapLR(phi=0.5))])
def test_settings_that_favour_no_class_need_no_label(model):
    X, is_rare = draw(0, 300, share=0.1)
    assert model.fit(X, 1 - is_rare).pos_label_ == 1


@pytest.mark.parametrize("labels", [("detained", "released"), (2, 1), (True, False)])
def test_classify_gives_the_labels_of_what_decide_codes(labels):
    X, is_rare = draw(0, 400)
    y = np.where(is_rare, *labels)
    binary = cf.MOBAClassifier(LogisticRegression()).fit(X, y)
    multiclass = cf.MulticlassMOBAClassifier(LogisticRegression()).fit(X, y)
    for model, reject in ((binary, 0), (multiclass, -1)):
        found = model.classify(X)
        is_rejected = model.decide(X) == reject
        assert is_rejected.any()
        assert_array_equal(found.isna(), is_rejected)
        assert found[~is_rejected].tolist() == model.predict(X)[~is_rejected].tolist()
        assert model.classify(X[:0]).categories.tolist() == sorted(labels)
