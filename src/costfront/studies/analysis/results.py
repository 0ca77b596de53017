"""The table that papers print: a row per problem, a column per method, and a test in each cell."""

from typing import Any

import numpy as np
import pandas as pd

from costfront.common.checks import check_number
from costfront.common.types import FloatArray, Label, Table
from costfront.studies.analysis.checked_table import check_table
from costfront.studies.analysis.measures import Measures, measures_to_rank
from costfront.studies.analysis.verdicts import ALPHA, SIGNS, Cells, check_against

_NOTES = ["failed", "infeasible", "cut short"]
_TIE_DIGITS = 12  # Means that agree to so many digits are equally good.


class Cell(str):
    """A cell's text, which remembers how good it is wherever pandas moves it.

    Of the cells of one `contest`, those of the least `standing` are the best. A cell without a
    single result has no standing.
    """

    mean: float
    deviation: float | None  # of a single run there is none
    notes: str
    sign: str
    contest: tuple[Any, str]
    standing: tuple[float, float] | None


def results_table(
    table: Table,
    metric: str | None = None,
    against: Label = None,
    alpha: float = ALPHA,
    higher_is_better: bool | None = None,
    tol: float | None = None,
) -> pd.DataFrame:
    """A row per problem and a column per method, with cells such as `8.56e-01 (1.2e-02) +`.

    A cell has the mean and the sample standard deviation over the seeds, and is empty where the
    method did not run. Then comes +, ≈ or - for better than, not told apart from or worse than the
    method `against`. That is the two-sided rank-sum test, with no correction for the number of
    tests. Two methods that draw nothing are compared by their values. Where there are too few
    seeds for any test to tell two methods apart, there is no sign.

    Runs that failed, found no feasible point or left evaluations unused are counted in the cell,
    as in `[2 infeasible]`. Where a run's metric is infinite, as IGD+ and time can be, it ranks last
    in the test and the mean is that of the other runs, or inf if there are none.

    Parameters
    ----------
    table, metric, higher_is_better, tol
        As in `summarize`, which also gives the order of the runs.
    against : str, optional
        The method that the others are tested against. By default the table's first.
    alpha : float
        The level of each test.

    Returns
    -------
    DataFrame
        Of text. The last row counts each method's +, ≈ and -, and for a cost the name of the index
        gives the accuracy. `to_latex` sets each problem's best in bold: the best mean among
        the methods with the least share of infinite runs. An hv_ratio or other share of 0 is
        never bold.

    Examples
    --------
    >>> import pandas as pd
    >>> import costfront as cf
    >>> runs = pd.DataFrame({"algorithm": list("aaaabbbb"), "hv_ratio": range(8)})
    >>> runs = runs.assign(problem="p", seed=[0, 1, 2, 3] * 2, hv_ratio=runs["hv_ratio"] / 10)
    >>> cf.studies.results_table(runs)["b"].tolist()
    ['5.50e-01 (1.3e-01) +', '1/0/0']
    """
    alpha = check_number("alpha", alpha, 0, 1, strict=True)
    measures = measures_to_rank(check_table(table), metric, higher_is_better, tol)
    methods = measures.methods
    against = check_against(against, methods)
    cells = Cells(measures)
    counts = _count_runs(measures)

    problems = list(measures.rows["problem"].unique())
    columns = {}
    for method in methods:
        column: list[str] = []
        signs = []
        for problem in problems:
            if (problem, method) not in counts:
                column.append("")
                continue
            sign = "" if method == against else cells.sign(problem, method, against, alpha)
            values = cells.values(problem, method)
            column.append(_cell(measures, problem, values, counts[problem, method], sign))
            signs.append(sign)
        tally = "/".join(str(signs.count(sign)) for sign in SIGNS)
        columns[method] = [*column, "" if method == against else tally]

    heading = "problem" if measures.accuracy is None else f"problem ({measures.words})"
    return pd.DataFrame(
        list(zip(*columns.values(), strict=True)),
        index=pd.Index([*problems, "/".join(SIGNS)], name=heading),
        columns=pd.Index(methods, name=measures.method),
        dtype=object,  # pandas' own type for text would keep only the characters of a Cell
    )


def best_standings(table: pd.DataFrame) -> dict[Any, Any]:
    """The least standing in each contest, among the `Cell`s of a table."""
    best: dict[Any, Any] = {}
    for cell in table.to_numpy(object).flat:
        if isinstance(cell, Cell) and cell.standing:
            best[cell.contest] = min(cell.standing, best.get(cell.contest, cell.standing))
    return best


def _count_runs(measures: Measures) -> dict[Any, dict[Any, int]]:
    """For each problem and method, how many of its runs are of each kind."""
    rows = measures.rows
    is_finite = np.isfinite(rows["value"])
    is_infeasible = rows.get("igd_plus", pd.Series(0, rows.index)) == np.inf
    has_result = is_finite & (~is_infeasible | (measures.metric.name == "violation"))
    if measures.metric.is_share:  # A share of 0 wins nothing.
        has_result &= rows["value"] > 0
    kinds = {
        "all": True,
        "failed": (rows["failed"] | ~is_finite) & ~is_infeasible,
        "infeasible": is_infeasible,
        "cut short": rows["cut_short"],
        "infinite": ~is_finite,
        "with a result": has_result,
    }
    by_cell = pd.DataFrame(kinds).groupby([rows["problem"], rows[measures.method]], sort=False)
    return by_cell.sum().to_dict("index")


def _cell(
    measures: Measures, problem: Label, values: FloatArray, counts: dict[Label, int], sign: str
) -> Cell:
    finite = np.sort(values[np.isfinite(values)])  # so that no order of the rows moves a digit
    mean = finite.mean() if len(finite) else values[0]
    deviation = finite.std(ddof=1) if len(finite) > 1 else None
    notes = ", ".join(f"{counts[note]} {note}" for note in _NOTES if counts[note])
    spread = "" if deviation is None else f"({deviation:.1e})"
    parts = [f"{mean:.2e}", spread, notes and f"[{notes}]", sign]

    cell = Cell(" ".join(filter(None, parts)))
    cell.mean = mean
    cell.deviation = deviation
    cell.notes = notes
    cell.sign = sign
    cell.contest = problem, measures.words
    cell.standing = None
    if counts["with a result"]:
        signed_mean = -mean if measures.metric.higher_is_better else mean
        cell.standing = counts["infinite"] / counts["all"], float(f"{signed_mean:.{_TIE_DIGITS}g}")
    return cell
