"""Which class is positive, and what pandas users hold, through every public entry."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import BaggingClassifier, VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline

import costfront as cf

random = np.random.default_rng(0)
X = random.normal(size=(200, 3))
RARE = X[:, 0] + 0.5 * random.normal(size=200) > 0.9
TEXT = np.where(RARE, "bad", "good")
COSTS = cf.Costs(fp=1, fn=5, rp=0.4, rn=0.4)
GRID = {"phi": [0.9], "n_neighbors": [3], "gamma": [1], "lambda_h": [0.1], "lambda_g": [0]}


def newton(**settings):
    return cf.CosLapLR(solver="newton", **settings)


def moba(scorer=None, **settings):
    scorer = newton() if scorer is None else scorer
    return cf.MOBAClassifier(scorer, algorithm="exact", random_state=0, **settings)


# Each gives a result that depends on which class is positive.
ON_SCORES = {
    "problem": lambda s, y, **k: cf.MOBAProblem(s, y, **k).n_pos,
    "rule": lambda s, y, **k: cf.Rule(0, 1).evaluate(s, y, **k).tp,
    "tortorella": lambda s, y, **k: cf.baselines.tortorella(s, y, COSTS, **k).t1,
    "abstention": lambda s, y, **k: cf.baselines.bounded_abstention(s, y, **k).t1,
    "plot": lambda s, y, **k: cf.plots.scores(s, y, **k).patches[1].get_data().values.tolist(),
}
ON_ROWS = {
    "coslap": lambda X, y, **k: cf.CosLapLRProblem(X, y, phi=0.9, **k).objective(np.ones(3)),
    "estimator": lambda X, y, **k: newton(phi=0.9, **k).fit(X, y).solution_.objective,
    "abstainer": lambda X, y, **k: moba(**k).fit(X, y).decide(X).tolist(),
    "search": lambda X, y, **k: cf.grid_search(X, y, grid=GRID, **k).table["tp"].tolist(),
}
ENTRIES = [pytest.param(call, X[:, 0], id=name) for name, call in ON_SCORES.items()]
ENTRIES += [pytest.param(call, X, id=name) for name, call in ON_ROWS.items()]


def messages(call):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        warnings.filterwarnings("ignore", "The scores rank|.*deprecated")
        result = call()
    return result, [found for found in caught if found.category is cf.CostfrontWarning]


@pytest.mark.parametrize(("call", "data"), ENTRIES)
def test_minority_is_the_rarer_class(call, data):
    assert call(data, TEXT, pos_label="minority") == call(data, RARE)
    assert call(data, 2 - RARE, pos_label="minority") == call(data, RARE)


@pytest.mark.parametrize(("call", "data"), ENTRIES)
def test_a_commoner_text_label_stays_positive_with_one_warning(call, data):
    result, (warning,) = messages(lambda: call(data, TEXT))
    assert "pos_label='bad'" in str(warning.message)
    assert warning.filename == __file__
    assert messages(lambda: call(data, TEXT, pos_label="good")) == (result, [])


@pytest.mark.parametrize(("call", "data"), ENTRIES)
def test_a_shuffled_index_is_paired_by_position_with_one_warning(call, data):
    table = pd.DataFrame(data) if data.ndim == 2 else pd.Series(data)
    shuffled = pd.Series(RARE, index=np.arange(200)[::-1])
    result, (warning,) = messages(lambda: call(table, shuffled))
    assert "same index in different orders (0, 1, 2, ... and 199, 198" in str(warning.message)
    assert result == call(table, pd.Series(RARE, index=np.arange(200) + 7))


@pytest.mark.parametrize(("call", "data"), ENTRIES)
def test_masks_and_times_are_refused(call, data):
    with pytest.raises(ValueError, match="masked"):
        call(np.ma.masked_greater(data, 2), RARE)
    with pytest.raises(ValueError, match="masked"):
        call(data, np.ma.array(RARE, mask=np.arange(200) == 3))
    with pytest.raises(ValueError, match="timedelta"):
        call((100 * data).astype(int).astype("m8[s]"), RARE)


@pytest.mark.parametrize("gap", [pd.NaT, np.datetime64("NaT", "s")])
def test_nat_is_no_score(gap):
    for scores in ([0.5, gap], pd.Series([pd.Timestamp(0), gap])):
        with pytest.raises(ValueError, match="NaT"):
            cf.Rule(0, 1).decide(scores)


def test_a_label_spelled_minority_takes_precedence():
    y = np.where(RARE, "other", "minority")
    assert cf.MOBAProblem(-X[:, 0], y, pos_label="minority").n_pos == (~RARE).sum()


def test_a_model_without_a_positive_class_does_not_warn():
    assert cf.TwinSVM(C=0.1).fit(X, TEXT).score(X, TEXT) > 0.7


@pytest.mark.parametrize("cv", ["prefit", 0.25])
@pytest.mark.parametrize("label", ["bad", "minority"])
@pytest.mark.parametrize("wrap", [lambda m: m, lambda m: make_pipeline("passthrough", m)])
def test_a_frozen_scorer_keeps_its_positive_class(cv, label, wrap):
    frozen = FrozenEstimator(newton(pos_label=label).fit(X, TEXT))
    assert moba(wrap(frozen), cv=cv).fit(X, TEXT).pos_label_ == "bad"


def test_minority_survives_recoding():
    model, y = newton(pos_label="minority", phi=0.95), 2 - RARE
    expected = cross_val_predict(newton(phi=0.95), X, RARE, method="predict_proba")[:, 1]
    assert cross_val_predict(model, X, y, method="predict_proba")[:, 0] == pytest.approx(expected)
    voted = VotingClassifier([("one", model)]).fit(X, TEXT).predict(X) == "bad"
    assert (voted == newton(phi=0.95).fit(X, RARE).predict(X)).all()
    with pytest.raises(ValueError, match='pos_label="minority"'):
        VotingClassifier([("one", newton(pos_label="bad"))]).fit(X, TEXT)


def test_the_positive_class_reaches_a_scorer_inside_an_ensemble():
    bag = BaggingClassifier(newton(phi=0.9, lambda_g=0), 2, random_state=0)
    found, expected = moba(bag, pos_label=1).fit(X, 2 - RARE), moba(bag).fit(X, RARE)
    assert found.score_samples(X) == pytest.approx(expected.score_samples(X))
    assert moba(LogisticRegression(), pos_label="bad").fit(X, TEXT).pos_label_ == "bad"
