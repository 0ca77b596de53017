"""How good are the estimators with no setting changed, on held-out rows of real data?

It needs the data extra. Give it a file of your own to count the positives in its top 5% too. It
ends by running deciding/groups_or_one_pair.py, for `MOBAClassifier(by=...)`.
"""

import argparse
import runpy
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, log_loss, roc_auc_score
from sklearn.model_selection import train_test_split

import costfront as cf
from costfront.datasets.named import locate_packaged

from timing import race, report, ships

NAMED = "australian breast-cancer cmc ecoli3 german haberman hepatitis ionosphere page-blocks0 pima"
KEEL = """abalone9-18 bupa flare-F glass0 saheart segment0 spectfheart vehicle1 vowel0
    winequality-red-4 wisconsin yeast1 yeast3"""
HELD_OUT = 0.3
FEW_LABELS = 40
LABEL_COUNTS = (4, 10, 40)  # half of each class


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


def judge(risk, y, y_test):
    """The ranking, the log loss over that of the training rows' rate, and the top 5%."""
    constant = log_loss(y_test, np.full(len(y_test), y.mean()))
    top = np.argsort(-risk, kind="stable")[: round(0.05 * len(risk))]
    return {
        "auc": roc_auc_score(y_test, risk),
        "loss": log_loss(y_test, risk) / constant,
        "said": risk[top].sum(),
        "found": y_test[top].sum(),
    }


def linear_trial(data, seed):
    X, y, X_test, y_test = split(data, seed)
    peer = LogisticRegression(max_iter=1000).fit(X, y)
    risks = {
        "LogisticRegression()": peer.predict_proba(X_test)[:, 1],
        "CosLapLR()": cf.CosLapLR().fit(X, y).predict_risk(X_test),
        "calibrate=False": cf.CosLapLR(calibrate=False).fit(X, y).predict_risk(X_test),
        "the paper's lambda_h": cf.CosLapLR(lambda_h=2**-9).fit(X, y).predict_risk(X_test),
    }
    for name, risk in risks.items():
        yield {"data": data.name, "model": name, **judge(risk, y, y_test)}


def few_labels_trial(data, seed):
    X, y, X_test, y_test = split(data, seed)
    for count in LABEL_COUNTS:
        shown = np.concatenate([np.flatnonzero(y == label)[: count // 2] for label in (0, 1)])
        for name, hidden in {"with": np.delete(X, shown, axis=0), "without": None}.items():
            model = cf.KernelCosLapLR().fit(X[shown], y[shown], X_unlabeled=hidden)
            accuracy = balanced_accuracy_score(y_test, model.predict(X_test))
            yield {"data": data.name, "labels": count, "unlabeled": name, "accuracy": accuracy}


def kernel_trial(data, seed):
    X, y, X_test, y_test = split(data, seed)
    few, _ = train_test_split(np.arange(len(y)), train_size=FEW_LABELS, stratify=y, random_state=0)
    for regime, is_labeled in {"many": y >= 0, "few": np.isin(np.arange(len(y)), few)}.items():
        labels = np.where(is_labeled, y, np.nan)
        for name, model in kernel_models(X, labels).items():
            measures = judge(model.predict_risk(X_test), y[is_labeled], y_test)
            yield {"data": data.name, "labels": regime, "model": name, **measures}


def kernel_models(X, labels):
    """The default, and what each of its choices was preferred to."""
    default = cf.KernelCosLapLR().fit(X, labels)
    no_graph = cf.KernelCosLapLR(lambda_g=0).fit(X, labels)
    local_gamma = 4 * no_graph.kernel_gamma_
    trusting = {"kernel_gamma": local_gamma, "lambda_h": 1e-8}
    scale = cf.KernelCosLapLR(lambda_g="scale", **trusting).fit(X, labels).lambda_g_
    others = {
        "calibrate=False": {"calibrate": False},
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


def summary(by_set, keys):
    groups = by_set.groupby(keys, sort=False)
    return groups[["auc", "loss"]].mean().assign(worst=groups["loss"].max()).round(4).to_string()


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

for n_rows in [200] if args.quick else [2118, 21_180]:
    X, y, _ = ships(n_rows)
    models = {"CosLapLR().fit": cf.CosLapLR(), "calibrate=False": cf.CosLapLR(calibrate=False)}
    if n_rows < 10_000:
        models["the paper's lambda_h, through Clarabel"] = cf.CosLapLR(
            lambda_h=2**-9, solver="CLARABEL"
        )
    fits = {name: partial(model.fit, X, y) for name, model in models.items()}
    times = race(fits, 1 if args.quick else 15)
    report(f"{len(y):,} synthetic ships, graph included", times, fits["CosLapLR().fit"])

by_set = trials(linear_trial, sets, n_splits).groupby(["model", "data"], sort=False).mean()
lead = by_set["auc"]["CosLapLR()"] - by_set["auc"]["LogisticRegression()"]
half_width = stats.t.ppf(0.975, len(lead) - 1) * lead.sem()
print(f"\nThe means over {len(sets)} sets of {n_splits} splits.")
print("loss: the log loss over a constant's. worst: its mean on the worst set.")
print(summary(by_set, ["model"]))
print(f"CosLapLR() leads by {lead.mean():+.4f} +- {half_width:.4f}, and on {(lead > 0).sum()} sets")

if args.file:
    own = cf.datasets.read_dataset(args.file, target=args.target, drop=args.drop)
    means = (
        trials(linear_trial, [own], n_splits).groupby("model", sort=False).mean(numeric_only=True)
    )
    print(f"\n{own}. In the top 5%: the sum of the risks, and the positives found.")
    print(means.assign(ratio=means["said"] / means["found"]).round(3))

by_set = trials(kernel_trial, sets, n_splits).groupby(["labels", "model", "data"], sort=False)
print(f"\nThe kernel model, with all labels and with {FEW_LABELS}.")
print(summary(by_set.mean(), ["labels", "model"]))

few = trials(few_labels_trial, sets, n_splits)
print("\nThe kernel model's balanced accuracy, with the unlabeled rows and without.")
print(few.pivot_table("accuracy", "labels", "unlabeled").round(3), end="\n\n")

runpy.run_path(Path(__file__).parents[1] / "deciding" / "groups_or_one_pair.py")
