import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from sklearn.datasets import make_circles

import costfront as cf

from oracles import table

X, y, _ = table(24, 2)


def primal_plane(own, other, C, ridge):
    """Minimise over the plane and a slack per other row, with SLSQP."""
    A, B = (np.c_[rows, np.ones(len(rows))] for rows in (own, other))
    p = A.shape[1]
    Q = A.T @ A + ridge * np.eye(p)
    margins = np.c_[-B, np.eye(len(B))]
    result = minimize(
        lambda v: v[:p] @ Q @ v[:p] / 2 + C * v[p:].sum(),
        np.r_[np.zeros(p), np.ones(len(B))],
        jac=lambda v: np.r_[Q @ v[:p], np.full(len(B), C)],
        bounds=[(None, None)] * p + [(0, None)] * len(B),
        constraints={"type": "ineq", "fun": lambda v: margins @ v - 1, "jac": lambda v: margins},
        method="SLSQP",
        options={"ftol": 1e-14, "maxiter": 1000},
    )
    return result.x[:p]


@pytest.mark.parametrize(("solver", "options"), [("CLARABEL", {}), ("SCS", {"eps": 1e-9})])
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_planes_and_scores_match_the_primal_problems(kernel, solver, options):
    model = cf.TwinSVM(
        kernel=kernel, C=0.5, ridge=0.1, gamma=0.7, solver=solver, solver_options=options
    )
    model.fit(X, y)
    K = np.exp(-0.7 * ((X[:, None] - X) ** 2).sum(axis=2))
    features, metric = (X - X.mean(axis=0), np.eye(2)) if kernel == "linear" else (K, K)
    planes = [primal_plane(features[y == k], features[y != k], 0.5, 0.1) for k in (0, 1)]
    assert_allclose(model.coef_, np.array(planes)[:, :-1], atol=1e-4)
    far = [abs(features @ z[:-1] + z[-1]) / np.sqrt(z[:-1] @ metric @ z[:-1]) for z in planes]
    assert_allclose(model.decision_function(X), far[0] - far[1], atol=1e-3)


def test_the_kernel_separates_circles():
    rows, labels = make_circles(120, noise=0.05, factor=0.5, random_state=0)
    assert cf.TwinSVM(kernel="rbf").fit(rows[:60], labels[:60]).score(rows[60:], labels[60:]) > 0.95


def test_too_many_rows_for_the_kernel_are_refused():
    with pytest.raises(cf.TooLargeError, match="5,000"):
        cf.TwinSVM(kernel="rbf").fit(*table(5001)[:2])


def test_a_flat_plane_warns_and_leaves_no_solver_noise_in_the_scores():
    rows, labels = table(80)[0], np.arange(80) < 6
    with pytest.warns(UserWarning, match="True got no plane"):
        scores = [
            cf.TwinSVM(C=10, **how).fit(rows, labels).decision_function(rows)
            for how in ({}, {"solver": "SCS", "solver_options": {"eps": 1e-10}})
        ]
    assert_allclose(*scores, atol=1e-3)


def test_the_kernel_is_the_same_far_from_the_origin():
    near = cf.TwinSVM(kernel="rbf").fit(X, y).decision_function(X)
    far = cf.TwinSVM(kernel="rbf").fit(X + 1e8, y).decision_function(X + 1e8)
    assert_allclose(far, near, atol=1e-4)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("shift", [1000, [2000, 0], [-1e6, 3]])
def test_no_shift_changes_the_scores(kernel, shift):
    expected = cf.TwinSVM(kernel=kernel, C=0.1).fit(X, y).decision_function(X)
    shifted = np.add(X, shift)
    found = cf.TwinSVM(kernel=kernel, C=0.1).fit(shifted, y).decision_function(shifted)
    assert_allclose(found, expected, atol=1e-6)


def test_a_wild_row_does_not_set_the_width_of_the_kernel():
    model = cf.TwinSVM(kernel="rbf", C=0.1).fit(np.vstack([X, [99999999, 0]]), np.r_[y, 0])
    assert model.gamma_ == pytest.approx(1 / X.var(axis=0).sum())
