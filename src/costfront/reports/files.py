"""`report`: a study's table as a page, a LaTeX file, and their tables and figures."""

import base64
import re
from collections.abc import Iterable
from functools import cache
from os import PathLike, fspath
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import pandas as pd

from costfront import __version__
from costfront.catalog import list_problems
from costfront.catalog.kinds import KINDS
from costfront.common.tables import as_pandas
from costfront.common.types import Label, Table
from costfront.plots.saving import save_figure
from costfront.reports import figures, sentences
from costfront.reports.families import OWN, Family, divide
from costfront.reports.rivals import is_ours
from costfront.reports.tables import Grid, instance_grid, ranking_grid
from costfront.studies.analysis.checked_table import check_table
from costfront.studies.analysis.latex import escape

# The names of all tables and figures that any report writes. No name of the user's is part of one.
_OUR_FILES = re.compile(
    rf"({'|'.join([*KINDS, OWN])})(-\d+)?(-(hv_ratio|anytime|time|passes|gap))?"
    r"-((ranking|instances)(-\d+)?\.tex|(ranks|profile|targets|curves|fronts)\.pdf)"
)
_MOST_ROWS = 24  # of a LaTeX table, which cannot break across pages


class _Picture(NamedTuple):
    name: str
    caption: str
    source: str  # the image itself, as a data URL


def report(table: Table, folder: str | PathLike[str] = "results") -> Path:
    """Write up a study: the verdict, the rankings, every table and figure, and the protocol.

    The folder gets index.html, a single page that opens offline; report.tex, with its
    tables/*.tex and figures/*.pdf; and runs.csv, which is the table without its fronts. A second
    call replaces these, and touches nothing else.

    Parameters
    ----------
    table : DataFrame
        From `benchmark`, `studies.compare_algorithms`, `studies.compare_solvers` or
        `studies.published`, or several joined. Your methods are those whose is_rival is False or,
        without that column, those whose names are not of our rivals or solvers.
    folder : path

    Returns
    -------
    Path
        Of the page.

    Examples
    --------
    >>> import costfront as cf
    >>> table = cf.studies.compare_solvers("coslap/breast-cancer", ["newton", "fista"])
    >>> cf.report(table, "results").name
    'index.html'
    """
    folder = check_folder(folder)
    study = check_table(table)
    column = study.method
    runs = as_pandas(table).reset_index(drop=True).astype({"problem": object, column: object})
    yours = _your_methods(runs, column)
    methods = list(dict.fromkeys([*yours, *runs[column].unique()]))
    runs.attrs |= {"methods": methods, "yours": yours}  # which give each one look in all figures
    suite = list_problems()
    families = divide(runs, column, yours, suite)

    for part in ("tables", "figures"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    runs.drop(columns=["F", "X"], errors="ignore").to_csv(folder / "runs.csv", index=False)
    for old in [*folder.glob("tables/*"), *folder.glob("figures/*")]:
        if _OUR_FILES.fullmatch(old.name):
            old.unlink()

    used = suite[suite.index.isin(runs["problem"].unique())]
    content = {
        "title": f"{sentences.joined(yours)}: benchmark report" if yours else "Benchmark report",
        "scope": (
            f"{sentences.counted(len(methods), column)} on "
            f"{sentences.counted(runs['problem'].nunique(), 'problem')}"
        ),
        "failures": sentences.failures(study, methods),
        "sections": [_section(family, suite, folder) for family in families],
        "protocol": sentences.protocol(study),
        "versions": _versions(runs, column),
        "credits": used.reset_index().groupby(["source", "credit"], sort=False)["name"].agg(list),
        "version": __version__,
    }
    (folder / "report.tex").write_text(_render("report.tex", **content), "utf-8")
    page = folder / "index.html"
    page.write_text(_render("page.html", **content), "utf-8")
    return page


def check_folder(folder: str | PathLike[str]) -> Path:
    if not isinstance(folder, str | PathLike) or not fspath(folder).strip():
        raise ValueError(f'folder must name a folder, such as "results". Got {folder!r}.')
    path = Path(folder).expanduser()
    if path.is_file():
        raise ValueError(f"folder must name a folder, but {fspath(folder)!r} is a file.")
    return path


def _your_methods(runs: pd.DataFrame, column: str) -> list[Label]:
    marks = runs.get("is_rival", pd.Series(None, runs.index)).groupby(runs[column], sort=False)
    is_rival = {
        name: is_ours(name) if pd.isna(mark) else mark for name, mark in marks.first().items()
    }
    return [name for name in is_rival if not is_rival[name]]


def _section(family: Family, suite: pd.DataFrame, folder: Path) -> dict[str, Any]:
    """All that a family's part of the report holds. Its tables and figures are written too."""

    def pictures(wanted: Iterable[figures.Figure]) -> list[_Picture]:
        found = []
        for name, caption, draw in wanted:
            image = save_figure(draw, folder / "figures" / f"{name}.pdf")
            source = f"data:image/webp;base64,{base64.b64encode(image).decode()}"
            found.append(_Picture(name, caption, source))
        return found

    instances = []
    for number, (name, runs) in enumerate(family.runs.groupby("problem", sort=False), start=1):
        about = suite["description"].get(name, "")
        own = pictures(figures.of_instance(family, number, runs))
        instances.append({"name": name, "about": about, "pictures": own})

    rankings = [ranking_grid(family, view) for view in family.views if view.ranking]
    results = [instance_grid(family, view) for view in family.views]
    subjects = family.yours or [None]
    return {
        "kind": family.kind,
        "title": family.title,
        "size": sentences.counted(len(family.problems), "instance"),
        "verdicts": dict.fromkeys(
            sentences.verdict(family, view, method) for method in subjects for view in family.views
        ),
        "rankings": rankings,
        "results": results,
        "files": [part for grid in [*rankings, *results] for part in _write_table(grid, folder)],
        "pictures": pictures(figures.of_family(family)),
        "instances": instances,
    }


def _write_table(grid: Grid, folder: Path) -> list[Grid]:
    """Write a table in parts that each fit a page."""
    parts = []
    for number, start in enumerate(range(0, len(grid.rows), _MOST_ROWS), start=1):
        name = f"{grid.name}-{number}" if start else grid.name
        part = grid._replace(name=name, rows=grid.rows[start : start + _MOST_ROWS])
        (folder / "tables" / f"{name}.tex").write_text(_render("table.tex", grid=part), "utf-8")
        parts.append(part)
    return parts


def _versions(runs: pd.DataFrame, column: str) -> dict[str, str]:
    """Each set of versions that the table records, and the methods that ran under it."""
    if "versions" not in runs:
        return {}
    by_versions = runs.groupby("versions", sort=False)[column].unique()
    return {str(versions): sentences.joined(names) for versions, names in by_versions.items()}


def _render(template: str, **content: object) -> str:
    return _environment(template.endswith(".tex")).get_template(template).render(content)


@cache
def _environment(for_latex: bool) -> jinja2.Environment:
    """Whatever a template prints is escaped, as HTML or as LaTeX."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("costfront.reports"),
        undefined=jinja2.StrictUndefined,
        autoescape=not for_latex,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    if not for_latex:
        return environment
    # LaTeX has its own use for braces. A file's name is ours, and is marked as safe.
    return environment.overlay(
        block_start_string="<%",
        block_end_string="%>",
        variable_start_string="<<",
        variable_end_string=">>",
        comment_start_string="<#",
        comment_end_string="#>",
        finalize=lambda value: value if hasattr(value, "__html__") else escape(str(value)),
    )
