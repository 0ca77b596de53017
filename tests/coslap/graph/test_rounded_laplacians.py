"""A Laplacian that rounding has left indefinite still gives a convex problem and a true gap."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse.csgraph import laplacian
from sklearn.datasets import make_blobs
from sklearn.neighbors import kneighbors_graph

import costfront as cf


@settings(max_examples=15)
@given(
    seed=st.integers(0, 100),
    dtype=st.sampled_from(["float32", "float64"]),
    normed=st.booleans(),
    lambda_g=st.sampled_from([1.0, 100, 1e4]),
    as_given=st.sampled_from([np.asarray, sparse.csr_array]),
    n_empty=st.sampled_from([0, 0, 6000]),
)
@example(seed=9, dtype="float32", normed=True, lambda_g=100, as_given=np.asarray, n_empty=0)
def test_no_point_lies_below_the_proven_bound(seed, dtype, normed, lambda_g, as_given, n_empty):
    points, blob = make_blobs(120, centers=4, cluster_std=0.5, random_state=seed)
    links = kneighbors_graph(points, 7)
    L = laplacian(links.maximum(links.T).toarray(), normed=normed)
    X = np.linalg.eigh(L)[1][:, :8] * np.sqrt(120)
    if n_empty:  # so wide that XᵀLX is never formed
        X = sparse.hstack([X, sparse.csr_array((120, n_empty))], format="csr")
    problem = cf.CosLapLRProblem(
        X, blob % 2, laplacian=as_given(L.astype(dtype)), lambda_g=lambda_g
    )

    solutions = [problem.solve(solver) for solver in ("newton", "scipy:L-BFGS-B")]
    first, second = map(np.asarray, solutions)
    others = [second + share * (first - second) for share in (-1, 0.5, 2)] + [1.001 * first]
    least = min(problem.objective(x) for x in [first, second, *others])
    for solution in solutions:
        assert solution.objective - solution.gap <= least + 1e-12


def test_a_matrix_that_is_truly_indefinite_is_refused():
    X = np.random.default_rng(0).normal(size=(20, 3))
    with pytest.raises(ValueError, match="laplacian"):
        cf.CosLapLRProblem(
            X, np.arange(20) % 2, laplacian=np.ones((20, 20)) - 20 * np.eye(20)
        ).solve("newton")
