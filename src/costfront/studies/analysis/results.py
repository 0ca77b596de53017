"""The table that papers print: a row per problem, a column per method, and a test in each cell."""

from typing import Any

import numpy as np
import pandas as pd

from costfront.common.checks import check_number
from costfront.studies.analysis.checked_table import check_table
from costfront.studies.analysis.measures import Measures, measures_to_rank
from costfront.studies.analysis.statistics import rank_sum_test
from costfront.studies.analysis.summary import check_against

_SIGNS = ("+", "-", "≈")
_SHARES = ("hv_ratio", "recall", "feasible_share")
_TIE_DIGITS = 12  # Means that agree to so many digits are equally good.


class Cell(str):
    """A cell's text, which remembers how good it is wherever pandas moves it.

    Of the cells of one `contest`, those of the least `standing` are the best. A cell without a
    single result has no standing.
    """

    contest: tuple[Any, str]
    standing: tuple[float, float] | None


def results_table(
    table: pd.DataFrame,
    metric: str | None = None,
    against: Any = None,
    alpha: float = 0.05,
    higher_is_better: bool | None = None,
    tol: float | None = None,
) -> pd.DataFrame:
    """A row per problem and a column per method, with cells such as `8.56e-01 (1.2e-02) +`.

    A cell has the mean and the sample standard deviation over the seeds. Then
    comes +, - or ≈ for better than, worse than or not told apart from the method `against`, by
    the two-sided rank-sum test, with no correction for the number of tests. Copies of one run count
    as one.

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
        Of text. The last row counts each method's signs, and for a cost the name of the index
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
    measures.check_complete("problem")
    method = measures.method
    methods = measures.methods
    against = check_against(against, methods)

    lines = {}
    signs: dict[Any, list[str]] = {name: [] for name in methods if name != against}
    for problem, rows in measures.rows.groupby("problem", sort=False):
        runs = {name: rows[rows[method] == name] for name in methods}
        sign = {name: _sign(measures, runs[name], runs[against], alpha) for name in signs}
        lines[problem] = [_cell(measures, runs[name], sign.get(name)) for name in methods]
        for name in signs:
            signs[name].append(sign[name])

    heading = "problem" if measures.accuracy is None else f"problem ({measures.words})"
    counts = {name: "/".join(str(own.count(s)) for s in _SIGNS) for name, own in signs.items()}
    return pd.DataFrame(
        [*lines.values(), [counts.get(name, "") for name in methods]],
        index=pd.Index([*lines, "/".join(_SIGNS)], name=heading),
        columns=pd.Index(methods, name=method),
        dtype=object,  # pandas' own type for text would keep only the characters of a Cell
    )


def _observations(runs: pd.DataFrame, column: str) -> pd.Series:
    """A value for each run that is no copy of another."""
    return runs.groupby("checksum")[column].median()


def _sign(measures: Measures, runs: pd.DataFrame, rival: pd.DataFrame, alpha: float) -> str:
    own = _observations(runs, "measure")
    p_value, ranks_lower = rank_sum_test(own, _observations(rival, "measure"), measures)
    if p_value >= alpha:
        return "≈"
    return "+" if ranks_lower else "-"


def _cell(measures: Measures, runs: pd.DataFrame, sign: str | None) -> Cell:
    metric = measures.metric
    values = _observations(runs, "value")
    finite = np.sort(values[np.isfinite(values)])  # so that no order of the rows moves a digit
    mean = finite.mean() if len(finite) else values.iloc[0]
    parts = [f"{mean:.2e}"]
    if len(finite) > 1:
        parts.append(f"({finite.std(ddof=1):.1e})")

    is_finite = np.isfinite(runs["value"])
    infeasible = runs.get("igd_plus", pd.Series(0, runs.index)) == np.inf
    counts = {
        "failed": ((runs["failed"] | ~is_finite) & ~infeasible).sum(),
        "infeasible": infeasible.sum(),
        "cut short": runs["cut_short"].sum(),
    }
    notes = [f"{count} {what}" for what, count in counts.items() if count]
    if notes:
        parts.append(f"[{', '.join(notes)}]")
    if sign:
        parts.append(sign)

    cell = Cell(" ".join(parts))
    cell.contest = runs["problem"].iloc[0], measures.words
    cell.standing = None
    has_result = is_finite & (~infeasible | (metric.name == "violation"))
    if metric.name in _SHARES:  # A share of 0 wins nothing.
        has_result &= runs["value"] > 0
    if has_result.any():
        signed_mean = -mean if metric.higher_is_better else mean
        cell.standing = (~is_finite).mean(), float(f"{signed_mean:.{_TIE_DIGITS}g}")
    return cell
