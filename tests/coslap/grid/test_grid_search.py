import pickle
from itertools import product

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.model_selection import GroupKFold, StratifiedKFold

import costfront as cf

from oracles import table

X, y, U = table(90, 4, 30)
SETTINGS = ["phi", "n_neighbors", "gamma", "lambda_h", "lambda_g"]
SMALL = {"phi": [0.5, 0.9], "n_neighbors": [3, 5], "gamma": 0.5, "lambda_g": [0.01, 0]}


@pytest.fixture(scope="module")
def search():
    return cf.grid_search(X, y, X_unlabeled=U)


def check_against_separate_fits(rows, X, y, U, **fixed):
    for row in rows.to_dict("records"):
        called = np.empty(len(y))
        for train, test in StratifiedKFold(3, shuffle=True, random_state=0).split(X, y):
            model = cf.CosLapLR(solver="newton", **{name: row[name] for name in SETTINGS}, **fixed)
            called[test] = model.fit(X[train], y[train], X_unlabeled=U).predict(X[test])
        tn, fp, fn, tp = np.bincount((2 * y + called).astype(int), minlength=4)
        assert [row[name] for name in ("tn", "fp", "fn", "tp")] == [tn, fp, fn, tp]
        assert (row["sensitivity"], row["specificity"]) == (tp / (tp + fn), tn / (tn + fp))
        assert row["decision_loss"] == pytest.approx(row["phi"] * fn + (1 - row["phi"]) * fp)


def test_rows_of_the_papers_grid_equal_separate_fits(search):
    assert len(search.table) == 11_664
    check_against_separate_fits(search.table.sample(40, random_state=0), X, y, U)


@pytest.mark.parametrize(("d", "scale"), [(4, 1e3), (110, 1)], ids=["badly scaled", "wide"])
def test_hard_data_without_an_intercept(d, scale):
    X, y, U = table(45, d)
    found = cf.grid_search(scale * X, y, X_unlabeled=scale * U, grid=SMALL, fit_intercept=False)
    rows = found.table.sample(8, random_state=0)
    check_against_separate_fits(rows, scale * X, y, scale * U, fit_intercept=False)
    assert found.best(0.9)["fit_intercept"] is False


def test_without_a_graph_every_k_and_gamma_has_its_row():
    grid = {"phi": [0.9, 0.5], "gamma": [2, 1], "lambda_h": [0.01, 1], "lambda_g": 0}
    rows = cf.grid_search(X, y, grid=grid).table
    assert list(rows[SETTINGS].itertuples(index=False, name=None)) == list(
        product([0.9, 0.5], [3, 5, 7], [2, 1], [0.01, 1], [0])
    )
    check_against_separate_fits(rows[::3], X, y, None)


def test_pareto_keeps_exactly_the_rows_that_none_beats(search):
    rows = search.table.query("phi == 0.7")
    a, b = (rows[name].to_numpy() for name in ("sensitivity", "specificity"))
    beaten = [((a >= s) & (b >= t) & ((a > s) | (b > t))).any() for s, t in zip(a, b, strict=True)]
    assert sorted(search.pareto(phi=0.7).index) == list(rows.index[~np.array(beaten)])


def test_best_has_the_least_loss_and_builds_an_estimator(search):
    best, rows = search.best(phi=0.7), search.table.query("phi == 0.7")
    chosen = rows[(rows[SETTINGS] == [best[name] for name in SETTINGS]).all(axis=1)]
    assert chosen["decision_loss"].item() == pytest.approx(rows["decision_loss"].min())
    assert cf.CosLapLR(**best).phi == 0.7
    with pytest.raises(ValueError, match="Pass phi"):
        search.best()
    with pytest.raises(ValueError, match="not in the table"):
        search.best(0.6)


def test_workers_and_labels_do_not_change_the_table():
    other = cf.grid_search(X, np.where(y, "a", "b"), grid=SMALL, pos_label="a", n_jobs=2)
    assert_frame_equal(other.table, cf.grid_search(X, y, grid=SMALL).table)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": np.where(np.arange(90) < 2, "yes", "no")}, "'yes' has 2 examples"),
        ({"X": np.ma.masked_greater(X, 2)}, "masked"),
        ({"y": np.ma.masked_equal(y, 1)}, "masked"),
        ({"X": pd.DataFrame({"wait": pd.to_timedelta(np.arange(90), "D")})}, "timedelta"),
        ({"grid": {"lambda": [1]}}, "Did you mean"),
        ({"grid": {"phi": []}}, "0 settings"),
        ({"grid": {"lambda_g": -1}}, 'Or use "scale"'),
        ({"scoring": "roc_auc", "cv": [(range(2, 90), [0]), (range(2, 90), [1])]}, "one class"),
        ({"grid": SMALL, "scoring": lambda y, scores: scores}, "must return one number"),
        ({"grid": SMALL, "scoring": lambda y, scores: np.nan}, "returned NaN"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        cf.grid_search(**{"X": X, "y": y} | change)


def test_a_grid_past_the_limit_is_too_large():
    grid = dict.fromkeys(["gamma", "lambda_h", "lambda_g"], range(1, 1001))
    with pytest.raises(cf.TooLargeError, match="10,000,000"):
        cf.grid_search(X, y, grid=grid)


@pytest.mark.parametrize("seed", [28, 1, 2])
def test_a_singular_batch_equals_separate_fits(seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(60, 3))
    y = X[:, 0] + random.normal(size=60) > 0.5
    X[:, 2] = X[:, 1] / 10
    X = X * 1e6 + 1e6
    grid = {"phi": 0.99, "n_neighbors": 3, "gamma": 0, "lambda_h": 1e-6, "lambda_g": [0, 1e-5, 10]}
    rows = cf.grid_search(X, y, grid=grid).table
    assert rows["tp"].iloc[-1] == y.sum()
    check_against_separate_fits(rows, X, y, None)


def test_minority_is_resolved_once_for_all_folds():
    rare = np.arange(90) < 44
    # The first fold's training part holds more of the rare class than of the other.
    folds = [(np.arange(60), np.arange(60, 90)), (np.arange(30, 90), np.arange(30))]
    found = cf.grid_search(X, np.where(rare, "a", "b"), grid=SMALL, cv=folds, pos_label="minority")
    assert_frame_equal(found.table, cf.grid_search(X, rare, grid=SMALL, cv=folds).table)
    assert found.best(0.9)["pos_label"] == "a"


def test_the_winner_names_a_rare_class_that_sorts_first():
    words = np.where(y == np.bincount(y).argmin(), "bad", "good")
    best = cf.grid_search(X, words, grid=SMALL).best(phi=np.ravel(SMALL["phi"])[0])
    assert cf.CosLapLR(**best).fit(X, words).pos_label_ == "bad"


def test_a_pickle_keeps_the_table(search):
    assert_frame_equal(pickle.loads(pickle.dumps(search)).table, search.table)
    unversioned = object.__new__(type(search))
    unversioned.__setstate__({"table": search.table, "fixed": {}})
    assert unversioned.best(0.7) == search.best(0.7)


def found_in_top_ten(labels, scores):
    return labels[np.argsort(-scores)[:10]].sum()


@pytest.mark.filterwarnings("ignore:The best lambda_h")
@pytest.mark.parametrize(
    ("scoring", "metric"),
    [
        ("roc_auc", roc_auc_score),
        ("average_precision", average_precision_score),
        (found_in_top_ten, found_in_top_ten),
    ],
)
def test_scores_groups_and_scale_equal_separate_fits(scoring, metric):
    rows, groups = X.round(), np.arange(len(y)) % 7  # rounded, so that scores tie
    if callable(scoring):
        rows = X
    grid = {"phi": [0.5, 0.9], "n_neighbors": [2, 5], "gamma": [0.1, 1], "lambda_h": [1e-3, 1]}
    grid["lambda_g"] = [0.1, "scale", 0]
    how = {"grid": grid, "cv": GroupKFold(2), "groups": groups, "X_unlabeled": U}
    found = cf.grid_search(rows, np.where(y, "a", "b"), pos_label="a", scoring=scoring, **how)
    for row in found.table.sample(12, random_state=0).to_dict("records"):
        model, values = cf.CosLapLR(solver="newton", **{name: row[name] for name in grid}), []
        for train, test in GroupKFold(2).split(rows, y, groups):
            model.fit(rows[train], y[train], X_unlabeled=U)
            values.append(metric(1 * y[test], model.decision_function(rows[test]).round(12)))
        assert row["score"] == pytest.approx(np.mean(values), abs=1e-3)
    top = found.table.loc[found.table["score"].idxmax()]
    assert found.best() == {name: top[name] for name in grid} | {"pos_label": "a"}
    assert_frame_equal(found.table.drop(columns="score"), cf.grid_search(rows, y, **how).table)


def test_a_number_of_folds_keeps_groups_together():
    def seen(labels, scores):
        sizes.append(len(labels))
        return 0

    sizes, groups = [], np.arange(len(y)) < 20
    grid = {"phi": 0.5, "lambda_h": 1, "lambda_g": 0}
    cf.grid_search(X, y, grid=grid, cv=2, groups=groups, scoring=seen)
    assert sorted(sizes) == [20, len(y) - 20]


@pytest.mark.parametrize(("sign", "side"), [(1, "least"), (-1, "greatest")])
def test_a_winner_at_the_edge_is_warned_of(sign, side):
    grid = {"phi": 0.5, "lambda_h": [1, 0.01, 100], "lambda_g": 0}
    with pytest.warns(UserWarning, match=f"is the {side} that was tried"):
        cf.grid_search(X, y, grid=grid, scoring=lambda y, scores: sign * scores.std())
