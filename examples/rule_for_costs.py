"""Which rule is cheapest for my costs, and will its caps hold on new data?"""

import numpy as np

import costfront as cf

random = np.random.default_rng(0)
y, y_new = random.random((2, 5000)) < 0.3
scores = random.normal(1.5 * y)  # synthetic
scores_new = random.normal(1.5 * y_new)
costs = cf.Costs(tp=-5, tn=-5, fp=20, fn=40, rp=1, rn=1)

for confidence in (None, 0.95):
    problem = cf.MOBAProblem(
        scores, y, max_reject_pos=0.2, max_reject_neg=0.2, confidence=confidence
    )
    rule = problem.cheapest(costs)
    new = rule.evaluate(scores_new, y_new)
    print(
        f"confidence={confidence}: t1={rule.t1:.3f}, t2={rule.t2:.3f}. On new data it costs "
        f"{new.expected_cost(costs):.3f}, and rejects {new.rpr:.1%} and {new.rnr:.1%}."
    )

ax = cf.plots.scores(scores, y, rule=rule)
ax.set_title("Synthetic scores")
ax.figure.savefig("rule.png", dpi=150)
print("Saved rule.png")
