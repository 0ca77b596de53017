from itertools import permutations

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose

import costfront as cf

SCORES, Y = np.array([0.2, 0.9, 0.5, 0.1, 0.7]), np.array([1, 1, 0, 0, 0])


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_the_curve_and_its_two_references_worked_by_hand():
    given = plt.gca()
    assert cf.plots.gains(SCORES, Y, ax=given) is given
    curve, random, best = (line.get_xydata().tolist() for line in given.lines)
    assert curve == [[0, 0], [1, 1], [2, 1], [3, 1], [4, 2], [5, 2]]
    assert random == [[0, 0], [5, 2]]
    assert best == [[0, 0], [2, 2], [5, 2]]
    assert legend(given) == ["by score", "at random", "at best"]


def test_ties_give_the_mean_over_every_order_of_inspection():
    scores, y = np.array([np.inf, 1, 1, 1, 0, 0]), np.array([0, 1, 1, 0, 1, 0])
    orders = [list(p) for p in permutations(range(6)) if (scores[list(p)] == scores).all()]
    drawn = cf.plots.gains(scores, y).lines[0].get_data()
    assert_allclose(np.interp(range(1, 7), *drawn), y[orders].cumsum(axis=1).mean(axis=0))


def test_the_legend_gives_what_each_model_finds_within_the_capacity():
    scores, y = np.arange(20), np.arange(20) >= 16
    ax = cf.plots.gains({"_right": scores, "wrong": -scores}, y, capacity=0.25)
    assert legend(ax) == ["_right: 4", "wrong: 0", "at random: 1", "at best: 4", "capacity of 5"]
    assert ax.get_legend().get_title().get_text() == "found within capacity"
    assert list(ax.lines[-1].get_xdata()) == [5, 5]


@pytest.mark.parametrize("pos_label", ["detained", "minority"])
def test_the_positive_class_may_be_the_lesser_label(pos_label):
    ax = cf.plots.gains(SCORES, np.where(Y, "detained", "released"), pos_label=pos_label)
    assert ax.lines[0].get_ydata().tolist() == [0, 1, 1, 1, 2, 2]
    assert "detained" in ax.get_ylabel()


@pytest.mark.parametrize(
    ("scores", "options", "message"),
    [
        ({}, {}, "empty dict"),
        (SCORES, {"capacity": 250}, "capacity"),
        ({"good": SCORES, "short": SCORES[:4]}, {}, "4"),
        ([np.nan, 1, 2, 3, 4], {}, "NaN"),
    ],
)
def test_bad_input_is_refused_before_a_figure_opens(scores, options, message):
    with pytest.raises(ValueError, match=message):
        cf.plots.gains(scores, Y, **options)
    assert not plt.get_fignums()
