"""The graph term as a sum of squares, for cvxpy and for other programs."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from costfront.common.types import Matrix
from costfront.coslap.graph.quadratic_form import GraphTerm, MatrixTerm, ProductTerm
from costfront.coslap.matrices import psd_factor

_SHIFT = 1e-13  # of a diagonal entry: enough to factor a singular L, and near its rounding


def graph_factor(graph: GraphTerm) -> Matrix:
    """R with RᵀR = XᵀLX."""
    if isinstance(graph, MatrixTerm):
        return psd_factor(graph.matrix)
    factor = laplacian_factor(graph) @ graph.nodes
    return factor if isinstance(factor, np.ndarray) else sparse.csr_array(factor)


def laplacian_factor(graph: ProductTerm) -> sparse.csr_array:
    """A sparse R with RᵀR = L: the weighted incidence matrix, wherever L has one."""
    n = graph.nodes.shape[0]
    rest = np.zeros(n) if graph.rest is None else graph.rest
    if graph.weights.min(initial=0) < 0 or rest.min() < 0:  # normalised or iterated
        return _cholesky_factor(graph.laplacian)
    identity = sparse.eye_array(n, format="csr")
    uneven = np.flatnonzero(rest)
    incidence = sparse.vstack([identity[graph.first] - identity[graph.second], identity[uneven]])
    if not incidence.shape[0]:  # cvxpy takes no empty matrix
        return sparse.csr_array((1, n))
    roots = np.sqrt(np.concatenate([graph.weights, rest[uneven]]))
    return sparse.csr_array(sparse.diags_array(roots) @ incidence)


def _cholesky_factor(L: sparse.csr_array) -> sparse.csr_array:
    """R with RᵀR = L. A symmetric matrix factors as UᵀD⁻¹U, where D is the diagonal of U."""
    diagonal = L.diagonal()
    is_linked = diagonal > 0
    # A node without edges needs a pivot too. Its column is dropped again below.
    shifted = sparse.csc_array(L + sparse.diags_array(np.where(is_linked, _SHIFT * diagonal, 1)))
    lu = splu(shifted, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    pivots = lu.U.diagonal()
    kept = np.flatnonzero(pivots > 0)  # The others are zeros that rounding made negative.
    R = sparse.diags_array(pivots[kept] ** -0.5) @ sparse.csr_array(lu.U)[kept]
    return sparse.csr_array(R[:, lu.perm_c] @ sparse.diags_array(is_linked.astype(float)))
