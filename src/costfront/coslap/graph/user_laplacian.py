"""A Laplacian that the user gives: its checks, and its XᵀLX."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import eigsh

from costfront.common.tables import check_numbers
from costfront.common.types import Features, FloatArray, Matrix
from costfront.coslap.graph.quadratic_form import GraphTerm, MatrixTerm, ProductTerm

_MAX_DENSE_NODES = 1000  # for finding all of L's eigenvalues
_ENTRY_ROUNDING = 2  # in units of ε: an entry of a normalised L is rounded about four times
_ABOVE_ROUNDING = 100  # how far the tolerance stays above the rounding of a column's terms


def given_term(nodes: Matrix, laplacian: Features | None) -> GraphTerm:
    """XᵀLX for the user's own L, which may be normalised."""
    L, precision = _check_laplacian(laplacian, nodes.shape[0])
    upper = sparse.triu(L, k=1, format="coo")
    weights = -upper.data

    # The row sums of D - W are rounding, and are dropped. In an iterated L, the entries that
    # cancel can be far larger than the diagonal.
    row_sums = L.sum(axis=1)
    rounding = 4 * precision * np.diff(L.indptr) * abs(L).sum(axis=1)
    row_sums[np.abs(row_sums) <= rounding] = 0
    rest = row_sums if row_sums.any() else None
    term = ProductTerm(nodes, upper.row, upper.col, weights, rest).compact()

    # A dominant diagonal proves L semidefinite, which spares the eigenvalue.
    is_dominant = weights.min(initial=0) >= 0 and row_sums.min() >= 0
    if is_dominant:
        return term
    tolerance = np.sqrt(precision)
    uncancelled = ProductTerm(nodes, upper.row, upper.col, np.abs(weights), np.abs(row_sums))
    if isinstance(term, MatrixTerm):
        # A column whose terms cancel is scaled by a floor, or its rounding would become 1.
        floor = _ABOVE_ROUNDING * tolerance * uncancelled.diagonal
        return _semidefinite_matrix(term, np.maximum(np.abs(term.diagonal), floor), tolerance)
    return _semidefinite_product(term, precision, tolerance)


def _check_least(eigenvalue: float, tolerance: float) -> None:
    if eigenvalue < -tolerance:
        raise ValueError(
            "laplacian is not positive semidefinite, so the problem would not be convex. "
            "Pass L = D - W with weights W >= 0."
        )


def _semidefinite_matrix(term: MatrixTerm, sizes: FloatArray, tolerance: float) -> MatrixTerm:
    """XᵀLX without the negative eigenvalues that L's rounding gave it, which void every proof."""
    values, vectors = np.linalg.eigh(_scaled(term.matrix, sizes))
    _check_least(values[0], tolerance)
    if values[0] >= 0:
        return term
    factor = np.sqrt(values.clip(0))[:, None] * vectors.T * np.sqrt(sizes)
    return MatrixTerm(factor.T @ factor)


def _semidefinite_product(term: ProductTerm, precision: float, tolerance: float) -> ProductTerm:
    """Raise L's diagonal just enough to be semidefinite, where XᵀLX is too large to form."""
    L = term.laplacian
    degrees = np.abs(L.diagonal())
    least = _least_eigenvalue(_scaled(L, degrees))
    _check_least(least, tolerance)

    # For many nodes that eigenvalue is rough. But by Gershgorin's theorem, rounding the entries of
    # a semidefinite matrix takes off no more than the rounding of each row's absolute sum.
    raised = max(-least, 0) * degrees + _ENTRY_ROUNDING * precision * abs(L).sum(axis=1)
    rest = raised if term.rest is None else term.rest + raised
    return ProductTerm(term.nodes, term.first, term.second, term.weights, rest)


def _least_eigenvalue(L: sparse.csr_array) -> float:
    n = L.shape[0]
    if n <= _MAX_DENSE_NODES:
        return float(np.linalg.eigvalsh(L.toarray())[0])
    # A Laplacian's least eigenvalues crowd at 0. The shift makes the tolerance an absolute one.
    shifted = L + sparse.eye_array(n)
    start = np.random.default_rng(0).normal(size=n)
    values, _ = eigsh(shifted, 1, which="SA", v0=start, tol=1e-4)
    return float(values[0] - 1)


def _scaled(matrix: Matrix, sizes: FloatArray) -> Any:
    scale = np.sqrt(sizes)
    inverse = sparse.diags_array(1 / np.where(scale > 0, scale, 1))
    return inverse @ matrix @ inverse


def _check_laplacian(laplacian: Any, n: int) -> tuple[sparse.csr_array, float]:
    """A copy in double precision, and the ε of the precision in which L was given."""
    check_numbers(laplacian, "laplacian")
    shape = np.shape(laplacian)
    if shape != (n, n):
        raise ValueError(
            f"laplacian has shape {shape}, but must be square, ({n}, {n}): "
            "a row for each labeled row, then one for each unlabeled row."
        )

    L = sparse.csr_array(laplacian)
    given_type = L.dtype if L.dtype.kind == "f" else np.float64
    precision = float(np.finfo(given_type).eps)
    L = L.astype(np.float64, copy=True)
    if not np.isfinite(L.data).all():
        raise ValueError("laplacian holds NaN or infinite entries. Give it finite weights.")

    largest = np.abs(L.data).max(initial=0)
    asymmetry = np.abs((L - L.T).data).max(initial=0)
    if asymmetry > 100 * precision * largest:
        raise ValueError("laplacian is not symmetric. Symmetrise W first: W.maximum(W.T).")

    has_entries = L.count_nonzero() > 0
    diagonal = L.diagonal()
    if (diagonal < 0).any() or (has_entries and not diagonal.any()):
        raise ValueError(
            "laplacian is not positive semidefinite: its diagonal must hold the degrees. "
            "Pass L = D - W, not W - D or the weights W."
        )
    # L sends a positive vector to 0, normalised or iterated too, so it has a negative entry.
    if has_entries and L.data.min() >= -precision * L.data.max():
        raise ValueError(
            "laplacian has no negative entry, so it looks like weights or a kernel, W. "
            "Pass L = D - W, for example scipy.sparse.csgraph.laplacian(W)."
        )
    return L, precision
