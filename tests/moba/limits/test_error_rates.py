import re
from functools import partial
from itertools import combinations_with_replacement, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression

import costfront as cf
from costfront.moba.limits.band import upper_band

pytestmark = pytest.mark.filterwarnings("ignore:The scores rank")
COSTS = cf.Costs(fp=1, fn=1, rp=0.3, rn=0.3)
OUTCOMES = (1, 1), (1, -1), (1, 0), (0, 1), (0, -1), (0, 0)  # (class, decision), as in Confusion


def gaussian(n, seed, apart=1.5):
    y = np.arange(n) < 0.3 * n
    return np.random.default_rng(seed).normal(apart * y), y


def true_rates(rule, apart=1.5):
    fn, tp, fp = norm.cdf(rule.t1 - apart), norm.sf(rule.t2 - apart), norm.sf(rule.t2)
    return fn / (fn + tp), fp / (fp + norm.cdf(rule.t1))


@pytest.mark.parametrize("m", [1, 2, 30, 1500])
def test_the_band_fails_as_often_as_it_may_and_no_more(m):
    uniform = np.sort(np.random.default_rng(0).random((4000, m)))
    failed = (uniform > upper_band(m, 0.1)[:-1]).any(axis=1).mean()
    assert failed == pytest.approx(0.1, abs=0.016)  # three standard errors, and the margin


def test_a_band_past_calibration_is_still_narrow_and_above_the_counts():
    m = 200_000
    slack = upper_band(m, 0.05) - np.arange(m + 1) / m
    assert 3 * np.sqrt(0.25 / m) < slack[m // 2] < 0.006


def test_limits_hold_in_truth_with_confidence_and_often_fail_without():
    broken = {None: 0, 0.9: 0}
    for seed in range(100):
        front = cf.MOBAProblem(*gaussian(600, seed)).exact_front()
        for confidence in broken:
            broken[confidence] += (
                true_rates(front.best(max_fnr=0.1, confidence=confidence))[0] > 0.1
            )
    assert broken[0.9] <= 10 < 30 < broken[None]


def test_with_many_scores_little_is_given_away():
    problem = cf.MOBAProblem(*gaussian(20_000, 0))
    limits = {"max_fnr": 0.1, "confidence": 0.95}
    for rule in problem.exact_front().best(**limits), problem.cheapest(COSTS, **limits):
        assert 0.08 <= true_rates(rule)[0] <= 0.1
    assert 0.08 <= true_rates(problem.exact_front().best(max_fpr=0.1, confidence=0.95))[1] <= 0.1


rows = st.lists(st.tuples(st.integers(0, 3), st.booleans(), st.booleans()), max_size=10)
shares = st.sampled_from([None, 0, 0.2, 0.34, 0.5, 1])
prices = st.builds(
    cf.Costs,
    fp=st.integers(0, 4),
    fn=st.integers(0, 4),
    rp=st.sampled_from([-1, 0, 1, 10**6]),
    rn=st.sampled_from([-1, 0, 1, 3]),
)


@settings(max_examples=150)
@given(rows, shares, shares, shares, prices, st.booleans())
def test_the_cheapest_rule_equals_enumeration(rows, max_fnr, max_fpr, total, costs, grouped):
    scores, y, groups = map(np.array, zip(*rows, (1, 0, 0), (2, 1, 0), strict=True))
    groups = groups * grouped
    caps = {"max_reject_pos": 0.5, "max_reject_neg": 0.4, "max_reject": total}

    def cost(t1, t2):
        said = np.where(scores > t2, 1, np.where(scores <= t1, -1, 0))
        c = cf.Confusion(*(np.sum((said == s) & (y == k)) for k, s in OUTCOMES))
        rates = c.rpr, c.rnr, c.reject_rate, c.fnr, c.fpr
        limits = *caps.values(), max_fnr, max_fpr
        met = all(limit is None or r <= limit for r, limit in zip(rates, limits, strict=True))
        return c.expected_cost(costs) if met else np.inf

    pairs = list(combinations_with_replacement(np.arange(-0.5, 4), 2))
    least = min(cost(*np.array(p)[groups].T) for p in product(pairs, repeat=groups.max() + 1))
    kind, extra = (cf.GroupedMOBAProblem, [groups]) if grouped else (cf.MOBAProblem, [])
    problem = kind(scores, y, *extra, **caps)
    if least == np.inf:
        with pytest.raises(ValueError, match=r"best that can be promised is (max_f|[01])"):
            problem.cheapest(costs, max_fnr=max_fnr, max_fpr=max_fpr)
    else:
        rule = problem.cheapest(costs, max_fnr=max_fnr, max_fpr=max_fpr)
        found = cost(*rule.thresholds[groups].T) if grouped else cost(rule.t1, rule.t2)
        assert found == pytest.approx(least)


@pytest.mark.parametrize("method", ["front", "problem"])
@pytest.mark.parametrize("limits", [{"max_fnr": 0.001}, {"max_fnr": 0.1, "max_fpr": 0.1}])
def test_the_refusal_names_the_best_that_can_be_met(method, limits):
    problem = cf.MOBAProblem(*gaussian(500, 1))
    choose = problem.exact_front().cheapest if method == "front" else problem.cheapest
    with pytest.raises(ValueError, match=r"confidence=0\.95") as refusal:
        choose(COSTS, confidence=0.95, **limits)
    offers = re.findall(r"(max_f.r)=([\d.]*\d)", str(refusal.value).partition("promised")[2])
    assert len(offers) == len(limits)
    for name, offer in offers:
        choose(COSTS, confidence=0.95, **limits | {name: float(offer)})
        with pytest.raises(ValueError, match="No "):
            choose(COSTS, confidence=0.95, **limits | {name: float(offer) - 2e-4})


def test_promises_that_cannot_be_made_are_refused():
    scores, y = gaussian(40, 0)
    with pytest.raises(ValueError, match="neither is given"):
        cf.MOBAProblem(scores, y).exact_front().best(confidence=0.9)
    with pytest.raises(ValueError, match=r"write 20% as 0\.2"):
        cf.MOBAProblem(scores, y).cheapest(COSTS, max_fnr=10)
    grouped = cf.GroupedMOBAProblem(scores, y, np.arange(40) % 2)
    for choose in grouped.cheapest, grouped.exact_front().cheapest:
        with pytest.raises(ValueError, match="one pair"):
            choose(COSTS, max_fnr=0.5, confidence=0.9)


@pytest.mark.parametrize("select", ["gmean", COSTS])
def test_the_classifier_shares_one_confidence_between_caps_and_errors(select):
    scores, y = gaussian(3000, 0)
    X = scores[:, None]
    how = {"cv": "prefit", "algorithm": "exact", "select": select, "confidence": 0.9}
    model = cf.MOBAClassifier(LogisticRegression().fit(X, y), max_fnr=0.1, **how).fit(X, y)
    problem = cf.MOBAProblem(model.score_samples(X), y, confidence=0.95)
    choose = problem.cheapest if select is COSTS else problem.exact_front().best
    assert model.problem_.allowed_rejections == problem.allowed_rejections
    assert model.rule_ == choose(select, max_fnr=0.1, confidence=0.95) != choose(select)
    assert model.reselect("accuracy").rule_.evaluate(model.score_samples(X), y).fnr < 0.09
    assert model.set_params(max_fnr=None).fit(X, y).problem_.confidence == 0.9


@pytest.mark.parametrize("seed", range(8))
def test_where_neither_limit_can_be_met_the_offer_for_both_is_the_least(seed):
    problem = cf.MOBAProblem(*gaussian(60, seed), max_reject_pos=0.3, max_reject_neg=0.3)

    def cheapest(limit):
        return problem.cheapest(COSTS, max_fnr=limit, max_fpr=limit, confidence=0.6)

    with pytest.raises(ValueError, match="for both") as refusal:
        cheapest(0)
    offer = float(re.search(r"([\d.]+) for both", str(refusal.value))[1])
    cheapest(offer)
    with pytest.raises(ValueError, match="No feasible"):
        cheapest(offer - 2e-4)


def test_a_refused_fit_explains_its_confidence_and_leaves_no_old_rule():
    scores, y = gaussian(2000, 0)
    X = scores[:, None]
    model = cf.MOBAClassifier(LogisticRegression(), algorithm="exact", random_state=0).fit(X, y)
    with pytest.raises(ValueError, match=r"confidence=0\.95(.|\n)*half of the risk"):
        model.set_params(max_fnr=0.001, confidence=0.9).fit(X, y)
    with pytest.raises(NotFittedError):
        model.decide(X)


@pytest.mark.parametrize("grouped", [False, True])
def test_a_limit_on_errors_does_not_lift_the_cap_on_all_rejections(grouped):
    kind, extra = (cf.GroupedMOBAProblem, [np.arange(60) % 2]) if grouped else (cf.MOBAProblem, [])
    data, free_rejections = (*gaussian(60, 0, apart=0.5), *extra), cf.Costs(fp=1, fn=1, rp=0, rn=0)
    problem = kind(*data, max_reject_pos=0.5, max_reject_neg=0.5, max_reject=0.1)
    assert 0 < problem.cheapest(free_rejections, max_fnr=0.9).evaluate(*data).reject_rate <= 0.1


def test_two_limits_take_half_of_the_risk_each():
    best = partial(cf.MOBAProblem(*gaussian(2000, 0)).exact_front().best, max_fnr=0.1)
    assert best(max_fpr=1, confidence=0.6) == best(confidence=0.8) != best(confidence=0.6)
