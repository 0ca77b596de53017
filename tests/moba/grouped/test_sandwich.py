"""inner ≤ exact ≤ outer, point by point and in cost, against enumeration."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import costfront as cf
from costfront.moba.grouped import exact, pooled_lines, sandwich

import oracles

pytestmark = pytest.mark.filterwarnings("ignore:The scores rank")
COSTS = cf.Costs(fp=5, fn=20, rp=2, rn=1)
CAPS = "max_reject_pos", "max_reject_neg", "max_reject"
all_caps = st.fixed_dictionaries(
    {
        "max_reject_pos": oracles.caps,
        "max_reject_neg": oracles.caps,
        "max_reject": st.none() | oracles.caps,
    }
)
error_limits = st.dictionaries(st.sampled_from(["max_fnr", "max_fpr"]), oracles.caps)


@pytest.fixture(params=["by best prefixes", "by hulls alone"])
def past_the_exact_limit(request, monkeypatch):
    monkeypatch.setattr(exact, "MAX_TABLE_BYTES", 0)
    if request.param == "by hulls alone":
        monkeypatch.setattr(pooled_lines, "_MAX_WORK", 0)


def covers(better, worse):
    return all((better <= point).all(axis=1).any() for point in worse)


def sample(n, n_groups, seed=0):
    random = np.random.default_rng(seed)
    y = random.random(n) < 0.3
    groups = random.integers(n_groups, size=n)
    return random.normal(y + random.normal(size=n_groups)[groups]).round(2), y, groups


@pytest.mark.usefixtures("past_the_exact_limit")
@settings(max_examples=150)
@given(oracles.grouped_scores(), all_caps)
def test_the_fronts_lie_on_either_side_of_enumeration(data, caps):
    rules = list(oracles.feasible_grouped_rules(*data, *(caps[name] for name in CAPS)))
    problem = cf.GroupedMOBAProblem(*data, **caps)
    assert problem.pareto_front() is None
    assert covers(problem.outer_front(), np.array(list(oracles.front_of(rules))))
    inner = problem.solve("isotonic")
    applied = [rule.evaluate(*data) for rule in inner]
    assert all(vars(confusion) in rules for confusion in applied)
    assert [[c.fpr, c.fnr] for c in applied] == inner.F.tolist()
    assert (np.diff(inner.F, axis=0) * [1, -1] > 0).all()


@pytest.mark.usefixtures("past_the_exact_limit")
@settings(max_examples=200)
@given(oracles.grouped_scores(), all_caps, oracles.prices, st.booleans(), error_limits)
def test_the_costs_lie_on_either_side_of_enumeration(data, caps, prices, ordinary, limits):
    costs = cf.Costs(**prices | ({"tp": -10, "tn": -10} if ordinary else {}))
    most = limits.get("max_fpr", 1), limits.get("max_fnr", 1)
    rules = [
        c
        for c in oracles.feasible_grouped_rules(*data, *(caps[name] for name in CAPS))
        if (np.array(oracles.objectives(c), dtype=float) <= most).all()
    ]
    problem = cf.GroupedMOBAProblem(*data, **caps)
    if rules:
        least = min(oracles.total_cost(c, costs) for c in rules) / len(data[1])
        assert problem.cost_bound(costs, **limits) <= least + 1e-12
    try:
        pooled = cf.MOBAProblem(*data[:2], **caps).cost_bound(costs, **limits)
    except cf.UnmetLimitsError:
        pooled = np.inf
    try:
        found = problem.cheapest(costs, exact=False, **limits).evaluate(*data)
    except cf.UnmetLimitsError:
        assert pooled == np.inf
    else:
        assert vars(found) in rules
        assert found.expected_cost(costs) <= pooled + 1e-12


@pytest.mark.parametrize("seed", range(4))
def test_both_sides_are_close_to_the_exact_methods(seed, monkeypatch):
    data = sample(500, 3 + 5 * seed, seed)
    known = cf.GroupedMOBAProblem(*data, max_reject=0.15)
    F = known.pareto_front()
    assert_array_equal(known.outer_front(), F)
    least = known.cheapest(COSTS).evaluate(*data).expected_cost(COSTS)

    monkeypatch.setattr(exact, "MAX_TABLE_BYTES", 0)
    problem = cf.GroupedMOBAProblem(*data, max_reject=0.15)
    inner = problem.solve("isotonic")
    assert covers(problem.outer_front(), F)
    assert covers(F, inner.F)
    assert known.gap(inner) <= problem.gap(inner) < 0.002
    found = problem.cheapest(COSTS, exact=False).evaluate(*data).expected_cost(COSTS)
    assert 0.99 * least < problem.cost_bound(COSTS) <= least <= found < 1.01 * least


@pytest.mark.parametrize("n_groups", [2, 1000])
def test_a_large_front_is_thinned_and_stays_within_a_thousandth(n_groups):
    data = sample(12_000, n_groups)
    problem = cf.GroupedMOBAProblem(*data)
    front = problem.solve("isotonic")
    assert 500 < len(front) <= sandwich.MOST_RULES < len(problem.outer_front())
    assert front.F[0, 0] == front.F[-1, 1] == 0
    assert 0 < problem.gap(front) < 0.001
    for k in range(0, len(front), 97):
        c = front[k].evaluate(*data)
        assert [c.fpr, c.fnr] == front.F[k].tolist()
        assert max(c.rpr, c.rnr) <= 0.2


@pytest.mark.usefixtures("past_the_exact_limit")
def test_the_bound_stays_close_where_rejecting_is_a_gain():
    data = sample(3000, 30)
    costs = cf.Costs(fp=5, fn=20, rp=-1, rn=-2)
    problem = cf.GroupedMOBAProblem(*data, max_reject=0.1)
    found = problem.cheapest(costs, exact=False).evaluate(*data).expected_cost(costs)
    assert 0.9 * found < problem.cost_bound(costs) <= found


def test_best_prefixes_that_are_not_nested_stay_within_the_caps():
    """On these rows, shrinking the lower prefix to fit the upper one rejects too many."""
    data = sample(100, 5, seed=37)
    problem = cf.GroupedMOBAProblem(*data, max_reject_pos=0.1, max_reject_neg=0.1)
    for rule in [*problem.solve("isotonic"), problem.cheapest(COSTS, exact=False)]:
        c = rule.evaluate(*data)
        assert max(c.rpr, c.rnr) <= 0.1


def test_the_hulls_bound_worked_by_hand(monkeypatch):
    """A block of two positives and three negatives allows 1.5 negatives for one positive."""
    monkeypatch.setattr(exact, "MAX_TABLE_BYTES", 0)
    monkeypatch.setattr(pooled_lines, "_MAX_WORK", 0)
    caps = {"max_reject_pos": 0, "max_reject_neg": 0}
    problem = cf.GroupedMOBAProblem([1, 2, 3, 4, 5], [1, 1, 0, 0, 0], ["a"] * 5, **caps)
    assert problem.outer_front().tolist() == [[0, 1], [2 / 3, 0.5], [1, 0]]


def test_limits_that_cannot_be_met_are_refused():
    problem = cf.GroupedMOBAProblem(*sample(3000, 3))
    limits = {"max_fnr": 0.01, "max_fpr": 0.01}
    with pytest.raises(cf.UnmetLimitsError, match="No feasible rule meets max_fnr"):
        problem.cost_bound(COSTS, **limits)
    with pytest.raises(cf.UnmetLimitsError, match=r"rule that was found.*max_fnr=0\.\d+ with"):
        problem.cheapest(COSTS, exact=False, **limits)
    with pytest.raises(ValueError, match="one pair of thresholds"):
        problem.cost_bound(COSTS, max_fnr=0.5, confidence=0.9)


def test_the_exact_methods_point_to_the_sandwich():
    problem = cf.GroupedMOBAProblem(*sample(60_000, 40))
    with pytest.raises(cf.TooLargeError, match=r'solve\("isotonic"\)'):
        problem.exact_front()
    with pytest.raises(cf.TooLargeError, match="exact=False"):
        problem.cheapest(COSTS)


def test_one_pair_is_exact_and_more_classes_are_refused():
    data = oracles.gaussian_scores(3000)
    problem = cf.MOBAProblem(*data)
    assert_array_equal(problem.solve("isotonic").F, problem.pareto_front())
    assert_array_equal(problem.outer_front(), problem.pareto_front())
    rule = problem.cheapest(COSTS, exact=False)
    assert rule == problem.cheapest(COSTS)
    assert problem.cost_bound(COSTS) == rule.evaluate(*data).expected_cost(COSTS)

    many = cf.MulticlassMOBAProblem(*oracles.class_scores(20_000, 3))
    with pytest.raises(cf.TooLargeError, match="exact front would compare"):
        many.outer_front()
    with pytest.raises(ValueError, match="a positive and a negative class"):
        many.solve("isotonic")
