import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import costfront as cf

from oracles import caps, count, labeled_scores, objectives

pytestmark = pytest.mark.filterwarnings("ignore:The scores rank")

SIX = [1, 2, 3, 4, 5, 6], [0, 0, 1, 0, 1, 1]


def capped(scores, y, cap):
    return cf.MOBAProblem(scores, y, max_reject_pos=cap, max_reject_neg=cap)


@given(labeled_scores(), caps, caps, st.integers(-2, 26), st.integers(-2, 26))
def test_objectives_and_constraints_agree_with_a_loop(data, cap_pos, cap_neg, a, b):
    t1, t2, y = a / 2, b / 2, data[1]
    problem = cf.MOBAProblem(*data, max_reject_pos=cap_pos, max_reject_neg=cap_neg)
    F, G = problem.evaluate(np.array([t1, t2]))
    c = count(*data, t1, t2)
    expected = [c["rp"] / sum(y) - cap_pos, c["rn"] / (len(y) - sum(y)) - cap_neg, t1 - t2]
    assert F.tolist() == [float(value) for value in objectives(c)]
    assert G.tolist() == expected
    penalised = problem.form("unconstrained").evaluate(np.array([t1, t2]))
    assert_array_equal(penalised, F if max(expected) <= 0 else [1, 1])


def test_six_scores_worked_by_hand():
    for front in (capped(*SIX, 0).exact_front(), capped(*SIX, 0).solve(seed=0)):
        assert_allclose(front.F, [[0, 1 / 3], [1 / 3, 0]])
        assert front.thresholds.tolist() == [[4.5, 4.5], [2.5, 2.5]]
    (rule,) = capped(*SIX, 1 / 3).exact_front()
    assert rule.decide(SIX[0]).tolist() == [-1, -1, 0, 0, 1, 1]


def test_equal_scores_leave_the_two_trivial_rules():
    problem = capped([3, 3, 3], [0, 1, 1], 1)
    assert problem.pareto_front().tolist() == [[0, 1], [1, 0]]
    assert (problem.xl < 3).all()
    assert (problem.xu > 3).all()


@pytest.mark.parametrize(
    "scores",
    [
        1 + np.finfo(float).eps * np.arange(6),
        5e-324 * np.arange(6),
        [-np.inf, -1, 0, 1, 2, np.inf],
        [-1.7e308, -1e308, 0, 1e308, 1.6e308, 1.7e308],
        np.float32(1) + np.finfo(np.float32).eps * np.arange(6, dtype=np.float32),
    ],
    ids=["one ulp", "subnormal", "infinite", "huge", "float32"],
)
@pytest.mark.parametrize("y", [SIX[1], [1, 0, 1, 0, 1, 0]])
def test_awkward_numbers_give_rules_that_do_what_the_front_says(scores, y):
    problem = capped(scores, y, 0)
    assert_array_equal(problem.pareto_front(), capped(SIX[0], y, 0).pareto_front())
    for front in (problem.exact_front(), problem.solve(termination=("n_gen", 3), seed=0)):
        applied = [rule.evaluate(scores, y) for rule in front]
        assert [[c.fpr, c.fnr] for c in applied] == front.F.tolist()


@pytest.mark.parametrize(
    ("cap", "size", "allowed"), [(0.29, 100, 29), (1 / 3, 3, 1), (5 / 49, 49, 5)]
)
def test_a_cap_allows_the_count_whose_rate_meets_it(cap, size, allowed):
    scores, y = np.arange(size + 1), np.arange(size + 1) > 0
    problem = capped(scores, y, cap)
    assert problem.allowed_rejections[0] == allowed
    _, G = problem.evaluate(np.array([[0.5, allowed + 0.5], [0.5, allowed + 1.5]]))
    assert (G <= 0).all(axis=1).tolist() == [True, False]


def test_a_front_from_any_points_is_feasible_and_free_of_repeats():
    points = [[4.1, 4.2], [4.3, 4.9], [4, 4], [2.5, 4.5], [5, 2], [5.5, 5.5]]
    assert capped(*SIX, 0).front(points).thresholds.tolist() == [[4.5, 4.5]]
    with pytest.warns(UserWarning, match="No point is feasible"):
        assert capped(*SIX, 0).front(None).F.tolist() == [[0, 1], [1, 0]]


def test_the_gap_is_the_missing_share_of_hypervolume():
    problem = capped(*SIX, 0)
    assert problem.gap(problem.exact_front()) == 0
    assert problem.gap(problem.front([[4.5, 4.5]])) == pytest.approx(1 - (2 / 3) / (8 / 9))


def test_backward_scores_warn_and_pos_label_mends_them():
    scores = np.array([6.0, 5, 4, 3, 2, 1])
    with pytest.warns(UserWarning, match="pos_label may be wrong"):
        assert len(cf.MOBAProblem(scores, SIX[1]).exact_front()) > 0
    assert cf.MOBAProblem(scores, SIX[1], pos_label=0).pareto_front().max() == 1 / 3
    assert scores.tolist() == [6, 5, 4, 3, 2, 1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"scores": [1, 2, np.nan, 4, 5, 6]}, "NaN"),
        ({"scores": np.ones((6, 2))}, "one column"),
        ({"y": [1] * 6}, "one class"),
        ({"y": [0, 1]}, "2 labels for 6 rows"),
        ({"max_reject_pos": 20}, r"\[0, 1\]"),
        ({"confidence": 95}, "0.95"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        cf.MOBAProblem(**{"scores": SIX[0], "y": SIX[1]} | change)


def test_the_scores_and_labels_come_back_sorted():
    problem = cf.MOBAProblem([3, 1, 3, 2], ["ill", "well", "well", "well"], pos_label="ill")
    assert (problem.scores.tolist(), problem.y.tolist()) == ([1, 2, 3, 3], ["well"] * 3 + ["ill"])
