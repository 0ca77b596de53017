"""How far do the shortcuts get, with and without the scrambled form?

The diagonal search gives every group the same two quantiles. The best single pair and "isotonic"
are no searches: they read the scores. Each cell is the median hypervolume ratio.
"""

import argparse

import numpy as np
import pandas as pd
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.problem import Problem
from pymoo.optimize import minimize

import costfront as cf


class Diagonal(Problem):
    def __init__(self, task):
        super().__init__(n_var=2, n_obj=2, n_ieq_constr=task.n_ieq_constr, xl=0.0, xu=1.0)
        self.task = task

    def _evaluate(self, X, out, *args, **kwargs):
        out["F"], out["G"] = self.task.evaluate(np.tile(X, self.task.n_var // 2))


def diagonal_search(task, seed):
    minimize(Diagonal(task), NSGA2(), ("n_eval", task.n_evals), seed=seed)


def best_single_pair(problem):
    names = "max_reject_pos", "max_reject_neg", "max_reject", "pos_label"
    settings = {name: getattr(problem, name) for name in names}
    pairs = cf.MOBAProblem(problem.scores, problem.y, **settings).pareto_set()
    return np.tile(pairs[:: 1 + len(pairs) // 1000], len(problem.groups))


def given(task, seed, problem, form, thresholds):
    """Rules that were found outside the study. The task does not lead to its map, so we draw it."""
    seen = problem.form(form, seed=seed) if form == "scrambled" else problem.form(form)
    task.evaluate(seen.quantiles(thresholds))


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--quick", action="store_true", help="one instance, briefly")
quick = parser.parse_args().quick

problems = ["grouped/fars-state-tight"]
if not quick:
    problems += ["large/fars-state", "large/fars-state-tight", "large/chess-king"]
protocol = {"seeds": range(1 if quick else 5), "n_evals": 1000 if quick else 10_000}

for form in ("quantiles", "scrambled"):
    tables = []
    for name in problems:
        problem = cf.get_problem(name)
        read = {
            "single pair": best_single_pair(problem),
            "isotonic": problem.solve("isotonic").thresholds,
        }
        algorithms = {"NSGA-II": NSGA2(), "diagonal": diagonal_search}
        for label, thresholds in read.items():
            algorithms[label] = given, {"problem": problem, "form": form, "thresholds": thresholds}
        tables.append(cf.studies.compare_algorithms(name, algorithms, form=form, **protocol))
    medians = pd.concat(tables).pivot_table(
        "hv_ratio", "problem", "algorithm", "median", sort=False
    )
    print(f"\n{form}", medians.round(3).to_string(), sep="\n")
