"""How do the published rivals rank, and which instances are still open?

It runs no algorithm. It prints the manual's tables, and draws results/algorithms.png.
"""

from pathlib import Path

import matplotlib.pyplot as plt

import costfront as cf

ALL_RIVALS_UP_TO = 2000  # variables


def outcomes(runs):
    """Per instance and rival, the median of the first measure that tells runs apart."""
    final = runs.query("n_evals == budget").groupby(["problem", "algorithm"], sort=False)
    medians = final[["hv_ratio", "igd_plus", "violation"]].median()
    cells = medians["hv_ratio"].map("{:.3f}".format)
    cells = cells.mask(medians["hv_ratio"] == 0, medians["igd_plus"].map("IGD+ {:.3g}".format))
    cells = cells.mask(
        medians["violation"] > 0, medians["violation"].map("violation {:.3g}".format)
    )
    return cells.unstack(sort=False, fill_value="")


runs = cf.studies.published()
suite = cf.list_problems()
kinds = runs["problem"].map(suite["kind"])
has_all_rivals = runs["problem"].map(suite["variables"]) <= ALL_RIVALS_UP_TO

for kind, family in runs[has_all_rivals].groupby(kinds, sort=False):
    print(f"\n{family['problem'].nunique()} {kind} instances, against NSGA-II")
    print(cf.studies.summarize(family, against="NSGA-II").round(4).to_string())

for n_evals in (10_000, 100_000):
    print(f"\nAfter {n_evals:,} evaluations")
    print(outcomes(cf.studies.published(n_evals)).to_string())

figure, axes = plt.subplots(2, figsize=(7.5, 7.5), layout="constrained")
for ax, kind, structure in zip(axes, ("large", "tradeoff"), ("separable", "coupled"), strict=True):
    cf.plots.convergence(runs[has_all_rivals & (kinds == kind)], ax=ax)
    ax.set_title(f"{kind}: {structure}")
Path("results").mkdir(exist_ok=True)
figure.savefig("results/algorithms.png", dpi=110)
