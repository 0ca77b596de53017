"""Each method's distance from the proven optimum, as it spends its budget."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from costfront.common.types import FloatArray
from costfront.plots.comparisons.labels import (
    FEW_POINTS,
    INDICATOR_FLOOR,
    add_method_legend,
    add_title,
    distance_name,
    each_method,
    on_common_axis,
    one_problem,
    uncounted_notes,
)
from costfront.plots.style import new_axes, plain_log_ticks
from costfront.studies.analysis.checked_table import check_table
from costfront.studies.analysis.measures import Measures, distances_from_optimum
from costfront.studies.analysis.metrics import find_cost

_NOTHING_YET = 1e300  # in place of infinity, whose quantiles are NaN
_LARGEST_REAL = 1e150  # A quantile above it was interpolated towards _NOTHING_YET.
_LARGEST_GAP_SHOWN = 1e3  # or a diverging run would squeeze the others
_EMPTY_RANGE = (0.1, 1.1)  # of the distances shown, where no run has found anything
_MAX_POINTS = 1000
_LONGEST_LINEAR_AXIS = 30  # the last evaluation, as a multiple of the first


def convergence(
    table: pd.DataFrame,
    *,
    metric: str | None = None,
    x: str | None = None,
    problem: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Each solver's gap, or each algorithm's distance from the exact front, along its budget.

    The line is the median over the seeds, and the band spans their quartiles. With several
    problems, each seed counts with its mean over them, which for gaps is the geometric mean. A run
    that has ended keeps its last value. Runs that crashed are left out, and the legend counts them.
    If that leaves a method without some problem, the legend says so, for its mean is then over
    other problems than its rivals'. It also says where a line is missing because a run had no
    feasible point yet, or a gap too large for the axis, and names the algorithms of which no run
    gained any hypervolume.

    A solver's gap starts from that of the zero vector. One that starts elsewhere should call
    `callback` with its starting point first. Where the problems' budgets differ, evaluations are
    counted per variable, or as a share of each budget if the numbers of variables are unknown.

    Parameters
    ----------
    table : DataFrame
        From `studies.compare_solvers` with `trace`, or `compare_algorithms` with `checkpoints`.
    metric : {"gap", "hv_ratio", "igd_plus", "violation"}, optional
        By default the gap for solvers, and 1 - hv_ratio for algorithms.
    x : {"passes", "time", "iteration", "n_evals"}, optional
        By default evaluations, or passes where every solver has them, or else time.
    problem : str, optional
        Draw this problem alone.
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> import costfront as cf
    >>> solvers = ["newton", "scipy:L-BFGS-B"]
    >>> table = cf.studies.compare_solvers("coslap/breast-cancer", solvers, trace=True)
    >>> ax = cf.plots.convergence(table, x="passes")
    """
    study = check_table(table if problem is None else one_problem(table, problem))
    of_solvers = study.of_solvers
    if of_solvers and not study.rows["is_traced"].any():
        raise ValueError("The table has no iterates. Run compare_solvers(..., trace=True).")
    cost = find_cost(study, x)
    x = str(cost.spent_in)
    study, xlabel = on_common_axis(study, cost)
    distances = distances_from_optimum(study, metric)
    metric = distances.metric.name
    if metric != "hv_ratio" and (distances.rows["measure"] < 0).any():
        raise ValueError(
            f"{metric} has negative values, which a logarithmic axis cannot show. "
            "Pass a distance from the optimum."
        )
    if metric == "gap":
        distances = _from_the_start(distances, x, study.rows.attrs.get("gap_at_zero", {}))

    ax = new_axes(ax, xlabel, distance_name(distances.metric))
    add_title(ax, table, problem)
    yours = study.rows.attrs.get("yours", [])  # In a report, only these get a band.
    opacity = min(0.15, 0.5 / len(yours or distances.methods))  # many bands would hide the lines
    lines = []
    undrawn = {}
    for name, rows, style in each_method(distances):
        usable = rows[~rows["failed"] & rows[x].notna()].astype({x: float})
        grid, curves = _curve_of_each_seed(usable, x, geometric=of_solvers)
        if not of_solvers:  # A mean over the problems begins once each has had a checkpoint.
            begun = grid >= usable.groupby("problem")[x].min().max()
            grid = grid[begun]
            curves = curves[:, begun]
        quartiles = np.quantile(curves, [0.25, 0.5, 0.75], axis=0)
        low, median, high = np.where(quartiles < _LARGEST_REAL, quartiles, np.nan)
        if of_solvers:
            undrawn[name] = _off_axis_note(usable, x, grid, median, metric)
        elif metric == "hv_ratio":
            undrawn[name] = _no_hypervolume_note(usable)
        elif metric == "igd_plus":
            undrawn[name] = _infeasible_note(grid, median, high)
        if np.isfinite(median).sum() < FEW_POINTS:  # A lone point makes no line.
            style["markevery"] = 1
        if np.isfinite(median).sum() == 1:  # Nor may the other lines' ends hide it.
            style |= {"zorder": 3, "markersize": 7}
        lines += ax.plot(grid, median, **style)
        if not yours or name in yours:
            ax.fill_between(grid, low, high, color=style["color"], alpha=opacity, lw=0)

    spent = distances.rows[x].astype(float)
    if not of_solvers and not np.isfinite(ax.dataLim.y1):  # A log axis cannot scale to nothing.
        ax.update_datalim([(spent.min(), _EMPTY_RANGE[0]), (spent.max(), _EMPTY_RANGE[1])])
    ax.set_yscale("log")
    _scale_effort_axis(ax, spent, always_log=of_solvers)
    if of_solvers:
        bottom, top = ax.get_ylim()
        if metric == "gap" and top > _LARGEST_GAP_SHOWN:
            ax.set_ylim(min(bottom, _LARGEST_GAP_SHOWN / 10), _LARGEST_GAP_SHOWN)
    elif metric == "hv_ratio" and (distances.rows["measure"] == 1).all():
        ax.set_ylim(*_EMPTY_RANGE)  # matplotlib would go on to 10, though 1 is the worst
    plain_log_ticks(ax.yaxis)
    notes = _missing_problem_notes(distances) | uncounted_notes(study, cost)
    add_method_legend(ax, distances, lines, notes, undrawn)
    return ax


def _from_the_start(distances: Measures, x: str, gap_at_zero: dict[str, float]) -> Measures:
    """With a row at no effort for each trace that did not report its own starting point."""
    rows = distances.rows
    # A line to a cone solver's one answer would show progress that nobody saw.
    # A mean over several problems does move, as each is answered.
    moves = rows.duplicated("run", keep=False) | (rows["problem"].nunique() > 1)
    first = rows[moves & ~rows["failed"]].drop_duplicates("run")
    if not gap_at_zero or not first["problem"].isin(list(gap_at_zero)).all():
        return distances
    first = first[first[x].notna() & (first.get("passes") != 0)]
    starts = first.assign(measure=first["problem"].map(gap_at_zero), **{x: 0})
    return replace(distances, rows=pd.concat([rows, starts], ignore_index=True))


def _scale_effort_axis(ax: Axes, spent: pd.Series, *, always_log: bool) -> None:
    """Logarithmic where the effort spans decades, with a short linear stretch to show a 0."""
    least = spent[spent > 0].min()
    if spent.min() == 0 and least > 0:
        ax.set_xscale("symlog", linthresh=10 ** np.floor(np.log10(least)), linscale=0.4)
        ax.set_xlim(0, 1.2 * spent.max())
    elif always_log or spent.max() > _LONGEST_LINEAR_AXIS * least:
        ax.set_xscale("log")
        plain_log_ticks(ax.xaxis)


def _no_hypervolume_note(rows: pd.DataFrame) -> str:
    """Why an algorithm's line lies flat at 1, where others may hide it."""
    if len(rows) and (rows["hv_ratio"] == 0).all():
        return "hypervolume 0"
    return ""


def _infeasible_note(grid: FloatArray, median: FloatArray, high: FloatArray) -> str:
    """Where an algorithm's line, or else its band, is missing: IGD+ is infinite with no point."""
    for part, values in (("line", median), ("band", high)):
        missing = grid[np.isnan(values)]
        if len(missing):
            return f"no {part} up to {missing[-1]:,.6g}:\nruns with no feasible point"
    return ""


def _off_axis_note(
    rows: pd.DataFrame, x: str, grid: FloatArray, median: FloatArray, metric: str
) -> str:
    """Why a solver's line is not to be seen somewhere after all of its runs have begun."""
    all_begun = rows.groupby(["problem", "seed"])[x].min().max()
    median = median[grid >= all_begun]
    if metric == "gap" and not (median <= _LARGEST_GAP_SHOWN).all():
        return f"not shown above {_LARGEST_GAP_SHOWN:,.0f}"
    if not (median > 0).all():
        return "not shown where 0 or infinite"
    return ""


def _missing_problem_notes(distances: Measures) -> dict[Any, str]:
    """A note for each method whose line stands for only some of the problems."""
    rows = distances.rows
    total = rows["problem"].nunique()
    drawn = rows[~rows["failed"]].groupby(distances.method)["problem"].nunique()
    return {name: f"only {n} of {total} problems" for name, n in drawn.items() if n < total}


def _curve_of_each_seed(
    rows: pd.DataFrame, x: str, *, geometric: bool
) -> tuple[FloatArray, FloatArray]:
    """A grid of x, and a row for each seed: its mean distance there, over the problems."""
    if rows.empty:
        return np.empty(0), np.empty((1, 0))
    grid = np.unique(rows[x])
    if len(grid) > _MAX_POINTS:
        grid = np.r_[grid[grid == 0], np.geomspace(grid[grid > 0][0], grid[-1], _MAX_POINTS)]

    # A seed that only some problems have would be a mean over other problems than the rest.
    complete = rows.groupby("seed")["problem"].transform("nunique") == rows["problem"].nunique()
    if complete.any():
        rows = rows[complete]

    curves = []
    for _, of_seed in rows.sort_values(x, kind="stable").groupby("seed"):
        by_problem = [_latest_distance(run, x, grid) for _, run in of_seed.groupby("problem")]
        if geometric:
            with np.errstate(divide="ignore", invalid="ignore"):  # The legend tells of a 0.
                mean = np.exp(np.log(by_problem).mean(axis=0))
        else:
            mean = np.mean(by_problem, axis=0).clip(INDICATOR_FLOOR)
        curves.append(np.minimum(mean, _NOTHING_YET))
    return grid, np.array(curves)


def _latest_distance(run: pd.DataFrame, x: str, grid: FloatArray) -> FloatArray:
    """Where a run stood at each point of the grid: infinitely far, before its first row."""
    n_rows_so_far = run[x].searchsorted(grid, side="right")
    return np.r_[np.inf, run["measure"]][n_rows_so_far]
