"""What does it save to pass some credit applications to a person, within a cap on how many?

The data are german's 1,000 applicants, of whom 300 are bad risks: the positives. Lending to a bad
one costs 5, and refusing a good one 1. We suppose that a review costs 0.25 and is always right.
"""

import argparse

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold, cross_validate
from sklearn.pipeline import make_pipeline

import costfront as cf

COSTS = cf.Costs(fp=1, fn=5, rp=0.25, rn=0.25)
SETTINGS = [(0, None), (0.1, None), (0.2, None), (0.3, None), (0.2, 0.95)]  # cap, confidence


def workload(model, X, y):
    return np.mean(model.decide(X) == 0)


def cost_at_break_even(model, X, y):
    """The textbook rule, with no reviews: refuse wherever lending has the higher expected cost."""
    cut = COSTS.fp / (COSTS.fp + COSTS.fn)
    confusion = cf.Rule(cut, cut).evaluate(model.predict_proba(X)[:, 1], y)
    return confusion.expected_cost(COSTS)


def interval(values, form):
    """The mean and its 95% interval, widened since the folds overlap (Nadeau and Bengio, 2003)."""
    n = len(values)
    standard_error = values.std(ddof=1) * np.sqrt(1 / n + 1 / (n_folds - 1))
    half = stats.t.ppf(0.975, n - 1) * standard_error
    return f"{values.mean():{form}} +- {half:{form.lstrip('+')}}"


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--quick", action="store_true", help="one cap and two folds")
quick = parser.parse_args().quick
settings = [(0.3, None)] if quick else SETTINGS
n_folds = 2 if quick else 5
repeats = 1 if quick else 10

data = cf.datasets.load_dataset("german")
folds = RepeatedStratifiedKFold(n_splits=n_folds, n_repeats=repeats, random_state=0)
scorer = make_pipeline(cf.datasets.make_preprocessor(), LogisticRegression(max_iter=1000))
plain = cross_validate(scorer, data.X, data.y, cv=folds, scoring=cost_at_break_even)["test_score"]

triage = cf.MOBAClassifier(scorer, select=COSTS)
scoring = {"gain": cf.cost_scorer(COSTS), "workload": workload}
rows = []
for cap, confidence in settings:
    triage.set_params(max_reject=cap, confidence=confidence)
    test = cross_validate(triage, data.X, data.y, cv=folds, scoring=scoring, error_score="raise")
    cost = -test["test_gain"]
    reviewed = test["test_workload"]
    rows.append(
        {
            "max_reject": cap,
            "confidence": confidence or "-",
            "cost": interval(cost, ".3f"),
            "change": interval(cost - plain, "+.3f"),
            "reviewed": interval(reviewed, ".1%"),
            "over the cap": f"{np.mean(reviewed > cap):.0%}",
        }
    )
print(f"{len(plain)} test folds, with 95% intervals. Costs are per applicant.")
print(f"Refusing everyone costs {COSTS.fp * np.mean(data.y == 0):.3f}.")
print(f"The break-even threshold, with no reviews, costs {interval(plain, '.3f')}.")
print("change: against that threshold on the same fold. over the cap: the share of the folds.")
print(pd.DataFrame(rows).to_string(index=False))
