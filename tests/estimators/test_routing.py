import joblib
import numpy as np
import pytest
import sklearn
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupShuffleSplit

import costfront as cf

random = np.random.default_rng(0)
X, U = random.normal(size=(120, 3)), random.normal(size=(50, 3))
y = X[:, 0] + 0.5 * random.normal(size=120) > 0


class Recorder(LogisticRegression):
    def fit(self, X, y, sample_weight=None, eval_set=None):
        self.seen_ = X, sample_weight, eval_set
        return super().fit(X, y)


def moba(scorer, **settings):
    return cf.MOBAClassifier(scorer, algorithm="exact", random_state=0, **settings)


def test_unlabeled_rows_are_routed_through_a_search():
    expected = moba(cf.CosLapLR(solver="newton")).fit(X, y, X_unlabeled=U).estimator_.coef_
    with sklearn.config_context(enable_metadata_routing=True):
        model = moba(cf.CosLapLR(solver="newton").set_fit_request(X_unlabeled=True))
        search = GridSearchCV(model, {"max_reject_pos": [0.2]}, cv=2).fit(X, y, X_unlabeled=U)
    assert search.best_estimator_.estimator_.coef_ == pytest.approx(expected)


def test_weights_and_groups_go_where_they_are_requested():
    groups, cv = np.arange(120) // 10, GroupShuffleSplit(1, test_size=0.5, random_state=0)
    with sklearn.config_context(enable_metadata_routing=True):
        model = moba(Recorder().set_fit_request(sample_weight=True), cv=cv)
        model.fit(X, y, sample_weight=np.ceil(abs(X[:, 1])), groups=groups)
        rows, weights, _ = model.estimator_.seen_
        with pytest.raises(UnsetMetadataPassedError):
            moba(Recorder().set_fit_request(sample_weight=None)).fit(
                X, y, sample_weight=np.ones(120)
            )
    assert rows.tolist() == X[next(cv.split(X, y, groups))[0]].tolist()
    assert weights.tolist() == np.ceil(abs(rows[:, 1])).tolist()


def test_an_evaluation_set_is_passed_on_whole():
    given = [(U, y[:50])]
    assert moba(Recorder()).fit(X, y, eval_set=given).estimator_.seen_[2] is given


def test_a_search_runs_under_the_multiprocessing_backend():
    grid = {"phi": [0.5], "n_neighbors": [3], "gamma": [1, 2], "lambda_h": [0.1], "lambda_g": [1]}
    with joblib.parallel_config(backend="multiprocessing"):
        table = cf.grid_search(X, y, grid=grid, n_jobs=2).table
    assert table.equals(cf.grid_search(X, y, grid=grid).table)
