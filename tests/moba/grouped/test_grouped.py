import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import costfront as cf
from costfront.moba.grouped import tables

import oracles

pytestmark = pytest.mark.filterwarnings("ignore:The scores rank")
total_caps = st.none() | oracles.caps


def build(data, pos, neg, total, kind=cf.GroupedMOBAProblem):
    return kind(*data, max_reject_pos=pos, max_reject_neg=neg, max_reject=total)


def sample(n, n_groups, seed=0):
    scores, y = oracles.gaussian_scores(n, seed=seed)
    return scores, y, np.random.default_rng(seed).integers(n_groups, size=n)


@settings(max_examples=200)
@given(oracles.grouped_scores(), oracles.caps, oracles.caps, total_caps)
def test_the_exact_front_equals_enumeration(data, pos, neg, total):
    expected = oracles.front_of(oracles.feasible_grouped_rules(*data, pos, neg, total))
    front = build(data, pos, neg, total).exact_front()
    applied = [rule.evaluate(*data) for rule in front]
    assert [((c.fpr, c.fnr), c.rp + c.rn) for c in applied] == list(expected.items())
    assert front.F.tolist() == list(map(list, expected))


@settings(max_examples=200)
@given(
    oracles.grouped_scores(), oracles.caps, oracles.caps, total_caps, oracles.prices, st.booleans()
)
def test_the_cheapest_rule_equals_enumeration(data, pos, neg, total, prices, sane):
    costs = cf.Costs(**prices | ({"tp": -10, "tn": -10} if sane else {}))
    rules = list(oracles.feasible_grouped_rules(*data, pos, neg, total))
    found = vars(build(data, pos, neg, total).cheapest(costs).evaluate(*data))
    assert found in rules
    assert (oracles.total_cost(found, costs), oracles.rejected(found)) == min(
        (oracles.total_cost(c, costs), oracles.rejected(c)) for c in rules
    )


@given(oracles.labeled_scores(60), oracles.caps, oracles.caps, total_caps)
def test_one_group_is_moba_point_for_point(data, pos, neg, total):
    grouped = build((*data, ["only"] * len(data[1])), pos, neg, total)
    single = build(data, pos, neg, total, cf.MOBAProblem)
    assert_array_equal(grouped.pareto_front(), single.pareto_front())
    assert_array_equal(grouped.pareto_set(), single.pareto_set())
    X = np.random.default_rng(0).random((30, 2))
    assert_array_equal(grouped.form("ranks").thresholds(X), single.form("ranks").thresholds(X))


def test_tables_that_are_sliced_and_recomputed_give_the_same_front(monkeypatch):
    expected = cf.GroupedMOBAProblem(*sample(150, 7)).exact_front()
    monkeypatch.setattr(tables, "_KEPT_BYTES", 0)
    monkeypatch.setattr(tables, "_SLAB_BYTES", 1000)
    assert_array_equal(cf.GroupedMOBAProblem(*sample(150, 7)).pareto_set(), expected.thresholds)


def test_groups_of_one_row_are_classified_perfectly():
    scores, y, _ = sample(40, 1)
    assert cf.GroupedMOBAProblem(scores, y, range(40)).pareto_front().tolist() == [[0, 0]]


def test_a_rule_worked_by_hand():
    problem = cf.GroupedMOBAProblem([1, 2, 11, 12], list("nyny"), list("bbaa"))
    (rule,) = problem.exact_front()
    assert problem.groups.tolist() == ["a", "b"]
    assert problem.pareto_set().tolist() == [[11.5, 11.5, 1.5, 1.5]]
    assert rule["b"] == cf.Rule(1.5, 1.5)
    assert rule.decide([5, 5], ["a", "b"]).tolist() == [-1, 1]
    assert pickle.loads(pickle.dumps(rule)) == rule
    with pytest.raises(ValueError, match="no thresholds for the groups 'c'"):
        rule.decide([5, 5], ["a", "c"])


def test_a_front_on_new_rows_agrees_with_its_rules():
    front = cf.GroupedMOBAProblem(*sample(90, 4), max_reject=0.1).exact_front()
    new = sample(50, 3, seed=1)
    for rule, row in zip(front, front.evaluate(*new).to_dict("records"), strict=True):
        c = rule.evaluate(*new)
        assert Counter(vars(c)) == Counter({name: row[name] for name in vars(c)})
        assert row["cap_broken"] == (max(c.rpr, c.rnr) > 0.2 or c.reject_rate > 0.1)


def test_past_the_limit_only_the_exact_methods_refuse():
    problem = cf.GroupedMOBAProblem(*sample(40_000, 3))
    for exact in (problem.exact_front, lambda: problem.cheapest(cf.Costs(fp=5, fn=5, rp=1, rn=1))):
        with pytest.raises(ValueError, match="the limit for 40,000 distinct scores"):
            exact()
    assert problem.pareto_front() is problem.pareto_set() is None
    assert len(problem.solve(None, ("n_gen", 2), seed=0, verbose=True)) > 1


@pytest.mark.parametrize(
    ("groups", "message"),
    [(["a", None, "b"], "groups has 1 missing"), (["a", 1, "b"], "mixes"), ("ab", "one column")],
)
def test_bad_groups_are_named(groups, message):
    with pytest.raises(ValueError, match=message):
        cf.GroupedMOBAProblem([1, 2, 3], [0, 0, 1], groups)
