"""The share of problems that each method solves, as it is allowed to spend more."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from costfront._typing import FloatArray
from costfront.plots.methods import FLOOR, axis_name, each_method, name_methods, name_of, uncounted
from costfront.plots.style import new_axes, plain_log_ticks
from costfront.studies.analysis.losses import (
    Runs,
    all_losses,
    effort_column,
    efforts_to_reach,
    method_column,
    run_losses,
)


def performance_profile(
    table: pd.DataFrame,
    *,
    metric: str | None = None,
    tol: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Dolan and Moré's profile: on what share of the problems is each within τ times the best?

    Parameters
    ----------
    table : DataFrame
        From `studies.compare_solvers` or `studies.compare_algorithms`.
    metric : str, optional
        What is compared, as in `studies.summarize`. The hypervolume that a run lacks, and its
        IGD+, count as at least 10⁻⁶. With `tol` it is what a run spends, by default its time or
        its evaluations.
    tol : float, optional
        A run counts from the moment when its gap, or 1 - hv_ratio, is at most this. By default a
        run counts as it ended, and a solve that is not "optimal" never does.
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> import costfront as cf
    >>> solvers = ["newton", "scipy:L-BFGS-B"]
    >>> table = cf.studies.compare_solvers("coslap/breast-cancer", solvers, trace=True)
    >>> ax = cf.plots.performance_profile(table, metric="passes", tol=1e-6)
    """
    runs = run_losses(table, metric, None, tol)
    lost = runs.rows["failed"] & (runs.metric != "gap")
    runs = runs._replace(rows=runs.rows.assign(loss=runs.rows["loss"].mask(lost, np.inf)))
    if runs.metric != "hv_ratio" and (runs.rows["loss"] < 0).any():
        raise ValueError(f"A profile needs a cost that is never negative, not {runs.metric}.")
    floor = {"hv_ratio": FLOOR, "igd_plus": FLOOR, "n_iter": 1}.get(runs.metric, 1e-300)
    losses = runs.blocks().clip(lower=floor)
    ratios = losses.div(losses.min(axis=1), axis=0).fillna(np.inf)
    ratios = ratios.mask(ratios > 1e12, np.inf)  # a diverged run would squeeze the others
    reach = "" if tol is None else f" to reach {tol:g}"
    ax = new_axes(
        ax,
        f"τ: {name_of(runs.metric)}{reach}, as a multiple of the best",
        f"share of {losses.index.name}s within τ",
    )
    every = ratios.to_numpy()
    end = 2 * every.max(initial=1, where=np.isfinite(every))
    notes = {} if tol is None else uncounted(table, runs.metric)
    _shares(ax, runs, list(every.T), (1.0, end), notes)
    ax.xaxis.set_major_formatter("{x:g}")
    return ax


def data_profile(
    table: pd.DataFrame, *, tol: float | None = None, x: str | None = None, ax: Axes | None = None
) -> Axes:
    """Moré and Wild's profile: what share of its runs has each method solved within a budget?

    Parameters
    ----------
    table : DataFrame
        From `studies.compare_solvers` with `trace`, or `compare_algorithms` with `checkpoints`.
    tol : float, optional
        A run is solved once its gap, or 1 - hv_ratio, is at most this. By default it is 10⁻⁶ for
        solvers, and 0.1 for algorithms.
    x : {"passes", "time", "iteration", "n_evals"}, optional
        The budget. By default evaluations, or passes where every solver has them, or else time.
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> import costfront as cf
    >>> solvers = ["newton", "scipy:L-BFGS-B"]
    >>> table = cf.studies.compare_solvers("coslap/breast-cancer", solvers, trace=True)
    >>> ax = cf.plots.data_profile(table, tol=1e-6)
    """
    if tol is None:
        tol = 1e-6 if method_column(table) == "solver" else 0.1
    return _targets_reached(table, [tol], x, ax, "share of runs solved\n({} ≤ {low:g})")


def ecdf(
    table: pd.DataFrame,
    *,
    targets: ArrayLike | None = None,
    x: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The share of many accuracy targets that each method's runs have reached within a budget.

    This is the empirical cumulative distribution that the COCO platform reports.

    Parameters
    ----------
    table, x, ax
        As in `data_profile`.
    targets : array-like, optional
        Values of the gap, by default five per decade from 10⁻¹ to 10⁻¹⁰; or of 1 - hv_ratio, by
        default ten per decade from 0.8 to 10⁻³.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import costfront as cf
    >>> solvers = ["newton", "scipy:L-BFGS-B"]
    >>> table = cf.studies.compare_solvers("coslap/breast-cancer", solvers, trace=True)
    >>> ax = cf.plots.ecdf(table)
    """
    if targets is None:
        solvers = method_column(table) == "solver"
        targets = np.logspace(-1, -10, 46) if solvers else np.logspace(-0.1, -3, 30)
    if not np.size(targets):
        raise ValueError("targets is empty. Pass one or more, such as [1e-3, 1e-6].")
    label = "share of targets reached\n({} from {high:.1g} to {low:.1g})"
    return _targets_reached(table, np.ravel(targets).tolist(), x, ax, label)


def _targets_reached(
    table: pd.DataFrame, targets: list[Any], x: str | None, ax: Axes | None, label: str
) -> Axes:
    runs, x = all_losses(table), effort_column(table, x)
    reached = [efforts_to_reach(runs, x, target) for target in targets]
    reached[0].blocks()  # refuses methods that were run on different problems
    pooled = runs._replace(rows=pd.concat([each.rows for each in reached]))
    label = label.format(name_of(runs.metric), low=min(targets), high=max(targets))
    ax, spent = new_axes(ax, axis_name(x), label), runs.rows[x].astype(float)
    start, end = (spent[spent > 0].min(), spent.max()) if (spent > 0).any() else (1.0, 1.0)
    costs = [rows["loss"].to_numpy() for rows, _ in each_method(pooled)]
    _shares(ax, pooled, costs, (start, 1.1 * end), uncounted(table, x))
    return ax


def _shares(
    ax: Axes, runs: Runs, costs: list[FloatArray], span: tuple[float, float], notes: dict[Any, str]
) -> None:
    """Draw the share of each method's costs that are at most x, for x within the span."""
    (start, end), lines = span, []
    for own, (rows, style) in zip(costs, each_method(runs), strict=True):
        solved = np.sort(own[np.isfinite(own)])
        x = np.unique(np.r_[start, solved.clip(start), end])
        share = solved.searchsorted(x, side="right") / len(own)
        if rows[runs.method].iloc[0] in notes:  # a line at 0 would say that it solved nothing
            x, share = x[:0], share[:0]
        if len(x) < 12:
            style["markevery"] = 1
        lines += ax.step(x, share, where="post", **style)
    ax.set(xscale="log", xlim=(0.9 * start, end), ylim=(-0.03, 1.03))
    plain_log_ticks(ax.xaxis)
    name_methods(ax, runs, lines, notes)
