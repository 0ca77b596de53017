"""An algorithm in a study learns of its problem only through evaluations that are counted."""

import numpy as np
import pytest
from pymoo.constraints.from_bounds import ConstraintsFromBounds
from pymoo.core.problem import Problem
from pymoo.gradient.automatic import AutomaticDifferentiation
from pymoo.problems import get_problem

import costfront as cf
from costfront.studies import compare_algorithms

GROUPED = cf.get_problem("grouped/german-telephone")
OURS = {
    **{form: GROUPED.form(form) for form in ("plain", "ranks", "unconstrained", "scrambled")},
    "grouped": GROUPED,
    "multiclass": cf.get_problem("multiclass/contraceptive"),
    "tradeoff": cf.get_problem("tradeoff/haberman"),
    "wrapped": ConstraintsFromBounds(GROUPED.form("scrambled"), remove_bonds=False),
}


class Holder(Problem):
    """A user's problem, with data for their operators and one of ours inside."""

    def __init__(self):
        super().__init__(GROUPED.n_var, 2, GROUPED.n_ieq_constr, xl=GROUPED.xl, xu=GROUPED.xu)
        self.inner = GROUPED
        self.distances = np.eye(3)

    def _evaluate(self, X, out, *args, **kwargs):
        out["F"], out["G"] = self.inner.evaluate(X)
        out["note"] = X[:, 0]

    def _calc_pareto_front(self):
        return self.inner.pareto_front()


def inside(problem, look):
    """What `look(task)` gives in a study, and the study's row."""
    seen = []
    table = compare_algorithms(problem, lambda task: seen.append(look(task)), seeds=[0], n_evals=50)
    assert table["error"].isna().all(), table["error"][0]
    return seen[0], table.iloc[0]


def fronts(task):
    return [task.pareto_front(), task.pareto_set(), task.ideal_point(), task.nadir_point()]


@pytest.mark.parametrize("problem", [*OURS.values(), Holder(), get_problem("sdtlz1")], ids=str)
def test_there_is_no_front_to_be_had(problem):
    problem.pareto_front()  # which pymoo keeps on the problem
    assert inside(problem, fronts)[0] == [None] * 4
    assert inside(problem, lambda task: hasattr(task, "problem"))[0] is False


@pytest.mark.parametrize("name", OURS)
def test_no_public_attribute_of_ours_comes_through(name):
    problem = OURS[name]
    names = {*dir(problem), *dir(GROUPED), *dir(GROUPED.form("scrambled")), "problem", "variables"}
    ours = {name for name in names - set(dir(Problem())) if not name.startswith("_")}
    assert {"exact_front", "scores", "thresholds", "seed", "decode"} <= ours

    shown, _ = inside(problem, lambda task: {name for name in ours if hasattr(task, name)})
    assert shown <= {"paired"}
    held, _ = inside(problem, lambda task: [v for k, v in vars(task).items() if k[0] != "_"])
    assert not any(isinstance(value, Problem) or value for value in held if type(value) is dict)


@pytest.mark.parametrize("name", OURS)
def test_an_evaluation_does_not_give_away_the_map(name):
    def look(task):
        return set(task.evaluate(task.xl[None], return_as_dictionary=True))

    assert inside(OURS[name], look)[0] <= {"F", "G", "H"}


def test_every_way_to_evaluate_is_counted():
    def look(task):
        task.evaluate(task.xl)
        task.do(task.xl[None], ["F"])
        task.elementwise_func(task, (), {})(task.xl[None])

    assert inside(GROUPED, look)[1]["n_evals_made"] == 3


def test_a_users_problem_keeps_its_own_attributes_and_results():
    def look(task):
        out = task.evaluate(task.xl[None], return_as_dictionary=True)
        return task.distances.shape, "note" in out, hasattr(task, "inner")

    assert inside(Holder(), look)[0] == ((3, 3), True, False)


def test_asking_for_what_is_hidden_names_the_line_that_asked():
    error = compare_algorithms(GROUPED, lambda task: task.problem, seeds=[0])["error"][0]
    assert "no 'problem'" in error
    assert "test_sealed_task.py" in error


class AlwaysDifferentiates(Problem):
    def __init__(self):
        super().__init__(n_var=2, n_obj=2, xl=0.0, xu=1.0)

    def _evaluate(self, X, out, *args, **kwargs):
        out["F"] = X**2
        out["dF"] = 2 * X[:, None] * np.eye(2)


@pytest.mark.parametrize(
    "problem", [AlwaysDifferentiates(), AutomaticDifferentiation(get_problem("zdt1", n_var=2))]
)
def test_a_run_pays_for_the_gradients_that_it_asks_for_and_gets_no_others(problem):
    def look(task):
        X = np.full((7, 2), 0.5)
        unasked = task.evaluate(X, return_as_dictionary=True)
        asked = task.evaluate(X, return_values_of=["F", "dF"], return_as_dictionary=True)
        return "dF" in unasked, np.isfinite(asked["dF"]).all()

    seen, row = inside(problem, look)
    assert seen == (False, True)
    assert row["n_evals_made"] == 7 + 2 * 7


def test_a_complex_step_is_no_free_gradient():
    def steps(task):
        task.evaluate(task.xl + 1e-20j)

    assert "must be real" in compare_algorithms(OURS["tradeoff"], steps, seeds=[0])["error"][0]
