"""Which features enter the model, and in what order, as the L1 term weakens?"""

import matplotlib.pyplot as plt
import numpy as np

import costfront as cf

problem = cf.get_problem("l1/breast-cancer")
x = np.zeros(problem.n_variables)
# With phi="balanced" the best intercept alone is 0, so from this weight up every coefficient is 0.
largest = np.abs(problem.gradient(x)).max()
weights = largest * np.geomspace(1, 0.02, 60)
path = []
for l1 in weights:
    solution = problem.replace(l1=l1).solve("newton", x0=x)  # starts at the last answer
    x = np.append(solution.coef, solution.intercept)
    path.append(solution)

coefs = np.array([solution.coef for solution in path])
n_optimal = sum(solution.status == "optimal" for solution in path)
print(f"{n_optimal} of {len(path)} solves are proven optimal.")
print(f"At l1 = {l1:.4f}, {np.count_nonzero(coefs[-1])} of {problem.n_features} are not zero.")

used = np.abs(coefs) > 1e-9
entry_step = used.argmax(axis=0)
figure, axes = plt.subplots(figsize=(8, 4), layout="constrained")
axes.set_prop_cycle(color=[*plt.colormaps["tab10"].colors, "black", "gold"])
for k in sorted(np.flatnonzero(used.any(axis=0)), key=lambda k: entry_step[k]):
    axes.semilogx(weights, coefs[:, k], label=problem.feature_names[k])
axes.set(xlabel="weight of the L1 term", ylabel="coefficient", title="L1 path on breast-cancer")
axes.invert_xaxis()
figure.legend(loc="outside right upper", title="in order of entry", frameon=False)
figure.savefig("l1_path.png", dpi=150)
print("The figure is in l1_path.png.")
