"""The paper's cross-validated search over φ, k, γ, λ_H and λ_G (section 4.2)."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.model_selection import StratifiedKFold, check_cv

from costfront._checks import check_choice, check_count, check_flag, listing
from costfront._parallel import run_tasks
from costfront._stored import Stored
from costfront._tables import check_aligned
from costfront._typing import BoolArray, FloatArray, IntArray
from costfront.coslap.graph import Edges, knn_edges
from costfront.coslap.inputs import check_features, check_setting, check_unlabeled, column_names
from costfront.coslap.loss import Loss
from costfront.coslap.objective import Objective
from costfront.coslap.penalty import Quadratic
from costfront.coslap.rows import Rows, own_copy
from costfront.coslap.solvers.batch import PathSolver
from costfront.decisions.labels import Labels, encode_labels

PAPER_GRID: dict[str, tuple[float, ...]] = {
    "phi": (0.5, 0.7, 0.9, 0.95, 0.97, 0.99),
    "n_neighbors": (3, 5, 7),
    "gamma": tuple(2.0**power for power in range(-11, 6, 2)),
    "lambda_h": tuple(2.0**power for power in range(-11, 6, 2)),
    "lambda_g": tuple(2.0**power for power in range(-17, -2, 2)),
}
MAX_SETTINGS = 10**7

Grid = dict[str, Any]
Fold = tuple[IntArray, IntArray]


@dataclass(frozen=True, eq=False, repr=False)
class GridSearch(Stored):
    """What `grid_search` found.

    Attributes
    ----------
    table : DataFrame
        A row per setting: phi, n_neighbors, gamma, lambda_h, lambda_g; tn, fp, fn, tp summed
        over the folds; sensitivity, specificity; and decision_loss, φ·FN + (1 - φ)·FP (eq. 16).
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
        """The first setting of least decision loss at this φ, as arguments for `CosLapLR`."""
        rows = self._rows(phi)
        if rows["phi"].nunique() > 1:
            raise ValueError(
                "Each phi prices the errors differently, so their losses do not compare. "
                f"Pass phi, one of {listing(rows['phi'].unique())}."
            )
        best = rows["decision_loss"].round(9).idxmin()
        return {name: rows.at[best, name].item() for name in PAPER_GRID} | self.fixed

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
    cv: Any = 3,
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
        paper's values, which make 11,664 settings.
    cv : int or splitter
        A number means `StratifiedKFold(cv, shuffle=True, random_state=seed)`.
    seed : int, optional
        Shuffles the folds.
    n_jobs : int, optional
        joblib's workers. The table does not depend on it.
    progress : bool
        Show a bar once a search has run for two seconds.
    """
    fit_intercept = check_flag("fit_intercept", fit_intercept)
    rows = check_features(X)
    unlabeled = check_unlabeled(X_unlabeled, rows.shape[1], column_names(X))
    positive, labels = encode_labels(y, len(rows), pos_label)
    check_aligned(X=X, y=y)
    values = check_grid(grid, float(np.mean(~positive)))
    folds = _folds(cv, seed, rows, positive, labels)

    edges: list[Any] = [None] * len(folds)
    if values["lambda_g"].any():  # one neighbour search per fold serves every k and γ
        most = int(values["n_neighbors"].max())
        graphs = [(rows, unlabeled, train, most) for train, _ in folds]
        edges = run_tasks(_fold_edges, graphs, n_jobs=n_jobs, progress=progress, label="graphs")
    per_task = max(1, 2**22 // rows.shape[1] ** 2)
    parts = [
        (fold, k, slice(start, start + per_task))
        for fold in range(len(folds))
        for k in range(len(values["n_neighbors"]))
        for start in range(0, len(values["gamma"]), per_task)
    ]
    tasks = []
    for fold, k, gammas in parts:
        own = values | {"n_neighbors": values["n_neighbors"][k], "gamma": values["gamma"][gammas]}
        tasks.append((rows, positive, unlabeled, folds[fold], edges[fold], fit_intercept, own))
    results = run_tasks(_count_hits, tasks, n_jobs=n_jobs, progress=progress, label="fits")
    hits = np.zeros((*map(len, values.values()), 2), dtype=np.int64)
    for (_, k, gammas), result in zip(parts, results, strict=True):
        hits[:, k, gammas] += result

    scored = np.concatenate([positive[test] for _, test in folds])
    fixed = {} if fit_intercept else {"fit_intercept": False}
    fixed |= {} if pos_label is None else {"pos_label": labels.positive}
    return GridSearch(_tabulate(values, hits.reshape(-1, 2), scored), fixed)


def check_grid(grid: Mapping[str, Any] | None, balanced: float) -> Grid:
    """The paper's grid with the user's values in place, as arrays without repeats."""
    if not isinstance(grid, Mapping | None):
        raise TypeError(f'grid must be a dict such as {{"phi": [0.9, 0.95]}}, got {grid!r}.')
    given: Grid = dict(PAPER_GRID)
    for name, values in (grid or {}).items():
        check_choice("grid setting", name, PAPER_GRID)
        given[name] = [values] if np.isscalar(values) else values
    if not 0 < (size := math.prod(map(len, given.values()))) <= MAX_SETTINGS:
        raise ValueError(
            f"The grid has {size:,} settings, and must have from 1 to {MAX_SETTINGS:,}. Give each "
            "name a value or more; search a large range coarsely first."
        )
    given["phi"] = [balanced if phi == "balanced" else phi for phi in given["phi"]]
    return {
        name: np.array(list(dict.fromkeys(check_setting(name, value) for value in values)))
        for name, values in given.items()
    }


def _folds(
    cv: Any, seed: int | None, X: FloatArray, positive: BoolArray, labels: Labels
) -> list[Fold]:
    if np.isscalar(cv):
        n_folds = check_count("cv", cv, 2)
        for label, count in zip(labels, np.bincount(positive), strict=True):
            if count < n_folds:
                raise ValueError(
                    f"The class {label!r} has {count} examples, too few for cv={n_folds}: a fold "
                    "needs one. Lower cv, or add examples."
                )
        state = np.random.RandomState(seed)
        cv = StratifiedKFold(n_folds, shuffle=True, random_state=state)
    folds = list(check_cv(cv).split(X, positive))
    scored = [positive[test] for _, test in folds]
    parts = [positive[train] for train, _ in folds] + [np.concatenate(scored or [positive[:0]])]
    if any(part.all() or not part.any() for part in parts):
        raise ValueError("cv leaves a class out of a training part or unscored. Stratify it.")
    return folds


def _fold_edges(X: FloatArray, unlabeled: FloatArray, train: IntArray, k: int) -> Edges:
    return knn_edges(np.vstack([X[train], unlabeled]), k)


def _count_hits(
    X: FloatArray,
    positive: BoolArray,
    unlabeled: FloatArray,
    fold: Fold,
    edges: Edges | None,
    fit_intercept: bool,
    grid: Grid,
) -> IntArray:
    """One fold's FP and TP at one k, of shape (φ, γ, λ_H, λ_G, 2)."""
    train, test = fold
    d, lambda_h, rising = X.shape[1], grid["lambda_h"], np.argsort(grid["lambda_g"])
    graphs = np.zeros((1, d, d))
    if edges is not None:
        nodes = np.vstack([X[train], unlabeled])
        graphs = np.array([edges.term(nodes, grid["n_neighbors"], g).matrix for g in grid["gamma"]])
    hits = np.empty((len(grid["phi"]), len(graphs), len(lambda_h), len(rising), 2), dtype=np.int64)
    graph_of, ridge_of = np.divmod(np.arange(len(graphs) * len(lambda_h)), len(lambda_h))
    rows, signs = Rows.build(own_copy(X[train]), fit_intercept), 2.0 * positive[train] - 1
    held_out = X[test] if rows.centre is None else X[test] - rows.centre
    held_out = np.c_[held_out, np.ones((len(test), int(fit_intercept)))]
    classes = held_out[~positive[test]].T, held_out[positive[test]].T
    for at_phi, phi in zip(hits, grid["phi"], strict=True):
        loss = Loss(rows, signs, np.where(signs > 0, phi, 1 - phi) / len(signs))
        solver, start = PathSolver(Objective(loss, Quadratic(1.0))), None
        starts = np.empty((len(lambda_h), rows.n_variables))
        for h in np.argsort(-lambda_h):
            starts[h] = start = solver.one(Quadratic(lambda_h[h]), start)
        for first in range(0, len(graph_of), solver.batch_size):
            g, h = (of[first : first + solver.batch_size] for of in (graph_of, ridge_of))
            fits = solver.paths(starts[h], lambda_h[h], graphs[g], grid["lambda_g"][rising])
            for stop, W in zip(rising, fits, strict=True):
                at_phi[g, h, stop] = np.transpose([(W @ rows > 0).sum(axis=1) for rows in classes])
    return hits


def _tabulate(grid: Grid, hits: IntArray, scored: BoolArray) -> pd.DataFrame:
    table = pd.MultiIndex.from_product(grid.values(), names=list(grid)).to_frame(index=False)
    (fp, tp), (n_neg, n_pos) = hits.T, np.bincount(scored)
    tn, fn = n_neg - fp, n_pos - tp
    table = table.assign(tn=tn, fp=fp, fn=fn, tp=tp, sensitivity=tp / n_pos, specificity=tn / n_neg)
    return table.assign(decision_loss=decision_loss(table["phi"], fn, fp))


def decision_loss(phi: Any, fn: Any, fp: Any) -> Any:
    """φ·FN + (1 - φ)·FP (eq. 16)."""
    return phi * fn + (1 - phi) * fp
