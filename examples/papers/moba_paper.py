"""Table 4 and Figures 3 to 6 of the MOBA paper."""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd

import costfront as cf

SETS = ["ionosphere", "pima", "german", "ecoli3", "hepatitis", "haberman", "cmc", "australian"]
CURVES = ["pima", "haberman", "cmc", "transfusion"]
METRICS = ["accuracy", "balanced_accuracy", "gmean"]
COUNTS = ["lower", "higher", "identical"]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--transfusion", help="a copy of OpenML's data set 1464; else it is left out")
parser.add_argument(
    "--splits", type=int, default=6, help="for Table 4; the figures take 4 times as many"
)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--n-jobs", type=int, default=-1)
parser.add_argument("--out", type=Path, default=Path("results"))
parser.add_argument("--quick", action="store_true", help="one small data set, in seconds")
args = parser.parse_args()
args.out.mkdir(parents=True, exist_ok=True)

names = ["haberman"] if args.quick else SETS
sets = {name: cf.datasets.load_dataset(name) for name in names}
if args.transfusion:
    sets["transfusion"] = cf.datasets.read_dataset(args.transfusion)
else:
    print("Leaving out transfusion: give its file with --transfusion.")
common = {"seed": args.seed, "n_jobs": args.n_jobs}
table_size = {"n_splits": args.splits}
curve_size = {"n_splits": 4 * args.splits}
if args.quick:
    table_size = {"n_splits": 1, "n_gen": 5, "n_matrices": 20}
    curve_size = {"n_splits": 2, "n_gen": 5, "caps": [0.1, 0.3]}

costs = pd.concat(
    cf.studies.moba_costs(data, **table_size, **common).assign(dataset=name)
    for name, data in sets.items()
)
costs.to_csv(args.out / "moba_table4.csv", index=False)
for (search, part), rows in costs.groupby(["search", "picked_on"], sort=False):
    means = rows.groupby(["dataset", "cost_model"], sort=False)[COUNTS].mean()
    cells = means.apply(lambda row: "{:.0f} / {:.0f} / {:.0f}".format(*row), axis=1).unstack()
    print(f"\nTable 4, {search}, rule picked on {part}: lower / higher / identical, mean of splits")
    print(cells.to_string())

drawn = [name for name in CURVES if name in sets]
curves = pd.concat(
    cf.studies.moba_curves(sets[name], **curve_size, **common).assign(dataset=name)
    for name in drawn
)
curves.to_csv(args.out / "moba_curves.csv", index=False)
print("\nFigures 3 to 6: means over the caps and splits")
print(curves.pivot_table("value", ["dataset", "method"], "metric", sort=False).round(3))
figure, grid = plt.subplots(
    len(drawn), 3, figsize=(12, 3 * len(drawn)), layout="constrained", squeeze=False
)
for name, row in zip(drawn, grid, strict=True):
    own = curves[curves["dataset"] == name]
    for metric, ax in zip(METRICS, row, strict=True):
        cf.plots.reject_curves(own, metric=metric, ax=ax).set_title(name)
figure.savefig(args.out / "moba_curves.png", dpi=110)
print(f"Saved the tables and the figure in {args.out}")
