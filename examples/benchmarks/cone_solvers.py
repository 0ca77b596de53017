"""How do the cone solvers fare, and how much of that is due to how the problem is posed?

It needs the `data` extra, and takes ECOS from the `bench` extra where that is installed.
"""

import warnings

import cvxpy as cp
import numpy as np
import pandas as pd
from scipy.stats import gmean

import costfront as cf

from timing import race, shrink

SOLVERS = [name for name in ("SCS", "CLARABEL", "ECOS") if name in cp.installed_solvers()]
SMALL_ROWS = 1500
SCS_ITERATIONS = 5000  # in place of its 100,000, which it can spend on the mean
TIME_LIMIT = 10
# These hold about a million numbers or more, and need a far longer limit.
TOO_LARGE = ["coslap/hiva", "coslap/sylva", "l1/splice", "l1/sylva"]


def run(name: str, problem: cf.CosLapLRProblem, solver: str, reduction: str) -> dict:
    """One solve of `to_cvxpy(reduction)`, with the solver's claim and the problem's verdict."""
    row = {"problem": name, "solver": solver, "reduction": reduction}
    posed = problem.to_cvxpy(reduction=reduction)
    options = {"max_iters": SCS_ITERATIONS} if solver == "SCS" else {}
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Solution may be inaccurate")
            posed.solve(solver, **options)
    except cp.SolverError:
        return row | {"status": cp.SOLVER_ERROR}
    row |= {"claimed_status": posed.status, "n_iter": posed.solver_stats.num_iters}
    if posed.status not in cp.settings.SOLUTION_PRESENT:
        return row | {"status": cp.SOLVER_ERROR}
    values = [posed.var_dict[key].value for key in ("coef", "intercept") if key in posed.var_dict]
    within_bounds = problem.prox(np.hstack(values), step=0)
    status = problem.solve(lambda problem: within_bounds).status
    if status != cp.OPTIMAL and row["n_iter"] == options.get("max_iters"):
        status = cp.USER_LIMIT
    return row | {"status": status}


def report(title: str, table: pd.DataFrame, by: list[str]) -> None:
    proven = table["status"] == cp.OPTIMAL
    claimed = table["claimed_status"] == cp.OPTIMAL
    refuted = claimed & (table["status"] == cp.OPTIMAL_INACCURATE)  # A late answer has no score.
    table = table.assign(proven=proven, refuted=refuted)
    counts = table.groupby(by, sort=False).agg(
        runs=("status", "size"),
        optimal=("proven", "sum"),
        claims_optimal_and_is_not=("refuted", "sum"),
        iterations=("n_iter", lambda n_iter: gmean(n_iter.dropna().astype(float)).round()),
    )
    print(f"\n{title}; iterations are geometric means\n{counts.to_string()}")
    if not proven.all():
        columns = ["problem", *by, "status", "claimed_status", "n_iter"]
        print(table.loc[~proven, columns].to_string(index=False), flush=True)


def race_path(name: str, solver: str) -> None:
    """Twenty values of l1, by one problem with parameters and by twenty calls of `solve`."""
    problem = cf.get_problem(name)
    weights = problem.l1 * np.geomspace(10, 0.5, 20)

    def with_parameters() -> None:
        posed = problem.to_cvxpy(reduction="sum", parameters=True)
        for l1 in weights:
            posed.param_dict["l1"].value = l1
            posed.solve(solver, warm_start=True)

    def with_solve() -> None:
        for l1 in weights:
            problem.replace(l1=l1).solve(solver)

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Solution may be inaccurate")
        times = race({"parameters": with_parameters, "solve": with_solve}, rounds=1)
    shown = ", ".join(f"{how} {seconds:.2f} s" for how, seconds in times.items())
    print(f"  {name:18} {solver:9} {shown}", flush=True)


def main() -> None:
    quick = shrink(__doc__) > 1
    rows = pd.concat([cf.list_problems("coslap"), cf.list_problems("l1")])["rows"]
    rows = rows[~rows.index.str.contains("weak|thousandth|hundredth|nonneg")]  # the harder ones
    small = list(rows.index[rows <= SMALL_ROWS])
    larger = list(rows.index[rows > SMALL_ROWS].difference(TOO_LARGE))
    paths = ["l1/breast-cancer", "l1/german"]
    if quick:
        small, larger, paths = ["coslap/haberman"], [], []

    problems = {name: cf.get_problem(name) for name in small}
    runs = [
        run(name, problem, solver, reduction)
        for solver in SOLVERS
        for reduction in ("mean", "sum")
        for name, problem in problems.items()
    ]
    report(f"Up to {SMALL_ROWS:,} rows", pd.DataFrame(runs), ["solver", "reduction"])

    if larger:
        table = cf.studies.compare_solvers(
            larger, SOLVERS, time_limit=TIME_LIMIT, details=True, progress=False
        )
        report(f"More rows, by solve within {TIME_LIMIT} s", table, ["solver"])
        print(table["versions"].iloc[0])

    print("\nA path of 20 values of l1")
    for name in paths or small:
        for solver in ("SCS", "CLARABEL"):
            race_path(name, solver)


if __name__ == "__main__":
    main()
