"""Our rivals on pymoo's own test problems, and problems whose front nobody knows."""

import numpy as np
import pandas as pd
import pytest
from pymoo.core.problem import Problem
from pymoo.indicators.hv import HV
from pymoo.problems import get_problem

import costfront as cf
from costfront.studies import rivals
from costfront.studies.rivals import GRADIENT_RIVALS, RIVALS

ALL = RIVALS | GRADIENT_RIVALS
OURS = {name: rival for name, rival in rivals.RIVALS.items() if callable(rival)}
SEARCHES = {name: rival for name, rival in OURS.items() if name != "random search"}


@pytest.mark.parametrize("name", SEARCHES)
def test_a_rival_comes_near_the_fronts_of_zdt1_and_bnh(name):
    problems = {"zdt1": get_problem("zdt1", n_var=10), "bnh": get_problem("bnh")}
    algorithms = {"rival": SEARCHES[name], "random": rivals.random_search}
    table = cf.studies.compare_algorithms(problems, algorithms, seeds=[0], n_evals=5000)
    ratios = table.set_index(["algorithm", "problem"])["hv_ratio"]
    assert ratios["rival"].min() > 0.8 > ratios["random", "zdt1"]


@pytest.mark.parametrize("name", ALL)
def test_the_start_of_a_long_run_is_a_short_run(name):
    problems = ["tradeoff/hepatitis", "grouped/german-purpose"][: 1 + (name in rivals.RIVALS)]
    how = {"seeds": [0], "checkpoints": [500, 2000]}
    short = cf.studies.compare_algorithms(problems, {name: ALL[name]}, n_evals=2000, **how)
    long = cf.studies.compare_algorithms(problems, {name: ALL[name]}, n_evals=3000, **how)
    scores = ["hv_ratio", "igd_plus", "violation", "n_evals_made"]
    assert short["error"].isna().all()
    assert short["n_evals_made"].max() >= 1999
    assert (
        short[scores].to_numpy().tolist() == long.query("n_evals <= 2000")[scores].values.tolist()
    )


class OnAPlane(Problem):
    """Both objectives pull away from the plane on which x₀ + x₁ + x₂ = 2.7."""

    def __init__(self):
        super().__init__(n_var=6, n_obj=2, n_eq_constr=1, xl=0.0, xu=1.0)

    def _evaluate(self, X, out, *args, **kwargs):
        out["F"] = np.column_stack([(X**2).sum(axis=1), ((X - 0.3) ** 2).sum(axis=1)])
        out["H"] = X[:, :3].sum(axis=1) - 2.7
        out["dF"] = np.stack([2 * X, 2 * (X - 0.3)], axis=1)
        out["dH"] = np.tile([1.0, 1, 1, 0, 0, 0], (len(X), 1, 1))


@pytest.mark.parametrize("name", [*SEARCHES, *rivals.GRADIENT_RIVALS])
def test_a_rival_is_drawn_to_an_equality(name):
    problem = OnAPlane()
    misses = []
    problem.callback = lambda X, out: misses.extend(np.abs(out["H"][:, 0]))
    table = cf.studies.compare_algorithms(problem, {name: ALL[name]}, seeds=[0], n_evals=3000)
    assert table["violation"][0] < 0.005
    # A quarter of random points miss by under 0.85. Half of CCMO's ignore the constraint.
    assert np.quantile(misses[-1000:], 0.25) < 0.2


@pytest.mark.parametrize("name", OURS)
def test_a_rival_takes_one_variable_one_objective_or_many(name):
    problems = {
        "one variable": Unknown(n_var=1),
        "one objective": get_problem("sphere"),
        "many": get_problem("dtlz2", n_obj=4),
    }
    table = cf.studies.compare_algorithms(problems, {name: OURS[name]}, seeds=[0], n_evals=400)
    assert table["n_evals_made"].tolist() == [400] * 3, table["error"].tolist()


def test_the_gradient_search_needs_gradients_and_uses_them():
    class WithGradients(Problem):
        def _evaluate(self, X, out, *args, **kwargs):
            out["F"] = np.column_stack([(X**2).sum(axis=1), ((X - 1) ** 2).sum(axis=1)])
            out["dF"] = np.stack([2 * X, 2 * (X - 1)], axis=1)

        def _calc_pareto_front(self):
            t = np.linspace(0, 1, 200)
            return 50 * np.column_stack([t**2, (1 - t) ** 2])

    problems = {"with": WithGradients(50, 2, xl=-3, xu=3), "without": get_problem("zdt1")}
    table = cf.studies.compare_algorithms(problems, rivals.gradient_search, seeds=[0], n_evals=1000)
    assert table["hv_ratio"][0] > 0.98
    assert "no gradients" in table["error"][1]


class Unknown(Problem):
    def __init__(self, least=0.0, n_var=3):
        super().__init__(n_var=n_var, n_obj=2, n_ieq_constr=1, xl=0, xu=1)
        self.least = least

    def _evaluate(self, X, out, *args, **kwargs):
        out["F"] = np.column_stack([X[:, 0], 1 - X[:, 0] + X[:, 1:].sum(axis=1)])
        out["G"] = self.least - X[:, 0]


def study(problems, seeds=(0, 1), **options):
    algorithms = [rivals.random_search, rivals.coordinate_search]
    return cf.studies.compare_algorithms(problems, algorithms, seeds=seeds, n_evals=300, **options)


def test_an_unknown_front_is_the_best_that_the_study_found():
    table = study({"mine": Unknown(), "bnh": get_problem("bnh")}, keep_fronts=True)
    assert table["reference"].str[:10].tolist() == 4 * ["best found"] + 4 * ["known fron"]
    mine = table[table["problem"] == "mine"]
    pooled = np.vstack(mine["F"].tolist())
    best = pooled[[not (pooled < point).all(axis=1).any() for point in pooled]]
    volume = HV(ref_point=np.full(2, 1.1))

    def scaled(F):
        return (F - best.min(axis=0)) / np.ptp(best, axis=0)

    expected = [volume(scaled(F)) / volume(scaled(best)) for F in mine["F"]]
    np.testing.assert_allclose(mine["hv_ratio"], expected)
    assert len(cf.studies.results_table(table)) == 3
    cf.plots.attainment(table, problem="mine")


def test_runs_against_different_best_points_are_not_compared(tmp_path):
    first = study(Unknown(), cache=tmp_path)
    with pytest.raises(ValueError, match="in one study"):
        cf.studies.summarize(pd.concat([first, study(Unknown(), seeds=[2, 3])]))
    resumed = study(Unknown(), seeds=range(4), cache=tmp_path)
    assert resumed["hv_ratio"].equals(study(Unknown(), seeds=range(4))["hv_ratio"])


def test_where_nobody_is_feasible_the_violation_decides():
    table = study(Unknown(least=2.0))
    assert (table["hv_ratio"] == 0).all()
    assert table["violation"].between(1, 1.1).all()
