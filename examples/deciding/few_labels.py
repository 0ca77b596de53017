"""What do unlabeled rows add when there are few labels?

Each split holds out 30% of the rows, and hides all but a few labels of the rest. KernelCosLapLR
runs at its defaults. LabelSpreading gets, for each data set, the best of 21 settings on the
splits with seeds 1000 to 1004. Moons and circles are synthetic.
"""

import argparse

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.datasets import load_digits, make_circles, make_moons
from sklearn.metrics import balanced_accuracy_score
from sklearn.semi_supervised import LabelSpreading

import costfront as cf


def odd_digits(seed):
    X, digit = load_digits(return_X_y=True)
    return X, digit % 2


CASES = {  # the rows, the labels kept per class, and LabelSpreading's settings
    "moons": (
        lambda seed: make_moons(1000, noise=0.1, random_state=seed),
        2,
        {"kernel": "rbf", "gamma": 50, "alpha": 0.99},
    ),
    "circles": (
        lambda seed: make_circles(1000, noise=0.08, factor=0.5, random_state=seed),
        2,
        {"kernel": "rbf", "gamma": 170, "alpha": 0.99},
    ),
    "digits": (odd_digits, 20, {"kernel": "knn", "n_neighbors": 10, "alpha": 0.2}),
}


def trial(make, per_class, spreading, seed):
    """Each model's balanced accuracy on the held-out rows of one split."""
    X, y = make(seed)
    shuffled = np.random.default_rng(seed).permutation(len(y))
    train, test = np.split(shuffled, [int(0.7 * len(y))])
    shown = np.concatenate([train[y[train] == label][:per_class] for label in (0, 1)])
    hidden = np.setdiff1d(train, shown)
    marked = np.where(np.isin(train, shown), y[train], -1)  # LabelSpreading's mark for no label
    models = {
        "graph": cf.KernelCosLapLR().fit(X[shown], y[shown], X_unlabeled=X[hidden]),
        "no graph": cf.KernelCosLapLR(lambda_g=0).fit(X[shown], y[shown], X_unlabeled=X[hidden]),
        "spreading": LabelSpreading(max_iter=10_000, tol=1e-8, **spreading).fit(X[train], marked),
    }
    return {
        name: balanced_accuracy_score(y[test], m.predict(X[test])) for name, m in models.items()
    }


def interval(differences):
    """The mean of paired differences, with its 95% interval."""
    mean = differences.mean()
    half = stats.t.ppf(0.975, len(differences) - 1) * differences.sem()
    return f"{mean:+.3f} ({mean - half:+.3f} to {mean + half:+.3f})"


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--quick", action="store_true", help="three splits of the moons alone")
quick = parser.parse_args().quick
names = ["moons"] if quick else CASES
n_splits = 3 if quick else 30

table = {}
for name in names:
    make, per_class, spreading = CASES[name]
    scores = pd.DataFrame([trial(make, per_class, spreading, seed) for seed in range(n_splits)])
    table[name] = {"labels": 2 * per_class, **scores.mean()}
    for other in ("no graph", "spreading"):
        table[name][f"graph - {other}"] = interval(scores["graph"] - scores[other])
print(pd.DataFrame.from_dict(table, orient="index").to_string(float_format="{:.3f}".format))
