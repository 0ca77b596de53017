"""Attainment surfaces: the part of the objective space that an algorithm's runs reach."""

import json

import moocore
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from costfront._checks import check_number, listing
from costfront._typing import FloatArray
from costfront.plots.methods import one_problem
from costfront.plots.style import add_legend, new_axes, staggered_style
from costfront.studies.analysis.losses import final_losses

_FAR = 1e100  # the one point of a run that found none, so that it still counts
_MOST_BANDS = 3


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
        The exact front. By default the table's own, which `pandas.concat` of different problems'
        tables drops.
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
    rows, problem = _runs_of(table, problem)
    known = json.loads(table.attrs.get("exact_fronts", {}).get(problem, '{"f1": [], "f2": []}'))
    front = np.transpose([*known.values()]) if exact is None else np.reshape(exact, (-1, 2))
    groups = rows.groupby("algorithm", sort=False)
    surfaces = {name: _surfaces(runs["F"], level) for name, runs in groups}
    shown = np.vstack([front, *(middle for _, middle, _ in surfaces.values())])
    corner = shown.max(axis=0, initial=0) + 0.05 * (np.ptp(shown, axis=0) if len(shown) else 1)
    ax = new_axes(ax, *known)
    drawn, names = [], []
    if len(front):
        drawn += ax.plot(*front.T, "o", color="0.6", markersize=2.5, zorder=1)
        names.append("exact front")
    for k, (name, (best, middle, worst)) in enumerate(surfaces.items()):
        style = staggered_style(k, len(surfaces))
        drawn += ax.step(*_to_edges(middle, corner).T, where="post", **style)
        failed = groups.get_group(name)["failed"].sum()
        note = f"{failed} failed" if failed else "" if len(middle) else "too few runs found a point"
        names.append(f"{name} ({note})" if note else name)
        if len(surfaces) <= _MOST_BANDS and len(best):
            x = np.unique(np.r_[best[:, 0], worst[:, 0], corner[0]])
            low, high = (
                np.r_[corner[1], s[:, 1]][s[:, 0].searchsorted(x, "right")] for s in (best, worst)
            )
            ax.fill_between(x, low, high, step="post", color=style["color"], alpha=0.15, lw=0)
    if len(shown) and np.ptp(shown, axis=0).all():
        ax.set_xlim(right=corner[0])
        ax.set_ylim(top=corner[1])
    add_legend(ax, drawn, names, "outside")
    return ax


def _runs_of(table: pd.DataFrame, problem: str | None) -> tuple[pd.DataFrame, str]:
    if "F" not in table or table["F"].map(lambda F: isinstance(F, str)).any():
        raise ValueError(
            "The table has no fronts. Run compare_algorithms(..., keep_fronts=True), and store its "
            "table with to_pickle, since a CSV turns the fronts into text."
        )
    names = list(table["problem"].unique())
    if problem is None and len(names) > 1:
        raise ValueError(f"The table has several problems. Pass problem=, one of {listing(names)}.")
    problem = names[0] if problem is None else problem
    rows = final_losses(one_problem(table, problem), None).rows
    if any(np.ndim(F) and F.shape[1] != 2 for F in rows["F"]):
        raise ValueError(
            f"{problem} does not have two objectives. Draw a run's F with "
            "pymoo.visualization.pcp.PCP().add(F).show()."
        )
    return rows, problem


def _surfaces(fronts: pd.Series, level: float) -> list[FloatArray]:
    """The corners of what one run, that share of the runs, and all runs attained."""
    sets = [F if np.ndim(F) and len(F) else np.full((1, 2), _FAR) for F in fronts]
    runs = np.repeat(np.arange(len(sets)) + 1, list(map(len, sets)))
    corners = moocore.eaf(np.vstack(sets), sets=runs)
    corners = corners[corners[:, 0].argsort(kind="stable")]
    attained_by = np.round(corners[:, 2] * len(sets) / 100)
    counts = 1, np.ceil(level * len(sets) - 1e-10), len(sets)
    return [corners[(attained_by == count) & (corners[:, 0] < _FAR), :2] for count in counts]


def _to_edges(surface: FloatArray, corner: FloatArray) -> FloatArray:
    if not len(surface):
        return surface
    return np.vstack([[surface[0, 0], corner[1]], surface, [corner[0], surface[-1, 1]]])
