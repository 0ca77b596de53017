"""If only 5% of the cases can be inspected, which model finds the most positives?

Each of ten splits holds out 30% of your file. The preprocessor and the models see the other 70%.
"""

import argparse

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score, roc_curve
from sklearn.model_selection import train_test_split

import costfront as cf

HELD_OUT = 0.3
CAPACITY = 0.05
BASELINE = "LogisticRegression"


def predict_risks(X, y, X_test, X_unlabeled, seed):
    """Each model's probability that a test row is positive."""
    scale = cf.datasets.make_preprocessor().fit(X).transform
    X = scale(X)
    X_test = scale(X_test)

    default = cf.CosLapLR().fit(X, y, X_unlabeled=scale(X_unlabeled))
    even = cf.CosLapLR(phi=0.5).fit(X, y, X_unlabeled=scale(X_unlabeled))
    boosting = HistGradientBoostingClassifier(random_state=seed)
    return {
        BASELINE: LogisticRegression(max_iter=1000).fit(X, y).predict_proba(X_test)[:, 1],
        "CosLapLR": default.predict_risk(X_test),
        "CosLapLR, phi=0.5": even.predict_risk(X_test),
        "HistGradientBoosting": boosting.fit(X, y).predict_proba(X_test)[:, 1],
    }


def found(y, risk):
    """The positives among the riskiest cases, on average over the orders of tied ones."""
    fpr, tpr, _ = roc_curve(y, risk)
    positives = tpr * y.sum()
    inspected = positives + fpr * (y == 0).sum()
    return np.interp(round(CAPACITY * len(y)), inspected, positives)


def interval(values, form):
    """The mean and its 95% interval, widened since the splits overlap (Nadeau and Bengio, 2003)."""
    n = len(values)
    standard_error = values.std() * np.sqrt(1 / n + HELD_OUT / (1 - HELD_OUT))
    half = stats.t.ppf(0.975, n - 1) * standard_error
    return f"{values.mean():{form}} +- {half:{form.lstrip('+')}}"


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("file")
parser.add_argument("target", nargs="?", help="the label column; by default the last")
parser.add_argument("--pos-label", help="the positive class, where the labels do not say")
parser.add_argument("--drop", nargs="+", default=[], help="columns to leave out")
parser.add_argument("--thousands", help="the mark between thousands, as in 1,234.5")
parser.add_argument("--encoding", default="utf-8")
parser.add_argument("--plot", metavar="PNG", help="save the first split's gains curves here")
parser.add_argument("--quick", action="store_true", help="two splits")
options = vars(parser.parse_args())
picture = options.pop("plot")
n_splits = 2 if options.pop("quick") else 10
try:
    data = cf.datasets.read_dataset(options.pop("file"), **options)
except (OSError, ValueError) as error:
    raise SystemExit(str(error)) from error
print(data)

rows = []
for seed in range(n_splits):
    X, X_test, y, y_test = train_test_split(
        data.X, data.y, test_size=HELD_OUT, stratify=data.y, random_state=seed
    )
    risks = predict_risks(X, y, X_test, data.X_unlabeled, seed)
    brier = brier_score_loss(y_test, risks[BASELINE])
    for name, risk in risks.items():
        row = {
            "model": name,
            "split": seed,
            "auc": roc_auc_score(y_test, risk),
            "found": found(y_test, risk),
            "mean": risk.mean() / y_test.mean(),
            "brier": brier_score_loss(y_test, risk) / brier,
        }
        rows.append(row)
    if picture and seed == 0:
        cf.plots.gains(risks, y_test, capacity=CAPACITY).figure.savefig(picture, dpi=130)

runs = pd.DataFrame(rows).set_index(["model", "split"])
table = {}
for name in risks:
    own = runs.loc[name]
    change = own - runs.loc[BASELINE]
    table[name] = {
        "ROC AUC": interval(own["auc"], ".3f"),
        "AUC change": interval(change["auc"], "+.4f"),
        "found": interval(own["found"], ".1f"),
        "found change": interval(change["found"], "+.1f"),
        "mean/true": interval(own["mean"], ".3f"),
        "Brier ratio": interval(own["brier"], ".3f"),
    }
print(f"Means over {n_splits} splits.")
print(f"found: of {y_test.sum()} positives, in {round(CAPACITY * len(y_test))} inspections.")
print(f"change and Brier ratio: against {BASELINE} on the same split.")
print("mean/true: the mean risk over the share of positives. Intervals are 95%.")
print(pd.DataFrame(table).T.to_string())
