"""How far do the shortcuts get, with and without the scrambled form?

The diagonal search gives every group the same two quantiles. The best single pair and "isotonic"
are no searches: they read the scores. Each cell is the median hypervolume ratio.
"""

import argparse

import numpy as np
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


def best_single_pair(task):
    problem = task.problem
    names = "max_reject_pos", "max_reject_neg", "max_reject", "pos_label"
    settings = {name: getattr(problem, name) for name in names}
    pairs = cf.MOBAProblem(problem.scores, problem.y, **settings).pareto_set()
    pairs = pairs[:: 1 + len(pairs) // 1000]
    task.evaluate(task.quantiles(np.tile(pairs, len(problem.groups))))


def isotonic(task):
    task.evaluate(task.quantiles(task.problem.solve("isotonic").thresholds))


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--quick", action="store_true", help="one instance, briefly")
quick = parser.parse_args().quick

problems = ["grouped/fars-state-tight"]
if not quick:
    problems += ["large/fars-state", "large/fars-state-tight", "large/chess-king"]
algorithms = {"NSGA-II": NSGA2(), "diagonal": diagonal_search}
algorithms |= {"single pair": best_single_pair, "isotonic": isotonic}
protocol = {"seeds": range(1 if quick else 5), "n_evals": 1000 if quick else 10_000}

for form in ("quantiles", "scrambled"):
    table = cf.studies.compare_algorithms(problems, algorithms, form=form, **protocol)
    medians = table.pivot_table("hv_ratio", "problem", "algorithm", "median", sort=False)
    print(f"\n{form}", medians.round(3).to_string(), sep="\n")
