"""One axis of evaluations for problems whose budgets differ."""

import pandas as pd

from costfront.catalog import list_problems
from costfront.plots.comparisons.labels import axis_name
from costfront.studies.analysis.measures import Measures


def on_common_axis(distances: Measures, x: str, table: pd.DataFrame) -> tuple[Measures, str]:
    """The runs with an x that means the same on every problem, and the name of that axis."""
    rows = distances.rows
    if x != "n_evals":
        return distances, axis_name(x)
    budgets = rows.groupby("problem")[x].transform("max")
    if budgets.nunique() <= 1:
        return distances, axis_name(x)

    suite = list_problems().query("kind == 'moba' or variables > 0")["variables"].fillna(2)
    n_var = rows["problem"].map(suite.to_dict() | table.attrs.get("n_var", {}))
    if n_var.isna().any():
        return distances.assign(n_evals=rows[x] / budgets), "share of each problem's budget"
    return distances.assign(n_evals=rows[x] / n_var.astype(float)), "evaluations per variable"
