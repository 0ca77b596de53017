"""Tables as pandas users hold them, through the problems, rules, fronts and estimators."""

import pickle
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

import costfront as cf

T = np.array([0, 1, 2] * 4)
SCORES, Y = np.arange(1.0, 7), np.array([0, 1, 1, 0, 0, 1])
PAIRS = [("a", 1)] * 3 + [("b", 2)] * 3
DAYS = pd.date_range("2020-01-01", periods=3)
random = np.random.default_rng(0)
X = random.normal(size=(60, 2))
LABELS = X[:, 0] > 0


@pytest.mark.parametrize(
    ("classes", "columns"),
    [
        ([0.0, 1.0, 2.0], [0, 1, 2]),
        ([0, 1, 2], [0.0, 1.0, 2.0]),
        ([0.0, 1.0, 2.0], ["0", "1", "2"]),
        (["01", "1", "2"], ["01", "1", "2"]),
        (DAYS, DAYS),
    ],
)
def test_columns_are_matched_to_classes_however_they_are_spelled(classes, columns):
    table = pd.DataFrame(np.eye(3)[T], columns=columns).iloc[:, ::-1]
    front = cf.MulticlassMOBAProblem(table, np.array(classes)[T]).exact_front()
    assert front.F.tolist() == [[0, 0, 0]]
    assert front[0].decide(table).tolist() == T.tolist()


def test_columns_that_name_some_classes_out_of_place_are_refused():
    rule = cf.MulticlassRule(["cat", "dog", "fox"], [0, 0, 0])
    with pytest.raises(ValueError, match="'dog', 'cat', 'wolf'"):
        rule.decide(pd.DataFrame(np.eye(3), columns=["dog", "cat", "wolf"]))
    unnamed = pd.DataFrame(np.eye(3))
    assert cf.MulticlassRule([1, 2, 3], [0, 0, 0]).decide(unnamed).tolist() == [0, 1, 2]


def out_of_step(arrays, pair):
    """The arrays, of which two are pandas objects with opposite indexes."""
    tables = list(arrays)
    for position, step in zip(pair, (1, -1), strict=True):
        array = arrays[position]
        kind = pd.Series if array.ndim == 1 else pd.DataFrame
        tables[position] = kind(array, index=np.arange(len(array))[::step])
    return tables


@pytest.mark.parametrize("pair", list(combinations(range(3), 2)))
def test_any_two_inputs_out_of_step_are_refused(pair):
    grouped = SCORES, Y, np.repeat([0, 1], 3)
    weighted = X, LABELS, np.ones(60)
    front = cf.GroupedMOBAProblem(*grouped).exact_front()
    moba = cf.MOBAClassifier(LogisticRegression(), algorithm="exact", random_state=0)
    calls = [
        (cf.GroupedMOBAProblem, grouped),
        (front.evaluate, grouped),
        (front[0].evaluate, grouped),
        (cf.CosLapLR(solver="newton").fit, weighted),
        (lambda X, y, w: moba.fit(X, y, sample_weight=w), weighted),
        (moba.score, weighted),
    ]
    for call, arrays in calls:
        with pytest.raises(ValueError, match="different orders"):
            call(*out_of_step(arrays, pair))


@pytest.mark.parametrize("held", [list, pd.Series, pd.MultiIndex.from_tuples])
def test_a_group_may_be_a_tuple(held):
    groups = held(PAIRS)
    problem = pickle.loads(pickle.dumps(cf.GroupedMOBAProblem(SCORES, Y, groups)))
    front = problem.exact_front()
    rule = front.best()
    assert (rule["a", 1], rule["b", 2]) == (cf.Rule(1.5, 1.5), cf.Rule(5.5, 5.5))
    assert rule == cf.GroupedRule([("a", 1), ("b", 2)], [[1.5, 1.5], [5.5, 5.5]])
    assert rule.decide(SCORES, groups).tolist() == (2 * Y - 1).tolist()
    assert rule.decide(3, ("b", 2)).tolist() == [-1]
    assert front.evaluate(SCORES, Y, groups)["accuracy"].tolist() == [1]
    assert rule.to_frame()["t1"].tolist() == [1.5, 5.5]
    with pytest.raises(ValueError, match=r"no thresholds for the groups \('a', 2\)"):
        rule["a", 2]


@pytest.mark.parametrize("held", [pd.Series, np.array, list, pd.Categorical, pd.DataFrame])
@pytest.mark.parametrize("rows", [X, pd.DataFrame(X)])
def test_by_takes_a_name_and_not_the_column(held, rows):
    model = cf.MOBAClassifier(LogisticRegression(), by=held([0, 1] * 30))
    with pytest.raises(ValueError, match="pass that column's name"):
        model.fit(rows, LABELS)


def test_sparse_scores_are_refused_as_such():
    table, column = sparse.csr_array(np.eye(3)[T]), sparse.csr_array(SCORES[:, None])
    for call in (
        lambda: cf.MulticlassMOBAProblem(table, T),
        lambda: cf.MulticlassRule([0, 1, 2], [0, 0, 0]).decide(table),
        lambda: cf.MOBAProblem(column, Y),
        lambda: cf.MOBAProblem(SCORES, column),
        lambda: cf.Rule(0, 1).decide(column),
    ):
        with pytest.raises(ValueError, match=r"sparse matrix.*toarray"):
            call()


@pytest.mark.parametrize("classifier", [cf.MOBAClassifier, cf.MulticlassMOBAClassifier])
def test_a_precomputed_kernel_needs_a_fitted_scorer(classifier):
    with pytest.raises(ValueError, match=r"precomputed.*prefit"):
        classifier(SVC(kernel="precomputed")).fit(X @ X.T, LABELS)

    def decisions(kernel, rows):
        scorer = SVC(kernel=kernel).fit(rows[:30], LABELS[:30])
        model = classifier(scorer, cv="prefit", algorithm="exact").fit(rows[30:], LABELS[30:])
        return model.decide(rows).tolist()

    assert decisions("precomputed", X @ X[:30].T) == decisions("linear", X)
