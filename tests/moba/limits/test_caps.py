import re

import numpy as np
import pytest
from scipy.stats import beta, norm

import costfront as cf

from oracles import gaussian_scores


def worst_true_rate(n, seed, confidence):
    """The most that any rule of the front rejects of either known distribution."""
    t = cf.MOBAProblem(*gaussian_scores(n, seed=seed), confidence=confidence).pareto_set()
    return max(np.diff(norm.cdf(t, mean), axis=1).max() for mean in (0, 1.5))


def test_caps_hold_on_new_data_only_with_confidence():
    assert np.mean([worst_true_rate(1000, seed, 0.95) > 0.2 for seed in range(200)]) <= 0.05
    assert np.mean([worst_true_rate(1000, seed, None) > 0.2 for seed in range(50)]) > 0.9


def test_a_large_sample_uses_most_of_the_cap():
    assert 0.15 <= worst_true_rate(20_000, 0, 0.95) <= 0.2


def test_the_count_is_the_largest_that_the_union_bound_allows():
    problem = cf.MOBAProblem(*gaussian_scores(1000), confidence=0.9)
    for k, m in zip(problem.allowed_rejections, (300, 700), strict=True):
        risk = [(m - c + 1) * beta.sf(0.2, c + 1, m - c) for c in (k, k + 1)]
        assert risk[0] <= 0.05 < risk[1]
    front = problem.solve(termination=("n_gen", 10), seed=0, form="plain")
    assert front.confusion.rp.max() <= problem.allowed_rejections[0]


def test_a_small_sample_warns_with_the_size_that_would_do():
    def build(size):
        return cf.MOBAProblem(np.arange(2 * size), np.arange(2 * size) >= size, confidence=0.95)

    with pytest.warns(UserWarning, match="too small") as caught:
        assert build(10).allowed_rejections == (0, 0)
    needed = int(re.search(r"take (\d+) positives", str(caught[0].message))[1])
    assert build(needed).allowed_rejections == (1, 1)
    with pytest.warns(UserWarning, match="too small"):
        build(needed - 1)
