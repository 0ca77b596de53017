"""What the figures of a study share: the names of its columns, and a line for each method."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from costfront._checks import check_choice
from costfront.plots.style import add_legend, staggered_style
from costfront.studies.analysis.losses import Runs, solvers_without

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


def one_problem(table: pd.DataFrame, problem: str) -> pd.DataFrame:
    """The rows of the problem that the user named."""
    names = list(table["problem"].unique())
    return table[table["problem"] == check_choice("problem", problem, names)]


def uncounted(table: pd.DataFrame, x: str) -> dict[Any, str]:
    """A note for each solver whose x is unknown."""
    return dict.fromkeys(solvers_without(table, x), "not counted")


def name_methods(ax: Axes, runs: Runs, lines: list[Any], notes: Mapping[Any, str]) -> None:
    """A legend that gives each method's note, or else counts its failed runs."""
    names = []
    for name, rows in runs.rows.groupby(runs.method, sort=False):
        failed = len(rows.loc[rows["failed"], ["problem", "seed"]].drop_duplicates())
        note = notes.get(name, f"{failed} failed" if failed else "")
        names.append(f"{name} ({note})" if note else str(name))
    add_legend(ax, lines, names, "outside")
