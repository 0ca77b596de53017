"""NSGA-II on awkward scores, and whether caps and error limits hold on new, synthetic scores."""

import warnings

import numpy as np
from scipy.special import expit
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression

import costfront as cf

from timing import shrink

SHRINK = shrink(__doc__)
warnings.filterwarnings("ignore", "No point is feasible")  # that is one of the results


def sample(n: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    y = np.arange(n) < 0.3 * n
    return np.random.default_rng(seed).normal(1.5 * y), y


scores, y = sample(10_000, 0)
kinds = {
    "Gaussian": (scores, 0.2),
    "piled up at 0 and 1": (expit(40 * (scores - 0.75)), 0.2),
    "heavy tails": (np.sinh(4 * scores), 0.2),
    "one outlier at 1e12": (np.r_[1e12, scores[1:]], 0.2),
    "infinities": (np.where(abs(scores) > 2, np.copysign(np.inf, scores), scores), 0.2),
    "a handful of values": (scores.round(), 0.2),
    "caps of 0": (scores, 0),
}
print("Share of the exact hypervolume, median over seeds: ranks, plain")
for kind, (values, cap) in kinds.items():
    problem = cf.MOBAProblem(values, y, max_reject_pos=cap, max_reject_neg=cap)
    print(f"  {kind:22}", end="")
    generations = "n_gen", 100 // SHRINK
    seeds = range(max(11 // SHRINK, 1))
    for form in ("ranks", "plain"):
        fronts = [problem.solve(None, generations, seed=seed, form=form) for seed in seeds]
        gap = np.median([problem.gap(front) for front in fronts])
        print(f" {1 - gap:8.2%}", end="")
    print()

print("Trials in which some rule of the front truly rejects over 0.2 of a class")
for n in (1000, 20_000):
    for confidence in (None, 0.95):
        worst = []
        for seed in range(1000 // SHRINK):
            thresholds = cf.MOBAProblem(*sample(n, seed), confidence=confidence).pareto_set()
            rejected = [np.diff(norm.cdf(thresholds, mean)) for mean in (0, 1.5)]
            worst.append(np.max(rejected))
        broken = np.mean(np.array(worst) > 0.2)
        rate = np.median(worst)
        print(f"  {n:6,} scores, confidence={confidence}: {broken:6.1%}; highest rate {rate:.3f}")


def true_rates(rule: cf.Rule) -> tuple[float, float]:
    """The rule's false negative rate, and its higher reject rate, on the Gaussians themselves."""
    tn, neg_up_to_t2 = norm.cdf([rule.t1, rule.t2], 0)
    fn, pos_up_to_t2 = norm.cdf([rule.t1, rule.t2], 1.5)
    fnr = fn / (fn + 1 - pos_up_to_t2)
    return fnr, max(pos_up_to_t2 - fn, neg_up_to_t2 - tn)


print("Trials in which the rule of best G-mean under max_fnr=0.1 has a true fnr over 0.1")
for n in (1000, 20_000):
    rates = {None: [], 0.95: []}
    for seed in range(1000 // SHRINK):
        front = cf.MOBAProblem(*sample(n, seed)).exact_front()
        for confidence, fnr in rates.items():
            rule = front.best("gmean", max_fnr=0.1, confidence=confidence)
            fnr.append(true_rates(rule)[0])
    for confidence, fnr in rates.items():
        broken = np.mean(np.array(fnr) > 0.1)
        low, rate = np.quantile(fnr, [0.05, 0.5])
        print(
            f"  {n:6,} scores, confidence={confidence}: {broken:6.1%}; "
            f"median fnr {rate:.3f}, 5th percentile {low:.3f}"
        )

print("Trials in which MOBAClassifier's rule truly breaks max_fnr=0.1 or a cap of 0.2")
# Its decision_function is the score itself, so the true rates stay known.
identity = LogisticRegression().fit([[0], [1]], [False, True])
identity.coef_[:] = 1
identity.intercept_[:] = 0
model = cf.MOBAClassifier(identity, max_fnr=0.1, cv="prefit", response_method="decision_function")
for n in (1000, 20_000):
    for confidence in (None, 0.95):
        model.set_params(confidence=confidence)
        samples = (sample(n, seed) for seed in range(400 // SHRINK))
        pairs = np.array([true_rates(model.fit(s[:, None], y).rule_) for s, y in samples])
        broken = (pairs > [0.1, 0.2]).any(axis=1).mean()
        fnr, rate = np.median(pairs, axis=0)
        print(
            f"  {n:6,} scores, confidence={confidence}: {broken:6.1%}; "
            f"median fnr {fnr:.3f}, higher reject rate {rate:.3f}"
        )
