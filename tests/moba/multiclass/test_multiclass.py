from fractions import Fraction
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

import costfront as cf

import oracles

pytestmark = pytest.mark.filterwarnings("ignore:The scores rank")


@st.composite
def cases(draw):
    k = draw(st.integers(2, 4))
    y = [*range(k), *draw(st.lists(st.integers(0, k - 1), max_size=10))]
    row = st.lists(st.integers(0, draw(st.sampled_from([2, 6, 100]))), min_size=k, max_size=k)
    return [draw(row) for _ in y], y, {label: draw(oracles.caps) for label in range(k)}


def outcome(scores, y, thresholds):
    """Each class's error rate and rejections, row by row."""
    errors, rejected = [], []
    for label in range(len(thresholds)):
        rows = [row for row, true in zip(scores, y, strict=True) if true == label]
        kept = [row.index(max(row)) for row in rows if max(row) > thresholds[row.index(max(row))]]
        errors.append(Fraction(len(kept) - kept.count(label), len(kept)) if kept else 1)
        rejected.append(len(rows) - len(kept))
    return tuple(map(float, errors)), rejected


@settings(max_examples=200)
@given(cases(), st.none() | oracles.caps)
def test_the_exact_front_equals_enumeration(case, total):
    scores, y, caps = case
    options = [{-1} | {max(row) for row in scores if row.index(max(row)) == k} for k in caps]
    fewest = {}
    for thresholds in product(*options):
        F, rejected = outcome(scores, y, thresholds)
        within = all(rejected[k] / y.count(k) <= caps[k] for k in caps)
        if within and (total is None or sum(rejected) / len(y) <= total):
            fewest[F] = min(fewest.get(F, len(y)), sum(rejected))
    points = np.array(list(fewest))
    expected = sorted(item for item in fewest.items() if (points <= item[0]).all(axis=1).sum() == 1)

    front = cf.MulticlassMOBAProblem(
        scores, y, max_reject_class=caps, max_reject=total
    ).exact_front()
    applied = [outcome(scores, y, thresholds) for thresholds in front.thresholds]
    assert [(F, sum(rejected)) for F, rejected in applied] == expected
    assert front.F.tolist() == [list(F) for F, _ in expected]


def test_a_rule_worked_by_hand():
    rule = cf.MulticlassRule(["a", "b", "c"], [0.5, 0.0, 0.9])
    scores = [[0.5, 0.5, 0], [0.6, 0.4, 0], [0.3, 0.4, 0.3], [0, 0.1, 0.9]]
    assert rule.decide(scores).tolist() == [-1, 0, 1, -1]
    confusion = rule.evaluate(scores, list("aaac"))
    assert confusion.matrix.tolist() == [[1, 1, 0], [0, 0, 0], [0, 0, 0]]
    assert confusion.rejected.tolist() == [1, 0, 1]
    assert confusion.error_rates.tolist() == [0.5, 1, 1]


def test_metrics_on_new_rows_agree_with_scikit_learn():
    front = cf.MulticlassMOBAProblem(*oracles.class_scores(90, 3)).exact_front()
    scores, y = oracles.class_scores(120, 3, seed=1)
    row, decisions = front.evaluate(scores, y).iloc[1], front[1].decide(scores)
    kept = y[decisions >= 0], decisions[decisions >= 0]
    assert row["reject_rate"] == np.mean(decisions < 0)
    assert row["accuracy"] == pytest.approx(metrics.accuracy_score(*kept))
    assert row["balanced_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(*kept))
    assert row["f1"] == pytest.approx(metrics.f1_score(*kept, average="macro"))
    assert row["gmean"] ** 3 == pytest.approx(metrics.recall_score(*kept, average=None).prod())
    assert row["cap_broken"] == any(np.mean(decisions[y == k] < 0) > 0.2 for k in range(3))
    assert (
        front.best(lambda c: -c.error_rates[0]).thresholds.tolist()
        in front.thresholds[front.F[:, 0] == front.F[0, 0]].tolist()
    )


def test_columns_named_after_the_classes_are_matched_by_name():
    scores, y = oracles.class_scores(60, 3)
    table = pd.DataFrame(scores, columns=list("abc"))[list("cab")]
    named = cf.MulticlassMOBAProblem(table, np.array(list("abc"))[y])
    assert (
        named.pareto_front().tolist() == cf.MulticlassMOBAProblem(scores, y).pareto_front().tolist()
    )


def test_bad_input_is_named():
    scores, y = oracles.class_scores(600, 3)
    with pytest.raises(ValueError, match="3 classes"):
        cf.MulticlassMOBAProblem(scores[:, :2], y)
    with pytest.raises(ValueError, match="caps for 0, 7, but the classes are 0, 1, 2"):
        cf.MulticlassMOBAProblem(scores, y, max_reject_class={0: 0.1, 7: 0.1})
    with pytest.warns(UserWarning, match="worse than chance"):
        cf.MulticlassMOBAProblem(-scores, y)


def test_past_the_limit_only_the_exact_front_refuses():
    problem = cf.MulticlassMOBAProblem(*oracles.class_scores(40_000, 4))
    with pytest.raises(ValueError, match="limit for 4 classes"):
        problem.exact_front()
    assert problem.pareto_front() is None
    assert len(problem.solve(None, ("n_gen", 2), seed=0)) > 1
