import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline

import costfront as cf

from oracles import table

X, y, U = table(60, 4, 60)  # as many unlabeled rows as labeled: GridSearchCV would slice them


def test_the_papers_lr_is_a_setting():
    """Eq. 18 with λ = 0.02 is the mean loss + λβᵀβ."""
    ours = cf.CosLapLR(phi=0.5, lambda_h=0.02 / 2, lambda_g=0).fit(X, y)
    oracle = LogisticRegression(tol=1e-12).fit(X, y, np.full(60, 1 / (2 * 60 * 0.02)))
    assert_allclose(
        pickle.loads(pickle.dumps(ours)).predict_proba(X), oracle.predict_proba(X), atol=1e-4
    )


def test_the_lesser_label_as_the_positive_class():
    labels = np.where(y, "detained", "released")
    model = cf.CosLapLR(phi=0.9, pos_label="detained", solver="newton").fit(X, labels)
    plain = cf.CosLapLR(phi=0.9, solver="newton").fit(X, y)
    assert model.classes_.tolist() == ["detained", "released"]
    assert_allclose(model.predict_proba(X), plain.predict_proba(X)[:, ::-1])
    assert_array_equal(model.predict(X) == "detained", plain.predict(X) == 1)


@pytest.mark.parametrize("category", [ConvergenceWarning, cf.CostfrontWarning])
def test_a_poor_solve_warns(category):
    with pytest.warns(category, match="user_limit"):
        cf.CosLapLR(solver="newton", solver_options={"max_iter": 1}).fit(X, y)


def test_reordered_columns_are_refused_at_prediction():
    frame = pd.DataFrame(X, columns=list("abcd"))
    model = cf.CosLapLR(solver="newton").fit(frame, y)
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame[list("dcba")])


@pytest.mark.parametrize("search", [False, True], ids=["Pipeline", "GridSearchCV"])
def test_the_documented_recipes_pass_every_unlabeled_row_scaled(search):
    frame, rest = (pd.DataFrame(100 * rows + 5, columns=list("abcd")) for rows in (X, U))
    seen = []

    def spy(problem):
        seen.append(problem)
        return problem.solve("newton").coef

    with sklearn.config_context(enable_metadata_routing=True):
        model = cf.CosLapLR(solver=spy, fit_intercept=False).set_fit_request(X_unlabeled=True)
        steps = [("scale", cf.datasets.make_preprocessor()), ("model", model)]
        pipeline = Pipeline(steps, transform_input=["X_unlabeled"])
        train = np.arange(40 if search else 60)
        if search:
            folds = [(train, np.arange(40, 60))]
            GridSearchCV(pipeline, {}, cv=folds).fit(frame, y, X_unlabeled=(rest,))
        else:
            pipeline.fit(frame, y, X_unlabeled=rest)
    mean, deviation = X[train].mean(axis=0), X[train].std(axis=0)
    expected = cf.CosLapLRProblem(
        (X[train] - mean) / deviation, y[train], X_unlabeled=(U - mean) / deviation
    )
    assert_allclose(seen[0].graph_matrix, expected.graph_matrix)


@pytest.mark.parametrize("positive", ["a", "z"])
def test_the_risk_is_the_true_probability(positive):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(40_000, 2))
    truth = expit(rows @ [1, -0.5] - 3)
    labels = np.where(rng.random(len(rows)) < truth, positive, "m")
    model = cf.CosLapLR(lambda_h=1e-7, lambda_g=0, pos_label=positive, solver="newton")
    assert np.abs(model.fit(rows, labels).predict_risk(rows) - truth).mean() < 0.004


@pytest.mark.parametrize("estimator", [cf.CosLapLR, cf.KernelCosLapLR])
@pytest.mark.parametrize("positive", [0, 1])
def test_without_an_intercept_the_mean_risk_is_the_weighted_rate(estimator, positive):
    weights = np.arange(60.0)
    model = estimator(phi=0.9, lambda_h=0.01, fit_intercept=False, pos_label=positive)
    model.set_params(calibrate=False)
    risk = model.fit(X, y, weights).predict_risk(X)
    assert weights @ risk == pytest.approx(weights @ (y == positive))
    assert np.ptp(logit(risk) - logit(model.predict_proba(X)[:, positive])) < 1e-9


def test_a_model_stored_without_an_offset_gets_the_plain_correction():
    model, old = cf.CosLapLR(phi=0.8, solver="newton").fit(X, y), cf.CosLapLR()
    old.__setstate__({k: v for k, v in vars(model).items() if not k.startswith("risk_")})
    assert_allclose(old.predict_risk(X), expit(model.decision_function(X) - np.log(4)))


def test_coefficients_are_named_and_point_to_the_positive_class():
    frame = pd.DataFrame({"flag": ["red", "blue"] * 20, "age": np.arange(40)})
    labels = np.where((frame.flag == "red") & (frame.age > 15), "detained", "released")
    model = cf.CosLapLR(pos_label="detained", solver="newton")
    Pipeline([("scale", cf.datasets.make_preprocessor()), ("model", model)]).fit(frame, labels)
    assert np.sign(model.coefficients()).to_dict() == {"age": 1, "flag=blue": -1, "flag=red": 1}
    refitted = model.set_params(pos_label=None).fit(X, y)
    assert refitted.coefficients().index.tolist() == ["x0", "x1", "x2", "x3"]
