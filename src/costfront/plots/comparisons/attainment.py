"""Attainment surfaces: the part of the objective space that an algorithm's runs reach."""

from typing import NamedTuple

import moocore
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from costfront.common.checks import check_number, listing
from costfront.common.tables import as_pandas
from costfront.common.types import FloatArray
from costfront.plots.comparisons.labels import add_title, one_problem, run_notes, with_notes
from costfront.plots.style import add_legend, method_style, new_axes
from costfront.studies.algorithms.drawn_fronts import front_to_draw
from costfront.studies.analysis.checked_table import check_table
from costfront.studies.analysis.measures import measure_runs

_NOTHING_FOUND = 1e100  # the one point of a run that found none, so that it still counts
_MAX_BANDS = 3


class _Surfaces(NamedTuple):
    """The corners, from left to right, of what so many of an algorithm's runs attained."""

    any_run: FloatArray
    at_level: FloatArray
    all_runs: FloatArray


def attainment(
    table: pd.DataFrame,
    *,
    problem: str | None = None,
    level: float = 0.5,
    exact: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Each algorithm's median attainment surface, over the exact front of two objectives.

    Every point above and to the right of the line was matched or beaten in at least half of the
    algorithm's runs. With up to three algorithms, a band reaches from what any run attained to
    what all of them did.

    Parameters
    ----------
    table : DataFrame
        From `studies.compare_algorithms` with `keep_fronts=True`.
    problem : str, optional
        The one to draw, where the table has several.
    level : float
        The share of the runs that the line stands for.
    exact : array-like of shape (n_points, 2), optional
        The exact front. By default that of the table or of the suite's instance, which past the
        exact limit is the proven bound. `pandas.concat` drops the fronts of your own problems.
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> import costfront as cf
    >>> how = {"seeds": range(3), "n_evals": 100, "keep_fronts": True}
    >>> table = cf.studies.compare_algorithms("moba/pima", cf.paper_nsga2(), **how)
    >>> ax = cf.plots.attainment(table)
    """
    level = check_number("level", level, 1e-9, 1, hint="It is a share of the runs.")
    table = as_pandas(table)
    rows, problem = _final_fronts(table, problem)
    known = front_to_draw(table, problem)
    if exact is None:
        exact = known.F
    elif np.shape(exact)[-1:] != (2,) and np.size(exact):
        raise ValueError(
            "exact must have a row of two objectives for each point. Pass problem.pareto_front()."
        )
    front = np.reshape(exact, (-1, 2))
    by_algorithm = rows.groupby("algorithm", sort=False)
    surfaces = {name: _surfaces(runs["F"], level) for name, runs in by_algorithm}

    # The view ends a little beyond all lines, at its top right corner.
    shown = np.vstack([front, *(each.at_level for each in surfaces.values())])
    extent = np.ptp(shown, axis=0) if len(shown) else np.ones(2)
    corner = shown.max(axis=0, initial=0) + 0.05 * extent

    xlabel, ylabel = known.objectives
    ax = new_axes(ax, xlabel, ylabel)
    add_title(ax, table, problem)
    lines = []
    labels = []
    if len(front):
        lines += ax.plot(*front.T, "o", color="0.6", markersize=2.5, zorder=1)
        labels.append(known.label)
    for name in sorted(surfaces, key=table.attrs.get("methods", list(surfaces)).index):
        own = surfaces[name]
        style = method_style(name, list(surfaces), table.attrs)
        lines += ax.step(*_extended_to_edges(own.at_level, corner).T, where="post", **style)
        runs = by_algorithm.get_group(name)
        notes = run_notes(runs)
        if not len(own.at_level) and not runs["failed"].all():
            notes.append("too few runs found a point")
        labels.append(with_notes(name, notes))
        if len(surfaces) <= _MAX_BANDS and len(own.any_run):
            _draw_band(ax, own, corner, style["color"])
    if len(shown) and extent.all():
        ax.set_xlim(right=corner[0])
        ax.set_ylim(top=corner[1])
    add_legend(ax, lines, labels, "outside")
    return ax


def _final_fronts(table: pd.DataFrame, problem: str | None) -> tuple[pd.DataFrame, str]:
    """The last row of each run on the problem to draw, and that problem's name."""
    if "F" not in table or any(isinstance(F, str) for F in table["F"]):
        raise ValueError(
            "The table has no fronts. Run compare_algorithms(..., keep_fronts=True), and store its "
            "table with to_pickle, since a CSV turns the fronts into text."
        )
    if problem is None:
        names = list(table["problem"].unique())
        if len(names) > 1:
            raise ValueError(
                f"The table has several problems. Pass problem=, one of {listing(names)}."
            )
        problem = names[0]
    rows = measure_runs(check_table(one_problem(table, problem))).rows
    if any(np.ndim(F) and F.shape[1] != 2 for F in rows["F"]):  # A failed run's F is NaN.
        raise ValueError(
            f"{problem} does not have two objectives. Draw a run's F with "
            "pymoo.visualization.pcp.PCP().add(F).show()."
        )
    without_front = rows[rows["F"].isna() & ~rows["failed"]]
    if len(without_front):
        raise ValueError(
            f"The table has no fronts of {listing(without_front['algorithm'].unique())} on "
            f"{problem}. Run with keep_fronts=True, or drop those rows. The published runs have "
            "fronts only at their full budget, and only for two objectives."
        )
    return rows, problem


def _surfaces(fronts: pd.Series, level: float) -> _Surfaces:
    n_runs = len(fronts)
    nothing = np.full((1, 2), _NOTHING_FOUND)
    sets = [F if np.ndim(F) and len(F) else nothing for F in fronts]
    run_of_point = np.repeat(np.arange(1, n_runs + 1), [len(F) for F in sets])

    # Each row is a corner, and the percentage of the runs whose surface it lies on.
    corners = moocore.eaf(np.vstack(sets), sets=run_of_point)
    corners = corners[corners[:, 0] < _NOTHING_FOUND]
    corners = corners[corners[:, 0].argsort(kind="stable")]
    attained_by = np.round(corners[:, 2] * n_runs / 100)
    n_at_level = np.ceil(level * n_runs - 1e-10)  # or rounding could ask for one run more
    return _Surfaces(
        any_run=corners[attained_by == 1, :2],
        at_level=corners[attained_by == n_at_level, :2],
        all_runs=corners[attained_by == n_runs, :2],
    )


def _extended_to_edges(surface: FloatArray, corner: FloatArray) -> FloatArray:
    """The surface, continued up from its first point and to the right of its last."""
    if not len(surface):
        return surface
    right, top = corner
    return np.vstack([[surface[0, 0], top], surface, [right, surface[-1, 1]]])


def _draw_band(ax: Axes, surfaces: _Surfaces, corner: FloatArray, color: str) -> None:
    right, top = corner
    x = np.unique(np.r_[surfaces.any_run[:, 0], surfaces.all_runs[:, 0], right])

    def height(surface: FloatArray) -> FloatArray:
        n_corners_passed = surface[:, 0].searchsorted(x, "right")
        return np.r_[top, surface[:, 1]][n_corners_passed]

    low = height(surfaces.any_run)
    high = height(surfaces.all_runs)
    ax.fill_between(x, low, high, step="post", color=color, alpha=0.15, lw=0)
