"""Bring your own algorithm: how does a simple archive-and-mutate search do?"""

import numpy as np
from pymoo.core.algorithm import Algorithm
from pymoo.core.population import Population
from pymoo.util.optimum import filter_optimum

import costfront as cf


class MutateArchive(Algorithm):
    """Keep every non-dominated point, and add Gaussian noise to 20 of them at a time."""

    def _initialize_infill(self) -> Population:
        shape = 20, self.problem.n_var
        return Population.new(X=self.random_state.uniform(*self.problem.bounds(), shape))

    def _infill(self) -> Population:
        low, high = self.problem.bounds()
        parents = self.random_state.choice(self.pop.get("X"), 20)
        children = self.random_state.normal(parents, 0.05 * (high - low))
        return Population.new(X=np.clip(children, low, high))

    def _advance(self, infills: Population, **kwargs: object) -> None:
        self.pop = filter_optimum(Population.merge(self.pop, infills), least_infeasible=True)


algorithms = {"mine": MutateArchive(), "NSGA-II": cf.paper_nsga2()}
table = cf.studies.compare_algorithms(
    "moba/pima", algorithms, seeds=range(8), n_evals=1000, checkpoints=20, form="ranks"
)
print(cf.studies.summarize(table))
cf.plots.convergence(table).figure.savefig("convergence.png", dpi=150)
print("Saved convergence.png")
