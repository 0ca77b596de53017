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
    "grouped": lambda s, y, **k: cf.GroupedMOBAProblem(s, y, np.arange(200) % 2, **k).n_pos,
    "gains": lambda s, y, **k: cf.plots.gains(s, y, **k).lines[0].get_ydata().tolist(),
    "rule": lambda s, y, **k: cf.Rule(0, 1).evaluate(s, y, **k).tp,
    "tortorella": lambda s, y, **k: cf.baselines.tortorella(s, y, COSTS, **k).t1,
    "abstention": lambda s, y, **k: cf.baselines.bounded_abstention(s, y, **k).t1,
    "plot": lambda s, y, **k: cf.plots.scores(s, y, **k).patches[1].get_data().values.tolist(),
}
ON_ROWS = {
    "coslap": lambda X, y, **k: cf.CosLapLRProblem(X, y, phi=0.9, **k).objective(np.ones(3)),
    "estimator": lambda X, y, **k: newton(**k).fit(X, y).predict_risk(X).round(9).tolist(),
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


SPELLINGS = [("good", "bad"), (2, 1), ("No", "yes"), ("no", "YES"), ("-1", "+1"), ("x", "y")]


@pytest.mark.parametrize(("negative", "positive"), SPELLINGS)
@pytest.mark.parametrize(("call", "data"), ENTRIES)
def test_every_entry_finds_the_same_positive_class(call, data, negative, positive):
    assert call(data, np.where(RARE, positive, negative)) == call(data, RARE)


@pytest.mark.parametrize(
    ("sizes", "positive"),
    [
        ({"1": 75, "0": 25}, "1"),
        ({"+1": 75, "-1": 25}, "+1"),
        ({"Yes": 75, "no": 25}, "Yes"),
        ({"TRUE": 75, "false": 25}, "TRUE"),
        ({"Positive": 75, "negative": 25}, "Positive"),
        ({"detained": 44, "released": 56}, "detained"),
        ({"detained": 45, "released": 55}, "released"),
        ({"B": 50, "a": 50}, "a"),
        ({"1": 25, "2": 75}, "1"),
        ({"1": 75, "2": 25}, "2"),
    ],
)
def test_arrays_and_files_follow_one_rule(sizes, positive, tmp_path):
    y = np.repeat(list(sizes), list(sizes.values()))
    pd.DataFrame({"x": np.arange(100), "y": y}).to_csv(tmp_path / "rows.csv", index=False)
    data = cf.datasets.read_dataset(tmp_path / "rows.csv")
    assert data.y.tolist() == (y == positive).tolist()
    assert cf.CosLapLR().fit(data.X, y).pos_label_ == positive


@pytest.mark.parametrize("call", ON_SCORES.values(), ids=list(ON_SCORES))
def test_scores_for_the_label_that_sorts_last_are_refused_with_both_remedies(call):
    with pytest.raises(ValueError, match=r"Negate the scores.*pos_label='good'"):
        call(-X[:, 0], TEXT)
    assert call(-X[:, 0], TEXT, pos_label="good") == call(-X[:, 0], ~RARE)


@pytest.mark.parametrize("estimator", [cf.CosLapLR, cf.KernelCosLapLR])
def test_a_number_as_phi_weighs_the_rare_class_wherever_it_sorts(estimator):
    assert estimator(phi=0.9).fit(X, TEXT).pos_label_ == "bad"
    assert estimator(phi=0.9).fit(X, np.where(RARE, "sick", "healthy")).pos_label_ == "sick"
    assert estimator().fit(X, TEXT).predict_risk(X) == pytest.approx(
        estimator().fit(X, RARE).predict_risk(X)
    )


@pytest.mark.parametrize(("call", "data"), ENTRIES)
def test_a_shuffled_index_is_refused(call, data):
    table = pd.DataFrame(data) if data.ndim == 2 else pd.Series(data)
    with pytest.raises(ValueError, match=r"y\.loc\[.*y\.to_numpy"):
        call(table, pd.Series(RARE, index=np.arange(200)[::-1]))
    assert call(table, pd.Series(RARE, index=np.arange(200) + 7)) == call(data, RARE)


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
