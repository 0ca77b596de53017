import io
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from pymoo.algorithms.moo.nsga2 import NSGA2
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit
from sklearn.pipeline import make_pipeline

import costfront as cf
from costfront.moba.grouped import exact

random = np.random.default_rng(0)
y, codes = random.random(160) < 0.4, np.arange(160) % 4
X = pd.DataFrame({"x": random.normal(1.5 * y + codes / 2), "port": np.take(list("abcd"), codes)})
SCORER = make_pipeline(make_column_transformer(("passthrough", ["x"])), LogisticRegression())
SCORES = SCORER.fit(X, y).predict_proba(X)[:, 1]
COSTS = cf.Costs(fp=5, fn=10, rp=1, rn=1)


@pytest.fixture(autouse=True)
def groups_always_pay(monkeypatch):
    """These tests are of the grouped rule. Whether it is chosen is in test_abstaining_defaults."""
    monkeypatch.setattr("costfront.estimators.abstaining.moba.groups_pay", lambda *_: True)


def moba(scorer=SCORER, **settings):
    defaults = {"by": "port", "cv": "prefit", "algorithm": "exact", "random_state": 0}
    return cf.MOBAClassifier(scorer, **defaults | settings)


@pytest.mark.parametrize("by", [None, "port"])
def test_max_reject_binds(by):
    assert (moba(by=by, select=COSTS).fit(X, y).decide(X) == 0).sum() > 8
    assert 0 < (moba(by=by, select=COSTS, max_reject=0.05).fit(X, y).decide(X) == 0).sum() <= 8


def test_the_rules_are_those_of_the_two_problems():
    model, problem = moba().fit(X, y), cf.GroupedMOBAProblem(SCORES, y, X["port"])
    assert_array_equal(model.front_.F, problem.pareto_front())
    assert_array_equal(
        model.reselect(COSTS).decide(X), problem.cheapest(COSTS).decide(SCORES, X["port"])
    )
    assert model.pooled_rule_ == cf.MOBAProblem(SCORES, y).cheapest(COSTS)


@pytest.mark.parametrize("pos_label", [True, False])
def test_predict_agrees_with_decide(pos_label):
    model, new = moba(pos_label=pos_label).fit(X, y), X.assign(x=np.linspace(-3, 6, 160))
    decisions = model.decide(new)
    assert set(decisions) == {-1, 0, 1}
    assert_array_equal(
        (model.predict(new) == pos_label)[decisions != 0], decisions[decisions != 0] > 0
    )


@pytest.mark.parametrize(("group", "named"), [("d", "'d'"), ("new", "'new'"), (None, "None|nan")])
def test_an_unseen_group_gets_the_pooled_rule(group, named):
    split = PredefinedSplit(np.where((codes == 3) | (np.arange(160) < 60), -1, 0))
    model = moba(cv=split).fit(X, y)
    new, scores = X.assign(port=X["port"].where(codes < 3, group)), model.score_samples(X)
    with pytest.warns(UserWarning, match=f"groups ({named}) .* 40 of 160 rows"):
        decisions = model.decide(new)
    assert_array_equal(decisions[codes == 3], model.pooled_rule_.decide(scores[codes == 3]))
    assert_array_equal(decisions[codes == 0], model.rule_["a"].decide(scores[codes == 0]))


def test_a_poor_search_is_no_worse_than_one_pair():
    pooled, grouped = (moba(by=by, algorithm=NSGA2(2)).fit(X, y).front_.F for by in (None, "port"))
    assert (grouped[:, None] <= pooled).all(axis=2).any(axis=0).all()


def test_costs_past_the_exact_limit(monkeypatch):
    costs = cf.Costs(fp=1, fn=1, rp=9, rn=9)
    model = moba().fit(X, y)
    monkeypatch.setattr(exact, "MAX_TABLE_BYTES", 0)
    model.reselect(costs)
    paid = model.rule_.evaluate(SCORES, y, X["port"]).expected_cost(costs)
    assert paid <= model.pooled_rule_.evaluate(SCORES, y).expected_cost(costs)
    assert paid <= model.front_.confusion.expected_cost(costs).min()


@pytest.mark.parametrize("select", ["gmean", COSTS])
def test_the_default_fits_past_the_exact_limit(select):
    random = np.random.default_rng(1)
    labels, ports = random.random(40_000) < 0.4, random.integers(200, size=40_000)
    rows = pd.DataFrame({"x": random.normal(1.5 * labels + ports % 3), "port": ports})
    with pytest.raises(cf.TooLargeError, match='"auto"'):
        moba().fit(rows, labels)
    model = moba(algorithm="auto", select=select, max_fnr=0.1).fit(rows, labels)
    scores = model.score_samples(rows)
    own, pooled = (
        model.rule_.evaluate(scores, labels, ports),
        model.pooled_rule_.evaluate(scores, labels),
    )
    assert own.fnr <= 0.1
    assert own.gmean > pooled.gmean
    assert model.problem_.gap(model.front_) < 0.001
    if select is COSTS:
        assert own.expected_cost(COSTS) < 1.005 * model.problem_.cost_bound(COSTS, max_fnr=0.1)


def test_isotonic_without_groups_is_exact_and_is_refused_for_more_classes():
    assert moba(by=None, algorithm="isotonic").fit(X, y).rule_ == moba(by=None).fit(X, y).rule_
    with pytest.raises(ValueError, match="Unknown algorithm 'isotonic'"):
        cf.MulticlassMOBAClassifier(SCORER, algorithm="isotonic").fit(X, y)


@pytest.mark.parametrize("kind", [np.array, np.ndarray.tolist, sparse.coo_array])
def test_a_position_names_the_column_of_an_array(kind):
    table = X.assign(port=codes)
    expected = moba(LogisticRegression(), cv=0.5).fit(table, y).decide(table)
    rows = kind(table.to_numpy())
    assert_array_equal(moba(LogisticRegression(), cv=0.5, by=1).fit(rows, y).decide(rows), expected)


def test_a_pickle_names_public_classes_only():
    class PublicOnly(pickle.Unpickler):
        def find_class(self, module, name):
            assert name in cf.__all__ or not module.startswith("costfront")
            return super().find_class(module, name)

    model = moba().fit(X, y)
    twin = PublicOnly(io.BytesIO(pickle.dumps(model))).load()
    assert_array_equal(twin.reselect(COSTS).decide(X), model.reselect(COSTS).decide(X))


@pytest.mark.parametrize(
    ("settings", "rows", "labels", "message"),
    [
        ({"confidence": 0.9}, X, y, "one pair of thresholds only"),
        ({"by": "flag"}, X, y, "no columns named by='flag'.*'x', 'port'"),
        ({}, X.to_numpy(), y, "pass a DataFrame"),
        ({"by": 2}, X.to_numpy(), y, "not the position"),
        ({}, X.assign(port=X["port"].where(codes > 0)), y, "by='port' has 40 missing"),
        ({}, X, codes, r"^Only binary classification is supported\..*MulticlassMOBAClassifier"),
    ],
)
def test_refusals(settings, rows, labels, message):
    with pytest.raises(ValueError, match=message):
        moba(**settings).fit(rows, labels)


def refuse(self, costs, errors):
    raise cf.TooLargeError("Too large.")


@pytest.mark.parametrize("select", ["gmean", COSTS, "costs past the exact limit"])
def test_limits_on_errors_that_only_a_pair_per_group_can_meet(select, monkeypatch, recwarn):
    if select == "costs past the exact limit":
        monkeypatch.setattr(cf.GroupedMOBAProblem, "exact_cheapest", refuse)
        select = cf.Costs(fp=1, fn=1, rp=9, rn=9)  # the pooled rule is then the cheaper
    shifted = X.assign(x=X["x"] + 0.5 * codes)
    limits = {"max_fnr": 0.15, "max_fpr": 0.15, "max_reject_pos": 0.3, "max_reject_neg": 0.3}
    with pytest.raises(ValueError, match="best that can be promised"):
        moba(by=None, select=select, **limits).fit(shifted, y)
    model = moba(select=select, **limits).fit(shifted, y)
    said = model.decide(shifted)
    assert np.mean(said[y & (said != 0)] < 0) <= 0.15
    assert np.mean(said[~y & (said != 0)] > 0) <= 0.15
    unlimited = limits | {"max_fnr": None, "max_fpr": None}
    assert model.pooled_rule_ == moba(by=None, select=select, **unlimited).fit(shifted, y).rule_


def groups_with(rare_rows):
    """Groups with these numbers of rows of class 1, and 30 of class 0 each."""
    labels = np.concatenate([[1] * count + [0] * 30 for count in rare_rows])
    ports = np.repeat(np.arange(len(rare_rows)), np.add(rare_rows, 30))
    x = np.random.default_rng(0).normal(2.0 * labels)
    return pd.DataFrame({"x": x, "port": ports}), labels == 1


@pytest.mark.parametrize("select", ["gmean", COSTS])
@pytest.mark.parametrize("pos_label", [True, False])
@pytest.mark.parametrize(
    ("rare_rows", "pairs"),
    [
        ([10, 10, 12], [0, 1, 2]),
        ([9, 25, 0, 11, 4], [0, 1, 0, 2, 0]),
        ([12, 25, 3], [0, 1, 1]),  # too few even together
        ([3, 2, 4], [0, 0, 0]),
    ],
)
def test_groups_with_few_rare_rows_share_a_pair_within_the_caps(
    rare_rows, pairs, pos_label, select
):
    rows, labels = groups_with(rare_rows)
    model = moba(pos_label=pos_label, select=select, max_reject=0.1).fit(rows, labels)
    model = pickle.loads(pickle.dumps(model)).reselect(select)
    assert model.pairs_.tolist() == pairs

    scores = model.score_samples(rows)
    merged = np.take(pairs, rows["port"])
    problem = cf.GroupedMOBAProblem(scores, labels, merged, max_reject=0.1, pos_label=pos_label)
    best = problem.cheapest(COSTS) if select is COSTS else problem.exact_front().best()
    assert model.rule_.evaluate(scores, labels, rows["port"]) == best.evaluate(
        scores, labels, merged
    )
    F, G = model.problem_.evaluate(model.front_.thresholds)
    assert_array_equal(F, problem.pareto_front())
    assert (G <= 0).all()
