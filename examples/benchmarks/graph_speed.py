"""A whole fit with an approximate graph of a million synthetic rows, against the exact search.

The rows are Gaussian with 14 features, where a tree prunes little. Everything runs on one thread.
The exact search is timed on a sample of query rows against all rows, and scaled up.
pynndescent comes with the `approximate` extra. --quick puts an exact transformer in its place.
"""

from time import perf_counter
from typing import Any

import numpy as np
from scipy.spatial import KDTree
from sklearn.neighbors import KNeighborsTransformer, NearestNeighbors
from threadpoolctl import threadpool_limits

import costfront as cf

from timing import shrink

QUICK = shrink(__doc__) > 1
LARGE = 2000 if QUICK else 10**6  # the rows of the timed fit
BOTH = 1000 if QUICK else 100_000  # the rows that are fitted with both graphs
RUNS = 4 if QUICK else 100  # The exact search is timed on this many runs
RUN = 20  # of this many rows each.
K = 5

if QUICK:
    Search = KNeighborsTransformer
    OPTIONS = {"n_neighbors": 15}
else:
    from pynndescent import PyNNDescentTransformer as Search

    OPTIONS = {"n_neighbors": 15, "n_jobs": 1, "random_state": 0}


def gaussian(n: int) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(0)
    X = random.normal(size=(n, 14))
    return X, X @ np.linspace(-1, 1, 14) + random.logistic(size=n) > 3


def timed(work: Any, *arguments: Any) -> tuple[Any, float]:
    started = perf_counter()
    result = work(*arguments)
    return result, perf_counter() - started


def fit(X: np.ndarray, y: np.ndarray, **settings: Any) -> tuple[cf.CosLapLR, float]:
    return timed(cf.CosLapLR(n_neighbors=K, **settings).fit, X, y)


def against_the_exact_search(n: int) -> None:
    X, y = gaussian(n)
    seen = {}

    class Watched(Search):
        def transform(self, rows: Any) -> Any:
            seen["graph"] = super().transform(rows)
            return seen["graph"]

    model, ours = fit(X, y, neighbors=Watched(**OPTIONS))
    # Our exact search asks this tree for K + 3 rows, in sorted order. Runs keep that cache use.
    starts = np.random.default_rng(1).choice(n // RUN, RUNS, replace=False)
    positions = (RUN * starts[:, None] + np.arange(RUN)).ravel()
    sample = X[:, 0].argsort()[positions]
    tree, building = timed(KDTree, X, 32)
    (_, true), by_tree = timed(tree.query, X[sample], K + 3)
    brute = NearestNeighbors(n_neighbors=K + 1, algorithm="brute").fit(X)
    by_pairs = timed(brute.kneighbors, X[sample])[1]
    # The fit keeps the K nearest proposals, so every true neighbour among them is kept.
    proposed = seen["graph"].tocsr()[sample].tolil().rows
    recall = np.mean([np.isin(t[1 : K + 1], p) for t, p in zip(true, proposed, strict=True)])

    print(f"{n:,} x 14, {Search.__name__}: the fit is {model.solution_.status}")
    for name, seconds in {
        "the whole fit, with its graph": ours,
        "exact search alone, k-d tree (scaled up)": building + by_tree * n / len(sample),
        "exact search alone, all pairs (scaled up)": by_pairs * n / len(sample),
    }.items():
        print(f"  {name:44} {seconds:10,.2f} s {seconds / ours:8,.2f} x")
    print(f"  recall of the true {K} nearest, on {len(sample):,} rows: {recall:.1%}", flush=True)


def how_far_the_coefficients_move(n: int) -> None:
    X, y = gaussian(n)
    exact, seconds = fit(X, y)
    print(f"{n:,} x 14: ‖β - β exact‖ / ‖β exact‖, where the exact fit takes {seconds:,.2f} s")
    others = {"neighbors=": {"neighbors": Search(**OPTIONS)}, "no graph": {"lambda_g": 0}}
    for name, settings in others.items():
        model, seconds = fit(X, y, **settings)
        moved = np.linalg.norm(model.coef_ - exact.coef_) / np.linalg.norm(exact.coef_)
        print(f"  {name:44} {seconds:10,.2f} s {moved:10.1e}", flush=True)


with threadpool_limits(1):
    compiling = fit(*gaussian(BOTH // 10), neighbors=Search(**OPTIONS))[1]
    print(f"A first small fit, which compiles and is not counted below: {compiling:.1f} s")
    against_the_exact_search(LARGE)
    how_far_the_coefficients_move(BOTH)
