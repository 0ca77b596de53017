"""The two papers written out naively, with no code from the package, and inputs to try."""

from fractions import Fraction
from itertools import combinations_with_replacement, product

import numpy as np
from hypothesis import strategies as st


def table(n=60, d=4, unlabeled=20, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n + unlabeled, d))
    y = (X[:n, 0] + random.normal(size=n) > 0.7).astype(int)
    y[:2] = 0, 1
    return X[:n], y, X[n:]


def gaussian_scores(n, separation=1.5, seed=0):
    random = np.random.default_rng(seed)
    y = (np.arange(n) < 0.3 * n).astype(int)
    return random.normal(separation * y), y


def class_scores(n, n_classes, seed=0):
    y = np.arange(n) % n_classes
    return np.random.default_rng(seed).normal(np.eye(n_classes)[y]), y


def dense_laplacian(X, k, gamma):
    distance = np.linalg.norm(X[:, None] - X, axis=2)
    W = np.zeros_like(distance)
    by_values = np.array(sorted(range(len(X)), key=lambda j: tuple(X[j])))  # which breaks ties
    for i in range(len(X)):
        order = by_values[np.argsort(distance[i, by_values], kind="stable")]
        for j in order[order != i][:k]:
            W[i, j] = W[j, i] = np.exp(-gamma * distance[i, j])
    return np.diag(W.sum(axis=1)) - W


def equation_14(X, y, U, coef, b, phi, lambda_h, lambda_g, k, gamma):
    loss = sum(
        (phi if label else 1 - phi) * np.log(1 + np.exp(-(2 * label - 1) * (row @ coef + b)))
        for row, label in zip(X, y, strict=True)
    )
    nodes = np.vstack([X, U])
    smoothness = coef @ nodes.T @ dense_laplacian(nodes, k, gamma) @ nodes @ coef
    return loss / len(y) + lambda_h * coef @ coef + lambda_g * smoothness


def count(scores, y, t1, t2):
    counts = dict.fromkeys(["tp", "fn", "rp", "fp", "tn", "rn"], 0)
    for score, label in zip(scores, y, strict=True):
        if score > t2:
            counts["tp" if label else "fp"] += 1
        elif score <= t1:
            counts["fn" if label else "tn"] += 1
        else:
            counts["rp" if label else "rn"] += 1
    return counts


def objectives(c):
    return tuple(
        Fraction(c[wrong], c[wrong] + c[right]) if c[wrong] + c[right] else Fraction(1)
        for wrong, right in (("fp", "tn"), ("fn", "tp"))
    )


def rejected(c):
    return c["rp"] + c["rn"]


def total_cost(c, costs):
    return sum(getattr(costs, name) * number for name, number in c.items())


def feasible_rules(scores, y, cap_pos=1, cap_neg=1):
    """The counts of every rule within the caps."""
    P, N = sum(y), len(y) - sum(y)
    pairs = combinations_with_replacement([-np.inf, *sorted(set(scores))], 2)
    rules = (count(scores, y, *pair) for pair in pairs)
    return [c for c in rules if c["rp"] / P <= cap_pos and c["rn"] / N <= cap_neg]


def true_front(scores, y, cap_pos, cap_neg):
    return front_of(feasible_rules(scores, y, cap_pos, cap_neg))


def front_of(rules):
    """Each efficient objective vector, by rising fpr, with the fewest rejections that reach it."""
    front, best = {}, 2
    for point, fewest in sorted((objectives(c), rejected(c)) for c in rules):
        if point[1] < best:
            front[float(point[0]), float(point[1])], best = fewest, point[1]
    return front


@st.composite
def labeled_scores(draw, most=30):
    """Scores with many ties or none, and both classes."""
    values = st.integers(0, draw(st.sampled_from([1, 4, 12, 1000]))).map(float)
    pairs = draw(st.lists(st.tuples(values, st.integers(0, 1)), max_size=most))
    pairs += [(draw(values), 0), (draw(values), 1)]
    return [score for score, _ in pairs], [label for _, label in pairs]


caps = st.sampled_from([0, 0.1, 0.2, 1 / 3, 0.5, 1]) | st.floats(0, 1)
prices = st.fixed_dictionaries(
    dict.fromkeys(["tp", "tn", "fp", "fn", "rp", "rn"], st.integers(-10, 30))
)


@st.composite
def grouped_scores(draw):
    scores, y = draw(labeled_scores(most=9))
    groups = draw(st.lists(st.sampled_from("abc"), min_size=len(y), max_size=len(y)))
    return scores, y, groups


def feasible_grouped_rules(scores, y, groups, pos, neg, total):
    """The pooled counts of every choice of a pair of thresholds per group, within the caps."""
    choices = []
    for name in set(groups):
        own, labels = zip(
            *[row[:2] for row in zip(scores, y, groups, strict=True) if row[2] == name], strict=True
        )
        pairs = combinations_with_replacement([-np.inf, *sorted(set(own))], 2)
        choices.append([count(own, labels, *pair) for pair in pairs])
    for parts in product(*choices):
        c = {name: sum(part[name] for part in parts) for name in parts[0]}
        within = c["rp"] / sum(y) <= pos and c["rn"] / (len(y) - sum(y)) <= neg
        if within and (total is None or rejected(c) / len(y) <= total):
            yield c


def point_of(problem, x):
    """A vector of variables as the certificate takes it."""
    f = problem.program.f
    return f.point(f.rows.centred(np.asarray(x, dtype=float)))
