"""The two papers' figures."""

import pandas as pd
from matplotlib.axes import Axes

from costfront.common.checks import check_choice, listing
from costfront.plots.style import add_legend, line_style, new_axes

_METRIC_NAMES = {"gmean": "G-mean", "balanced_accuracy": "balanced accuracy (the paper's AUC)"}


def pareto(rows: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Sensitivity against specificity, a line per φ and model (CosLapLR, Figures 1 to 3).

    Parameters
    ----------
    rows : DataFrame
        From `GridSearch.pareto`, or the "cv" rows of one split of `studies.coslap_protocol`.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import costfront as cf
    >>> data = cf.datasets.make_ships(150, n_detained=30, random_state=0)
    >>> X = cf.datasets.make_preprocessor().fit_transform(data.X)
    >>> grid = {"phi": [0.7, 0.9], "lambda_g": 0, "n_neighbors": 5, "gamma": 0.5}
    >>> search = cf.grid_search(X, data.y, grid=grid, progress=False)
    >>> ax = cf.plots.pareto(search.pareto())
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['φ = 0.7', 'φ = 0.9']
    """
    _check_columns(rows, ["phi", "specificity", "sensitivity"], "GridSearch.pareto")
    _refuse_mixed(rows, "dataset", "split", "stage")
    ax = new_axes(ax, "specificity", "sensitivity")
    lines = []
    names = []
    groups = rows.assign(model=rows.get("model", "")).groupby(["phi", "model"])
    for k, ((phi, model), front) in enumerate(groups):
        front = front.sort_values("specificity")
        lines += ax.plot(front["specificity"], front["sensitivity"], **line_style(k))
        names.append(
            f"{model} φ = {phi:g}".strip() + _left_out(front, "specificity", "sensitivity")
        )
    add_legend(ax, lines, names)
    return ax


def reject_curves(table: pd.DataFrame, *, metric: str = "gmean", ax: Axes | None = None) -> Axes:
    """A metric against the reject rate on the test part (MOBA, Figures 3 to 6).

    Each point is one cap's mean over the splits, and the band spans their quartiles.

    Parameters
    ----------
    table : DataFrame
        From `studies.moba_curves`, for one data set.
    metric : {"gmean", "accuracy", "balanced_accuracy"}
        The measure on the vertical axis.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import costfront as cf
    >>> from sklearn.naive_bayes import GaussianNB
    >>> data = cf.datasets.make_ships(150, n_detained=50, random_state=0)
    >>> quick = {"n_gen": 2, "scorer": GaussianNB(), "progress": False}
    >>> table = cf.studies.moba_curves(data, caps=[0.1, 0.3], n_splits=1, **quick)
    >>> ax = cf.plots.reject_curves(table, metric="accuracy")
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['MOBA, NSGA-II', 'MOBA, exact', 'bounded abstention']
    """
    _check_columns(table, ["metric", "method", "cap", "reject_rate", "value"], "moba_curves")
    _refuse_mixed(table, "dataset")
    metric = check_choice("metric", metric, table["metric"].unique())
    rows = table[table["metric"] == metric]
    ax = new_axes(ax, "reject rate", _METRIC_NAMES.get(metric, metric))
    lines = []
    names = []
    for k, (method, runs) in enumerate(rows.groupby("method", sort=False)):
        by_cap = runs.groupby("cap")
        x = by_cap["reject_rate"].mean().sort_values()  # a higher cap may reject less
        values = by_cap["value"].describe().loc[x.index]
        mean, low, high = values[["mean", "25%", "75%"]].to_numpy().T
        lines += ax.plot(x, mean, **line_style(k))
        ax.fill_between(x, low, high, color=lines[-1].get_color(), alpha=0.12, lw=0)
        names.append(f"{method}{_left_out(runs, 'reject_rate', 'value')}")
    add_legend(ax, lines, names)
    return ax


def _left_out(rows: pd.DataFrame, *columns: str) -> str:
    """A note for the legend, if some rows lack a value to draw."""
    n_missing = rows[list(columns)].isna().any(axis=1).sum()
    if not n_missing:
        return ""
    return f" ({n_missing} of {len(rows)} rows have no value)"


def _check_columns(rows: pd.DataFrame, needed: list[str], source: str) -> None:
    if not isinstance(rows, pd.DataFrame):
        raise TypeError(f"Expected the table of {source}, got a {type(rows).__name__}.")
    missing = [name for name in needed if name not in rows]
    if missing or rows.empty:
        lack = f"the columns {listing(missing)}" if missing else "rows"
        raise ValueError(f"The table lacks {lack}. Pass one from {source}.")


def _refuse_mixed(rows: pd.DataFrame, *columns: str) -> None:
    for column in columns:
        if column in rows and rows[column].nunique() > 1:
            raise ValueError(f"The rows mix several values of {column!r}. Select one to draw.")
