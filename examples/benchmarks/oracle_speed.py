"""What does `gradient(x, rows=[i])` cost beside the same arithmetic in bare NumPy?

The bare version has its arrays ready, checks nothing and counts no passes. On the timestamps it
also loses digits that ours keeps, so the last column gives how far the two differ.
"""

import numpy as np
from scipy import sparse
from scipy.special import expit

import costfront as cf

from timing import race, ships, shrink

CALLS = 200


def bare_gradient(problem):
    """One row's gradient, as you would write it for this one problem."""
    X, y, d = problem.X, problem.y, problem.n_features
    signed_costs = -y * np.where(y > 0, problem.phi, 1 - problem.phi)
    ridge = 2 * problem.lambda_h
    P = None
    if problem.lambda_g:
        P = ridge * np.eye(d) + 2 * problem.lambda_g * problem.graph_matrix

    def without_intercept(x, i):
        row = X[i]
        derivative = signed_costs[i] * expit(-y[i] * (row @ x))
        return derivative * row + (ridge * x if P is None else P @ x)

    def with_intercept(x, i):
        row, coef = X[i], x[:d]
        derivative = signed_costs[i] * expit(-y[i] * (row @ coef + x[d]))
        gradient = np.empty(d + 1)
        gradient[:d] = derivative * row + (ridge * coef if P is None else P @ coef)
        gradient[d] = derivative
        return gradient

    def of_sparse_row(x, i):
        stored = slice(X.indptr[i], X.indptr[i + 1])
        columns, row = X.indices[stored], X.data[stored]
        gradient = ridge * x
        gradient[columns] += signed_costs[i] * expit(-y[i] * (row @ x[columns])) * row
        return gradient

    if sparse.issparse(X):
        return of_sparse_row
    return with_intercept if problem.fit_intercept else without_intercept


def compare(name, problem, rounds):
    solution = problem.solve("newton")
    x = np.append(solution.coef, solution.intercept)[: problem.n_variables]
    picks = np.random.default_rng(0).integers(len(problem.y), size=CALLS).tolist()
    bare = bare_gradient(problem)
    work = {
        "ours": lambda: [problem.gradient(x, rows=[i]) for i in picks],
        "bare": lambda: [bare(x, i) for i in picks],
    }
    ours, theirs = (np.array(run()) for run in work.values())
    difference = np.abs(ours - theirs).max() / np.abs(ours).max()
    ours, theirs = (1e6 * seconds / CALLS for seconds in race(work, rounds, burst=3).values())
    print(f"{name:28} {ours:8.1f} {theirs:8.1f} {ours / theirs:6.2f} {difference:11.0e}")


divisor = shrink(__doc__)
X, y, _ = ships(5000 // divisor)
random = np.random.default_rng(0)
stamped = np.c_[X, 1.7e9 + 1e3 * random.normal(size=len(y))]
wide = random.normal(size=(len(y), 1000))
thin = sparse.csr_array(wide * (wide > 2))
problems = {
    "14 features": cf.CosLapLRProblem(X, y, lambda_g=0),
    "14, graph": cf.CosLapLRProblem(X, y),
    "14, intercept": cf.CosLapLRProblem(X, y, lambda_g=0, fit_intercept=True),
    "14, graph and intercept": cf.CosLapLRProblem(X, y, fit_intercept=True),
    "15, timestamps and intercept": cf.CosLapLRProblem(stamped, y, lambda_g=0, fit_intercept=True),
    "1,000 features": cf.CosLapLRProblem(wide, y, lambda_g=0),
    "1,000, 2% of them stored": cf.CosLapLRProblem(thin, y, lambda_g=0),
}
print(f"{'synthetic rows':28} {'ours, µs':>8} {'bare, µs':>8} {'ratio':>6} {'difference':>11}")
for name, problem in problems.items():
    compare(name, problem, rounds=max(3, 50 // divisor))
