"""What a comparison's figures share: the names of its columns, and a legend of its methods."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from costfront._checks import check_choice
from costfront.plots.style import VERBATIM, add_legend, staggered_style
from costfront.studies.analysis.effort import solvers_without
from costfront.studies.analysis.measures import Measures

_NAMES = {
    "solve_time": "time",
    "n_iter": "iterations",
    "iteration": "iterations",
    "n_evals": "evaluations",
    "passes": "passes over the data",
    "hv_ratio": "1 - hypervolume ratio",
    "igd_plus": "IGD+",
    "first_feasible": "evaluations to a feasible point",
}
# A run that finds the exact front is at distance 0, which no ratio or log axis can show.
INDICATOR_FLOOR = 1e-6
FEW_POINTS = 12  # A line with fewer has a marker on each.


def name_of(column: str) -> str:
    """A column's name in words."""
    return _NAMES.get(column, column)


def axis_name(column: str) -> str:
    """The same, with its unit."""
    name = name_of(column)
    return "time (s)" if name == "time" else name


def each_method(measures: Measures) -> Iterator[tuple[Any, pd.DataFrame, dict[str, Any]]]:
    """Each method's name, its rows and the style of its line."""
    by_method = measures.rows.groupby(measures.method_column, sort=False)
    for k, (name, rows) in enumerate(by_method):
        yield name, rows, staggered_style(k, by_method.ngroups)


def one_problem(table: pd.DataFrame, problem: str) -> pd.DataFrame:
    """The rows of the problem that the user named."""
    names = list(table["problem"].unique())
    return table[table["problem"] == check_choice("problem", problem, names)]


def add_title(ax: Axes, table: pd.DataFrame, problem: str | None = None) -> None:
    """Where the table has several problems, say which one is drawn, or how many are."""
    n_problems = table["problem"].nunique()
    if n_problems > 1:
        title = f"over {n_problems} problems" if problem is None else str(problem)
        ax.set_title(title, fontsize="medium", **VERBATIM)


def uncounted_notes(table: pd.DataFrame, x: str) -> dict[Any, str]:
    """A note for each solver whose x is unknown."""
    return dict.fromkeys(solvers_without(table, x), "not counted")


def with_notes(name: Any, notes: list[str]) -> str:
    """A method's entry in a legend."""
    if not notes:
        return str(name)
    joined = ";\n".join(notes)
    return f"{name} ({joined})"


def add_method_legend(
    ax: Axes,
    measures: Measures,
    lines: list[Any],
    notes: Mapping[Any, str],
    undrawn: Mapping[Any, str],
) -> None:
    """A legend with each method's note, or else its failed runs, and what its line leaves out."""
    labels = []
    for name, rows, _ in each_method(measures):
        n_failed = len(rows.loc[rows["failed"], ["problem", "seed"]].drop_duplicates())
        own = []
        if name in notes:
            own.append(notes[name])
        elif n_failed:
            own.append(f"{n_failed} failed")
        if undrawn.get(name):
            own.append(undrawn[name])
        labels.append(with_notes(name, own))
    add_legend(ax, lines, labels, "outside")
