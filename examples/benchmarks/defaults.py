"""How good are the estimators with no setting changed, on held-out rows of real data?

It needs the data extra. Give it a file of your own to count the positives in its top 5% too.
"""

import argparse

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.model_selection import train_test_split

import costfront as cf
from costfront.datasets.named import locate_packaged

from timing import race, report, ships

NAMED = "australian breast-cancer cmc ecoli3 german haberman hepatitis ionosphere page-blocks0 pima"
KEEL = """abalone9-18 bupa flare-F glass0 saheart segment0 spectfheart vehicle1 vowel0
    winequality-red-4 wisconsin yeast1 yeast3"""
HELD_OUT = 0.3
FEW_LABELS = 40


def load(name):
    if name in NAMED.split():
        return cf.datasets.load_dataset(name)
    return cf.datasets.read_dataset(locate_packaged(f"{name}/{name}.dat"))


def split(data, seed):
    X, X_test, y, y_test = train_test_split(
        data.X, data.y, test_size=HELD_OUT, stratify=data.y, random_state=seed
    )
    scale = cf.datasets.make_preprocessor().fit(X).transform
    return scale(X).to_numpy(), y, scale(X_test).to_numpy(), y_test


def linear_trial(data, seed):
    X, y, X_test, y_test = split(data, seed)
    models = {
        "LogisticRegression()": LogisticRegression(max_iter=1000),
        "CosLapLR()": cf.CosLapLR(),
        "the paper's lambda_h": cf.CosLapLR(lambda_h=2**-9),
    }
    for name, model in models.items():
        scores = model.fit(X, y).decision_function(X_test)
        top = np.argsort(-scores, kind="stable")[: round(0.05 * len(scores))]
        measures = {"auc": roc_auc_score(y_test, scores), "top 5%": y_test[top].sum()}
        yield {"data": data.name, "model": name, **measures}


def kernel_trial(data, seed):
    X, y, X_test, y_test = split(data, seed)
    few, _ = train_test_split(np.arange(len(y)), train_size=FEW_LABELS, stratify=y, random_state=0)
    for regime, is_labeled in {"many": y >= 0, "few": np.isin(np.arange(len(y)), few)}.items():
        labels = np.where(is_labeled, y, np.nan)
        constant = brier_score_loss(y_test, np.full(len(y_test), y[is_labeled].mean()))
        for name, model in kernel_models(X, labels).items():
            risk = model.predict_risk(X_test)
            brier = brier_score_loss(y_test, risk) / constant
            measures = {"auc": roc_auc_score(y_test, risk), "brier": brier}
            yield {"data": data.name, "labels": regime, "model": name, **measures}


def kernel_models(X, labels):
    """The default, and what each of its choices was preferred to."""
    default = cf.KernelCosLapLR().fit(X, labels)
    no_graph = cf.KernelCosLapLR(lambda_g=0).fit(X, labels)
    local_gamma = 4 * no_graph.kernel_gamma_
    trusting = {"kernel_gamma": local_gamma, "lambda_h": 1e-8}
    scale = cf.KernelCosLapLR(lambda_g="scale", **trusting).fit(X, labels).lambda_g_
    others = {
        "lambda_h x 10": {"lambda_h": 10 * default.lambda_h_},
        "lambda_h / 10": {"lambda_h": default.lambda_h_ / 10},
        "the narrow kernel": {"kernel_gamma": local_gamma},
        "trusting the labels": trusting | {"lambda_g": 1000 * scale},
    }
    fitted = {name: cf.KernelCosLapLR(**given).fit(X, labels) for name, given in others.items()}
    return {"KernelCosLapLR()": default, "no graph": no_graph} | fitted


def trials(trial, sets, n_splits):
    tasks = (delayed(lambda *at: list(trial(*at)))(d, s) for d in sets for s in range(n_splits))
    return pd.DataFrame([row for rows in Parallel(args.n_jobs)(tasks) for row in rows])


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("file", nargs="?")
parser.add_argument("target", nargs="?")
parser.add_argument("--drop", nargs="+", default=[])
parser.add_argument("--n-jobs", type=int, default=1)
parser.add_argument("--quick", action="store_true", help="two small sets and two splits")
args = parser.parse_args()
names = ["hepatitis", "glass0"] if args.quick else sorted([*NAMED.split(), *KEEL.split()])
n_splits = 2 if args.quick else 10
sets = [load(name) for name in names]

X, y, _ = ships(200 if args.quick else 2118)
fits = {
    "CosLapLR().fit": lambda: cf.CosLapLR().fit(X, y),
    "the paper's lambda_h, through Clarabel": lambda: cf.CosLapLR(
        lambda_h=2**-9, solver="CLARABEL"
    ).fit(X, y),
}
times = race(fits, 1 if args.quick else 15)
report(f"{len(y):,} synthetic ships, graph included", times, fits["CosLapLR().fit"])

auc = trials(linear_trial, sets, n_splits).pivot_table("auc", "data", "model", sort=False)
lead = auc["CosLapLR()"] - auc["LogisticRegression()"]
half_width = stats.t.ppf(0.975, len(lead) - 1) * lead.sem()
print(f"\nROC AUC, the mean over {len(sets)} sets of {n_splits} splits:\n{auc.mean().round(4)}")
print(f"CosLapLR() leads by {lead.mean():+.4f} +- {half_width:.4f}, and on {(lead > 0).sum()} sets")

if args.file:
    own = cf.datasets.read_dataset(args.file, target=args.target, drop=args.drop)
    found = trials(linear_trial, [own], n_splits).groupby("model", sort=False)[["auc", "top 5%"]]
    print(f"\n{own}\n{found.mean().round(3)}")

by_set = trials(kernel_trial, sets, n_splits).groupby(["labels", "model", "data"], sort=False)
means = by_set.mean().groupby(["labels", "model"], sort=False)
table = means.mean().assign(worst_brier=means["brier"].max())
# The splits overlap, so the interval is widened (Nadeau and Bengio, 2003).
error = by_set["brier"].std() * np.sqrt(1 / n_splits + HELD_OUT / (1 - HELD_OUT))
is_worse = by_set["brier"].mean() - stats.t.ppf(0.975, n_splits - 1) * error > 1
table["clearly_worse"] = is_worse.groupby(["labels", "model"]).sum()
print(f"\nThe kernel model, with all labels and with {FEW_LABELS}. brier: over the constant's.")
print("clearly_worse: the sets on which its 95% interval lies above 1.")
print(table.round(3).to_string())
