"""How near do pymoo's algorithms, and one of your own, come to the exact front?"""

import numpy as np
from pymoo.algorithms.moo.moead import MOEAD
from pymoo.algorithms.moo.sms import SMSEMOA
from pymoo.core.algorithm import Algorithm
from pymoo.core.population import Population
from pymoo.util.optimum import filter_optimum
from pymoo.util.ref_dirs import get_reference_directions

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


problem = cf.get_problem("moba/page-blocks0")  # heavy-tailed scores
directions = get_reference_directions("uniform", 2, n_partitions=19)
print(problem, "has", problem.exact_front(), sep="\n")
for name, algorithm, form in [
    ("NSGA-II, as in the paper", cf.paper_nsga2(), "unconstrained"),
    ("NSGA-II", cf.paper_nsga2(), "ranks"),
    ("SMS-EMOA", SMSEMOA(pop_size=20), "ranks"),
    ("MOEA/D", MOEAD(directions, n_neighbors=5), "ranks"),
    ("mine", MutateArchive(), "ranks"),
]:
    front = problem.solve(algorithm, ("n_eval", 2000), seed=1, form=form)
    print(f"{name:25} {len(front):4} rules, lacking {problem.gap(front):.3%} of the hypervolume")
