"""The oracles for mini-batches and for each variable, and what the capped problem adds."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.io import loadmat
from scipy.optimize import approx_fprime, minimize_scalar

import costfront as cf

N = 24


def draw(seed, is_capped):
    random = np.random.default_rng(seed)
    X = random.normal(size=(N, 3)) + random.choice([0, 9])
    problem = cf.CosLapLRProblem(
        sparse.csr_array(X) if random.random() < 0.5 else X,
        np.arange(N) % 3 == 0,
        sample_weight=random.uniform(0.5, 2, N),
        lambda_h=0.05,
        lambda_g=random.choice([0, 0.02]),
        l1=0.01,
        bounds=(-0.4, None),
        fit_intercept=is_capped or bool(random.integers(2)),
    )
    return problem.capped(0.3) if is_capped else problem, random


cases = given(st.integers(0, 10**6), st.booleans())


@settings(max_examples=30)
@cases
def test_batch_oracles_match_finite_differences_and_average_to_the_full_ones(seed, is_capped):
    problem, random = draw(seed, is_capped)
    x, v = random.normal(0, 0.1, (2, problem.n_variables))
    batches = random.permutation(N).reshape(random.choice([2, 6, N]), -1)

    def oracles(rows):
        value, gradient = problem.value_and_gradient(x, rows=rows)
        return value, gradient, problem.hessian(x, rows=rows), problem.hvp(x, v, rows=rows)

    of_batches = list(map(oracles, batches))
    for parts, whole in zip(zip(*of_batches, strict=True), oracles(None), strict=True):
        assert_allclose(np.mean(parts, axis=0), whole, atol=1e-10)

    rows = batches[0]
    _, gradient, hessian, product = of_batches[0]
    slopes = approx_fprime(x, lambda x: problem.value_and_gradient(x, rows=rows)[0])
    assert_allclose(gradient, slopes, atol=1e-4)
    assert_allclose(hessian, approx_fprime(x, lambda x: problem.gradient(x, rows=rows)), atol=1e-3)
    assert_allclose(product, hessian @ v, atol=1e-10)


@settings(max_examples=20)
@cases
def test_each_rows_constant_bounds_its_hessian_where_that_is_greatest(seed, is_capped):
    problem, _ = draw(seed, is_capped)
    zero = np.zeros(problem.n_variables)
    greatest = [np.linalg.eigvalsh(problem.hessian(zero, rows=[i]))[-1] for i in range(N)]
    assert (problem.row_lipschitz >= np.array(greatest) * (1 - 1e-12)).all()
    assert (problem.row_lipschitz <= 2 * np.array(greatest)).all()


def test_a_batch_that_is_written_to_again_is_read_again():
    problem, _ = draw(0, False)
    x = np.ones(problem.n_variables)
    batch = np.array([0, 1])
    problem.hessian(x, rows=batch)
    batch[:] = 2, 3
    assert_allclose(problem.hessian(x, rows=batch), draw(0, False)[0].hessian(x, rows=[2, 3]))


@pytest.mark.parametrize("is_capped", [False, True])
def test_each_oracle_is_charged_for_the_rows_that_it_reads(is_capped):
    def solver(problem, callback):
        x = np.zeros(problem.n_variables)
        for work in (
            lambda: problem.value_and_gradient(x, rows=slice(6)),
            lambda: problem.hessian(x, rows=slice(12)),
            lambda: [problem.hvp(x, x + 1, rows=slice(3)) for _ in range(2)],
            lambda: (problem.row_lipschitz, problem.row_lipschitz, problem.prox(x, x + 1)),
        ):
            work()
            callback(x)
        return x

    table = cf.studies.compare_solvers(draw(1, is_capped)[0], solver, trace=True)
    assert table["passes"].tolist() == [0.25, 0.75, 1, 2]
    assert set(table["pass_count"]) == {"counted"}


def test_prox_takes_a_step_for_each_variable():
    problem, _ = draw(1, True)
    x = np.array([0.5, -0.9, 0.01, 3])
    steps = np.array([2.0, 1.0, 5.0, 7.0])
    weight = problem.l1 / problem.mean_cost
    for k in range(3):
        best = minimize_scalar(
            lambda z, k=k: weight * abs(z) + (z - x[k]) ** 2 / (2 * steps[k]), bounds=(-0.4, 9)
        )
        assert problem.prox(x, steps)[k] == pytest.approx(best.x, abs=1e-4)
    assert problem.prox(x, steps)[3] == 3
    for bad in ([1, 1], -steps, steps * np.nan):
        with pytest.raises(ValueError, match="one for each"):
            problem.prox(x, bad)


@pytest.mark.parametrize("solver", ["newton", "CLARABEL"])
def test_the_multiplier_is_cvxpys_dual_value_and_the_slope_of_the_optimum(solver):
    capped, _ = draw(2, True)
    posed = capped.to_cvxpy(reduction="sum")
    posed.solve("CLARABEL")
    multiplier = capped.solve(solver).multiplier
    assert multiplier == pytest.approx(posed.constraints[0].dual_value, rel=1e-3)
    low, high = (capped.problem.capped(cap).solve("newton").objective for cap in (0.3001, 0.2999))
    assert multiplier == pytest.approx((high - low) / 0.0002, rel=1e-4)
    assert capped.problem.solve("newton").multiplier is None


def test_an_exported_capped_problem_is_what_its_formula_says(tmp_path):
    capped, random = draw(3, True)
    capped.export(tmp_path / "capped.mat")
    fields = loadmat(tmp_path / "capped.mat", squeeze_me=True)
    beta = random.uniform(-0.3, 0.3, 3)
    losses = np.log1p(np.exp(-fields["y"] * (fields["X"] @ beta + 0.2)))
    penalties = fields["lambda_h"] * beta @ beta + fields["l1"] * np.abs(beta).sum()
    penalties += fields["lambda_g"] * np.sum((fields["graph_factor"] @ beta) ** 2)
    assert np.mean(fields["costs"] * losses) + penalties == pytest.approx(
        capped.objective(beta, 0.2)
    )
    excess = np.mean(fields["cap_costs"] * losses) - fields["cap"]
    assert excess == pytest.approx(capped.constraint(beta, 0.2))
    assert fields["lower"].tolist() == capped.bounds[0].tolist() == [-0.4] * 3


@pytest.mark.parametrize("seed", [140, 215, 445, 711])
def test_newton_ends_on_the_cap_where_rough_fits_mislead_it(seed):
    random = np.random.default_rng(seed)
    n = random.integers(4, 14)
    d = random.integers(1, 4)
    problem = cf.CosLapLRProblem(
        random.normal(size=(n, d)) * 10 ** random.uniform(-2, 3, d),
        np.r_[0, 1, random.integers(2, size=n - 2)],
        sample_weight=10 ** random.uniform(-2, 2, n),
        lambda_g=0,
        lambda_h=10 ** random.uniform(-6, 0),
        fit_intercept=True,
        l1=random.choice([0, 0, 0.01]),
        phi=random.uniform(0.05, 0.95),
        bounds=[None, None, (0.1, None), (-1, 1)][random.integers(4)],
    )
    assert problem.capped(random.choice([2.0, 5.0, 0.1, 20.0])).solve("newton").status == "optimal"


def test_a_tiny_front_is_proven_or_refused_with_how_far_the_proof_got(monkeypatch):
    problem = cf.get_problem("tradeoff/breast-cancer").problem.replace(lambda_g=0)
    zeroing = np.abs(problem.gradient(np.zeros(31))[:-1]).max()
    problem = problem.replace(l1=0.997 * zeroing, lambda_h=0)
    tradeoff = problem.tradeoff()
    assert tradeoff.gap(tradeoff.solve("newton")) < 0.021

    monkeypatch.setattr("costfront.coslap.classwise.sandwich._WIDEST_GAP", 1e-9)
    with pytest.raises(ValueError, match=r"still leaves \d+\.\d+% of its area"):
        problem.tradeoff()
