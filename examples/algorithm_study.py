"""The experiments of an evolutionary paper: six algorithms on the 22 hard instances.

Platypus stands for any optimiser from outside pymoo: `pip install platypus-opt`.
The tables and figures go to results/algorithms. --quick runs two instances briefly.
"""

import argparse
import random
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import platypus
from pymoo.algorithms.moo.gde3 import GDE3
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.algorithms.moo.nsga3 import NSGA3
from pymoo.algorithms.moo.spea2 import SPEA2
from pymoo.algorithms.soo.nonconvex.random_search import RandomSearch
from pymoo.operators.selection.tournament import TournamentSelection
from pymoo.optimize import minimize
from pymoo.util.ref_dirs import get_reference_directions

import costfront as cf

PARTITIONS = {2: 99, 3: 12, 4: 6, 5: 4, 6: 3, 7: 3}  # by objectives, for up to 100 directions


def least_violation(population, pairs, **_):
    """NSGA-III's tournament. pymoo's own breaks ties without the seed; the pairs are random."""
    violation = population.get("CV")[:, 0]
    winner = violation[pairs].argmin(axis=1, keepdims=True)
    return np.take_along_axis(pairs, winner, axis=1)


def nsga3(task, seed):
    """A function, since the reference directions depend on the number of objectives."""
    partitions = PARTITIONS.get(task.n_obj, 2)
    directions = get_reference_directions("uniform", task.n_obj, n_partitions=partitions)
    algorithm = NSGA3(directions, pop_size=100, selection=TournamentSelection(least_violation))
    minimize(task, algorithm, ("n_eval", task.n_evals), seed=seed)


def platypus_gde3(task, seed):
    problem = platypus.Problem(task.n_var, task.n_obj, task.n_ieq_constr, task.evaluate)
    problem.types[:] = [platypus.Real(*ends) for ends in zip(task.xl, task.xu, strict=True)]
    problem.constraints[:] = "<=0"
    state = random.getstate()
    try:
        random.seed(seed)  # Platypus has no generator of its own
        platypus.GDE3(problem).run(task.n_evals)
    finally:
        random.setstate(state)


def save(ax, path):
    ax.figure.savefig(path, dpi=130)
    plt.close(ax.figure)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--quick", action="store_true")
quick = parser.parse_args().quick
out = Path("results/algorithms")
out.mkdir(parents=True, exist_ok=True)

algorithms = {
    "NSGA-II": NSGA2(),
    "NSGA-III": nsga3,
    "SPEA2": SPEA2(),
    "GDE3": GDE3(),
    "GDE3 (Platypus)": platypus_gde3,
    "random search": RandomSearch(),
}
if quick:
    budget = {"seeds": range(2), "n_evals": 200, "checkpoints": 2}
else:
    budget = {"seeds": range(5), "n_evals": 5000, "checkpoints": 20}
    budget |= {"n_jobs": -1, "cache": out / "cache"}

for shown in ("grouped/german-purpose", "multiclass/contraceptive"):
    kind = shown.split("/")[0]
    problems = [shown] if quick else cf.list_problems(kind)
    table = cf.studies.compare_algorithms(
        problems,
        algorithms,
        form="quantiles",
        keep_fronts=True,
        **budget,
    )
    table.to_pickle(out / f"{kind}.pickle")  # a CSV would turn the fronts into text
    for metric in ("hv_ratio", "igd_plus", "recall"):
        summary = cf.studies.summarize(table, metric=metric)
        print(f"\n{kind}: {metric}", summary, sep="\n")
        (out / f"{kind}-{metric}.tex").write_text(cf.studies.to_latex(summary), "utf-8")
    save(cf.plots.convergence(table), out / f"{kind}-convergence.png")
    save(cf.plots.ecdf(table), out / f"{kind}-ecdf.png")
    save(cf.plots.critical_difference(table), out / f"{kind}-ranks.png")
    if kind == "grouped":  # Attainment surfaces need two objectives.
        save(cf.plots.attainment(table, problem=shown), out / f"{kind}-attainment.png")
