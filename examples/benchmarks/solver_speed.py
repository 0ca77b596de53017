"""The named solvers on every dense, sparse and L1 instance: who reaches the optimum, and how soon?

The instances lose their graph term, so that scikit-learn's solvers can take part. Each solver has
its default options and five seconds. It needs the data extra.
"""

import argparse

import pandas as pd

import costfront as cf
from costfront.reports.rivals import default_rivals

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--quick", action="store_true", help="one instance, to see that it runs")
parser.add_argument("--cache", help="a folder, from which an interrupted run resumes")
args = parser.parse_args()
names = cf.list_problems().query("kind in ('coslap', 'sparse', 'l1')").index

tables = []
for name in ["coslap/breast-cancer"] if args.quick else names:
    problem = cf.get_problem(name, lambda_g=0)
    solvers = [each for each in default_rivals(problem) if each not in ("CLARABEL", "SCS")]
    tables.append(
        cf.studies.compare_solvers(
            {name: problem}, solvers, time_limit=5, cache=args.cache, progress=False
        )
    )
runs = pd.concat(tables).set_index(["solver", "problem"])

is_optimal = runs["status"] == "optimal"
seconds = runs["solve_time"].where(is_optimal)
relative_gap = runs["gap"] / runs["objective"]
summary = {
    "takes": is_optimal.groupby("solver").size(),
    "optimal": is_optimal.groupby("solver").sum(),
    "quickest": seconds.unstack().idxmin().value_counts(),
    "median time / newton's": (seconds / seconds["newton"]).groupby("solver").median(),
    "worst relative gap": relative_gap.groupby("solver").max(),
}
print(pd.DataFrame(summary).fillna(0).to_string(float_format="{:.2g}".format))
print("\nThe runs that fell short")
print(
    runs.assign(relative_gap=relative_gap).loc[~is_optimal, ["status", "relative_gap"]].to_string()
)

trace = cf.studies.compare_solvers("l1/breast-cancer", "fista", trace=True)
passes = trace.query("gap <= 1e-6")["passes"].min()
print(f"\nOn l1/breast-cancer, FISTA takes {passes:.0f} passes to a gap of 1e-6.")
