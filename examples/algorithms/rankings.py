"""How do the published rivals rank, and what is the best that any of them reaches?

It runs no algorithm. It prints the manual's tables, and draws results/algorithms.png.
"""

from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd

import costfront as cf


def ranking(family):
    summary = cf.studies.summarize(family, against="NSGA-II")
    anytime = cf.studies.summarize(family, metric="anytime")
    return summary.assign(anytime=anytime["anytime"]).round(4)


def best_known(runs):
    """Per instance, the best median without gradients, by the first measure that is not void."""
    final = runs.query("n_evals == budget and algorithm != 'gradient search'")
    medians = final.groupby(["problem", "algorithm"])[
        ["hv_ratio", "violation", "igd_plus"]
    ].median()
    ordered = medians.sort_values(list(medians), ascending=[False, True, True]).reset_index()
    best = ordered.drop_duplicates("problem").set_index("problem")
    cells = best["hv_ratio"].map("{:.3f}".format)
    cells = cells.mask(best["hv_ratio"] == 0, best["igd_plus"].map("IGD+ {:.2g}".format))
    cells = cells.mask(best["violation"] > 0, best["violation"].map("violation {:.2g}".format))
    return cells + " " + best["algorithm"]


runs = cf.studies.published()
suite = cf.list_problems()
kinds = runs["problem"].map(suite["kind"])

for kind, family in runs.groupby(kinds, sort=False):
    print(f"\n{family['problem'].nunique()} {kind} instances, against NSGA-II")
    print(ranking(family).to_string())

gradients = runs.query("n_evals == budget and algorithm == 'gradient search'")
best = {
    "variables": suite["variables"].astype("Int64"),
    "10,000 evaluations": best_known(runs),
    "100,000 evaluations": best_known(cf.studies.published(100_000)),
    "with gradients": gradients.groupby("problem")["hv_ratio"].median().round(3),
}
print("\nThe best median of each instance, and who holds it")
print(pd.DataFrame(best).loc[runs["problem"].unique()].to_string(na_rep=""))

figure, axes = plt.subplots(2, figsize=(8.5, 8.5), layout="constrained")
for ax, kind, structure in zip(axes, ("large", "tradeoff"), ("separable", "coupled"), strict=True):
    cf.plots.convergence(runs[kinds == kind], ax=ax)
    ax.set_title(f"{kind}: {structure}")
Path("results").mkdir(exist_ok=True)
figure.savefig("results/algorithms.png", dpi=110)
