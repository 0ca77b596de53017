"""What do a cap on each port's reviews, and like false negative rates for two ports, cost?

The scores are synthetic. Every figure is of the rows that the rule was found on.
"""

import cvxpy as cp
import numpy as np
import pandas as pd

import costfront as cf

MAX_REVIEWS = 15
MAX_DIFFERENCE = 0.02

random = np.random.default_rng(0)
ports = random.choice(["Busan", "Hamburg", "Santos"], 300)
detained = random.random(300) < np.where(ports == "Hamburg", 0.1, 0.35)
separation = np.where(ports == "Santos", 1.0, 1.8)
problem = cf.GroupedMOBAProblem(random.normal(separation * detained), detained, ports)
costs = cf.Costs(fp=5, fn=10, rp=1, rn=1)

# The variables follow the problem's order of the rows, which is not the order given.
scores, y, port = problem.scores, problem.y, problem.row_groups
posed = problem.to_cvxpy(costs)
negative, positive = posed.var_dict["negative"], posed.var_dict["positive"]
reviewed = 1 - negative - positive


def missed(name):
    """FN / all the port's positives, which is linear.

    `Confusion.fnr` is FN / (FN + TP). It leaves out the reviewed positives, so its denominator
    depends on the rule, and a difference of two is not linear.
    """
    return cp.mean(negative[(port == name) & y])


def report(title, rule):
    decisions = rule.decide(scores, port)
    by_port = pd.DataFrame(
        {
            "reviews": pd.Series(decisions == 0).groupby(port).sum(),
            "FN / positives": pd.Series(decisions[y] == -1).groupby(port[y]).mean(),
            "FP / negatives": pd.Series(decisions[~y] == 1).groupby(port[~y]).mean(),
        }
    )
    cost = rule.evaluate(scores, y, port).expected_cost(costs)
    rates = by_port["FN / positives"]
    print(f"\n{title}: {cost:.3f} per ship", by_port.round(3), sep="\n")
    print(f"Busan's and Hamburg's rates differ by {abs(rates['Busan'] - rates['Hamburg']):.3f}.")
    return cost


own = [cp.sum(reviewed[port == name]) <= MAX_REVIEWS for name in problem.groups]
own.append(cp.abs(missed("Busan") - missed("Hamburg")) <= MAX_DIFFERENCE)
mine = cp.Problem(posed.objective, [*posed.constraints, *own])
mine.solve("HIGHS", mip_rel_gap=0, mip_abs_gap=0)

free = report("With the pooled caps alone", problem.cheapest(costs))
bound = report("With our own constraints", problem.from_cvxpy(mine))
print(f"\nThe constraints cost {bound / free - 1:.1%} more, or {bound - free:.3f} per ship.")
