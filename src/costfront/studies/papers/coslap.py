"""The experiment of the CosLapLR paper: Figures 1 to 3, and Table 2."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from costfront.common.checks import check_number
from costfront.common.types import FloatArray, IntArray
from costfront.coslap.grid.candidates import PAPER_GRID, check_grid
from costfront.coslap.grid.cross_validation import GridSearch, decision_loss, grid_search
from costfront.datasets import Dataset, make_preprocessor
from costfront.decisions.rule import Rule
from costfront.estimators.models.coslaplr import CosLapLR
from costfront.studies.papers.splits import check_data, over_splits, split_rows

_TEST_SHARE = 0.3
_MEASURES = ["sensitivity", "specificity", "decision_loss"]


def coslap_protocol(
    data: Dataset,
    *,
    n_splits: int = 10,
    grid: Mapping[str, Any] | None = None,
    fit_intercept: bool = True,
    max_categories: int = 10,
    seed: int | None = 0,
    n_jobs: int | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """The CosLapLR paper's experiment on any data, repeated over random 70/30 splits.

    On the 70% and the unlabeled rows it runs the three-fold search. At each φ it takes the setting
    of least decision loss with a graph and that without, refits both, and tests them on the 30%.
    At φ = 0.5 they are LapLR and LR, and elsewhere CosLapLR and CosLR.

    Parameters
    ----------
    data : Dataset
        `data.hide_labels` makes unlabeled rows where there are none.
    n_splits : int
        The number of random splits.
    grid : dict, optional
        As in `grid_search`. λ_G = 0 is always added.
    fit_intercept : bool
        The paper's eq. 14 has none.
    max_categories : int
        As in `make_preprocessor`. The search's time grows with the square of the columns.
    seed, n_jobs, progress
        The seed of the splits and folds, joblib's workers, and whether to show a bar.

    Returns
    -------
    DataFrame
        dataset, split, stage, model, and the columns of `GridSearch.table`. The stage "cv" holds
        each model's Pareto front over the folds (Figures 1 to 3), and "test" its result (Table 2).

    Examples
    --------
    >>> import costfront as cf
    >>> data = cf.datasets.make_ships(150, n_detained=30, random_state=0)
    >>> grid = {"phi": 0.9, "lambda_h": 0.01, "lambda_g": 0.001, "n_neighbors": 5, "gamma": 0.5}
    >>> table = cf.studies.coslap_protocol(data, grid=grid, n_splits=1, progress=False)
    >>> table.query("stage == 'test'")[["model", "phi", "lambda_g"]].to_numpy().tolist()
    [['CosLR', 0.9, 0.0], ['CosLapLR', 0.9, 0.001]]
    """
    check_data(data)
    negative_share = 1 - float(data.y.mean())
    grid = check_grid(grid, negative_share)
    if "scale" in grid["lambda_g"]:
        raise ValueError('The protocol needs numbers for lambda_g. Only grid_search takes "scale".')
    grid["lambda_g"] = sorted({*grid["lambda_g"], 0.0})
    experiment = partial(
        _one_split, grid=grid, fit_intercept=fit_intercept, max_categories=max_categories
    )
    return over_splits(experiment, data, n_splits, seed, n_jobs, progress)


def coslap_summary(table: pd.DataFrame, *, confidence: float = 0.95) -> pd.DataFrame:
    """Means and intervals over the splits, and what the graph adds.

    The splits share rows, so a plain t interval would be too narrow. These use Nadeau and
    Bengio's variance, s² (1 / splits + test rows / training rows).

    Parameters
    ----------
    table : DataFrame
        From `coslap_protocol`, with two splits or more.
    confidence : float
        The level of the intervals, between 0 and 1.

    Returns
    -------
    DataFrame
        dataset, phi, model, measure, mean, low, high. The model "graph effect" is the paired
        difference: the model with a graph, less that with λ_G = 0.

    Examples
    --------
    >>> import costfront as cf
    >>> data = cf.datasets.make_ships(150, n_detained=30, random_state=0)
    >>> grid = {"phi": 0.9, "lambda_h": 0.01, "lambda_g": 0.001, "n_neighbors": 5, "gamma": 0.5}
    >>> table = cf.studies.coslap_protocol(data, grid=grid, n_splits=2, progress=False)
    >>> summary = cf.studies.coslap_summary(table)
    >>> loss = summary.query("measure == 'decision_loss'").set_index("model")["mean"]
    >>> bool(abs(loss["CosLapLR"] - loss["CosLR"] - loss["graph effect"]) < 1e-9)
    True
    """
    confidence = check_number("confidence", confidence, 0, 1, strict=True)
    tests = table[table["stage"] == "test"].set_index(["dataset", "phi", "split"])
    has_graph = tests["lambda_g"] > 0
    effect = (tests.loc[has_graph, _MEASURES] - tests.loc[~has_graph, _MEASURES]).dropna()
    wide = pd.concat([tests[["model", *_MEASURES]], effect.assign(model="graph effect")])

    keys = ["dataset", "phi", "model"]
    long = wide.reset_index().melt(keys, _MEASURES, "measure")
    long = long.sort_values(["dataset", "phi"], kind="stable")
    by_measure = long.groupby([*keys, "measure"], sort=False)["value"]
    n_splits = by_measure.size()
    if (n_splits < 2).any():
        raise ValueError("An interval needs two splits or more. Raise n_splits.")

    mean = by_measure.mean()
    variance = by_measure.var() * (1 / n_splits + _TEST_SHARE / (1 - _TEST_SHARE))
    half_width = stats.t.ppf((1 + confidence) / 2, n_splits - 1) * np.sqrt(variance)
    summary = pd.DataFrame({"mean": mean, "low": mean - half_width, "high": mean + half_width})
    return summary.reset_index()


def _one_split(
    data: Dataset, seed: int, *, grid: dict[str, Any], fit_intercept: bool, max_categories: int
) -> pd.DataFrame:
    train, test = split_rows(np.arange(len(data.y)), data.y, _TEST_SHARE, seed)
    preprocessor = make_preprocessor(max_categories=max_categories).fit(data.X.iloc[train])
    X = preprocessor.transform(data.X.iloc[train]).to_numpy()
    X_test = preprocessor.transform(data.X.iloc[test]).to_numpy()
    U = preprocessor.transform(data.X_unlabeled).to_numpy()
    y = data.y[train]
    search = grid_search(
        X, y, X_unlabeled=U, grid=grid, seed=seed, fit_intercept=fit_intercept, progress=False
    )

    tables = []
    for _, rows in search.table.groupby(["phi", search.table["lambda_g"] > 0]):
        phi = rows["phi"].iloc[0]
        has_graph = rows["lambda_g"].iloc[0] > 0
        model = _model_name(phi, has_graph)
        of_model = GridSearch(rows, search.fixed)
        front = of_model.pareto().drop_duplicates(["fn", "fp"])
        tables.append(front.assign(stage="cv", model=model))

        best = of_model.best()
        fitted = CosLapLR(**best).fit(X, y, X_unlabeled=U)
        setting = {name: best[name] for name in PAPER_GRID}
        result = _test_result(fitted.decision_function(X_test), data.y[test], phi)
        tables.append(pd.DataFrame([setting | result]).assign(stage="test", model=model))
    return pd.concat(tables)[["stage", "model", *search.table.columns]]


def _model_name(phi: float, has_graph: bool) -> str:
    """LR, LapLR, CosLR or CosLapLR."""
    name = "LapLR" if has_graph else "LR"
    return name if phi == 0.5 else f"Cos{name}"


def _test_result(scores: FloatArray, y: IntArray, phi: float) -> dict[str, Any]:
    confusion = Rule(0, 0).evaluate(scores, y)
    return {
        "tn": confusion.tn,
        "fp": confusion.fp,
        "fn": confusion.fn,
        "tp": confusion.tp,
        "sensitivity": confusion.tpr,
        "specificity": confusion.tnr,
        "decision_loss": decision_loss(phi, confusion.fn, confusion.fp),
    }
