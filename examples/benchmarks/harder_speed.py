"""Who is first to "optimal" on the harder convex instances? Each solver has five seconds."""

import pandas as pd

import costfront as cf

from timing import shrink

QUICK = shrink(__doc__) > 1
suite = cf.list_problems()
names = suite.index[suite.index.str.contains("weak|thousandth|hundredth|nonneg|digits-bounded")]
solvers = ["newton", "fista", "saga", "scipy:L-BFGS-B", "scipy:trust-exact"]
how = {"time_limit": 5, "progress": False}
if QUICK:
    names = ["coslap/australian-weak"]
    how = {"max_passes": 30, "progress": False}

# A trace credits a solver with the moment at which it became optimal, and not with its last step.
table = pd.concat(
    [
        cf.studies.compare_solvers(names, solvers, trace=True, **how),
        cf.studies.compare_solvers(names, ["CLARABEL"], **how),
    ]
)
seconds = table["time"].fillna(table["solve_time"])
is_optimal = table["gap"] <= 1e-9 + 1e-6 * table["objective"]
table["seconds"] = seconds.where(is_optimal)
first = table.groupby(["problem", "solver"], sort=False)["seconds"].min().unstack()
print("Seconds to an optimal point. A dash is for none in time, or a problem that it cannot take.")
print(first.to_string(float_format="{:.3g}".format, na_rep="-"))
n_first = (first.idxmin(axis=1) == "newton").sum()
print(f"newton is optimal on {first['newton'].count()} of {len(first)}, and first on {n_first}.")
