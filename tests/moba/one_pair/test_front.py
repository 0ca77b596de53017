import pytest

import costfront as cf

from oracles import count, gaussian_scores, total_cost

DATA = gaussian_scores(200)
FRONT = cf.MOBAProblem(*DATA, max_reject_pos=0.2, max_reject_neg=0.1).exact_front()


@pytest.mark.parametrize("metric", ["gmean", "accuracy", "balanced_accuracy", "f1"])
def test_best_is_the_maximum_within_the_limit(metric):
    results = [rule.evaluate(*DATA) for rule in FRONT]
    best = FRONT.best(metric, max_reject=0.1).evaluate(*DATA)
    assert best.reject_rate <= 0.1
    assert getattr(best, metric) == max(getattr(c, metric) for c in results if c.reject_rate <= 0.1)


def test_best_takes_a_function_and_breaks_ties_by_rejections():
    assert FRONT.best(lambda c: -c.fnr) == FRONT[-1]
    least = FRONT.to_frame()["reject_rate"].min()
    assert FRONT.best(lambda c: 0).evaluate(*DATA).reject_rate == least
    assert FRONT.best(max_reject=least).evaluate(*DATA).reject_rate == least
    with pytest.raises(ValueError, match="Choose from"):
        FRONT.best("auc")


def test_cheapest_is_the_minimum_on_the_front():
    costs = cf.Costs(tp=-5, tn=-5, fp=20, fn=40, rp=1, rn=1)
    totals = {rule: total_cost(count(*DATA, rule.t1, rule.t2), costs) for rule in FRONT}
    assert totals[FRONT.cheapest(costs)] == min(totals.values())


def test_evaluate_says_where_a_cap_is_broken():
    assert not FRONT.evaluate(*DATA)["cap_broken"].any()
    new = gaussian_scores(200, seed=1)
    table = FRONT.evaluate(*new)
    for row in table.to_dict("records"):
        c = count(*new, row["t1"], row["t2"])
        assert c.items() <= row.items()
        assert (row["pos_cap_broken"], row["neg_cap_broken"]) == (c["rp"] > 12, c["rn"] > 14)
        assert row["cap_broken"] == (c["rp"] > 12 or c["rn"] > 14)
    assert table["cap_broken"].nunique() == 2
