"""What the figures of a study share: the names of its columns, and a line for each method."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from costfront.plots.style import add_legend, staggered_style
from costfront.studies.losses import Runs

_NAMES = {
    "solve_time": "time",
    "n_iter": "iterations",
    "iteration": "iterations",
    "n_evals": "evaluations",
    "passes": "passes over the data",
    "hv_ratio": "1 - hypervolume ratio",
    "igd_plus": "IGD+",
}
FLOOR = 1e-6  # A run that finds the exact front loses 0, which no ratio or log axis can show.


def name_of(column: str) -> str:
    """A column's name in words."""
    return _NAMES.get(column, column)


def axis_name(column: str) -> str:
    """The same, with its unit."""
    return name_of(column) + " (s)" * (name_of(column) == "time")


def each_method(runs: Runs) -> Iterator[tuple[pd.DataFrame, dict[str, Any]]]:
    """Each method's rows and the style of its line."""
    groups = runs.rows.groupby(runs.method, sort=False)
    for k, (_, rows) in enumerate(groups):
        yield rows, staggered_style(k, groups.ngroups)


def name_methods(ax: Axes, runs: Runs, lines: list[Any]) -> None:
    """A legend that also counts each method's failed runs."""
    names = []
    for name, rows in runs.rows.groupby(runs.method, sort=False):
        failed = len(rows.loc[rows["failed"], ["problem", "seed"]].drop_duplicates())
        names.append(f"{name} ({failed} failed)" if failed else str(name))
    add_legend(ax, lines, names, "outside")
