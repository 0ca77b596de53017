"""Newton's method on many penalties at once, for one set of rows."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from costfront._typing import BoolArray, FloatArray, IntArray
from costfront.coslap.graph.quadratic_form import MatrixTerm
from costfront.coslap.objective import loss
from costfront.coslap.objective.certificate import duality_gap, rounding
from costfront.coslap.objective.function import Objective
from costfront.coslap.objective.penalty import Quadratic
from costfront.coslap.solvers.newton.iteration import newton

_MAX_TABLE = 2**24  # numbers in the table of outer products
_MAX_STEPS = 10
_TOLERANCE = 1e-9  # on the last step's squared length in the Hessian's norm
_SHORT = 1e-2  # a change of the margins over which the Hessian stays the same within 1%
_MOST_GAP = 1e-9  # relative to the objective, for a fit to count as converged


class PathSolver:
    """Fits of one loss along λ_G, each warm-started from the last."""

    def __init__(self, f: Objective) -> None:
        self.f = f
        p, n = f.rows.n_variables, f.rows.n
        self.batched = p <= 100 and n * p * (p + 1) // 2 <= _MAX_TABLE
        # Batches are sized for the cache.
        self.batch_size = max(2**16 // n, p) if self.batched else 1
        if self.batched:
            first, second = np.triu_indices(p)
            self.place = np.empty((p, p), dtype=np.intp)
            self.place[first, second] = self.place[second, first] = range(len(first))
            # With every uᵢaᵢaᵢᵀ tabulated, all of a batch's Hessians are one matrix product.
            self.design = np.vstack([f.rows.X.T, np.ones((p - f.rows.d, n))]) * f.loss.signs
            self.pulls = self.design * f.loss.weights
            self.outer = self.pulls[first] * self.design[second]
            self.scale = f.at(f.start()).value
            self.longest_row = np.linalg.norm(self.design, axis=0).max()

    def penalty(self, lambda_h: FloatArray, graph_term: FloatArray) -> FloatArray:
        """P for each λ_H and λ_G XᵀLX."""
        p, d = self.f.rows.n_variables, graph_term.shape[-1]
        P = np.zeros((len(lambda_h), p, p))
        P[:, :d, :d] = 2 * graph_term
        P[:, range(d), range(d)] += 2 * lambda_h[:, None]
        return P

    def one(self, quadratic: Quadratic, start: FloatArray | None) -> FloatArray:
        """One fit, with a line search. Unless it proves optimal, it is redone as a separate fit."""
        f = replace(self.f, quadratic=quadratic)
        w = newton(f, start).x
        point = f.point(w)
        proven = duality_gap(f, point) + rounding(f, point) <= _MOST_GAP * point.value
        return w if proven or start is None else newton(f).x

    def paths(
        self, starts: FloatArray, lambda_h: FloatArray, graphs: FloatArray, lambda_g: FloatArray
    ) -> FloatArray:
        """From a batch's fits at λ_G = 0, those at each rising λ_G: shape (λ_G, batch, p)."""
        W, before = starts.copy(), self.penalty(lambda_h, 0 * graphs)
        curvature = self._derivatives(W)[1] if self.batched else before
        fits = np.empty((len(lambda_g), *W.shape))
        for stop, strength in enumerate(lambda_g):
            P = self.penalty(lambda_h, strength * graphs)
            last = W.copy()
            hard: Iterable[int] = range(len(W))
            if self.batched:
                unsure = self._advance(W, curvature, before, P)
                hard = unsure[self._unconverged(W[unsure], P[unsure], lambda_h[unsure])]
            for k in hard:
                W[k] = self.one(Quadratic(lambda_h[k], strength, MatrixTerm(graphs[k])), last[k])
                if self.batched:
                    curvature[k] = self._derivatives(W[k : k + 1])[1][0]
            fits[stop], before = W, P
        return fits

    def _advance(
        self, W: FloatArray, curvature: FloatArray, before: FloatArray, P: FloatArray
    ) -> IntArray:
        """Take full Newton steps in place while they shrink. Return the fits that need a check.

        Near a singular Hessian a step can be short in its norm and still move the margins far.
        """
        # W was optimal under the last penalty, so the first step needs no pass over the rows.
        gradient = np.einsum("bij,bj->bi", P - before, W)
        active, previous = np.arange(len(W)), np.full(len(W), np.inf)
        settled = np.zeros(len(W), dtype=bool)
        for _ in range(_MAX_STEPS):
            try:
                step = np.linalg.solve(curvature[active] + P[active], gradient[..., None])[..., 0]
            except np.linalg.LinAlgError:
                break
            decrement = np.einsum("bi,bi->b", gradient, step)
            converging = (decrement >= 0) & (decrement < previous)
            W[active[converging]] -= step[converging]
            going = converging & (decrement > _TOLERANCE * self.scale)
            short = self.longest_row * np.linalg.norm(step, axis=1) <= _SHORT
            settled[active] = converging & ~going & short
            active, previous = active[going], decrement[going]
            if not active.size:
                break
            gradient, curvature[active] = self._derivatives(W[active])
            gradient += np.einsum("bij,bj->bi", P[active], W[active])
        return np.flatnonzero(~settled)

    def _unconverged(self, W: FloatArray, P: FloatArray, lambda_h: FloatArray) -> BoolArray:
        """Which fits have too large a gradient."""
        alpha, push = loss.slope(W @ self.design), np.einsum("bij,bj->bi", P, W)
        gradient = push - alpha @ self.pulls.T
        floor = alpha @ self.f.loss.weights  # of the objective, since log(1 + e⁻ᵐ) ≥ α
        size = np.einsum("bi,bi->b", gradient, gradient)
        return ~(size <= 4 * np.minimum(lambda_h, 1) * _MOST_GAP * floor)

    def _derivatives(self, W: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The loss's gradient and Hessian at each row of W."""
        alpha = loss.slope(W @ self.design)
        return -(alpha @ self.pulls.T), (loss.curvature(alpha) @ self.outer.T)[:, self.place]
