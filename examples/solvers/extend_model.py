"""How do I add a penalty and a constraint of my own, and still solve quickly?"""

from time import perf_counter

import cvxpy as cp

import costfront as cf

problem = cf.get_problem("coslap/synthetic-ships", fit_intercept=True)  # synthetic data
base = problem.to_cvxpy(reduction="sum")  # n times the objective, which suits cone solvers
n = len(problem.y)
coef = {name: base.var_dict["coef"][j] for j, name in enumerate(problem.feature_names)}

# A group penalty keeps or drops each of these sets of columns as a whole.
GROUPS = {
    "size": ["gross_tonnage", "length", "depth", "beam"],
    "ratings": ["flag_performance", "ro_performance", "company_performance"],
    "record": ["last_deficiencies", "total_detentions", "casualty_in_5_years"],
}
norms = {}
for group, names in GROUPS.items():
    norms[group] = cp.norm2(cp.hstack([coef[name] for name in names]))
objective = base.objective.expr + n * 3e-3 * sum(norms.values())
# A constraint ties coefficients together: the flag must count at least as much as the company.
mine = cp.Problem(cp.Minimize(objective), [coef["flag_performance"] >= coef["company_performance"]])

for how in ({"solver": "CLARABEL"}, {"method": "costfront.newton"}):
    started = perf_counter()
    mine.solve(**how)
    seconds = perf_counter() - started
    mean = mine.value / n
    print(f"{mine.solver_stats.solver_name:17} {mine.status} {mean:.9f} in {seconds:.3f} s")

for group, names in GROUPS.items():
    shown = "dropped"
    if norms[group].value > 1e-4:
        shown = ", ".join(f"{name} {coef[name].value:+.3f}" for name in names)
    print(f"{group:8} {shown}")
