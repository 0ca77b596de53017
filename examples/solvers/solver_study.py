"""The experiments of a solver paper: a method of your own beside ours, on the convex suite.

The tables and figures go to results/solvers. --quick runs three small instances.
"""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

import costfront as cf


def newton_cg(problem, callback):
    """Inexact Newton steps with Armijo's line search, for smooth problems."""
    x = np.zeros(problem.n_variables)
    value, gradient = problem.value_and_gradient(x)
    while True:
        norm = np.linalg.norm(gradient)
        if norm <= 1e-8:
            return x
        hessian = LinearOperator((len(x), len(x)), lambda v, x=x: problem.hvp(x, v), dtype=float)
        step, _ = cg(hessian, -gradient, rtol=min(0.5, norm**0.5))
        while True:
            enough = value + 1e-4 * gradient @ step + 1e-15
            new_value, new_gradient = problem.value_and_gradient(x + step)
            if new_value <= enough:
                break
            step /= 2
        x, value, gradient = x + step, new_value, new_gradient
        callback(x)


def cut_short(table, max_passes, time_limit):
    """The runs that the clock ended short of the gap. With more time, their passes might do."""
    last = table.groupby(["problem", "solver", "seed"]).tail(1)
    stopped = last[(last.status == "user_limit") & (last.gap > 1e-6)]
    by_passes = stopped.passes / max_passes >= stopped.time / time_limit  # False without passes
    return stopped.loc[~by_passes, ["problem", "solver", "seed", "passes"]]


def save(ax, path):
    ax.figure.savefig(path, dpi=130)
    plt.close(ax.figure)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--quick", action="store_true")
quick = parser.parse_args().quick
out = Path("results/solvers")
out.mkdir(parents=True, exist_ok=True)

composite = {"newton": "newton", "FISTA": "fista", "SAGA": "saga"}
smooth = composite | {"Newton-CG": newton_cg, "L-BFGS-B": "scipy:L-BFGS-B"}
budget = {"seeds": [0], "max_passes": 1000, "time_limit": 10}
budget |= {"n_jobs": -1, "cache": out / "cache"}
if quick:
    budget = {"seeds": [0], "max_passes": 60}

for kind, solvers, shown in [
    ("coslap", smooth, "coslap/breast-cancer"),
    ("sparse", smooth, "sparse/digits"),
    ("l1", composite, "l1/breast-cancer"),
]:
    problems = [shown] if quick else cf.list_problems(kind)
    table = cf.studies.compare_solvers(problems, solvers, trace=True, **budget)
    table.to_csv(out / f"{kind}.csv", index=False)
    stopped = cut_short(table, budget["max_passes"], budget.get("time_limit", np.inf))
    if len(stopped):
        print(f"\n{kind}: out of time, and so counted as falling short by passes too")
        print(stopped.to_string(index=False))
    for x in ("passes", "time"):
        summary = cf.studies.summarize(table, metric=x, tol=1e-6)
        print(f"\n{kind}: {x} to reach a gap of 1e-6", summary.to_string(), sep="\n")
        (out / f"{kind}-{x}.tex").write_text(cf.studies.to_latex(summary), "utf-8")
        save(cf.plots.convergence(table[table.problem == shown], x=x), out / f"{kind}-{x}.png")
    save(cf.plots.data_profile(table, tol=1e-6), out / f"{kind}-data-profile.png")
    save(cf.plots.performance_profile(table, tol=1e-6), out / f"{kind}-performance-profile.png")
    save(cf.plots.ecdf(table), out / f"{kind}-ecdf.png")
    save(cf.plots.critical_difference(table, tol=1e-6), out / f"{kind}-ranks.png")
