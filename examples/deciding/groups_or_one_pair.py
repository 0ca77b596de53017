"""How many rows must a group have for its own thresholds to beat one pair, on new rows?

Each split keeps 30% of a large instance's rows for the test. The rules are chosen on a sample of
the rest, of such a size that the median group is expected to hold a given number of rows of the
rarer class. The caps on each class's rejections are 0.2. `MOBAClassifier(by=...)` decides for
itself whether the groups pay.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import train_test_split

import costfront as cf

COSTS = cf.Costs(fp=1, fn=3, rp=0.3, rn=0.3)
CAP = 0.2
RARE_ROWS = [1, 3, 10, 20, 30, 50, 100, 300]
# An instance, and which of the columns that make its groups to keep, or so many random groups.
CASES = {
    "fars, state": ("fars-state-age", [0]),
    "fars, age": ("fars-state-age", [1]),
    "fars, type of person": ("fars-state-role-loose", [1]),
    "fars, state and age": ("fars-state-age", [0, 1]),
    "chess, black king's file": ("chess-king", [0]),
    "chess, black king": ("chess-king", [0, 1]),
    "chess, both kings": ("chess-kings-loose", [0, 1, 2, 3]),
    "casp, non-polar share": ("casp-area-nonpolar", [1]),
    "casp, area": ("casp-area-nonpolar", [0]),
    "casp, both": ("casp-area-nonpolar", [0, 1]),
    "fars, at random": ("fars-state-age", 20),
    "chess, at random": ("chess-king", 20),
    "casp, at random": ("casp-area-nonpolar", 5),
}


class FirstColumn(ClassifierMixin, BaseEstimator):
    """A scorer for rows that hold their score already."""

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def decision_function(self, X):
        return X[:, 0]


def compare(scores, y, groups, fit, test):
    """The percentage that groups add to the test cost, and whether each rule breaks a cap there."""
    caps = {"max_reject_pos": CAP, "max_reject_neg": CAP, "pos_label": 1}
    pooled = cf.MOBAProblem(scores[fit], y[fit], **caps).cheapest(COSTS)
    own = cf.GroupedMOBAProblem(scores[fit], y[fit], groups[fit], **caps).cheapest(
        COSTS, exact=False
    )
    # As in MOBAClassifier, an unseen group gets the pooled rule.
    pairs = np.tile([pooled.t1, pooled.t2], (groups.max() + 1, 1))
    pairs[own.groups] = own.thresholds
    grouped = cf.GroupedRule(np.arange(len(pairs)), pairs)
    one = pooled.evaluate(scores[test], y[test])
    many = grouped.evaluate(scores[test], y[test], groups[test])

    X = np.column_stack([scores, groups])
    options = {"by": 1, "cv": "prefit", "select": COSTS, "algorithm": "isotonic"}
    model = cf.MOBAClassifier(FirstColumn().fit(X, y), **options, **caps).fit(X[fit], y[fit])
    with warnings.catch_warnings(action="ignore"):  # of the unseen groups
        chosen = cf.Rule(-0.5, 0.5).evaluate(model.decide(X[test]), y[test])
    return {
        "change": 100 * (many.expected_cost(COSTS) / one.expected_cost(COSTS) - 1),
        "by": 100 * (chosen.expected_cost(COSTS) / one.expected_cost(COSTS) - 1),
        "broken_one": max(one.rpr, one.rnr) > CAP,
        "broken_groups": max(many.rpr, many.rnr) > CAP,
    }


def trials(case, n_splits):
    instance, kept = CASES[case]
    problem = cf.get_problem(f"large/{instance}")
    y = problem.y  # 1 is the rarer class in all three data sets
    if isinstance(kept, int):
        groups = np.random.default_rng(0).integers(kept, size=len(y))
    else:
        groups = pd.DataFrame(problem.row_groups.tolist()).groupby(kept).ngroup().to_numpy()
    median_group_share = np.median(np.bincount(groups, weights=y)) / len(y)
    for seed in range(n_splits):
        rest, test = train_test_split(
            np.arange(len(y)), test_size=0.3, stratify=y, random_state=seed
        )
        for rare_rows in RARE_ROWS:
            n_rows = round(rare_rows / median_group_share)
            if n_rows <= len(rest):
                cell = {"data": f"{case} ({groups.max() + 1})", "rare_rows": rare_rows}
                yield cell | compare(problem.scores, y, groups, rest[:n_rows], test)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--quick", action="store_true", help="one case and 3 splits")
quick = parser.parse_known_args()[0].quick
cases = ["casp, area"] if quick else CASES
n_splits = 3 if quick else 20

runs = pd.DataFrame([row for case in cases for row in trials(case, n_splits)])
cells = runs.groupby(["data", "rare_rows"], sort=False)
table = cells.mean()
table.insert(1, "+-", stats.t.ppf(0.975, n_splits - 1) * cells["change"].sem())
verdicts = [table["change"] < -table["+-"], table["change"] > table["+-"]]
table["cheaper"] = np.select(verdicts, ["groups", "one pair"], "unclear")
print(f"{n_splits} splits. data: set, grouping (groups). rare_rows: in the median group.")
print("change: what groups add to one pair's cost, in percent, with its paired 95% interval.")
print("by: the same for MOBAClassifier(by=...).")
print("broken: the share of splits in which a cap breaks on the test rows.")
print(table.round(2).reset_index().to_string(index=False))
print(pd.crosstab(table.index.get_level_values("rare_rows"), table["cheaper"], rownames=["rows"]))
gains = table[table["change"] < 0]
print(f"by= adds at most {table['by'].max():.1f}%, and own pairs {table['change'].max():.1f}%.")
print(f"It keeps {gains['by'].sum() / gains['change'].sum():.0%} of their gains.")
