"""The algorithms of the published runs. None is tuned, and each has a population of 100."""

import numpy as np
from pymoo.algorithms.moo.gde3 import GDE3
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.algorithms.moo.nsga3 import NSGA3
from pymoo.algorithms.moo.spea2 import SPEA2
from pymoo.core.problem import Problem
from pymoo.operators.selection.tournament import TournamentSelection
from pymoo.optimize import minimize
from pymoo.util.ref_dirs import get_reference_directions

POPULATION = 100
PARTITIONS = {2: 99, 3: 12, 4: 6, 5: 4, 6: 3, 7: 3}  # by objectives, for up to 100 directions


def nsga3(task, seed):
    """A function, since the reference directions depend on the number of objectives."""
    partitions = PARTITIONS.get(task.n_obj, 2)
    directions = get_reference_directions("uniform", task.n_obj, n_partitions=partitions)
    selection = TournamentSelection(least_violation)
    algorithm = NSGA3(directions, pop_size=POPULATION, selection=selection)
    minimize(task, algorithm, ("n_eval", task.n_evals), seed=seed)


def least_violation(population, pairs, **_):
    """NSGA-III's tournament. pymoo's own breaks ties without the seed; the pairs are random."""
    violation = population.get("CV")[:, 0]
    winner = violation[pairs].argmin(axis=1, keepdims=True)
    return np.take_along_axis(pairs, winner, axis=1)


def random_search(task, seed):
    random = np.random.default_rng(seed)
    while True:
        task.evaluate(random.uniform(task.xl, task.xu, (POPULATION, task.n_var)))


class Diagonal(Problem):
    """The points that repeat two variables for every group, or one for every class."""

    def __init__(self, task):
        self.task = task
        n_var = 2 if task.n_obj == 2 else 1
        super().__init__(n_var, task.n_obj, task.n_ieq_constr, xl=0.0, xu=1.0)

    def _evaluate(self, X, out, *args, **kwargs):
        repeated = np.tile(X, self.task.n_var // self.n_var)
        out["F"], out["G"] = self.task.evaluate(repeated)


def diagonal_search(task, seed):
    """NSGA-II on the diagonal alone, which is a shortcut unless the form is scrambled."""
    minimize(Diagonal(task), NSGA2(), ("n_eval", task.n_evals), seed=seed)


RIVALS = {
    "NSGA-II": NSGA2(),
    "NSGA-III": nsga3,
    "SPEA2": SPEA2(),
    "GDE3": GDE3(),
    "random search": random_search,
    "diagonal search": diagonal_search,
}
