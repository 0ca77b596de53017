"""Figures 1 to 3 and Table 2 of the CosLapLR paper, whose own data is not public.

It runs on synthetic ships and three public sets, or on your file.
"""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt

import costfront as cf

FIGURES = {
    "Figure 1: the cost": "model in ['LapLR', 'CosLapLR']",
    "Figure 2: LR and CosLR": "model in ['LR', 'CosLR']",
    "Figure 3: LR and LapLR": "model in ['LR', 'LapLR']",
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("file", nargs="?", help="a CSV, KEEL or ARFF file")
parser.add_argument("target", nargs="?", help="its label column; by default the last")
parser.add_argument("--pos-label")
parser.add_argument("--drop", nargs="+", default=[])
parser.add_argument("--encoding", default="utf-8")
parser.add_argument(
    "--hide", type=float, default=0.47, help="the share of labels to hide, where none is missing"
)
parser.add_argument("--no-intercept", action="store_true", help="as in the paper's eq. 14")
parser.add_argument("--splits", type=int, default=10)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--n-jobs", type=int, default=-1)
parser.add_argument("--out", type=Path, default=Path("results"))
parser.add_argument("--quick", action="store_true", help="a small grid and two splits")
args = parser.parse_args()
if args.splits < 2:
    parser.error("an interval needs --splits 2 or more")
args.out.mkdir(parents=True, exist_ok=True)

if args.file:
    reading = {name: getattr(args, name) for name in ("target", "pos_label", "drop", "encoding")}
    sets = [cf.datasets.read_dataset(args.file, **reading)]
else:
    public = [] if args.quick else ["page-blocks0", "cmc", "ecoli3"]
    sets = [cf.datasets.make_ships(random_state=0), *map(cf.datasets.load_dataset, public)]
options = {"n_splits": args.splits, "seed": args.seed, "n_jobs": args.n_jobs}
if args.quick:
    small = {"phi": [0.5, 0.95], "n_neighbors": 5, "gamma": 0.5, "lambda_h": [2**-9, 2**-3]}
    options |= {"n_splits": 2, "grid": small}

for data in sets:
    if data.X_unlabeled.empty:
        data = data.hide_labels(args.hide, random_state=args.seed)
    table = cf.studies.coslap_protocol(data, fit_intercept=not args.no_intercept, **options)
    summary = cf.studies.coslap_summary(table)
    stem = f"coslaplr_{data.name.replace(' ', '-')}"
    if args.no_intercept:
        stem += "_no-intercept"
    table.to_csv(args.out / f"{stem}.csv", index=False)
    summary.to_csv(args.out / f"{stem}_summary.csv", index=False)

    half_width = summary["high"] - summary["mean"]
    summary["cell"] = summary["mean"].map("{:.3f}".format) + half_width.map(" ± {:.3f}".format)
    cells = summary.pivot_table("cell", ["phi", "model"], "measure", "first", sort=False)
    in_order = summary.set_index(["phi", "model"]).index.unique()
    print(f"\n{data}\nTable 2: test means with 95% intervals\n{cells.loc[in_order].to_string()}")

    figure, axes = plt.subplots(1, 3, figsize=(13, 4), layout="constrained")
    fronts = table.query("stage == 'cv' and split == 0")
    for (title, models), ax in zip(FIGURES.items(), axes, strict=True):
        cf.plots.pareto(fronts.query(models), ax=ax).set_title(title)
    figure.suptitle(f"{data.name}: cross-validated Pareto fronts, first split", parse_math=False)
    figure.savefig(args.out / f"{stem}.png", dpi=110)
print(f"Saved the tables and figures in {args.out}")
