"""How near does each pymoo algorithm come to the exact front?"""

from pymoo.algorithms.moo.moead import MOEAD
from pymoo.algorithms.moo.sms import SMSEMOA
from pymoo.algorithms.moo.spea2 import SPEA2
from pymoo.util.ref_dirs import get_reference_directions

import costfront as cf

problem = cf.get_problem("moba/page-blocks0")  # heavy-tailed scores
directions = get_reference_directions("uniform", 2, n_partitions=19)
print(problem, "has", problem.exact_front(), sep="\n")
for name, algorithm, form in [
    ("NSGA-II, as in the paper", cf.paper_nsga2(), "unconstrained"),
    ("NSGA-II", cf.paper_nsga2(), "ranks"),
    ("SMS-EMOA", SMSEMOA(pop_size=20), "ranks"),
    ("SPEA2", SPEA2(pop_size=20), "ranks"),
    ("MOEA/D", MOEAD(directions, n_neighbors=5), "ranks"),
]:
    front = problem.solve(algorithm, ("n_eval", 2000), seed=1, form=form)
    print(f"{name:25} {len(front):4} rules, lacking {problem.gap(front):.3%} of the hypervolume")
