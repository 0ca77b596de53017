"""The share of problems that each method solves, as it is allowed to spend more."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from costfront.common.types import FloatArray, Label
from costfront.plots.comparisons.labels import (
    FEW_POINTS,
    INDICATOR_FLOOR,
    add_method_legend,
    add_title,
    distance_name,
    each_method,
    on_common_axis,
    uncounted_notes,
)
from costfront.plots.style import new_axes, plain_log_ticks
from costfront.studies.analysis.checked_table import Study, check_table
from costfront.studies.analysis.measures import (
    ALGORITHM_TOL,
    Measures,
    accurate_rows,
    first_costs,
    measure_runs,
)
from costfront.studies.analysis.metrics import find_cost, find_metric
from costfront.studies.analysis.verdicts import Ranking, check_complete

# The least that a measure counts as, so that no ratio divides by 0.
_FLOORS = {"n_iter": 1, "iteration": 1} | dict.fromkeys(
    ["hv_ratio", "anytime", "igd_plus"], INDICATOR_FLOOR
)
_DEFAULT_FLOOR = 1e-300
_DIVERGED_RATIO = 1e12  # A larger one counts as unsolved, or it would squeeze the others.
_LOW_SHARE = 0.6  # Lines that all stay below it would crowd at the foot of an axis up to 1.

_DEFAULT_TOL = {"solver": 1e-6, "algorithm": ALGORITHM_TOL}
_DEFAULT_TARGETS = {"solver": np.logspace(-1, -10, 46), "algorithm": np.logspace(-0.1, -3, 30)}


def performance_profile(
    table: pd.DataFrame,
    *,
    metric: str | None = None,
    higher_is_better: bool | None = None,
    tol: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Dolan and Moré's profile: on what share of the problems is each within τ times the best?

    Parameters
    ----------
    table : DataFrame
        From `studies.compare_solvers` or `studies.compare_algorithms`.
    metric, higher_is_better, tol
        What is compared, as in `studies.summarize`. It must be a cost or a distance. The
        hypervolume that a run lacks, and its IGD+, count as at least 10⁻⁶. A run that failed is
        within no τ, and nor is one whose hv_ratio, where that is compared, is 0.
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
    study = check_table(table)
    measures = measure_runs(study, metric, higher_is_better, tol)
    metric = measures.metric.name
    if metric != "gap":  # A gap is real whether or not the run ended as "optimal".
        rows = measures.rows
        unsolved = rows["failed"]
        if metric in ("hv_ratio", "anytime"):  # Else all would be best where none found anything.
            unsolved = unsolved | (rows["value"] == 0)
        measures = measures.ordered_by(rows["measure"].mask(unsolved, np.inf))
    if metric not in ("hv_ratio", "anytime") and (measures.rows["measure"] < 0).any():
        raise ValueError(f"A profile needs a cost that is never negative, not {metric}.")

    costs = Ranking(measures).medians().clip(lower=_FLOORS.get(metric, _DEFAULT_FLOOR))
    best = costs.min(axis=1)
    ratios = costs.div(best, axis=0).fillna(np.inf)  # NaN where every method failed
    diverged = np.isfinite(ratios) & (ratios > _DIVERGED_RATIO)
    undrawn = {name: f"{n} past τ = {_DIVERGED_RATIO:g}" for name, n in diverged.sum().items() if n}
    ratios = ratios.mask(diverged, np.inf)
    largest = ratios.to_numpy().max(initial=1, where=np.isfinite(ratios.to_numpy()))

    compared = measures.words if measures.accuracy else distance_name(measures.metric)
    notes = uncounted_notes(study, measures.metric)
    ax = new_axes(
        ax, f"τ: {compared}, as a multiple of the best", f"share of {costs.index.name}s within τ"
    )
    of_methods = {name: (own.to_numpy(), np.ones(len(own))) for name, own in ratios.items()}
    _draw_shares(ax, measures, of_methods, (1.0, 2 * largest), notes, undrawn)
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
    study = check_table(table)
    if tol is None:
        tol = _DEFAULT_TOL[study.method]
    return _draw_targets_reached(study, [tol], x, ax, "share of runs solved\n({metric} ≤ {low:g})")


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
    study = check_table(table)
    if targets is None:
        targets = _DEFAULT_TARGETS[study.method]
    if not np.size(targets):
        raise ValueError("targets is empty. Pass one or more, such as [1e-3, 1e-6].")
    ylabel = "share of targets reached\n({metric} from {high:.1g} to {low:.1g})"
    ax = _draw_targets_reached(study, np.ravel(targets).tolist(), x, ax, ylabel)
    highest = ax.dataLim.y1
    if 0 < highest < _LOW_SHARE:
        ax.set_ylim(-0.03 * highest, 1.1 * highest)
    return ax


def _draw_targets_reached(
    study: Study, targets: list[Any], x: str | None, ax: Axes | None, ylabel: str
) -> Axes:
    cost = find_cost(study, x)
    study, xlabel = on_common_axis(study, cost)
    runs = study.rows[study.rows["is_last"]]
    check_complete(runs, "problem", study.method)
    study = study.at_same_checkpoints()
    efforts = np.array([first_costs(study, cost, accurate_rows(study, tol)[0]) for tol in targets])

    # Each problem weighs the same, however many seeds it has.
    weights = 1 / runs.groupby(["problem", study.method])["run"].transform("size").to_numpy()
    costs = {
        name: (efforts[:, own].ravel(), np.tile(weights[own], len(targets)))
        for name, own in runs.groupby(study.method).indices.items()
    }
    # A target that is missed shows in the line. The legend counts the runs that crashed.
    distance = "gap" if study.of_solvers else "hv_ratio"
    pooled = Measures(runs.assign(failed=runs[distance].isna()), study.method, cost)

    spent = study.rows[cost.spent_in].astype(float)
    spent = spent[spent > 0]  # The axis is logarithmic.
    start = end = 1.0
    if len(spent):
        start = spent.min()
        end = spent.max()

    name = distance_name(find_metric(study, distance))
    ylabel = ylabel.format(metric=name, low=min(targets), high=max(targets))
    ax = new_axes(ax, xlabel, ylabel)
    add_title(ax, study.rows)
    _draw_shares(ax, pooled, costs, (start, 1.2 * end), uncounted_notes(study, cost), {})
    return ax


def _draw_shares(
    ax: Axes,
    measures: Measures,
    costs: Mapping[Label, tuple[FloatArray, FloatArray]],
    span: tuple[float, float],
    notes: Mapping[Label, str],
    undrawn: Mapping[Label, str],
) -> None:
    """Draw the share of each method's costs, by their weights, that are at most x."""
    start, end = span
    lines = []
    for name, _, style in each_method(measures):
        own, weights = costs[name]
        is_solved = np.isfinite(own)
        x = np.unique(np.r_[start, pd.unique(own[is_solved]).clip(start), end])
        steps = np.bincount(x.searchsorted(own[is_solved]), weights[is_solved], len(x))
        share = steps.cumsum() / weights.sum()
        if name in notes:  # a line at 0 would say that it solved nothing
            x = share = np.empty(0)
        if len(x) < FEW_POINTS:
            style["markevery"] = 1
        lines += ax.step(x, share, where="post", **style)
    ax.set(xscale="log", xlim=(0.9 * start, end), ylim=(-0.03, 1.03))
    plain_log_ticks(ax.xaxis)
    add_method_legend(ax, measures, lines, notes, undrawn)
