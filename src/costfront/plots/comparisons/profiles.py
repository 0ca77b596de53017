"""The share of problems that each method solves, as it is allowed to spend more."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from costfront.plots.comparisons.budgets import on_common_axis
from costfront.plots.comparisons.labels import (
    FEW_POINTS,
    INDICATOR_FLOOR,
    add_method_legend,
    add_title,
    each_method,
    name_of,
    uncounted_notes,
)
from costfront.plots.style import new_axes, plain_log_ticks
from costfront.studies.analysis.effort import (
    distances_for_targets,
    effort_column,
    efforts_to_reach,
    measure_runs,
)
from costfront.studies.analysis.measures import Measures, method_column

# The least that a measure counts as, so that no ratio divides by 0.
_FLOORS = {"hv_ratio": INDICATOR_FLOOR, "igd_plus": INDICATOR_FLOOR, "n_iter": 1}
_DEFAULT_FLOOR = 1e-300
_DIVERGED_RATIO = 1e12  # A larger one counts as unsolved, or it would squeeze the others.
_LOW_SHARE = 0.6  # Lines that all stay below it would crowd at the foot of an axis up to 1.

_DEFAULT_TOL = {"solver": 1e-6, "algorithm": 0.1}
_DEFAULT_TARGETS = {"solver": np.logspace(-1, -10, 46), "algorithm": np.logspace(-0.1, -3, 30)}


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
        run counts as it ended, and a solve that is not "optimal" never does. Nor does a run whose
        hv_ratio, where that is compared, is 0.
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
    measures = measure_runs(table, metric, None, tol)
    metric = measures.metric
    if metric != "gap":  # A gap is real whether or not the run ended as "optimal".
        rows = measures.rows
        unsolved = rows["failed"]
        if metric == "hv_ratio":  # Else all would be the best where none found anything.
            unsolved = unsolved | (rows["hv_ratio"] == 0)
        measures = measures.assign(measure=rows["measure"].mask(unsolved, np.inf))
    if metric != "hv_ratio" and (measures.rows["measure"] < 0).any():
        raise ValueError(f"A profile needs a cost that is never negative, not {metric}.")

    costs = measures.paired().clip(lower=_FLOORS.get(metric, _DEFAULT_FLOOR))
    best = costs.min(axis=1)
    ratios = costs.div(best, axis=0).fillna(np.inf)  # NaN where every method failed
    diverged = np.isfinite(ratios) & (ratios > _DIVERGED_RATIO)
    undrawn = {name: f"{n} past τ = {_DIVERGED_RATIO:g}" for name, n in diverged.sum().items() if n}
    ratios = ratios.mask(diverged, np.inf)
    largest = ratios.to_numpy().max(initial=1, where=np.isfinite(ratios.to_numpy()))

    compared = name_of(metric)
    notes = {}
    if tol is not None:
        compared += f" to reach {tol:g}"
        notes = uncounted_notes(table, metric)
    ax = new_axes(
        ax, f"τ: {compared}, as a multiple of the best", f"share of {costs.index.name}s within τ"
    )
    _draw_shares(ax, measures, dict(ratios.items()), (1.0, 2 * largest), notes, undrawn)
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
        tol = _DEFAULT_TOL[method_column(table)]
    return _draw_targets_reached(table, [tol], x, ax, "share of runs solved\n({metric} ≤ {low:g})")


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
        targets = _DEFAULT_TARGETS[method_column(table)]
    if not np.size(targets):
        raise ValueError("targets is empty. Pass one or more, such as [1e-3, 1e-6].")
    ylabel = "share of targets reached\n({metric} from {high:.1g} to {low:.1g})"
    ax = _draw_targets_reached(table, np.ravel(targets).tolist(), x, ax, ylabel)
    highest = ax.dataLim.y1
    if 0 < highest < _LOW_SHARE:
        ax.set_ylim(-0.03 * highest, 1.1 * highest)
    return ax


def _draw_targets_reached(
    table: pd.DataFrame, targets: list[Any], x: str | None, ax: Axes | None, ylabel: str
) -> Axes:
    distances = distances_for_targets(table)
    x = effort_column(table, x)
    distances, xlabel = on_common_axis(distances, x, table)
    efforts = [efforts_to_reach(distances, x, target) for target in targets]
    efforts[0].paired()  # refuses methods that were run on different problems
    pooled = replace(efforts[0], rows=pd.concat([each.rows for each in efforts]))
    costs = {name: rows.set_index("problem")["measure"] for name, rows, _ in each_method(pooled)}

    spent = distances.rows[x].astype(float)
    spent = spent[spent > 0]  # The axis is logarithmic.
    start = end = 1.0
    if len(spent):
        start = spent.min()
        end = spent.max()

    ylabel = ylabel.format(metric=name_of(distances.metric), low=min(targets), high=max(targets))
    ax = new_axes(ax, xlabel, ylabel)
    add_title(ax, table)
    _draw_shares(ax, pooled, costs, (start, 1.2 * end), uncounted_notes(table, x), {})
    return ax


def _draw_shares(
    ax: Axes,
    measures: Measures,
    costs: Mapping[Any, pd.Series],
    span: tuple[float, float],
    notes: Mapping[Any, str],
    undrawn: Mapping[Any, str],
) -> None:
    """Draw the share of each method's costs that are at most x, for x within the span.

    The costs are indexed by problem, and each problem weighs the same, however many seeds it has.
    """
    start, end = span
    lines = []
    for name, _, style in each_method(measures):
        own = costs[name].to_numpy()
        solved = np.sort(own[np.isfinite(own)])
        x = np.unique(np.r_[start, solved.clip(start), end])
        if name in notes:  # a line at 0 would say that it solved nothing
            x = np.empty(0)
        by_problem = costs[name].groupby(level=0)
        shares = [np.sort(of).searchsorted(x, side="right") / len(of) for _, of in by_problem]
        share = np.mean(shares, axis=0)
        if len(x) < FEW_POINTS:
            style["markevery"] = 1
        lines += ax.step(x, share, where="post", **style)
    ax.set(xscale="log", xlim=(0.9 * start, end), ylim=(-0.03, 1.03))
    plain_log_ticks(ax.xaxis)
    add_method_legend(ax, measures, lines, notes, undrawn)
