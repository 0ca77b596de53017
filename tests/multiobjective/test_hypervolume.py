"""The hypervolume against a plain recursion, moocore's exact value and closed forms."""

from itertools import product

import moocore
import numpy as np
import pytest

import costfront as cf
from costfront.multiobjective.hypervolume import _estimate, hypervolume

SHAPES = ("sphere", "hollow", "simplex", "cube")


def by_recursion(sides):
    """Each box adds its volume, less that of its overlap with the boxes after it."""
    sides = np.unique(sides, axis=0)
    sides = sides[(sides[:, None] <= sides).all(axis=2).sum(axis=1) == 1]
    overlaps = [np.minimum(box, sides[k + 1 :]) for k, box in enumerate(sides[:-1])]
    return sides.prod(axis=1).sum() - sum(map(by_recursion, overlaps))


def random_sides(shape, n, n_obj, rng):
    normal = np.abs(rng.normal(size=(n, n_obj)))
    sphere = normal / np.linalg.norm(normal, axis=1, keepdims=True)
    simplex = rng.dirichlet(np.ones(n_obj), n)
    cube = rng.uniform(0.1, 1, (n, n_obj))
    return {"sphere": 1 - sphere, "hollow": sphere, "simplex": 1 - simplex, "cube": cube}[shape]


def product_of_fronts(shape, n_obj, rng, n=6):
    """Every combination of a box from each of three fronts: the volumes multiply."""
    parts = [random_sides(shape, n, len(part), rng) for part in np.array_split(range(n_obj), 3)]
    sides = np.array([np.concatenate(boxes) for boxes in product(*parts)])
    return sides, np.prod([by_recursion(part) for part in parts])


@pytest.mark.parametrize("n_obj", [1, 2, 5, 7, 10, 20, 32, 40])
def test_one_point_dominates_a_product(n_obj):
    point = np.random.default_rng(0).uniform(0, 0.9, (1, n_obj))
    assert hypervolume(point) == pytest.approx((1 - point).prod(), rel=1e-12, abs=0)


@pytest.mark.parametrize("n_obj", [*range(2, 14), 40])
def test_small_fronts_are_exact_with_ties_repeats_and_points_past_the_reference(n_obj):
    F = np.random.default_rng(n_obj).integers(0, 9, (9, n_obj)) / 8
    F = np.vstack([F, F[:2], np.full(n_obj, 2)])
    assert hypervolume(F, 1.1) == pytest.approx(by_recursion(1.1 - F[:-1]), rel=1e-11, abs=0)


def test_objectives_that_never_vary_factor_out():
    sides = random_sides("sphere", 500, 3, np.random.default_rng(0))
    F = np.c_[1 - sides, np.full((500, 37), 0.5)]
    exact = moocore.hypervolume(1 - sides, ref=np.ones(3)) * 0.5**37
    assert hypervolume(F) == pytest.approx(exact, rel=1e-12, abs=0)


def test_a_large_front_of_few_distinct_values_is_exact():
    # All 924 ways to be long in six of 12 objectives cover the cells that are far in six or fewer.
    far = np.array(list(product([0, 1], repeat=12)))
    F = np.where(far[far.sum(axis=1) == 6], 0, 0.3)
    exact = np.where(far[far.sum(axis=1) <= 6], 0.3, 0.7).prod(axis=1).sum()
    assert hypervolume(F) == pytest.approx(exact, rel=1e-12)


def test_so_is_one_whose_objectives_have_unlike_values():
    rng = np.random.default_rng(0)
    steps = np.arange(3, 11)
    F = np.floor(random_sides("hollow", 90, 8, rng) * steps) / steps
    assert len(moocore.filter_dominated(F)) > 60  # too many for the sweep
    assert hypervolume(F) == pytest.approx(moocore.hypervolume(F, ref=np.ones(8)), rel=1e-12)


@pytest.mark.parametrize(("shape", "n_obj"), list(zip(SHAPES, [40, 12, 21, 30], strict=True)))
def test_an_estimate_is_within_one_percent_whatever_the_order_of_the_rows(shape, n_obj):
    sides, exact = product_of_fronts(shape, n_obj, np.random.default_rng(0))
    volume = hypervolume(1 - sides)
    assert volume == pytest.approx(exact, rel=0.01, abs=0)
    assert hypervolume(1 - sides[::-1]) == volume


def test_a_front_too_large_to_estimate_is_refused():
    sides = random_sides("sphere", 60_000, 40, np.random.default_rng(0))
    with pytest.raises(cf.TooLargeError, match="within 1%"):
        _estimate(sides)


def test_the_gap_of_one_rule_among_ten_classes():
    problem = cf.get_problem("multiclass/digits")
    exact = problem.exact_front()
    record = cf.list_problems("multiclass").loc["multiclass/digits"]
    share = (1 - exact.F[0]).prod() / record["hypervolume"]
    assert problem.gap(problem.front(exact.thresholds[:1])) == pytest.approx(1 - share)
