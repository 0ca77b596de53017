"""The trade-off and the capped problem, against their definitions written out again."""

import pickle
import tracemalloc
from contextlib import suppress
from typing import NamedTuple

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.optimize import minimize
from scipy import sparse

import costfront as cf

COIN = np.log(2)
pytestmark = pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
seeds = st.integers(0, 10**6)


class Case(NamedTuple):
    """A random problem of any form, with its terms apart."""

    problem: cf.CosLapLRProblem
    X: np.ndarray
    weights: np.ndarray
    factor: np.ndarray  # of the graph term

    def terms(self, x, lib):
        """L₊ + P, L₋ and P, in NumPy or in cvxpy."""
        p = self.problem
        coef = x[: p.n_features]
        scores = self.X @ coef + (x[-1] if p.fit_intercept else 0)
        positive = self.weights * (p.y > 0)
        negative = self.weights * (p.y < 0)
        share = positive.sum() / self.weights.sum()
        loss = cp.logistic if lib is cp else lambda z: np.logaddexp(0, z)
        penalty = (
            p.lambda_h * lib.sum(lib.square(coef))
            + p.lambda_g * lib.sum(lib.square(self.factor @ coef))
            + p.l1 * lib.sum(lib.abs(coef))
        ) / (p.phi * share + (1 - p.phi) * (1 - share))
        on_positives = positive @ loss(-scores) / positive.sum()
        return on_positives + penalty, negative @ loss(scores) / negative.sum(), penalty

    def objectives(self, x, lib=np):
        first, second, penalty = self.terms(x, lib)
        return first, second + penalty

    def minimise(self, objective, constraints=lambda x: []):
        x = cp.Variable(self.problem.n_variables)
        bounds = []
        if self.problem.bounds is not None:
            coef = x[: self.problem.n_features]
            bounds = [coef >= self.problem.bounds[0], coef <= self.problem.bounds[1]]
        posed = cp.Problem(cp.Minimize(100 * objective(x)), constraints(x) + bounds)
        with suppress(cp.SolverError):
            posed.solve("CLARABEL")
        assume(posed.status == "optimal")
        return x.value, posed.value / 100


def draw(seed, intercept=None):
    random = np.random.default_rng(seed)
    n, d = 40, int(random.integers(2, 6))
    has = dict(
        zip(
            ["sparse", "graph", "weights", "l1", "bounds", "b", "far"],
            random.random(7) < 0.5,
            strict=True,
        )
    )
    has["b"] = has["b"] if intercept is None else intercept
    y = np.arange(n) % 3 == 0
    X = random.normal(size=(n, d)) * (random.random((n, d)) < 0.7)
    X[:, 0] += random.uniform(1.5, 3) * (y - 0.5)
    X[:, -1] += 20 * (has["far"] and has["b"])
    weights = random.integers(0, 4, n) + (np.arange(n) < 2) if has["weights"] else np.ones(n)
    incidence = np.diff(np.eye(n), axis=0)
    problem = cf.CosLapLRProblem(
        sparse.csr_array(X) if has["sparse"] else X,
        y,
        sample_weight=weights if has["weights"] else None,
        phi=random.uniform(0.2, 0.8),
        lambda_h=0 if has["l1"] and random.random() < 0.5 else 10 ** random.uniform(-4, -2),
        lambda_g=1e-4 * has["graph"],
        laplacian=incidence.T @ incidence,
        l1=0.005 * has["l1"],
        bounds=(-0.1, 0.7) if has["bounds"] else None,
        fit_intercept=bool(has["b"]),
    )
    return Case(problem, X, weights, incidence @ X)


def is_within(F, outer, tol):
    return (tol + F >= outer).all(axis=1).any()


@given(seeds)
@settings(max_examples=25)
def test_no_feasible_point_beats_the_outer_front_and_the_fits_reach_it(seed):
    case = draw(seed)
    tradeoff = case.problem.tradeoff()
    outer = tradeoff.outer_front()
    front = tradeoff.solve("newton")
    np.testing.assert_allclose(front.F, [case.objectives(x) for x in front.X], rtol=1e-10)
    np.testing.assert_allclose(front.F, tradeoff.pareto_front(), rtol=1e-10)
    assert ((tradeoff.xl <= front.X) & (tradeoff.xu >= front.X)).all()

    # The best model on positives under a limit on the negatives is a point of the true front.
    limit = np.random.default_rng(seed).uniform(front.F[:, 1].min(), COIN)
    x, _ = case.minimise(
        lambda x: case.objectives(x, cp)[0],
        lambda x: [100 * case.objectives(x, cp)[1] <= 100 * limit],
    )
    best = np.array(case.objectives(x))
    assert is_within(best, outer, 1e-7)
    assert not is_within(best, outer, -1e-3)
    assert ((tradeoff.xl - 1e-6 <= x) & (x <= tradeoff.xu + 1e-6)).all()
    for F in tradeoff.evaluate((front.X[1:] + front.X[:-1]) / 2)[0]:
        assert is_within(F, outer, 0)

    F = front.F
    chords = np.trapezoid(COIN - np.r_[F[:, 1], F[-1, 1]], np.r_[F[:, 0], COIN])
    bound = np.diff(outer[:, 0], append=COIN) @ (COIN - outer[:, 1])
    assert 0 <= 1 - chords / bound < 1.5e-4


@given(seeds, st.sampled_from(["plain", "scrambled"]))
@settings(max_examples=30)
def test_gradients_match_finite_differences(seed, form):
    task = draw(seed).problem.tradeoff().form(form)
    X = np.random.default_rng(seed).uniform(task.xl, task.xu, (3, task.n_var))
    dF, dG = task.evaluate(X, return_values_of=["dF", "dG"])
    for j, step in enumerate(1e-7 * np.eye(task.n_var)):
        slopes = (task.evaluate(X + step)[0] - task.evaluate(X - step)[0]) / 2e-7
        np.testing.assert_allclose(dF[:, :, j], slopes, rtol=1e-4, atol=1e-5)
    np.testing.assert_array_equal(dF, dG)


@given(seeds)
@settings(max_examples=15)
def test_the_scrambled_form_holds_the_same_front(seed):
    tradeoff = draw(seed).problem.tradeoff()
    task = pickle.loads(pickle.dumps(tradeoff.form("scrambled", seed=seed)))
    X = task.pareto_set()
    assert ((X >= 0) & (X <= 1)).all()
    np.testing.assert_allclose(task.evaluate(X)[0], tradeoff.pareto_front(), rtol=1e-9)
    assert len(tradeoff.front(task.variables(X))) >= len(X) - 2


def test_sampling_about_the_centre_finds_nothing_and_gradients_find_the_front():
    def centre(task, seed):
        random = np.random.default_rng(seed)
        while True:
            spread = 10 ** random.uniform(-3, -1, (100, 1))
            task.evaluate(0.5 + spread * random.normal(size=(100, task.n_var)))

    def pays_double(task):
        task.evaluate(np.zeros((2000, task.n_var)), return_values_of=["F", "dF"])

    algorithms = {"centre": centre, "gradients": cf.studies.rivals.gradient_search}
    algorithms["double"] = pays_double
    table = cf.studies.compare_algorithms("tradeoff/german", algorithms, seeds=[0, 1], n_evals=3001)
    by_algorithm = table.groupby("algorithm")
    assert by_algorithm["hv_ratio"].max()["centre"] == 0
    assert by_algorithm["hv_ratio"].min()["gradients"] > 0.9
    assert by_algorithm["n_evals_made"].max()[["centre", "double"]].tolist() == [3001, 3000]


def test_a_point_with_gradients_costs_two_evaluations():
    def ask(task, seed):
        task.evaluate(np.zeros((3, task.n_var)), return_values_of=["dG"])
        task.evaluate(np.zeros((1, task.n_var)))

    table = cf.studies.compare_algorithms("tradeoff/pima", ask, seeds=[0], checkpoints=[3])
    assert table["n_evals_made"].tolist() == [2, 7]


def test_pymoo_runs_on_it_in_every_way():
    tradeoff = cf.get_problem("tradeoff/pima")
    front = tradeoff.solve(NSGA2(40), ("n_eval", 2000), seed=0, form="scrambled")
    result = minimize(tradeoff, NSGA2(40), ("n_eval", 2000), seed=0)
    assert 0 < tradeoff.gap(front) < 0.2
    assert 0 < tradeoff.gap(tradeoff.front(result.X)) < 0.2
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(front)).X, front.X)
    ax = cf.plots.front(front, exact=tradeoff.outer_front())
    np.testing.assert_array_equal(ax.lines[1].get_xydata(), front.F)
    with pytest.raises(ValueError, match="ranks"):
        tradeoff.form("ranks")


def test_a_point_outside_the_bounds_is_not_feasible():
    tradeoff = cf.get_problem("tradeoff/pima-bounded")
    free = tradeoff.problem.replace(bounds=None).tradeoff().pareto_set()
    outside = free[(free[:, :-1] > 0.5).any(axis=1)]
    with pytest.warns(cf.CostfrontWarning, match="empty"):
        assert tradeoff.gap(tradeoff.front(outside)) == 1
    table = cf.studies.compare_algorithms(
        tradeoff, lambda task: task.evaluate(outside), seeds=[0], form="plain"
    )
    assert table["violation"].item() > 0


@pytest.mark.parametrize("settings", [{"l1": 1.0}, {"bounds": (None, 0)}, {"bounds": (-3, -1)}])
@pytest.mark.parametrize("intercept", [False, True])
def test_it_says_so_where_no_model_beats_a_coin(settings, intercept):
    problem = cf.CosLapLRProblem(
        [[-2], [-1], [1], [2], [3]],
        [0, 0, 1, 1, 1],
        lambda_g=0,
        fit_intercept=intercept,
        **settings,
    )
    with pytest.raises(ValueError, match="coin"):
        problem.tradeoff()


def test_a_front_of_one_point():
    tradeoff = cf.CosLapLRProblem([[-1], [1]], [0, 1], lambda_h=0.1, lambda_g=0).tradeoff()
    assert tradeoff.gap(tradeoff.solve("newton")) < 1e-4


def test_scoring_takes_no_memory_for_rows_times_points():
    random = np.random.default_rng(0)
    X = random.normal(size=(20_000, 3))
    tradeoff = cf.CosLapLRProblem(X, X[:, 0] > random.normal(size=len(X)), lambda_g=0).tradeoff()
    V = random.normal(size=(300, 3))
    tracemalloc.start()
    F, _ = tradeoff.evaluate(V)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(X) * len(V) / 8
    np.testing.assert_allclose(F[-1], tradeoff.evaluate(V[-1])[0])


def test_a_stored_proof_serves_only_its_own_problem():
    stored = cf.get_problem("tradeoff/pima")
    np.testing.assert_allclose(stored.evaluate(stored.pareto_set())[0], stored.pareto_front())
    for change in ({"lambda_h": 0.01}, {"bounds": (None, 0.3)}):
        changed = cf.get_problem("tradeoff/pima", **change)
        np.testing.assert_array_equal(
            changed.outer_front(), changed.problem.tradeoff().outer_front()
        )


@given(seeds, st.sampled_from([2.0, 0.5, 0.1, 0.01]))
@settings(max_examples=40)
def test_the_capped_gap_is_never_below_the_truth(seed, cap):
    case = draw(seed, intercept=True)
    capped = case.problem.capped(cap)
    _, optimum = case.minimise(
        lambda x: case.terms(x, cp)[0], lambda x: [100 * case.terms(x, cp)[1] <= 100 * cap]
    )
    best = pickle.loads(pickle.dumps(capped)).solve("newton")
    assert best.status == "optimal"
    assert best.objective == pytest.approx(optimum, rel=1e-5, abs=1e-7)

    random = np.random.default_rng(seed)
    for size in (1e-6, 1e-2, 1.0, 100.0):
        x = capped.prox(np.asarray(best) + size * random.normal(size=capped.n_variables), 0)
        scored = case.problem.capped(cap).solve(lambda problem, x=x: x)
        objective, loss, _ = case.terms(np.asarray(scored), np)
        assert scored.violation == pytest.approx(max(case.terms(x, np)[1] - cap, 0), abs=1e-9)
        assert capped.constraint(scored) <= 0
        assert loss == pytest.approx(cap) or not scored.violation
        assert scored.objective == pytest.approx(objective)
        assert objective - best.objective - 1e-12 * objective <= scored.gap
        of_repaired = objective - optimum + 1e-5 * objective + 1e-7
        assert (
            scored.violation - 1e-6 * (1 + cap) <= scored.gap <= max(of_repaired, scored.violation)
        )
        np.testing.assert_array_equal(scored.coef, x[:-1])


@given(seeds)
@settings(max_examples=20)
def test_the_capped_oracles_match_their_definitions(seed):
    case = draw(seed, intercept=True)
    capped = case.problem.capped(0.1)
    x = capped.prox(np.random.default_rng(seed).normal(0, 0.2, capped.n_variables), 0)
    assert capped.objective(x) == pytest.approx(case.terms(x, np)[0])
    assert capped.constraint(x) == pytest.approx(case.terms(x, np)[1] - 0.1)
    smooth = lambda x: capped.value_and_gradient(x)[0]  # noqa: E731
    for value, gradient in [
        (smooth, capped.gradient),
        (capped.constraint, capped.constraint_gradient),
    ]:
        slopes = [(value(x + e) - value(x - e)) / 2e-6 for e in 1e-6 * np.eye(len(x))]
        np.testing.assert_allclose(gradient(x), slopes, atol=1e-6)
    for oracle in (capped.gradient, capped.constraint, capped.constraint_gradient):
        for n_batches in (4, 40):
            parts = [oracle(x, rows=rows) for rows in np.split(np.arange(40), n_batches)]
            np.testing.assert_allclose(np.mean(parts, axis=0), oracle(x), atol=1e-10)


@pytest.mark.parametrize("cap", [1e-12, 1e-6, 30, 1e6])
@pytest.mark.parametrize("seed", range(6))
def test_newton_solves_extreme_caps(cap, seed):
    assert draw(seed, intercept=True).problem.capped(cap).solve("newton").status == "optimal"


def test_every_kind_of_solver_takes_a_cap_in_a_study():
    def reader(problem):
        x = np.zeros(problem.n_variables)
        problem.gradient(x)
        problem.constraint(x)
        problem.constraint_gradient(x, rows=np.arange(len(problem.y) // 2))
        return x

    solvers = ["newton", "CLARABEL", "scipy:SLSQP", "scipy:trust-constr", "scipy:BFGS", reader]
    table = cf.studies.compare_solvers("capped/pima", solvers, max_passes=5000)
    table = table.set_index("solver")
    assert (table["gap"].iloc[:4] < 1e-4).all()
    assert "a cap" in table.loc["scipy:BFGS", "error"]
    assert table.loc["reader", "passes"] == pytest.approx(1.5)
    assert table.loc["reader", "violation"] == pytest.approx(COIN - 0.3)


def test_a_cap_that_may_not_be_met_is_refused():
    problem = draw(0, intercept=True).problem
    for cap in (0, -1, np.nan):
        with pytest.raises(ValueError, match="cap"):
            problem.capped(cap)
    with pytest.raises(ValueError, match="fit_intercept"):
        draw(0, intercept=False).problem.capped(0.1)


def small(scale=1.0, apart=1.5, **settings):
    y = np.arange(60) % 3 == 0
    X = np.random.default_rng(0).normal(size=(60, 3))
    X[:, 0] += apart * (y - 0.5)
    return cf.CosLapLRProblem(scale * X, y, lambda_g=0, fit_intercept=True, **settings)


def test_the_front_of_separable_unscaled_rows_reaches_both_ends():
    assert (small(1e6, apart=9.5).tradeoff().pareto_front().max(axis=0) > 0.69).all()


def test_a_nearly_straight_front_has_enough_fits():
    tradeoff = small(lambda_h=10).tradeoff()
    assert tradeoff.gap(tradeoff.solve("newton")) < 0.025


def test_a_proof_that_fails_is_not_taken_for_no_trade_off():
    with pytest.raises(ValueError, match="scale the columns"):
        small(1e16).tradeoff()


def test_a_start_outside_the_box_is_moved_into_it():
    tradeoff = small().tradeoff()
    start = np.vstack(
        [10 * np.random.default_rng(1).normal(size=(19, 4)), tradeoff.pareto_set()[9]]
    )
    assert len(tradeoff.solve(NSGA2(20, sampling=start), ("n_gen", 5), seed=0, form="scrambled"))
