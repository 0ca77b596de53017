"""The paper's cross-validated search over φ, k, γ, λ_H and λ_G (section 4.2)."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, check_cv

from costfront._checks import check_count, check_flag, listing
from costfront._parallel import run_tasks
from costfront._stored import Stored
from costfront._tables import check_aligned
from costfront._typing import BoolArray, FloatArray, IntArray
from costfront._warnings import warn
from costfront.coslap.graph import Edges, knn_edges
from costfront.coslap.grid import PAPER_GRID, Fold, Grid, check_grid, fit_settings
from costfront.coslap.inputs import check_features, check_unlabeled, column_names
from costfront.coslap.scoring import Measure, check_scoring
from costfront.decisions.labels import Labels, encode_labels, sorted_labels

Split = tuple[IntArray, IntArray]


@dataclass(frozen=True, eq=False, repr=False)
class GridSearch(Stored):
    """What `grid_search` found.

    Attributes
    ----------
    table : DataFrame
        A row per setting: phi, n_neighbors, gamma, lambda_h, lambda_g; tn, fp, fn, tp summed
        over the folds; sensitivity, specificity; and decision_loss, φ·FN + (1 - φ)·FP (eq. 16).
        With `scoring` there is also score, its mean over the folds.
    fixed : dict
        `fit_intercept` and `pos_label`, where they differ from `CosLapLR`'s defaults.
        "minority" is stored as the label that it stood for in all of y.
    """

    table: pd.DataFrame
    fixed: dict[str, Any]

    def __repr__(self) -> str:
        return f"GridSearch({len(self.table):,} settings)"

    def pareto(self, phi: float | None = None) -> pd.DataFrame:
        """The rows at this φ, or of all, that none beats in sensitivity and specificity."""
        rows = self._rows(phi)
        least = rows.groupby("fn")["fp"].min()
        least = least[least < least.cummin().shift(fill_value=np.iinfo(np.int64).max)]
        return rows[rows["fp"] == rows["fn"].map(least)].sort_values("sensitivity", kind="stable")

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
        return self._setting(rows["decision_loss"].round(9).idxmin())

    def _setting(self, row: Any) -> dict[str, Any]:
        return self.table.loc[[row], list(PAPER_GRID)].to_dict("records")[0] | self.fixed

    def _rows(self, phi: float | None) -> pd.DataFrame:
        if phi is None:
            return self.table
        wanted = phi if isinstance(phi, Real) else np.nan
        rows = self.table[(self.table["phi"] - wanted).abs() < 1e-12]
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
    scoring: Any = None,
    cv: Any = 3,
    groups: ArrayLike | None = None,
    seed: int | None = 0,
    fit_intercept: bool = True,
    pos_label: Any = None,
    n_jobs: int | None = None,
    progress: bool = True,
) -> GridSearch:
    """Cross-validate CosLapLR at every setting of a grid.

    A fold's graph holds its training rows and the unlabeled rows, never its validation rows.

    Parameters
    ----------
    X, y, X_unlabeled, fit_intercept, pos_label
        As in `CosLapLRProblem`.
    grid : dict, optional
        Values for any of phi, n_neighbors, gamma, lambda_h and lambda_g. The others keep the
        paper's values, which make 11,664 settings. phi may be "balanced" and lambda_g "scale".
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

    Examples
    --------
    >>> import costfront as cf
    >>> problem = cf.get_problem("coslap/breast-cancer")
    >>> grid = {"phi": 0.5, "lambda_h": [1e-8, 1e-2, 100], "lambda_g": 0}
    >>> search = cf.grid_search(problem.X, problem.y, grid=grid, scoring="roc_auc")
    >>> cf.CosLapLR(**search.best()).lambda_h
    0.01
    """
    fit_intercept = check_flag("fit_intercept", fit_intercept)
    measure = None if scoring is None else check_scoring(scoring)
    rows = check_features(X)
    unlabeled = check_unlabeled(X_unlabeled, rows.shape[1], column_names(X))
    positive, labels = encode_labels(y, len(rows), pos_label)
    check_aligned(X=X, y=y, groups=groups)
    values = check_grid(grid, float(np.mean(~positive)))
    splits = _splits(cv, seed, rows, positive, labels, groups)
    if isinstance(scoring, str) and any(np.ptp(1 * positive[test]) == 0 for _, test in splits):
        raise ValueError(f"A fold of cv has one class, so it has no {scoring}. Use fewer folds.")

    edges: list[Any] = [None] * len(splits)
    if any(values["lambda_g"]):  # one neighbour search per fold serves every k and γ
        fitted = values
        graphs = [(rows, unlabeled, train, max(values["n_neighbors"])) for train, _ in splits]
        edges = run_tasks(_fold_edges, graphs, n_jobs=n_jobs, progress=progress, label="graphs")
    else:  # one k and γ stand for all
        fitted = values | {name: values[name][:1] for name in ("n_neighbors", "gamma")}
    gammas, per_task = np.arange(len(fitted["gamma"])), max(1, 2**22 // rows.shape[1] ** 2)
    tasks = [
        (Fold(rows, positive, unlabeled, own, fit_intercept), split, fitted, k, some, measure)
        for split, own in zip(splits, edges, strict=True)
        for k in range(len(fitted["n_neighbors"]))
        for some in np.split(gammas, gammas[per_task::per_task])
    ]
    results = run_tasks(_validate, tasks, n_jobs=n_jobs, progress=progress, label="fits")
    table = _tabulate(values, fitted, results, positive[np.concatenate([s[1] for s in splits])])
    score = table.pop("score") / len(splits)

    fixed = {} if fit_intercept else {"fit_intercept": False}
    fixed |= {} if pos_label is None else {"pos_label": labels.positive}
    if measure is None:
        return GridSearch(table, fixed)
    search = GridSearch(table.assign(score=score), fixed)
    _warn_at_edge(search.best()["lambda_h"], values["lambda_h"])
    return search


def _splits(
    cv: Any, seed: int | None, X: FloatArray, positive: BoolArray, labels: Labels, groups: Any
) -> list[Split]:
    codes = None if groups is None else sorted_labels(groups, len(X), "groups")[0]
    if np.isscalar(cv):
        n_folds = check_count("cv", cv, 2)
        for label, count in zip(labels, np.bincount(positive), strict=True):
            if count < n_folds:
                raise ValueError(
                    f"The class {label!r} has {count} examples, too few for cv={n_folds}: a fold "
                    "needs one. Lower cv, or add examples."
                )
        if codes is not None and codes.max() + 1 < n_folds:
            raise ValueError(
                f"There are {codes.max() + 1} groups, too few for cv={n_folds}. Lower cv."
            )
        splitter = StratifiedKFold if groups is None else StratifiedGroupKFold
        cv = splitter(n_folds, shuffle=True, random_state=np.random.RandomState(seed))
    extra = {} if groups is None else {"groups": np.asarray(groups)}
    splits = list(check_cv(cv).split(X, positive, **extra))
    scored = [positive[test] for _, test in splits]
    parts = [positive[train] for train, _ in splits] + [np.concatenate(scored or [positive[:0]])]
    if any(part.all() or not part.any() for part in parts):
        raise ValueError("cv leaves a class out of a training part or unscored. Stratify it.")
    numbers = np.arange(len(X))  # a splitter may give masks
    return [(numbers[train], numbers[test]) for train, test in splits]


def _fold_edges(X: FloatArray, unlabeled: FloatArray, train: IntArray, k: int) -> Edges:
    return knn_edges(np.vstack([X[train], unlabeled]), k)


def _validate(
    data: Fold, split: Split, grid: Grid, k: int, gammas: IntArray, measure: Measure | None
) -> tuple[IntArray, FloatArray]:
    """The numbers of some settings, and a row (FP, TP, score) for each on one fold."""
    train, test = split
    fold, truth = data._replace(X=data.X[train], positive=data.positive[train]), data.positive[test]
    numbers, rows = [], []
    for settings, scores in fit_settings(fold, grid, k, gammas, data.X[test]):
        called = scores > 0
        tp = np.count_nonzero(called[:, truth], axis=1)
        score = measure(truth, scores) if measure else np.zeros(len(scores))
        numbers.append(settings)
        rows.append(np.column_stack([np.count_nonzero(called, axis=1) - tp, tp, score]))
    return np.concatenate(numbers), np.vstack(rows)


def _tabulate(
    grid: Grid, fitted: Grid, results: list[tuple[IntArray, FloatArray]], scored: BoolArray
) -> pd.DataFrame:
    """A row per setting of the grid, from the sums over the folds of those that were fitted."""
    numbers, rows = (np.concatenate(part) for part in zip(*results, strict=True))
    shape, fitted_shape = ([len(values) for values in each.values()] for each in (grid, fitted))
    fp, tp, score = (
        np.broadcast_to(np.bincount(numbers, column).reshape(fitted_shape), shape).ravel()
        for column in rows.T
    )
    table = pd.MultiIndex.from_product(grid.values(), names=list(grid)).to_frame(index=False)
    fp, tp, (n_neg, n_pos) = fp.astype(np.int64), tp.astype(np.int64), np.bincount(scored)
    tn, fn = n_neg - fp, n_pos - tp
    table = table.assign(tn=tn, fp=fp, fn=fn, tp=tp, sensitivity=tp / n_pos, specificity=tn / n_neg)
    return table.assign(decision_loss=decision_loss(table["phi"], fn, fp), score=score)


def _warn_at_edge(winner: float, tried: list[float]) -> None:
    if len(tried) > 1 and winner in (min(tried), max(tried)):
        side, further = (
            ("least", winner / 10) if winner == min(tried) else ("greatest", winner * 10)
        )
        warn(
            f"The best lambda_h, {winner:.3g}, is the {side} that was tried, so a better one may "
            f'lie beyond it. Add values such as {further:.1g} to grid["lambda_h"].'
        )


def decision_loss(phi: Any, fn: Any, fp: Any) -> Any:
    """φ·FN + (1 - φ)·FP (eq. 16)."""
    return phi * fn + (1 - phi) * fp
