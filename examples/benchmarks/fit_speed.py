"""One whole `fit` against other libraries' whole `fit`, input checks included, with no graph.

Neither side calibrates. Every contender, ours too, runs at the loosest tolerance at which our gap
calls its answer optimal, and with one thread or with all, whichever is quicker for it.
glum, skglm and celer come with the `bench` extra, and are left out where they are missing.
"""

import argparse
import re
import warnings
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

import costfront as cf
from costfront.coslap.solvers.sklearn_solvers import logistic_regression

from timing import race, report, ships

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--quick", action="store_true", help="tiny sizes, to see that it runs")
parser.add_argument("--only", default="", help="a pattern for the contests, such as sparse/")
ARGS = parser.parse_args()
QUICK = ARGS.quick
NEWEST = "alpha" in LogisticRegression().get_params()  # scikit-learn 1.10
# By contest: the fastest peer's time, and that of our default tolerance, each over ours.
RESULTS: dict[str, tuple[float, float]] = {}
SECONDS = 4  # that a contest's turns take with each number of threads, unless three take longer

warnings.simplefilter("ignore")  # the peers' loose tolerances

Peer = Callable[[cf.CosLapLRProblem, float], Any]  # the problem and a tolerance give an estimator


def ours(p: cf.CosLapLRProblem, tol: float | None) -> Any:
    settings = {name: getattr(p, name) for name in ("phi", "lambda_h", "l1", "fit_intercept")}
    options = None if tol is None else {"tol": tol}
    return cf.CosLapLR(lambda_g=0, calibrate=False, pos_label=1, solver_options=options, **settings)


def scikit_learn(p: cf.CosLapLRProblem, tol: float, solver: str, **options: Any) -> Any:
    limit = 300 if solver == "saga" else 3000
    model = logistic_regression(p.program, solver, tol=tol, max_iter=limit, **options)
    return model.set_params(class_weight={0: 1 - p.phi, 1: p.phi})


def glum(p: cf.CosLapLRProblem, tol: float, solver: str) -> Any:
    return import_module("glum").GeneralizedLinearRegressor(
        family="binomial", alpha=4 * p.lambda_h, l1_ratio=0, solver=solver, gradient_tol=tol
    )


def skglm(p: cf.CosLapLRProblem, tol: float) -> Any:
    model = import_module("skglm").SparseLogisticRegression
    return model(alpha=2 * p.l1, tol=tol, fit_intercept=p.fit_intercept, max_iter=100)


def celer(p: cf.CosLapLRProblem, tol: float, solver: str) -> Any:
    return import_module("celer").LogisticRegression(
        C=0.5 / len(p.y) / p.l1, tol=tol, solver=solver
    )


LIBRARIES = {"glum": glum, "skglm": skglm, "celer": celer}


def peers(p: cf.CosLapLRProblem, *names: str) -> dict[str, Peer]:
    found: dict[str, Peer] = {}
    for name in names:
        library, _, solver = name.partition(" ")
        if name == "liblinear":  # It penalises the intercept, the less the more that is scaled.
            scalings = (10, 100, 1000) if p.fit_intercept else (1,)
            for scaling in scalings:
                how = {"solver": name, "intercept_scaling": scaling}
                label = f"liblinear, intercept_scaling={scaling}" if p.fit_intercept else name
                found[label] = partial(scikit_learn, **how)
                # With an intercept and more rows than columns, the dual can take minutes.
                if not p.l1 and (not p.fit_intercept or p.n_features > len(p.y)):
                    found[f"{label}, dual"] = partial(scikit_learn, dual=True, **how)
        elif library not in LIBRARIES:
            found[name] = partial(scikit_learn, solver=name)
        elif find_spec(library) and not QUICK:
            how = {"solver": solver} if solver else {}
            found[name] = partial(LIBRARIES[library], **how)
    return found


def is_compiled_late(model: Any, fit: Callable, patience: float) -> bool:
    """Whether a fit was slow only because numba compiled a part of it that had not run before."""
    return type(model).__module__.startswith("skglm") and race({"": fit}, 1)[""] <= patience


def loosest(peer: Peer, p: cf.CosLapLRProblem, X: Any, y: Any, patience: float) -> tuple[Any, str]:
    """The fit at its loosest optimal tolerance, or None and why. It also compiles what needs it."""
    gaps = []
    # Past 1e-6 our own fit needs a second solve to prove its answer, which saves nothing.
    fewest_digits = 6 if peer is ours else 0
    for tol in 10 ** -np.arange(fewest_digits, 12, 0.5):
        fit = partial(peer(p, tol).fit, X, y)
        started = perf_counter()
        try:
            model = fit()
        except TypeError as error:  # glum's lbfgs, on scipy 1.18
            return None, f"cannot run here: {error}"
        if perf_counter() - started > patience and not is_compiled_late(model, fit, patience):
            return None, "takes over twice as long as an earlier peer"
        x = np.r_[np.ravel(model.coef_), np.ravel(model.intercept_)][: p.n_variables]
        solution = p.solve(lambda _, x=x: x)
        if solution.status == "optimal":
            return fit, ""
        gaps.append(solution.gap)
        stalled = len(gaps) > 3 and gaps[-1] > 0.9 * gaps[-4]
        if tol < 1e-5 and stalled:
            break
    return None, "reaches no optimal answer"


def best_times(work: dict[str, Callable]) -> dict[str, float]:
    one_turn = sum(race(work, 1).values())
    burst = 3 if one_turn < 0.2 else 1
    rounds = 1 if QUICK else int(np.clip(SECONDS / (burst * one_turn), 3, 51))
    with threadpool_limits(1):
        one_thread = race(work, rounds, burst)
    all_threads = race(work, rounds, burst)
    return {name: min(one_thread[name], all_threads[name]) for name in work}


def contest(title: str, p: cf.CosLapLRProblem, *names: str) -> None:
    if not re.search(ARGS.only, title):
        return
    # skglm and celer prefer their rows stored by column.
    if sparse.issparse(p.X):
        X = p.X.copy()
        by_column = X.tocsc()
        size = X.data.nbytes + X.indices.nbytes
    else:
        X = np.array(p.X, order="C")
        by_column = np.asfortranarray(X)
        size = X.nbytes
    y = (p.y > 0).astype(int)

    work = {}
    patience = np.inf
    for name, peer in ({"CosLapLR": ours} | peers(p, *names)).items():
        rows = by_column if name.startswith(("skglm", "celer")) else X
        fit, reason = loosest(peer, p, rows, y, patience)
        if fit is None:
            print(f"{title}: {name} {reason}.", flush=True)
            continue
        work[name] = fit
        if peer is not ours:  # A short fit's time is too noisy to judge by.
            seconds = race({name: fit}, 1)[name]
            patience = min(patience, max(2 * seconds, 0.3))
    work["CosLapLR, at its default tolerance"] = partial(ours(p, None).fit, X, y)
    heading = f"{title}, {X.shape[0]:,} x {X.shape[1]:,} in {size / 1e6:,.1f} MB"
    times = best_times(work)
    report(heading, times, work["CosLapLR"])
    own, *others, default = times.values()
    RESULTS[title] = min(others, default=np.nan) / own, default / own


def text(n: int, d: int, words: int) -> tuple[sparse.csr_array, np.ndarray]:
    """Synthetic TF-IDF rows, whose words follow Zipf's law, and labels from a noisy linear rule."""
    random = np.random.default_rng(0)
    frequency = np.arange(1, d + 1) ** -1.15
    drawn = random.choice(random.permutation(d), (n, words), p=frequency / frequency.sum())
    rows = np.arange(n, dtype=np.int32).repeat(words)
    counts = sparse.csr_array((np.ones(n * words), (rows, drawn.ravel().astype(np.int32))), (n, d))
    X = sparse.csr_array(TfidfTransformer().fit_transform(counts))
    scores = X @ (random.normal(size=d) * (random.random(d) < 0.1))
    scores = (scores - np.median(scores)) / scores.std()
    return X, (3 * scores + random.logistic(size=n) > 0).astype(int)


def plain(name: str, **changes: Any) -> cf.CosLapLRProblem:
    """An instance without its graph, and with equal class weights, which every peer can take."""
    return cf.get_problem(name, lambda_g=0, phi=0.5, **changes)


for n in [300] if QUICK else [2118, 21_180, 10**6]:
    problem = cf.CosLapLRProblem(*ships(n)[:2], phi=0.5, lambda_g=0, fit_intercept=True)
    names = ["newton-cholesky", "glum irls-ls", "glum lbfgs", "lbfgs", "newton-cg"]
    if n < 10**6:
        names.append("liblinear")
    contest(f"Synthetic ships, {n:,}", problem, *names)

for name in ["l1/german"] if QUICK else ["l1/german", "l1/page-blocks0", "l1/sylva"]:
    newest = ["newton-cd", "newton-cd-gram"] if NEWEST else []
    contest(name, plain(name), *newest, "skglm", "liblinear", "saga")

if not QUICK:
    for name in cf.list_problems("sparse").query("active_bounds.isna()").index:
        problem = cf.get_problem(name, lambda_g=0)
        contest(name, problem, "newton-cg", "lbfgs", "liblinear")
    newest = ["newton-cd"] if NEWEST else []
    names = ["liblinear", "skglm", "celer celer-pn", *newest, "saga"]
    contest("l1/splice, no intercept", plain("l1/splice", fit_intercept=False), *names)

# Rows, distinct words, and the words in a row. Our solver was never tuned on the last two.
SIZES = [(4000, 120_000, 400), (20_000, 47_000, 100), (60_000, 5000, 40)]
SIZES += [(1000, 10_000, 60), (10_000, 30_000, 200), (2500, 50_000, 150), (40_000, 20_000, 60)]
for n, d, words in [(200, 500, 20)] if QUICK else SIZES:
    for penalty, C in [("ridge", 1), ("ridge", 10), ("L1", 1), ("L1", 10)]:
        title = f"Synthetic text, {n:,} x {d:,}, {penalty}, C={C}"
        if re.search(ARGS.only, title):
            strength = 0.5 / (C * n)  # since each class weighs a half
            weights = (
                {"lambda_h": strength / 2}
                if penalty == "ridge"
                else {"lambda_h": 0, "l1": strength}
            )
            problem = cf.CosLapLRProblem(*text(n, d, words), phi=0.5, lambda_g=0, **weights)
            names = ["newton-cg", "lbfgs"] if penalty == "ridge" else ["skglm", "celer celer-pn"]
            contest(title, problem, "liblinear", *names)

for name in ["coslap/pima"] if QUICK else ["coslap/sylva", "coslap/hiva"]:
    if not re.search(ARGS.only, name):
        continue
    problem = cf.get_problem(name)
    work = {}
    for solver, option in (("newton", "tol"), ("scipy:L-BFGS-B", "ftol")):
        tolerances = 10 ** -np.arange(1, 15, 0.5)
        runs = (partial(problem.solve, solver, **{option: tol}) for tol in tolerances)
        work[solver] = next(run for run in runs if run().status == "optimal")
    work["newton, at its default tolerance"] = partial(problem.solve, "newton")
    report(f"{name}, with its graph: solve alone", best_times(work), work["newton"])

summary = pd.DataFrame(RESULTS, ["fastest peer / ours", "our default / ours"]).T
print(f"\n{summary.round(2).to_string()}")
for is_text, part in summary.groupby(summary.index.str.contains("text")):
    means = np.exp(np.log(part).mean()).round(2).to_dict()
    print(f"Geometric means of {len(part)} contests{' of text' * is_text}: {means}")
