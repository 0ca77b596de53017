"""What does an algorithm face? A slice of a grouped problem, through a rule of its exact front.

The two quantiles of the group that rejects most vary, and the other groups keep their thresholds.
"""

import matplotlib.pyplot as plt
import numpy as np

import costfront as cf

NAME = "grouped/german-purpose"
STEPS = 300

problem = cf.get_problem(NAME)
task = problem.form("quantiles")
rule = problem.exact_front().best("gmean")
best = task.quantiles(rule.thresholds.ravel())[0]
rejected = rule.decide(problem.scores, problem.row_groups) == 0
group = np.bincount(problem.groups.searchsorted(problem.row_groups), rejected).argmax()
pair = slice(2 * group, 2 * group + 2)

u, v = np.meshgrid(*[np.linspace(0, 1, STEPS)] * 2)
X = np.tile(best, (u.size, 1))
X[:, pair] = np.column_stack([u.ravel(), v.ravel()])
F, G = task.evaluate(X)
error = F.mean(axis=1).reshape(u.shape)
feasible = (G <= 0).all(axis=1).reshape(u.shape)

figure, ax = plt.subplots(layout="constrained")
image = ax.pcolormesh(u, v, error, cmap="viridis")
ax.contourf(u, v, feasible, [-1, 0.5], colors="white", alpha=0.55)
ax.contour(u, v, feasible, [0.5], colors="black", linewidths=1)
ax.plot(*best[pair], "*", color="orange", markersize=15, mec="black")
ax.set(xlabel="first quantile", ylabel="second quantile", aspect="equal")
ax.set_title(
    f"{NAME}: 2 of {problem.n_var} variables\nPale is infeasible. The star is on the front."
)
figure.colorbar(image, label="mean of the two error rates")
figure.savefig("landscape.png", dpi=100)
print(f"{feasible.mean():.0%} of the slice is feasible. Saved landscape.png")
