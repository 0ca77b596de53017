import io

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import costfront as cf

from oracles import gaussian_scores

DATA = gaussian_scores(200)
PROBLEM = cf.MOBAProblem(*DATA)
LABEL = r"_my $\bad_$ 5%"


def drawn_text(ax):
    svg = io.StringIO()
    with plt.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(svg, format="svg")
    return svg.getvalue()


def test_the_front_plot_marks_the_rule_on_the_given_axes():
    found, exact, ax = PROBLEM.solve(None, ("n_gen", 2), seed=0), PROBLEM.exact_front(), plt.gca()
    assert cf.plots.front(found, exact=exact, rule=found[1], ax=ax) is ax
    for line, F in zip(ax.lines, (exact.F, found.F, found.F[1:2]), strict=True):
        assert_array_equal(line.get_xydata(), F)


def test_the_cheapest_rule_is_marked_though_it_is_not_on_the_front():
    rule = PROBLEM.cheapest(cf.Costs(fp=1, fn=1, rp=9, rn=9))
    assert rule not in list(PROBLEM.exact_front())
    c = rule.evaluate(*DATA)
    assert cf.plots.front(PROBLEM.exact_front(), rule=c).lines[-1].get_xydata().tolist() == [
        [c.fpr, c.fnr]
    ]


@pytest.mark.parametrize("wild", [0, np.inf, -1e200])
def test_the_score_plot_shows_the_band_whatever_the_outliers(wild):
    scores, labels = np.r_[wild, DATA[0][1:]], np.where(DATA[1], LABEL, "NO")
    ax = cf.plots.scores(scores, labels, rule=cf.Rule(0.25, 1))
    assert (ax.patches[-1].get_x(), ax.patches[-1].get_width()) == (0.25, 0.75)
    assert np.ptp(ax.get_xlim()) < 20
    assert LABEL in drawn_text(ax)


def test_a_profile_worked_by_hand():
    table = pd.DataFrame(
        {"problem": list("aabb"), "solver": [LABEL, "other"] * 2, "solve_time": [1, 3, 1, 5]}
    )
    ax = cf.plots.performance_profile(
        table.assign(status=["optimal", "optimal", "user_limit", "optimal"])
    )
    assert ax.lines[0].get_xydata().tolist() == [[1, 0.5], [6, 0.5]]
    assert ax.lines[1].get_xydata().tolist() == [[1, 0.5], [3, 1], [6, 1]]
    assert LABEL in drawn_text(ax)


def test_convergence_draws_the_median_over_seeds():
    values = {
        "seed": [0, 1, 2] * 2,
        "n_evals": [10] * 3 + [20] * 3,
        "hv_ratio": [0, 0.5, 0.6, 0.7, 0.75, 1],
    }
    table = pd.DataFrame(values).assign(problem="p", algorithm=LABEL)
    ax = cf.plots.convergence(table)
    assert ax.lines[0].get_xydata().tolist() == [[10, 0.5], [20, 0.25]]
    assert LABEL in drawn_text(ax)
    with pytest.raises(ValueError, match="checkpoints"):
        cf.plots.convergence(table[:3].drop(columns="n_evals"))


def test_a_reject_curve_runs_from_left_to_right():
    table = pd.DataFrame(
        {
            "cap": [0.1, 0.1, 0.2, 0.2, 0.3, 0.3],
            "reject_rate": [0.0, 0.1, 0.2, 0.2, 0.1, 0.2],
            "value": [0.5, 0.7, 0.8, 1.0, 0.7, 0.7],
        }
    ).assign(method="MOBA", metric="gmean")
    (line,) = cf.plots.reject_curves(table).lines
    assert line.get_xydata() == pytest.approx(np.array([[0.05, 0.6], [0.15, 0.7], [0.2, 0.9]]))


def test_the_pareto_plot_has_specificity_across_and_sensitivity_up():
    rows = pd.DataFrame({"phi": 0.9, "specificity": [0.9, 0.6], "sensitivity": [0.1, 0.3]})
    ax = cf.plots.pareto(rows)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("specificity", "sensitivity")
    assert ax.lines[0].get_xydata().tolist() == [[0.6, 0.3], [0.9, 0.1]]


def class_front(names):
    codes = np.arange(90) % len(names)
    scores = np.random.default_rng(0).normal(np.eye(len(names))[codes])
    y = np.take(sorted(names), codes)
    return cf.MulticlassMOBAProblem(scores, y).exact_front(), scores, y


@pytest.mark.parametrize(
    "found",
    [
        PROBLEM.exact_front(),
        cf.GroupedMOBAProblem(*DATA, np.arange(200) % 3).exact_front(),
        class_front([LABEL, "b"])[0],
    ],
    ids=["one pair", "grouped", "two classes"],
)
def test_two_objectives_have_the_reject_rate_as_colour(found):
    ax = cf.plots.front(found, rule=found[2])
    assert_array_equal(ax.collections[0].get_offsets(), found.F)
    assert_array_equal(ax.collections[0].get_array(), found.to_frame()["reject_rate"])
    assert_array_equal(ax.lines[-1].get_xydata(), found.F[2:3])
    cf.plots.front(PROBLEM.exact_front(), ax=ax)
    assert drawn_text(ax).count(">reject rate<") == 1


def test_three_objectives_are_drawn_in_parallel_coordinates():
    found, scores, y = class_front([LABEL, "b", "c"])
    ax = cf.plots.front(found, exact=found, rule=found[1])
    segments = {tuple(segment.ravel()) for segment in ax.collections[-1].get_segments()}
    assert segments == {(k, f[k], k + 1, f[k + 1]) for f in found.F for k in (0, 1)}
    assert_array_equal(ax.lines[-1].get_ydata(), found.F[1])
    assert LABEL in drawn_text(ax)
    ax = cf.plots.front(found, rule=found[1].evaluate(scores, y))
    assert_array_equal(ax.lines[-1].get_ydata(), found.F[1])
    with pytest.raises(ValueError, match="different objectives"):
        cf.plots.front(found, exact=PROBLEM.exact_front())
    with pytest.raises(ValueError, match="not on the front"):
        cf.plots.front(found, rule=cf.Rule(0, 1))


@pytest.mark.parametrize("highest", [0.1, 0.9])
def test_both_thresholds_are_shown_with_each_score_on_its_side(highest):
    scores = np.r_[np.linspace(0, 0.1, 199), highest]
    ax = cf.plots.scores(scores, np.arange(200) >= 190, rule=cf.Rule(0.03, 0.6))
    _, positives, band = ax.patches
    assert (band.get_x(), band.get_x() + band.get_width()) == pytest.approx((0.03, 0.6))
    assert ax.get_xlim()[1] > 0.6
    shares, edges, _ = positives.get_data()
    assert shares[edges[:-1] >= 0.6].sum() == pytest.approx(0.1 * (highest > 0.6))


def test_rules_and_tables_of_the_wrong_kind_are_refused():
    grouped = cf.GroupedMOBAProblem(*DATA, np.arange(200) % 2).exact_front()[0]
    with pytest.raises(TypeError, match="one group's"):
        cf.plots.scores(*DATA, rule=grouped)
    for figure in (cf.plots.pareto, cf.plots.reject_curves, cf.plots.convergence, cf.plots.ecdf):
        with pytest.raises(TypeError, match="Expected the table of"):
            figure(PROBLEM.exact_front())
    for figure in (cf.plots.pareto, cf.plots.reject_curves):
        with pytest.raises(ValueError, match="lacks the columns"):
            figure(pd.DataFrame({"solver": ["newton"]}))
