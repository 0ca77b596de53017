"""The table that papers print: a row per problem, a column per method, and a test in each cell."""

from typing import Any

import numpy as np
import pandas as pd

from costfront._checks import check_number, listing
from costfront.studies.analysis.measures import Measures, final_measures
from costfront.studies.analysis.statistics import rank_sum_test

_SIGNS = ("+", "-", "≈")
_TIE_DIGITS = 12  # Means that agree to so many digits are equally good.


class Cell(str):
    """A cell's text, which remembers how good it is wherever pandas moves it.

    Of the cells of one `contest`, those of the least `standing` are the best. A cell without a
    single result has no standing.
    """

    contest: tuple[Any, str]
    standing: tuple[float, float] | None


def results_table(
    table: pd.DataFrame, metric: str | None = None, against: Any = None, alpha: float = 0.05
) -> pd.DataFrame:
    """A row per problem and a column per method, with cells such as `8.56e-01 (1.2e-02) +`.

    A cell has the mean and the sample standard deviation over the seeds, as the runs ended. Then
    comes +, - or ≈ for better than, worse than or not told apart from the method `against`, by
    the two-sided rank-sum test, with no correction for the number of tests.

    Runs that failed or found no feasible point are counted in the cell, as in `[2 infeasible]`.
    Their hv_ratio is 0. Where their metric is infinite, as IGD+ and time are, they rank last in
    the test and the mean is that of the other runs, or inf if there are none.

    Parameters
    ----------
    table, metric
        As in `summarize`. Lower is better, except for "hv_ratio", "recall" and "feasible_share".
    against : str, optional
        The method that the others are tested against. By default the table's first.
    alpha : float
        The level of each test.

    Returns
    -------
    DataFrame
        Of text. The last row counts each method's signs. `to_latex` sets each problem's best in
        bold: the best mean among the methods with the least share of infinite runs. An hv_ratio
        or other share of 0 is never bold.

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
    measures = final_measures(table, metric)
    measures.medians_by("problem")  # refuses methods that were run on different problems
    method = measures.method_column
    methods = list(measures.rows[method].unique())
    if against is None:
        against = methods[0]
    if against not in methods:
        raise ValueError(f"against must be one of {listing(methods)}, got {against!r}.")

    lines = {}
    signs: dict[Any, list[str]] = {name: [] for name in methods if name != against}
    for problem, rows in measures.rows.groupby("problem", sort=False):
        runs = {name: rows[rows[method] == name] for name in methods}
        sign = {name: _sign(measures, runs[name], runs[against], alpha) for name in signs}
        lines[problem] = [_cell(measures, runs[name], sign.get(name)) for name in methods]
        for name in signs:
            signs[name].append(sign[name])

    counts = {name: "/".join(str(own.count(s)) for s in _SIGNS) for name, own in signs.items()}
    return pd.DataFrame(
        [*lines.values(), [counts.get(name, "") for name in methods]],
        index=pd.Index([*lines, "/".join(_SIGNS)], name="problem"),
        columns=pd.Index(methods, name=method),
        dtype=object,  # pandas' own type for text would keep only the characters of a Cell
    )


def _sign(measures: Measures, runs: pd.DataFrame, rival: pd.DataFrame, alpha: float) -> str:
    p_value, ranks_lower = rank_sum_test(runs["measure"], rival["measure"], measures)
    if p_value >= alpha:
        return "≈"
    return "+" if ranks_lower else "-"


def _cell(measures: Measures, runs: pd.DataFrame, sign: str | None) -> Cell:
    is_finite = np.isfinite(runs["measure"])
    finite = runs["measure"][is_finite]
    mean = finite.mean() if len(finite) else np.inf
    parts = [f"{measures.to_metric(mean):.2e}"]
    if len(finite) > 1:
        parts.append(f"({finite.std():.1e})")

    infeasible = runs.get("igd_plus", pd.Series(0, runs.index)) == np.inf
    failed = (runs["failed"] | ~is_finite) & ~infeasible
    counts = {"failed": failed.sum(), "infeasible": infeasible.sum()}
    notes = [f"{count} {what}" for what, count in counts.items() if count]
    if notes:
        parts.append(f"[{', '.join(notes)}]")
    if sign:
        parts.append(sign)

    cell = Cell(" ".join(parts))
    cell.contest = runs["problem"].iloc[0], measures.metric
    cell.standing = None
    has_result = is_finite & ~infeasible & runs[measures.metric].notna()
    if measures.higher_is_better:  # These metrics are shares, and a share of 0 wins nothing.
        has_result &= runs[measures.metric] > 0
    if has_result.any():
        cell.standing = (~is_finite).mean(), float(f"{mean:.{_TIE_DIGITS}g}")
    return cell
