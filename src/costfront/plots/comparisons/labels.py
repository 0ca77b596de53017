"""What a comparison's figures share: their axes, and a legend of the methods."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from costfront.catalog import list_problems
from costfront.common.checks import check_choice
from costfront.common.tables import as_pandas
from costfront.common.types import Label
from costfront.plots.style import VERBATIM, add_legend, method_style
from costfront.studies.analysis.checked_table import Study
from costfront.studies.analysis.measures import Measures, uncounted
from costfront.studies.analysis.metrics import StudyMetric

# A run that finds the exact front is at distance 0, which no ratio or log axis can show.
INDICATOR_FLOOR = 1e-6
FEW_POINTS = 12  # A line with fewer has a marker on each.


def distance_name(metric: StudyMetric) -> str:
    """A metric in words, as a distance from the optimum."""
    return f"1 - {metric.words}" if metric.name in ("hv_ratio", "anytime") else metric.words


def each_method(measures: Measures) -> Iterator[tuple[Any, pd.DataFrame, dict[str, Any]]]:
    """Each method's name, its rows and the style of its line."""
    attrs = measures.rows.attrs
    by_method = dict(iter(measures.rows.groupby(measures.method, sort=False)))
    for name in attrs.get("methods", by_method):
        if name in by_method:
            yield name, by_method[name], method_style(name, list(by_method), attrs)


def one_problem(table: Any, problem: str) -> pd.DataFrame:
    """The rows of the problem that the user named."""
    table = as_pandas(table)
    names = list(table["problem"].unique())
    return table[table["problem"] == check_choice("problem", problem, names)]


def add_title(ax: Axes, table: pd.DataFrame, problem: str | None = None) -> None:
    """Where the table has several problems, say which one is drawn, or how many are."""
    n_problems = as_pandas(table)["problem"].nunique()
    if n_problems > 1:
        title = f"over {n_problems} problems" if problem is None else str(problem)
        ax.set_title(title, fontsize="medium", **VERBATIM)


def uncounted_notes(study: Study, cost: StudyMetric) -> dict[Any, str]:
    """A note for each solver whose cost is unknown."""
    return dict.fromkeys(uncounted(study, cost), "not counted")


def run_notes(rows: pd.DataFrame, marks: tuple[str, ...] = ("failed", "cut_short")) -> list[str]:
    """How many of a method's runs have each mark, where any does."""
    counts = {mark: rows.loc[rows[mark], "run"].nunique() for mark in marks}
    return [f"{count} {mark.replace('_', ' ')}" for mark, count in counts.items() if count]


def with_notes(name: Label, notes: list[str]) -> str:
    """A method's entry in a legend."""
    if not notes:
        return str(name)
    joined = ";\n".join(notes)
    return f"{name} ({joined})"


def add_method_legend(
    ax: Axes,
    measures: Measures,
    lines: Sequence[Artist],
    notes: Mapping[Label, str],
    undrawn: Mapping[Label, str],
) -> None:
    """A legend with each method's note, or else its failed runs, and what its line leaves out."""
    labels = []
    for name, rows, _ in each_method(measures):
        own = [notes[name]] if name in notes else run_notes(rows)
        if undrawn.get(name):
            own.append(undrawn[name])
        labels.append(with_notes(name, own))
    add_legend(ax, lines, labels, "outside")


def on_common_axis(study: Study, cost: StudyMetric) -> tuple[Study, str]:
    """The study with a cost that means the same on every problem, and the name of that axis."""
    if study.of_solvers:
        return study, "time (s)" if cost.spent_in == "time" else cost.words
    rows = study.rows
    if rows.loc[rows["is_last"], "n_evals"].nunique() <= 1:
        return study, cost.words
    budgets = rows.groupby("problem")["n_evals"].transform("max")

    suite = list_problems().query("kind == 'moba' or variables > 0")["variables"].fillna(2)
    n_var = rows["problem"].map(suite.to_dict() | rows.attrs.get("n_var", {})).astype(float)
    unit, name = n_var, "evaluations per variable"
    if n_var.isna().any():
        unit, name = budgets, "share of each problem's budget"
    return replace(study, rows=rows.assign(n_evals=rows["n_evals"] / unit)), name
