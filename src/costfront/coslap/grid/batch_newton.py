"""Newton's method on many penalties at once, for one set of rows.

A batch is a matrix W with a fit w in each row. Each fit minimises the same loss plus ½wᵀPw,
with a matrix P of its own.
"""

from dataclasses import replace

import numpy as np

from costfront.common.types import BoolArray, FloatArray, IntArray
from costfront.coslap.graph.quadratic_form import MatrixTerm
from costfront.coslap.objective import loss
from costfront.coslap.objective.certificate import duality_gap, rounding
from costfront.coslap.objective.function import Objective
from costfront.coslap.objective.penalty import Quadratic
from costfront.coslap.solvers.newton.iteration import minimise

_MAX_VARIABLES = 100  # in a batch's fits
_MAX_TABLE = 2**24  # numbers in the table of outer products
_CACHE_BLOCK = 2**16  # margins of a batch that stay in the cache
_MAX_STEPS = 10
_TOLERANCE = 1e-9  # on the last step's squared length in the Hessian's norm
_SHORT = 1e-2  # If no margin moves by more than this, the Hessian stays the same within 1%.
_MOST_GAP = 1e-9  # relative to the objective, for a fit to count as converged


def path_solver(f: Objective) -> "PathSolver":
    """The quickest solver for this loss: in batches, wherever their table is small enough."""
    p = f.rows.n_variables
    table_size = f.rows.n * p * (p + 1) // 2
    if p <= _MAX_VARIABLES and table_size <= _MAX_TABLE:
        return BatchPathSolver(f)
    return PathSolver(f)


class PathSolver:
    """Fits of one loss along λ_G, one at a time, each warm-started from the last."""

    batch_size = 1

    def __init__(self, f: Objective) -> None:
        self.f = f

    def fit(self, quadratic: Quadratic, start: FloatArray | None) -> FloatArray:
        """One fit, with a line search. Unless it proves optimal, it is redone from scratch."""
        f = replace(self.f, quadratic=quadratic)
        w = minimise(f, start).x
        if start is None:
            return w
        point = f.point(w)
        if duality_gap(f, point) + rounding(f, point) <= _MOST_GAP * point.value:
            return w
        return minimise(f).x

    def paths(
        self, starts: FloatArray, lambda_h: FloatArray, graphs: FloatArray, lambda_g: FloatArray
    ) -> FloatArray:
        """From a batch's fits at λ_G = 0, those at each rising λ_G: shape (λ_G, batch, p)."""
        fits = np.empty((len(lambda_g), *starts.shape))
        for i, w in enumerate(starts):
            for stop, strength in enumerate(lambda_g):
                w = self.fit(Quadratic(lambda_h[i], strength, MatrixTerm(graphs[i])), w)
                fits[stop, i] = w
        return fits


class BatchPathSolver(PathSolver):
    """Full Newton steps for a whole batch. Only the fits that they leave unsettled go one by one.

    With every uᵢaᵢaᵢᵀ tabulated, for the rows aᵢ and their weights uᵢ, all of a batch's Hessians
    are one matrix product.
    """

    def __init__(self, f: Objective) -> None:
        super().__init__(f)
        n = f.rows.n
        p = f.rows.n_variables
        self.batch_size = max(_CACHE_BLOCK // n, p)
        self.start_value = f.at(f.start()).value

        ones = np.ones((p - f.rows.d, n))  # for the intercept, if there is one
        self.design = (
            np.vstack([np.asarray(f.rows.X).T, ones]) * f.loss.signs
        )  # W @ design are the margins
        self.weighted_design = self.design * f.loss.weights
        self.longest_row = np.linalg.norm(self.design, axis=0).max()

        # The table holds the upper triangle alone. A Hessian's entry (j, k) is in row place[j, k].
        j, k = np.triu_indices(p)
        self.outer_products = self.weighted_design[j] * self.design[k]
        self.place = np.empty((p, p), dtype=np.intp)
        self.place[j, k] = np.arange(len(j))
        self.place[k, j] = np.arange(len(j))

    def paths(
        self, starts: FloatArray, lambda_h: FloatArray, graphs: FloatArray, lambda_g: FloatArray
    ) -> FloatArray:
        W = starts.copy()
        _, hessians = self._derivatives(W)
        last_P = self._penalties(lambda_h, np.zeros_like(graphs))
        fits = np.empty((len(lambda_g), *W.shape))
        for stop, strength in enumerate(lambda_g):
            P = self._penalties(lambda_h, strength * graphs)
            last_W = W.copy()
            unsure = self._advance(W, hessians, last_P, P)
            converged = self._converged(W[unsure], P[unsure], lambda_h[unsure])
            for i in unsure[~converged]:
                W[i] = self.fit(Quadratic(lambda_h[i], strength, MatrixTerm(graphs[i])), last_W[i])
                _, hessians[[i]] = self._derivatives(W[[i]])
            fits[stop] = W
            last_P = P
        return fits

    def _penalties(self, lambda_h: FloatArray, graph_terms: FloatArray) -> FloatArray:
        """P = 2(λ_H I + λ_G XᵀLX) for each λ_H and λ_G XᵀLX. The intercept is not penalised."""
        p = self.f.rows.n_variables
        d = self.f.rows.d
        P = np.zeros((len(lambda_h), p, p))
        P[:, :d, :d] = 2 * graph_terms
        P[:, range(d), range(d)] += 2 * lambda_h[:, None]
        return P

    def _advance(
        self, W: FloatArray, hessians: FloatArray, last_P: FloatArray, P: FloatArray
    ) -> IntArray:
        """Take full Newton steps while they shrink. Return the fits that need a check.

        W and the loss's Hessians are updated in place.
        """
        # W was optimal under the last penalty, so the first step needs no pass over the rows.
        gradient = _times(P - last_P, W)
        active = np.arange(len(W))
        last_decrement = np.full(len(W), np.inf)
        settled = np.zeros(len(W), dtype=bool)
        for _ in range(_MAX_STEPS):
            try:
                step = np.linalg.solve(hessians[active] + P[active], gradient[..., None])[..., 0]
            except np.linalg.LinAlgError:
                break
            decrement = np.einsum("bi,bi->b", gradient, step)
            converging = (decrement >= 0) & (decrement < last_decrement)
            W[active[converging]] -= step[converging]

            unfinished = converging & (decrement > _TOLERANCE * self.start_value)
            # Near a singular Hessian a step can be short in its norm and still move margins far.
            short = self.longest_row * np.linalg.norm(step, axis=1) <= _SHORT
            settled[active] = converging & ~unfinished & short
            active = active[unfinished]
            last_decrement = decrement[unfinished]
            if not active.size:
                break
            gradient, hessians[active] = self._derivatives(W[active])
            gradient += _times(P[active], W[active])
        return np.flatnonzero(~settled)

    def _converged(self, W: FloatArray, P: FloatArray, lambda_h: FloatArray) -> BoolArray:
        """Which fits have a small gradient g. At a curvature of 2λ, the gap is ‖g‖²/4λ at most."""
        alpha = loss.slope(W @ self.design)
        gradient = _times(P, W) - alpha @ self.weighted_design.T
        floor = alpha @ self.f.loss.weights  # a lower bound on the objective: log(1 + e⁻ᵐ) ≥ α
        squared_norm = np.einsum("bi,bi->b", gradient, gradient)
        return squared_norm <= 4 * np.minimum(lambda_h, 1) * _MOST_GAP * floor

    def _derivatives(self, W: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The loss's gradient and Hessian at each row of W."""
        alpha = loss.slope(W @ self.design)
        gradients = -(alpha @ self.weighted_design.T)
        triangles = loss.curvature(alpha) @ self.outer_products.T
        return gradients, triangles[:, self.place]


def _times(P: FloatArray, W: FloatArray) -> FloatArray:
    """Pw for each fit of a batch."""
    return np.einsum("bij,bj->bi", P, W)
