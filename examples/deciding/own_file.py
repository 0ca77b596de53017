"""From your own CSV, KEEL or ARFF file to a reject rule, and its unlabeled rows ranked by risk."""

import argparse

import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

import costfront as cf

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("file")
parser.add_argument("target", nargs="?", help="the label column; by default the last")
parser.add_argument("--pos-label", help="the positive class, where the labels do not say")
parser.add_argument("--drop", nargs="+", default=[], help="columns to leave out")
parser.add_argument("--thousands", help="the mark between thousands, as in 1,234.5")
parser.add_argument("--encoding", default="utf-8")
options = vars(parser.parse_args())
try:
    data = cf.datasets.read_dataset(options.pop("file"), **options)
except (OSError, ValueError) as error:
    raise SystemExit(str(error)) from error
print(data)

X, X_test, y, y_test = train_test_split(
    data.X, data.y, test_size=0.3, stratify=data.y, random_state=0
)
scale = cf.datasets.make_preprocessor().fit(X).transform
moba = cf.MOBAClassifier(cf.CosLapLR(), cv=5)
moba.fit(scale(X), y, X_unlabeled=scale(data.X_unlabeled))
print(moba.estimator_.solution_, moba.front_, moba.rule_, sep="\n")

scores = moba.score_samples(scale(X_test))
test = moba.rule_.evaluate(scores, y_test)
print(f"Test ROC AUC {roc_auc_score(y_test, scores):.3f}, G-mean {test.gmean:.3f}")
print(f"Rejected {test.rpr:.0%} of positives and {test.rnr:.0%} of negatives: {test}")

if len(data.X_unlabeled):
    rows = scale(data.X_unlabeled)
    decisions = pd.Index(["negative", "review", "positive"])[moba.decide(rows) + 1]
    ranked = data.X_unlabeled.assign(risk=moba.estimator_.predict_risk(rows), decision=decisions)
    ranked.sort_values("risk", ascending=False).to_csv("ranked.csv", index_label="row")
    print("Saved ranked.csv")
