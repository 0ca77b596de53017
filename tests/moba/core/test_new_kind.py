"""The contributing page's recipe for a new kind of MOBA problem, followed step by step."""

import pickle
from dataclasses import dataclass, field

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import costfront as cf
from costfront.decisions.confusion import tabulate
from costfront.moba.core.front import BaseFront
from costfront.moba.core.lines import Lines
from costfront.moba.core.problem import AbstentionProblem
from costfront.moba.core.rule_forms import FORMS
from costfront.moba.core.space import RuleSpace
from costfront.moba.limits.caps import Caps

import oracles


class ScreeningSpace(RuleSpace):
    """One threshold: scores above it are called positive, and all others go to a person."""

    cuts_per_line = 1

    def bands(self, cuts):
        return np.broadcast_to(self.lines.first, cuts.shape), cuts

    def confusion(self, cuts):
        rn, rp = self.rejected(cuts).T
        n_neg, n_pos = self.lines.class_sizes
        return cf.Confusion(tp=n_pos - rp, fn=0 * rp, rp=rp, fp=n_neg - rn, tn=0 * rn, rn=rn)

    def objectives(self, cuts):
        return rates(self.confusion(cuts))

    def without_rejection(self):
        return np.array([self.lines.first])

    def exact(self):
        cuts = np.arange(len(self.lines.below))[:, None]
        return self.efficient(cuts[self.caps.allows(self.rejected(cuts))])


def rates(confusion):
    return np.column_stack([1 - confusion.rnr, confusion.rpr])


@dataclass(frozen=True, eq=False, repr=False)
class ScreeningFront(BaseFront):
    thresholds: np.ndarray
    confusion: cf.Confusion
    history: list = field(default_factory=list)
    max_reject: None = None

    @property
    def F(self):
        return rates(self.confusion)

    def make_rule(self, thresholds):
        return cf.Rule(-np.inf, thresholds[0])

    def threshold_names(self):
        return ["t"]

    def measures(self, confusion):
        return tabulate(confusion)

    def describe(self):
        return "screening"


class ScreeningProblem(AbstentionProblem):
    def __init__(self, scores, y, cap):
        lines = Lines.sort(scores, y, n_classes=2)
        super().__init__(ScreeningSpace(lines, Caps.build([cap, 1], lines.class_sizes, None)))

    def arguments(self):
        cuts, y = self.space.lines.rows()
        cap = self.space.caps.class_shares[0]
        return {"scores": self.space.lines.next_score[cuts], "y": y, "cap": cap}

    def make_front(self, cuts):
        return ScreeningFront(self.space.lines.thresholds(cuts), self.space.confusion(cuts))


class MyScreening(ScreeningProblem):
    """A user's subclass, whose constructor takes other arguments."""

    def __init__(self):
        super().__init__(*DATA, cap=0.75)


DATA = oracles.gaussian_scores(40)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_finds_the_front_of_a_new_kind(form):
    problem = ScreeningProblem(*DATA, cap=0.75)
    front = problem.solve(cf.paper_nsga2(40), ("n_gen", 10), seed=0, form=form)
    assert problem.gap(front) < 0.01
    for rule, row in zip(front, front.to_frame().itertuples(), strict=True):
        counts = oracles.count(*DATA, rule.t1, rule.t2)
        assert (counts["tp"], counts["rn"]) == (row.tp, row.rn)
        assert counts["rn"] <= 21


@pytest.mark.parametrize("problem", [ScreeningProblem(*DATA, cap=0.75), MyScreening()])
def test_a_new_kind_pickles_with_its_forms_and_fronts(problem):
    stored = problem, problem.form("quantiles"), problem.exact_front()
    twin, form, front = pickle.loads(pickle.dumps(stored))
    assert type(twin) is type(problem)
    assert_array_equal(twin.pareto_front(), problem.pareto_front())
    assert_array_equal(form.evaluate(form.pareto_set())[0], front.F)
