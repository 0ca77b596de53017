"""The contributing page's recipe for a new pymoo problem, which knows neither model."""

import pickle
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pytest
from pymoo.algorithms.moo.nsga2 import NSGA2

import costfront as cf
from costfront.multiobjective.problem import ProvenProblem


@dataclass
class Points:
    X: np.ndarray
    history: tuple = ()


class Line(ProvenProblem):
    """x against 1 - x, for x up to a cap."""

    forms: ClassVar = {}
    objective_names = ("near", "far")

    def __init__(self, cap):
        super().__init__(n_var=1, n_obj=2, n_ieq_constr=1, xl=0.0, xu=1.0)
        self.cap = cap

    def arguments(self):
        return {"cap": self.cap}

    def _evaluate(self, X, out, *args, **kwargs):
        out["F"] = np.hstack([X, 1 - X])
        out["G"] = X - self.cap

    def outer_front(self):
        steps = np.linspace(0, self.cap, 2001)
        return np.column_stack([steps[:-1], 1 - steps[1:]])

    def front(self, X):
        return Points(X[X[:, 0] <= self.cap])


def test_it_is_solved_studied_drawn_and_pickled():
    problem = pickle.loads(pickle.dumps(Line(0.5)))
    found = problem.solve(NSGA2(20), ("n_eval", 200), seed=0).X
    assert len(found) > 100  # all that was tried, and not the last 20
    assert found.max() <= 0.5

    how = {"form": "plain", "seeds": [0], "n_evals": 400, "keep_fronts": True}
    table = cf.studies.compare_algorithms({"line": problem}, NSGA2(20), **how)
    assert table["hv_ratio"][0] == pytest.approx(0.99, abs=0.01)
    assert cf.plots.attainment(table).get_xlabel() == "near"
