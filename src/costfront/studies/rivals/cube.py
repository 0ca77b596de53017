"""What our rivals share: the task as a unit cube, and weights that sweep over its objectives."""

import math

import numpy as np

from costfront.common.types import FloatArray, IntArray
from costfront.multiobjective.task import Task

POPULATION = 100
HIGHEST_PRICE = 1e3  # of a constraint, where the objectives' weights add up to 1
_EQUALITY_TOL = 1e-4  # pymoo's tolerance for an equality constraint
_REACH = 0.9  # of the way from equal weights to one objective alone


class Cube:
    """A task whose variables each run from 0 to 1, and the evaluations spent on it so far."""

    def __init__(self, task: Task) -> None:
        if not task.has_bounds() or not np.isfinite([task.xl, task.xu]).all():
            raise ValueError("This rival needs finite bounds on real variables. Use pymoo's own")
        self.task = task
        self.n_var: int = task.n_var
        self.n_obj: int = task.n_obj
        self.n_constraints: int = task.n_ieq_constr + task.n_eq_constr
        self.widths: FloatArray = task.xu - task.xl
        self.spent = 0

    def evaluate(self, points: FloatArray, names: list[str]) -> tuple[FloatArray, ...]:
        """The task's own results, such as "F" and "H"."""
        X = np.minimum(self.task.xl + points * self.widths, self.task.xu)
        self.spent += len(points)
        return self.task.evaluate(X, return_values_of=names)

    def score(self, points: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The objectives, and every constraint as one that is met at or below 0."""
        F, G, H = self.evaluate(points, ["F", "G", "H"])
        return F, np.hstack([G, np.abs(H) - _EQUALITY_TOL])

    def weights(self) -> FloatArray:
        """The objectives' weights now. They lean to each in turn, and come back to equal.

        One such sweep takes three times as long as all before it, so every run ends on a slow one.
        """
        sweeps = math.log(1 + self.spent / POPULATION, 4)
        objective, phase = divmod(self.n_obj * sweeps, 1)
        lean = _REACH * (1 - abs(2 * phase - 1))
        weights = np.full(self.n_obj, (1 - lean) / self.n_obj)
        weights[int(objective) % self.n_obj] += lean
        return weights

    def random_weights(self, random: np.random.Generator) -> FloatArray:
        """Ten rows of weights, each drawn evenly from all that add up to 1."""
        return random.dirichlet(np.ones(self.n_obj), 10)

    def best_first(self, points: FloatArray) -> IntArray:
        """Evaluate points, and order them by their violation and then by the weighted sum."""
        weights = self.weights()
        F, G = self.score(points)
        return np.lexsort([F @ weights, violation(G)])


def violation(G: FloatArray) -> FloatArray:
    return G.clip(0).sum(axis=-1)
