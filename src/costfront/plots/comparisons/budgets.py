"""One axis of costs for problems whose budgets differ."""

from costfront.catalog import list_problems
from costfront.studies.analysis.checked_table import Study
from costfront.studies.analysis.metrics import Metric


def on_common_axis(study: Study, cost: Metric) -> tuple[Study, str]:
    """The study with a cost that means the same on every problem, and the name of that axis."""
    if study.of_solvers:
        return study, "time (s)" if cost.spent_in == "time" else cost.words
    rows = study.rows
    budgets = rows.groupby("problem")["n_evals"].transform("max")
    if budgets.nunique() <= 1:
        return study, cost.words

    suite = list_problems().query("kind == 'moba' or variables > 0")["variables"].fillna(2)
    n_var = rows["problem"].map(suite.to_dict() | rows.attrs.get("n_var", {})).astype(float)
    unit, name = n_var, "evaluations per variable"
    if n_var.isna().any():
        unit, name = budgets, "share of each problem's budget"
    return study._replace(rows=rows.assign(n_evals=rows["n_evals"] / unit)), name
