import pickle

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import costfront as cf

import oracles

pytestmark = [
    pytest.mark.filterwarnings("ignore:The scores rank"),
    pytest.mark.filterwarnings("ignore:With confidence"),
    pytest.mark.filterwarnings("ignore:Solution may be inaccurate"),
]
COSTS = cf.Costs(fp=5, fn=20, rp=1, rn=1)
QUICK = "grouped/haberman-year", "grouped/australian-a5"
all_caps = st.fixed_dictionaries(
    {
        "max_reject_pos": oracles.caps,
        "max_reject_neg": oracles.caps,
        "max_reject": st.none() | oracles.caps,
    }
)


def sample(n=60, seed=0, **caps):
    scores, y = oracles.gaussian_scores(n, separation=1, seed=seed)
    return cf.GroupedMOBAProblem(scores, y, np.arange(n) % 3, **caps)


def rows_of(problem):
    if isinstance(problem, cf.MOBAProblem):
        return problem.scores, problem.y
    return problem.scores, problem.y, problem.row_groups


def cost_of(rule, problem, costs=COSTS):
    return rule.evaluate(*rows_of(problem)).expected_cost(costs)


def assert_equals_cheapest(problem, costs, **options):
    posed = problem.to_cvxpy(costs)
    value = posed.solve("HIGHS", **options)
    rule = problem.from_cvxpy(posed)
    best = problem.cheapest(costs)
    assert type(rule) is type(best)
    assert cost_of(rule, problem, costs) == pytest.approx(cost_of(best, problem, costs), rel=1e-12)
    assert value == pytest.approx(cost_of(best, problem, costs), abs=1e-6)

    scores, _, *groups = rows_of(problem)
    decisions = posed.var_dict["positive"].value - posed.var_dict["negative"].value
    assert rule.decide(scores, *groups).tolist() == decisions.round().tolist()


@settings(max_examples=25)
@given(oracles.labeled_scores(), all_caps, st.sampled_from([None, 0.05, 0.6]), oracles.prices)
def test_one_pair_equals_cheapest(data, caps, confidence, prices):
    problem = cf.MOBAProblem(*data, **caps, confidence=confidence)
    assert_equals_cheapest(problem, cf.Costs(**prices))


@settings(max_examples=25)
@given(oracles.grouped_scores(), all_caps, oracles.prices)
def test_groups_equal_cheapest(data, caps, prices):
    assert_equals_cheapest(cf.GroupedMOBAProblem(*data, **caps), cf.Costs(**prices))


def test_confidence_tightens_the_caps():
    data = oracles.gaussian_scores(150)
    plain = cf.MOBAProblem(*data, max_reject_pos=0.4, max_reject_neg=0.4)
    safe = cf.MOBAProblem(*data, max_reject_pos=0.4, max_reject_neg=0.4, confidence=0.9)
    assert cost_of(plain.cheapest(COSTS), plain) < cost_of(safe.cheapest(COSTS), safe)
    assert_equals_cheapest(safe, COSTS)


def test_a_dear_rejection_does_not_widen_the_default_gap():
    assert_equals_cheapest(sample(200, max_reject=0.1), cf.Costs(fp=5, fn=20, rp=1e6, rn=1))


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=() if name in QUICK else pytest.mark.slow)
        for name in cf.list_problems("grouped").index
    ],
)
def test_an_instance_equals_cheapest(name):
    assert_equals_cheapest(cf.get_problem(name), COSTS)


def test_an_added_constraint_equals_enumeration():
    scores, y = oracles.gaussian_scores(30, separation=1)
    problem = cf.MOBAProblem(scores.round(1), y)
    posed = problem.to_cvxpy(COSTS)
    mine = cp.Problem(
        posed.objective, [*posed.constraints, cp.sum(posed.var_dict["positive"]) <= 3]
    )
    posed.solve("HIGHS")
    mine.solve("HIGHS")

    rules = oracles.feasible_rules(scores.round(1), y, 0.2, 0.2)
    least = min(oracles.total_cost(c, COSTS) for c in rules) / 30
    limited = min(oracles.total_cost(c, COSTS) for c in rules if c["tp"] + c["fp"] <= 3) / 30
    assert least < limited
    assert cost_of(problem.from_cvxpy(mine), problem) == pytest.approx(limited)
    # The two share their variables, which now hold the later solution.
    assert cost_of(problem.from_cvxpy(posed), problem) == pytest.approx(least)


def test_a_feasible_point_at_a_limit_is_taken():
    problem = sample(300)
    posed = problem.to_cvxpy(COSTS)
    posed.solve("HIGHS", mip_max_improving_sols=1)
    assert posed.status == "user_limit"
    assert cost_of(problem.from_cvxpy(posed), problem) == pytest.approx(posed.value)


def test_a_limit_without_a_point_is_refused():
    problem = sample(max_reject_pos=1, max_reject_neg=1)  # so that zeros would be a rule
    posed = problem.to_cvxpy(COSTS)
    posed.solve("HIGHS", time_limit=0.0)
    with pytest.raises(ValueError, match="before it found a feasible point"):
        problem.from_cvxpy(posed)


def test_unsolved_infeasible_and_fractional_models_are_refused():
    problem = sample()
    posed = problem.to_cvxpy(COSTS)
    alarms = cp.sum(posed.var_dict["positive"])
    with pytest.raises(ValueError, match="unsolved"):
        problem.from_cvxpy(posed)

    half = cp.Problem(posed.objective, [*posed.constraints, alarms == 10.5])
    half.solve("HIGHS")
    with pytest.raises(ValueError, match="infeasible"):
        problem.from_cvxpy(half)

    half.solve("HIGHS", solve_relaxation=True)
    with pytest.raises(ValueError, match="fractional"):
        problem.from_cvxpy(half)


def test_a_relaxation_is_refused_even_where_it_rounds_to_a_feasible_rule():
    problem = cf.MOBAProblem([1, 2], [0, 1])
    posed = problem.to_cvxpy(COSTS)
    mine = cp.Problem(posed.objective, [*posed.constraints, posed.var_dict["positive"][1] <= 0.25])
    mine.solve("HIGHS", solve_relaxation=True)
    with pytest.raises(ValueError, match="fractional"):
        problem.from_cvxpy(mine)


def test_a_model_may_have_its_own_variables_parameters_and_objective():
    problem = sample()
    posed = problem.to_cvxpy(COSTS)
    alarms = cp.Variable(integer=True)
    target = cp.Parameter(value=11)
    objective = cp.Minimize(posed.objective.expr + 100 * cp.abs(alarms - target))
    mine = cp.Problem(objective, [*posed.constraints, alarms == cp.sum(posed.var_dict["positive"])])
    mine.solve("HIGHS")
    found = problem.from_cvxpy(mine).evaluate(*rows_of(problem))
    assert found.tp + found.fp == 11


def test_a_model_is_read_only_by_its_problem_or_a_copy():
    problem = sample()
    posed = problem.to_cvxpy(COSTS)
    posed.solve("HIGHS")
    copy = pickle.loads(pickle.dumps(problem))
    assert cost_of(copy.from_cvxpy(posed), problem) == pytest.approx(posed.value)

    for other in (sample(seed=1), sample(61), sample(max_reject_pos=0.5)):
        with pytest.raises(ValueError, match="another problem"):
            other.from_cvxpy(posed)
    with pytest.raises(ValueError, match="no variable 'negative'"):
        problem.from_cvxpy(cp.Problem(cp.Minimize(cp.Variable(name="negative"))))
    with pytest.raises(ValueError, match="mixes the variables of 2 calls"):
        problem.from_cvxpy(cp.Problem(posed.objective, problem.to_cvxpy(COSTS).constraints))
    with pytest.raises(TypeError, match="got a float"):
        problem.from_cvxpy(1.0)
    with pytest.raises(TypeError, match="Costs"):
        problem.to_cvxpy((5, 20, 1, 1))


@pytest.mark.parametrize(
    ("negative", "positive", "fault"),
    [
        ([0, 1, 1, 0], [1, 0, 0, 1], "not those of thresholds"),
        ([1, 1, 0, 0], [0, 0, 1, 1], "not those of thresholds"),  # splits a tie
        ([1, 1, 1, 0], [0, 1, 1, 1], "not those of thresholds"),  # both at once
        ([1, 0, 0, 0], [0, 0, 0, 1], r"break the caps: they reject \(1, 1\)"),
    ],
)
def test_decisions_without_our_constraints_are_checked(negative, positive, fault):
    problem = cf.MOBAProblem([1, 2, 2, 3], [0, 0, 1, 1])
    variables = problem.to_cvxpy(COSTS).var_dict
    fixed = [
        variables["negative"] == np.array(negative),
        variables["positive"] == np.array(positive),
    ]
    mine = cp.Problem(cp.Minimize(0), fixed)
    mine.solve("HIGHS")
    with pytest.raises(ValueError, match=fault):
        problem.from_cvxpy(mine)
