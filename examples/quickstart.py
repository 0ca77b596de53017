"""Fit CosLapLR on pima with 30% of its labels hidden, then let it abstain with MOBA.

Without the `data` extra, run it on another set: python examples/quickstart.py breast-cancer
"""

import sys

from sklearn.model_selection import train_test_split

import costfront as cf

name = sys.argv[1] if len(sys.argv) > 1 else "pima"
data = cf.datasets.load_dataset(name).hide_labels(0.3, random_state=0)
print(data)
X, X_rest, y, y_rest = train_test_split(
    data.X, data.y, test_size=0.6, stratify=data.y, random_state=0
)
X_val, X_test, y_val, y_test = train_test_split(
    X_rest, y_rest, test_size=0.5, stratify=y_rest, random_state=0
)
scale = cf.datasets.make_preprocessor().fit(X).transform

problem = cf.CosLapLRProblem(scale(X), y, X_unlabeled=scale(data.X_unlabeled), fit_intercept=True)
print(problem.solve())  # through cvxpy
solution = problem.solve("newton")
print(solution)

scores = scale(X_val) @ solution.coef + solution.intercept
test_scores = scale(X_test) @ solution.coef + solution.intercept
moba = cf.MOBAProblem(scores, y_val, max_reject_pos=0.2, max_reject_neg=0.2)
front = moba.solve(seed=1)  # pymoo's NSGA-II
print(f"{front} lacks {moba.gap(front):.2%} of the exact front's hypervolume")

rule = front.best("gmean")
test = rule.evaluate(test_scores, y_test)
print(f"Rule: negative up to {rule.t1:.3f}, positive above {rule.t2:.3f}")
print(f"On the test rows: {test}, G-mean {test.gmean:.3f}")
print(f"Rejected there: {test.rpr:.0%} of positives, {test.rnr:.0%} of negatives")

cf.plots.front(front, exact=moba.exact_front(), rule=rule).figure.savefig("front.png", dpi=150)
print("Saved front.png")
