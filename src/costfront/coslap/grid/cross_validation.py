"""The paper's cross-validated search over φ, k, γ, λ_H and λ_G (section 4.2)."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import moocore
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from costfront.common.checks import check_flag, listing
from costfront.common.conditions import warn
from costfront.common.parallel import run_tasks
from costfront.common.stored import Stored
from costfront.common.tables import as_pandas, check_aligned
from costfront.common.types import BoolArray, FloatArray, IntArray, Label, Splits
from costfront.coslap.graph.edges import Edges, knn_edges
from costfront.coslap.grid.candidates import PAPER_GRID, Grid, Measure, check_grid, check_scoring
from costfront.coslap.grid.fold_fits import TrainingSet, divide_grid, fit_settings
from costfront.coslap.grid.folds import lacks_a_class, make_folds
from costfront.coslap.inputs.features import check_features, column_names
from costfront.coslap.inputs.unlabeled import check_same_scale, check_unlabeled
from costfront.decisions.grouped import Split
from costfront.decisions.labels import encode_labels
from costfront.decisions.positive_class import rarity_overruled_order

_SAME_PHI = 1e-12
_LOSS_DECIMALS = 9  # so that rounding does not break a tie between decision losses


@dataclass(frozen=True, eq=False, repr=False)
class GridSearch(Stored):
    """What `grid_search` found. Give `best()` to `CosLapLR` to fit the winner.

    Attributes
    ----------
    table : DataFrame
        A row per setting: phi, n_neighbors, gamma, lambda_h and lambda_g. Then come the counts tn,
        fp, fn and tp, summed over the folds, and from them sensitivity, specificity and
        decision_loss, φ·FN + (1 - φ)·FP (eq. 16). With `scoring`, score is its mean over the folds.
    fixed : dict
        `fit_intercept` and `pos_label`, where `CosLapLR` needs to be told them.
        "minority" is stored as the label that it stood for in all of y.

    Examples
    --------
    A ridge term of 100 leaves only the intercept, so φ = 0.9 calls every row positive.

    >>> import costfront as cf
    >>> X, y = [[-3], [-2], [-2], [2], [2], [3]], [0, 0, 0, 1, 1, 1]
    >>> search = cf.grid_search(X, y, grid={"phi": 0.9, "lambda_h": [100, 0.001], "lambda_g": 0})
    >>> search.table.groupby("lambda_h")["fp"].max().to_dict()
    {0.001: 0, 100.0: 3}
    >>> search.best()["lambda_h"], set(search.pareto()["lambda_h"])
    (0.001, {0.001})
    """

    table: pd.DataFrame
    fixed: dict[str, Any]

    def __repr__(self) -> str:
        return f"GridSearch({len(self.table):,} settings)"

    def pareto(self, phi: float | None = None) -> pd.DataFrame:
        """The trade-off between sensitivity and specificity: the rows that no other row beats.

        Parameters
        ----------
        phi : float, optional
            Consider only this φ.

        Returns
        -------
        DataFrame
            Rows of `table`, by rising sensitivity. Settings that tie are all kept.
        """
        rows = self._rows(phi)
        unbeaten = moocore.is_nondominated(rows[["fn", "fp"]].to_numpy(float), keep_weakly=True)
        return rows[unbeaten].sort_values("sensitivity", kind="stable")

    def best(self, phi: float | None = None) -> dict[str, Any]:
        """The winning setting, as arguments for `CosLapLR`.

        Parameters
        ----------
        phi : float, optional
            Consider only this φ. Without `scoring` it is needed where several were searched.

        Returns
        -------
        dict
            The first setting of highest score or, without `scoring`, of least decision loss.
        """
        rows = self._rows(phi)
        if "score" in rows:
            return self._setting(rows["score"].idxmax())
        if rows["phi"].nunique() > 1:
            raise ValueError(
                "Each phi prices the errors differently, so their losses do not compare. "
                f"Pass phi, one of {listing(rows['phi'].unique())}."
            )
        return self._setting(rows["decision_loss"].round(_LOSS_DECIMALS).idxmin())

    def _setting(self, row: Any) -> dict[str, Any]:
        # A record keeps n_neighbors an integer, which a Series of the row would not.
        (setting,) = self.table.loc[[row], list(PAPER_GRID)].to_dict("records")
        return {str(name): value for name, value in setting.items()} | self.fixed

    def _rows(self, phi: float | None) -> pd.DataFrame:
        if phi is None:
            return self.table
        wanted = phi if isinstance(phi, Real) else np.nan
        rows = self.table[(self.table["phi"] - wanted).abs() < _SAME_PHI]
        if rows.empty:
            searched = listing(self.table["phi"].unique())
            raise ValueError(f"phi={phi!r} is not in the table. Choose from {searched}.")
        return rows


def grid_search(
    X: ArrayLike,
    y: ArrayLike,
    *,
    X_unlabeled: ArrayLike | None = None,
    grid: Mapping[str, Any] | None = None,
    scoring: str | Callable[..., float] | None = None,
    cv: Splits = 3,
    groups: ArrayLike | None = None,
    seed: int | None = 0,
    fit_intercept: bool = True,
    pos_label: Label = None,
    n_jobs: int | None = None,
    progress: bool = True,
) -> GridSearch:
    """Cross-validate CosLapLR at every setting of a grid.

    A fold's graph holds its training rows and the unlabeled rows, never its validation rows.

    Parameters
    ----------
    X, y, X_unlabeled, fit_intercept, pos_label
        As in `CosLapLRProblem`, but the rows must be dense, and there is an intercept by default.
    grid : dict, optional
        Values for any of phi, n_neighbors, gamma, lambda_h and lambda_g. The others keep the
        paper's values, which make 11,664 settings. phi may be "balanced", which is resolved once
        from all of y, and lambda_g may be "scale", which is resolved in each fold.
    scoring : {"roc_auc", "average_precision"} or callable, optional
        What `best` maximises, in place of the decision loss. A function `scoring(y, scores)`
        gets one fold's labels, as 1 for positive and 0 for negative, and its log-odds of positive.
        There is a warning if the winning lambda_h is the least or the greatest of several.
    cv : int or splitter
        A number means `StratifiedKFold(cv, shuffle=True, random_state=seed)`.
    groups : array-like of shape (n,), optional
        For the splitter, so that a group's rows stay in one fold. A number as `cv` then means
        `StratifiedGroupKFold`.
    seed : int, optional
        Shuffles the folds.
    n_jobs : int, optional
        joblib's workers. The table does not depend on it.
    progress : bool
        Show a bar once a search has run for two seconds.

    Returns
    -------
    GridSearch
        A table with a row per setting, and the winner as `best()`.

    Examples
    --------
    >>> import costfront as cf
    >>> X, y = [[-3], [-2], [-1], [1], [2], [3]], [0, 0, 0, 1, 1, 1]
    >>> grid = {"phi": 0.5, "n_neighbors": 1, "gamma": 1, "lambda_h": 0.1, "lambda_g": [0, "scale"]}
    >>> search = cf.grid_search(X, y, grid=grid, scoring="roc_auc")
    >>> search.table[["lambda_g", "score"]].to_dict("list")
    {'lambda_g': [0.0, 'scale'], 'score': [1.0, 1.0]}
    >>> cf.CosLapLR(**search.best()).fit(X, y).predict([[5]]).tolist()
    [1]
    """
    fit_intercept = check_flag("fit_intercept", fit_intercept)
    measure = None if scoring is None else check_scoring(scoring)
    X = as_pandas(X)
    rows = check_features(X)
    unlabeled = check_unlabeled(X_unlabeled, rows.shape[1], column_names(X), check_features)
    positive, labels = encode_labels(y, len(rows), pos_label)
    check_aligned(X=X, y=y, groups=groups)
    values = check_grid(grid, balanced=float(np.mean(~positive)))
    if any(values["lambda_g"]):
        check_same_scale(rows, unlabeled)
    folds = make_folds(cv, seed, rows, positive, labels, groups)
    if isinstance(scoring, str) and any(lacks_a_class(positive[fold.test]) for fold in folds):
        raise ValueError(f"A fold of cv has one class, so it has no {scoring}. Use fewer folds.")

    data = TrainingSet(rows, positive, unlabeled, edges=None, fit_intercept=fit_intercept)
    results = _cross_validate(data, folds, values, measure, n_jobs, progress)
    scored = np.concatenate([positive[fold.test] for fold in folds])
    table = _tabulate(values, results, scored)
    mean_score = table.pop("score") / len(folds)

    fixed: dict[str, Any] = {}
    if not fit_intercept:
        fixed["fit_intercept"] = False
    if pos_label is not None or rarity_overruled_order(*labels):
        fixed["pos_label"] = labels.positive
    if measure is None:
        return GridSearch(table, fixed)
    search = GridSearch(table.assign(score=mean_score), fixed)
    _warn_at_edge(search.best()["lambda_h"], values["lambda_h"])
    return search


def _cross_validate(
    data: TrainingSet,
    folds: list[Split],
    grid: Grid,
    measure: Measure | None,
    n_jobs: int | None,
    progress: bool,
) -> pd.DataFrame:
    """A row for each fold and setting, without the columns of settings that have no effect."""
    edges: list[Edges | None]
    if any(grid["lambda_g"]):  # One neighbour search per fold serves every k and γ.
        idle = []
        k = max(grid["n_neighbors"])
        searches = [(data.X, data.unlabeled, fold.train, k) for fold in folds]
        edges = run_tasks(_fold_edges, searches, n_jobs=n_jobs, progress=progress, label="graphs")
    else:  # Without a graph, one k and one γ stand for all.
        idle = ["n_neighbors", "gamma"]
        grid = grid | {name: grid[name][:1] for name in idle}
        edges = [None] * len(folds)

    parts = divide_grid(grid, data.X.shape[1])
    tasks = [
        (data._replace(edges=fold_edges), fold, part, measure)
        for fold, fold_edges in zip(folds, edges, strict=True)
        for part in parts
    ]
    results = run_tasks(_validate, tasks, n_jobs=n_jobs, progress=progress, label="fits")
    return pd.concat(results).drop(columns=idle)


def _fold_edges(X: FloatArray, unlabeled: FloatArray, train: IntArray, k: int) -> Edges:
    return knn_edges(np.vstack([X[train], unlabeled]), k)


def _validate(data: TrainingSet, fold: Split, part: Grid, measure: Measure | None) -> pd.DataFrame:
    """A row for each setting of a part of the grid, with its fp, tp and score on one fold.

    `data` holds all the rows, so that the tasks share one copy, but the edges of this fold.
    """
    training = data._replace(X=data.X[fold.train], positive=data.positive[fold.train])
    truth = data.positive[fold.test]
    settings = []
    n_called = []
    n_hits = []
    measured = []
    for batch, scores in fit_settings(training, part, data.X[fold.test]):
        called_positive = scores > 0
        settings += batch
        n_called.append(np.count_nonzero(called_positive, axis=1))
        n_hits.append(np.count_nonzero(called_positive[:, truth], axis=1))
        measured.append(measure(truth, scores) if measure else np.zeros(len(batch)))
    tp = np.concatenate(n_hits, dtype=np.int64)
    fp = np.concatenate(n_called) - tp
    table = pd.DataFrame(settings, columns=list(part))
    return table.assign(fp=fp, tp=tp, score=np.concatenate(measured))


def _tabulate(grid: Grid, results: pd.DataFrame, scored: BoolArray) -> pd.DataFrame:
    """A row per setting of the grid, with the sums of its results over the folds."""
    table = pd.MultiIndex.from_product([*grid.values()], names=list(grid)).to_frame(index=False)
    varied = [name for name in grid if name in results]
    totals = results.groupby(varied, sort=False, as_index=False).sum()
    sums = table.merge(totals, how="left", on=varied)

    n_negative, n_positive = np.bincount(scored)
    fp = sums["fp"]
    tp = sums["tp"]
    tn = n_negative - fp
    fn = n_positive - tp
    return table.assign(
        tn=tn,
        fp=fp,
        fn=fn,
        tp=tp,
        sensitivity=tp / n_positive,
        specificity=tn / n_negative,
        decision_loss=decision_loss(table["phi"], fn, fp),
        score=sums["score"],
    )


def _warn_at_edge(winner: float, tried: list[float]) -> None:
    if len(tried) == 1 or min(tried) < winner < max(tried):
        return
    if winner == min(tried):
        side = "least"
        further = winner / 10
    else:
        side = "greatest"
        further = winner * 10
    warn(
        f"The best lambda_h, {winner:.3g}, is the {side} that was tried, so a better one may "
        f'lie beyond it. Add values such as {further:.1g} to grid["lambda_h"].'
    )


def decision_loss(phi: Any, fn: Any, fp: Any) -> Any:
    """φ·FN + (1 - φ)·FP (eq. 16)."""
    return phi * fn + (1 - phi) * fp
