"""Products with the Hessian in single precision, which read half as much memory.

They only pick a direction. Values, gradients and the gap stay in double precision, so the answer is
as accurate as without them.
"""

from typing import Any

import numpy as np
from scipy import sparse

from costfront.common.types import FloatArray
from costfront.coslap.graph.quadratic_form import MatrixTerm
from costfront.coslap.matrices import n_stored, with_entries
from costfront.coslap.objective.function import Hessian, Objective
from costfront.coslap.objective.products import Products
from costfront.coslap.solvers.newton.linear_systems import Operator

_LEAST_ENTRIES = 2**18  # A smaller matrix stays in the cache, so halving it gains nothing.
# A Hessian with a larger condition number could magnify the rounding until it swamps the step.
_MAX_CONDITION = 1e6
_RANGE = 1e8  # X's Frobenius norm must be within this factor of 1, or products could overflow.
# Each row's curvature is raised to at least this share of the greatest, since smaller ones lead to
# subnormal numbers, which are slow.
_LEAST_CURVATURE = 1e-12


class SinglePrecision:
    """Holds float32 copies of the rows and, where it is stored as a matrix, of the graph term."""

    @staticmethod
    def suits(f: Objective) -> bool:
        """Whether f is large enough to gain from float32, and well enough conditioned for it."""
        rows = f.rows
        if n_stored(rows.X) < _LEAST_ENTRIES or not 1 / _RANGE < rows.norm < _RANGE:
            return False
        # The trace bounds the greatest eigenvalue, and the ridge term the least.
        trace = f.loss.total / 4 * rows.norm**2 / rows.n + np.sum(f.quadratic.diagonal())
        return bool(trace < _MAX_CONDITION * 2 * f.quadratic.lambda_h)

    def __init__(self, f: Objective) -> None:
        X = f.rows.X
        if sparse.issparse(X):
            self.products = Products(with_entries(X, X.data.astype(np.float32)))
        else:
            self.products = Products(X.astype(np.float32))

        # The ridge term, and a graph term that is no matrix, stay in double precision.
        self.quadratic = f.quadratic
        self.graph_matrix = None
        if isinstance(f.quadratic.graph, MatrixTerm):
            self.quadratic = f.quadratic._replace(graph=None)
            # The graph term's entries could overflow float32. They are stored divided by λ_H,
            # since `suits` has bounded that ratio.
            relative_weight = f.quadratic.lambda_g / f.quadratic.lambda_h
            self.graph_matrix = (relative_weight * f.quadratic.graph.matrix).astype(np.float32)

    def product(self, hessian: Hessian) -> Operator:
        """Return a function that computes `hessian.dot` to about seven digits."""
        rows = hessian.rows
        greatest = hessian.curvatures.max() or 1.0
        curvatures = np.maximum(hessian.curvatures / greatest, _LEAST_CURVATURE).astype(np.float32)

        def dot(v: FloatArray) -> FloatArray:
            hessian.meter.read(rows.n)
            scale = max(v.max(), -v.min()) or 1.0
            unit: Any = (v / scale).astype(np.float32)
            weighted = self.products.times(unit[: rows.d])
            if rows.has_intercept:
                weighted += unit[-1]
            weighted *= curvatures

            result = np.empty(rows.n_variables)
            result[: rows.d] = self.products.transposed_times(weighted)
            result[rows.d :] = weighted.sum()
            result *= greatest * scale
            result[: rows.d] += self.quadratic.dot(v[: rows.d])
            if self.graph_matrix is not None:
                from_graph = (self.graph_matrix @ unit[: rows.d]).astype(np.float64)
                result[: rows.d] += 2 * self.quadratic.lambda_h * scale * from_graph
            return result

        return dot
