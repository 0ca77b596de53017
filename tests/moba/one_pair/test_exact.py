import numpy as np
import pytest
from hypothesis import given, settings
from numpy.testing import assert_array_equal

import costfront as cf
from costfront.moba.one_pair import exact

from oracles import (
    caps,
    count,
    feasible_rules,
    gaussian_scores,
    labeled_scores,
    prices,
    rejected,
    total_cost,
    true_front,
)

pytestmark = pytest.mark.filterwarnings("ignore:The scores rank")


def check_against_enumeration(scores, y, cap_pos, cap_neg):
    problem = cf.MOBAProblem(scores, y, max_reject_pos=cap_pos, max_reject_neg=cap_neg)
    front, expected = problem.exact_front(), true_front(scores, y, cap_pos, cap_neg)
    assert list(map(tuple, front.F.tolist())) == list(expected)
    assert [rejected(count(scores, y, *pair)) for pair in front.thresholds] == list(
        expected.values()
    )
    F, G = problem.evaluate(problem.pareto_set())
    assert_array_equal(F, problem.pareto_front())
    assert (G <= 0).all()


@settings(max_examples=300)
@given(labeled_scores(), caps, caps)
def test_the_exact_front_equals_enumeration(data, cap_pos, cap_neg):
    check_against_enumeration(*data, cap_pos, cap_neg)


@pytest.mark.parametrize("separation", [0, 1.5])
@pytest.mark.parametrize("limits", [(0.2, 0.2), (0.05, 0.6), (1, 1)])
def test_larger_fronts_in_small_batches(separation, limits, monkeypatch):
    monkeypatch.setattr(exact, "_BATCH", 2)
    scores, y = gaussian_scores(130, separation)
    check_against_enumeration(scores.tolist(), y.tolist(), *limits)


def test_a_monotone_map_changes_nothing():
    scores, y = gaussian_scores(3000)
    mapped = cf.MOBAProblem(np.exp(5 * scores), y)
    assert_array_equal(mapped.pareto_front(), cf.MOBAProblem(scores, y).pareto_front())


@settings(max_examples=300)
@given(labeled_scores(), caps, caps, prices)
def test_the_cheapest_rule_equals_enumeration(data, cap_pos, cap_neg, price):
    costs, rules = cf.Costs(**price), feasible_rules(*data, cap_pos, cap_neg)
    rule = cf.MOBAProblem(*data, max_reject_pos=cap_pos, max_reject_neg=cap_neg).cheapest(costs)
    found = count(*data, rule.t1, rule.t2)
    assert found in rules
    assert (total_cost(found, costs), rejected(found)) == min(
        (total_cost(c, costs), rejected(c)) for c in rules
    )


@pytest.mark.parametrize(("rp", "rn"), [(1e30, 1e30), (1e15, 0.1), (0.1, 1e99)])
def test_a_prohibitive_price_acts_as_a_cap_of_zero(rp, rn):
    data, costs = gaussian_scores(80), cf.Costs(fp=1, fn=2, rp=rp, rn=rn)
    rule = cf.MOBAProblem(*data).cheapest(costs)
    least = min(total_cost(c, costs) for c in feasible_rules(*data, 0.2, 0.2))
    assert total_cost(count(*data, rule.t1, rule.t2), costs) == pytest.approx(least)
