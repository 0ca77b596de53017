"""When does a pair of thresholds per group beat one pair, on rows that neither has seen?

Each split gives 30% of the rows to a logistic regression and 30% to the test. Both rules are the
exact cheapest on a sample of the rest, with caps of 0.2 on each class's rejections.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import costfront as cf

COSTS = cf.Costs(fp=1, fn=3, rp=0.3, rn=0.3)
CAP = 0.2
CASES = [
    ("german", "checking_status"),
    ("german", "purpose"),
    ("cmc", "Wife_education"),
    ("australian", "A8"),
    ("australian", "A5"),
]


def compare(scores, y, groups, fit, test):
    """The cost of each rule on the test rows, and whether it breaks a cap there."""
    caps = {"max_reject_pos": CAP, "max_reject_neg": CAP}
    pooled = cf.MOBAProblem(scores[fit], y[fit], **caps).cheapest(COSTS)
    own = cf.GroupedMOBAProblem(scores[fit], y[fit], groups[fit], **caps).cheapest(COSTS)
    names = np.unique(groups)  # as in MOBAClassifier, an unseen group gets the pooled rule
    rules = [own[name] if name in own.groups else pooled for name in names]
    grouped = cf.GroupedRule(names, [(rule.t1, rule.t2) for rule in rules])
    one = pooled.evaluate(scores[test], y[test])
    many = grouped.evaluate(scores[test], y[test], groups[test])
    return {
        "cost": one.expected_cost(COSTS),
        "change": many.expected_cost(COSTS) - one.expected_cost(COSTS),
        "broken_one": max(one.rpr, one.rnr) > CAP,
        "broken_groups": max(many.rpr, many.rnr) > CAP,
    }


def trials(name, column, n_splits):
    data = cf.datasets.load_dataset(name)
    y = np.asarray(data.y)
    groups = pd.factorize(data.X[column])[0]
    blind = pd.get_dummies(data.X.drop(columns=column)).to_numpy(float)
    inputs = {"no": blind, "yes": np.c_[blind, pd.get_dummies(groups)]}
    n_groups = groups.max() + 1
    for seed in range(n_splits):
        rest, test = train_test_split(range(len(y)), test_size=0.3, stratify=y, random_state=seed)
        rest, train = train_test_split(rest, test_size=3 / 7, stratify=y[rest], random_state=seed)
        for sees, X in inputs.items():
            scorer = make_pipeline(StandardScaler(), LogisticRegression()).fit(X[train], y[train])
            scores = scorer.predict_proba(X)[:, 1]
            for size in (10, 30, 100):
                n_rows = size * n_groups
                if n_rows <= len(rest):
                    case = {"data": f"{name}/{column} ({n_groups})", "sees": sees, "rows": size}
                    yield case | compare(scores, y, groups, rest[:n_rows], test)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--quick", action="store_true", help="one case and 10 splits")
quick = parser.parse_args().quick
cases = [("australian", "A8")] if quick else CASES
n_splits = 10 if quick else 100

with warnings.catch_warnings():
    # A few dozen rows can rank backwards by chance. Those splits count like the others.
    warnings.filterwarnings("ignore", "The scores rank the classes backwards")
    runs = pd.DataFrame([row for case in cases for row in trials(*case, n_splits)])
cells = runs.groupby(["data", "sees", "rows"])
table = cells.mean()
table.insert(2, "+-", stats.t.ppf(0.975, n_splits - 1) * cells["change"].sem())
verdicts = [table["change"] < -table["+-"], table["change"] > table["+-"]]
table["cheaper"] = np.select(verdicts, ["groups", "one pair"], "unclear")
print(f"{n_splits} splits. data: set/column (groups). sees: whether the scorer has that column.")
print("rows: per group, on average. cost: of one pair. change: groups minus one pair, with its")
print("paired 95% interval. broken: the share of splits in which a cap breaks on the test rows.")
print(table.round(3).reset_index().to_string(index=False))
