"""Products with the Hessian in single precision, which read half as much memory.

They only pick a direction. Values, gradients and the gap stay in double precision, so the answer is
as accurate as without them.
"""

import numpy as np
from scipy import sparse

from costfront.common.types import FloatArray, Matrix
from costfront.coslap.graph.quadratic_form import MatrixTerm
from costfront.coslap.matrices import n_stored
from costfront.coslap.objective.function import Hessian, Objective
from costfront.coslap.solvers.newton.linear_systems import Operator
from costfront.coslap.solvers.newton.threads import each, halves

_LEAST_ENTRIES = 2**18  # Fewer stay in the cache anyway.
_MAX_CONDITION = 1e6  # times single precision's rounding, this is still well below 1
_RANGE = 1e8  # of the rows' norm and its inverse, so that nothing overflows or underflows
_LEAST_CURVATURE = 1e-12  # of the greatest. Smaller ones would make slow subnormal numbers.


class SinglePrecision:
    """A copy of the rows, and of the graph term where that is a matrix."""

    @staticmethod
    def suits(f: Objective) -> bool:
        rows = f.rows
        if n_stored(rows.X) < _LEAST_ENTRIES or not 1 / _RANGE < rows.norm < _RANGE:
            return False
        # The trace bounds the greatest eigenvalue, and the ridge term the least.
        trace = f.loss.total / 4 * rows.norm**2 / rows.n + np.sum(f.quadratic.diagonal())
        return bool(trace < _MAX_CONDITION * 2 * f.quadratic.lambda_h)

    def __init__(self, f: Objective) -> None:
        X = f.rows.X
        if sparse.issparse(X):  # `astype` would copy the indices too
            X = type(X)((X.data.astype(np.float32), X.indices, X.indptr), shape=X.shape)
        else:
            X = X.astype(np.float32)
        self.blocks = [(place, block, block.T) for place, block in halves(X)]

        # The rest of P stays in double precision.
        self.quadratic = f.quadratic
        self.graph_matrix = None
        if isinstance(f.quadratic.graph, MatrixTerm):
            self.quadratic = f.quadratic._replace(graph=None)
            # G may have any size, but `suits` has bounded it in these units.
            relative_weight = f.quadratic.lambda_g / f.quadratic.lambda_h
            self.graph_matrix = (relative_weight * f.quadratic.graph.matrix).astype(np.float32)

    def product(self, hessian: Hessian) -> Operator:
        """What `hessian.dot` is, to about seven digits."""
        rows = hessian.rows
        greatest = hessian.curvatures.max() or 1.0
        curvatures = np.maximum(hessian.curvatures / greatest, _LEAST_CURVATURE).astype(np.float32)

        def dot(v: FloatArray) -> FloatArray:
            hessian.meter.read(rows.n)
            size = max(v.max(), -v.min()) or 1.0
            unit = (v / size).astype(np.float32)

            def through(block: tuple[slice, Matrix, Matrix]) -> tuple[FloatArray, float]:
                place, X, transposed = block
                residuals = X @ unit[: rows.d]
                if rows.has_intercept:
                    residuals += unit[-1]
                residuals *= curvatures[place]
                return transposed @ residuals, residuals.sum()

            product_ = np.zeros(rows.n_variables)
            for of_coef, of_intercept in each(through, self.blocks):
                product_[: rows.d] += of_coef
                product_[rows.d :] += of_intercept
            product_ *= greatest * size
            product_[: rows.d] += self.quadratic.dot(v[: rows.d])
            if self.graph_matrix is not None:
                from_graph = (self.graph_matrix @ unit[: rows.d]).astype(np.float64)
                product_[: rows.d] += 2 * self.quadratic.lambda_h * size * from_graph
            return product_

        return dot
