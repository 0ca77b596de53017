"""A family's ranking and its results by instance, as cells that each template sets its own way."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from costfront.common.types import Label
from costfront.reports.families import Family, View
from costfront.reports.sentences import counted, omissions
from costfront.studies.analysis.results import Cell, best_standings, results_table
from costfront.studies.analysis.summary import summarize
from costfront.studies.analysis.verdicts import ALPHA

_SHARES = ("hv_ratio", "anytime")


@dataclass(frozen=True)
class Entry:
    """One cell of a report's table."""

    text: str
    spread: str = ""
    sign: str = ""
    notes: str = ""
    is_bold: bool = False
    is_yours: bool = False
    share: float | None = None  # from 0 to 1, by which the page shades it


class Grid(NamedTuple):
    """A table whose first column names its rows."""

    name: str  # of its file
    title: str
    caption: str
    header: list[Entry]
    rows: list[list[Entry]]


def ranking_grid(family: Family, view: View) -> Grid:
    """The table of `summarize`, against the user's first method or else the leader."""
    assert view.ranking is not None
    against = next((name for name in family.yours if name in view.ranking.mean_ranks), None)
    summary = summarize(view.ranked, metric=view.metric, against=against)
    base = summary.index[0] if against is None else against
    rows = []
    for name, row in zip(summary.index, summary.to_dict("records"), strict=True):
        p_value = math.nan if name == base else row["p_value"]
        texts = [
            f"{row['mean_rank']:.2f}",
            _number(row[view.metric], view.metric),
            "" if name == base else f"{row['wins']}/{row['ties']}/{row['losses']}",
        ]
        is_yours = name in family.yours
        rows.append(
            [
                *(Entry(text, is_yours=is_yours) for text in (str(name), *texts)),
                Entry(
                    "" if math.isnan(p_value) else f"{p_value:.2g}",
                    is_bold=p_value < ALPHA,
                    is_yours=is_yours,
                ),
                Entry(f"{row['failed']}/{row['runs']}", is_yours=is_yours),
            ]
        )
    failed = "not optimal" if family.study.of_solvers else "failed"
    header = [family.column, "mean rank", "median", "+/≈/-", "p", failed]
    n_blocks = view.ranking.n_blocks
    if view.ranking.block == "problem":
        basis = f"over {counted(n_blocks, 'instance')}"
    else:
        basis = f"over the seeds that all methods share, which give {counted(n_blocks, 'sample')}"
    caption = (
        f"The ranks, medians and p-values against {base} are {basis}. +/≈/- uses every run, and "
        f"counts the instances on which a method is better than, not told from or worse than "
        f"{base}. A test with too few runs to succeed is left out. {omissions(family, view)}"
    )
    return Grid(
        f"{family.kind}-{view.metric}-ranking",
        f"Ranking by {_words(view)}",
        caption,
        [*map(Entry, header)],
        rows,
    )


def instance_grid(family: Family, view: View) -> Grid:
    """The table of `results_table`, with the user's methods first and then the others by rank."""
    present = list(view.all_runs[family.column].unique())
    by_rank = [] if view.ranking is None else list(view.ranking.mean_ranks.index)
    methods = [
        name for name in dict.fromkeys([*family.yours, *by_rank, *present]) if name in present
    ]
    results = results_table(view.all_runs, view.metric, against=methods[0])[methods]
    best = best_standings(results)

    def entry(cell: str, method: Label) -> Entry:
        is_yours = method in family.yours
        if not isinstance(cell, Cell):  # an empty one, or the tally
            return Entry(cell, is_yours=is_yours)
        return Entry(
            _number(cell.mean, view.metric),
            "" if cell.deviation is None else _number(cell.deviation, view.metric, digits=2),
            cell.sign,
            cell.notes,
            is_bold=cell.standing is not None and cell.standing == best[cell.contest],
            is_yours=is_yours,
            share=min(cell.mean, 1) if view.metric in _SHARES else None,
        )

    rows = []
    for problem, *cells in results.itertuples():
        label = Entry(str(problem).removeprefix(f"{family.kind}/"))
        rows.append([label, *map(entry, cells, methods)])
    header = [Entry("instance"), *(Entry(str(m), is_yours=m in family.yours) for m in methods)]
    caption = (
        "Brackets hold the standard deviation over the seeds, and each instance's "
        f"best is in bold. +, ≈ and - mean better than, not told from and worse than {methods[0]}."
        " Where no test could tell, there is no sign."
    )
    return Grid(
        f"{family.kind}-{view.metric}-instances", f"Mean {_words(view)}", caption, header, rows
    )


def _words(view: View) -> str:
    return view.words.replace("time", "seconds", 1) if view.metric == "time" else view.words


def _number(value: float, metric: str, digits: int = 3) -> str:
    if math.isinf(value):
        return "∞"
    if metric in _SHARES:
        return f"{value:.3f}"
    return f"{value:,.0f}" if value >= 10**digits else f"{value:.{digits}g}"
