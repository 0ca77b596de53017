"""A Laplacian that the user gives: its checks, and its XᵀLX."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import eigsh

from costfront._tables import check_numbers
from costfront._typing import FloatArray, Matrix
from costfront.coslap.graph.quadratic_form import GraphTerm, MatrixTerm, ProductTerm

_MAX_DENSE_NODES = 1000  # for finding all of L's eigenvalues
_ABOVE_ROUNDING = 100  # how far the tolerance stays above the rounding of a column's terms


def given_term(nodes: Matrix, laplacian: Any) -> GraphTerm:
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
    if _least_eigenvalue(term, _ABOVE_ROUNDING * tolerance * uncancelled.diagonal) < -tolerance:
        raise ValueError(
            "laplacian is not positive semidefinite, so the problem would not be convex. "
            "Pass L = D - W with weights W >= 0."
        )
    return term


def _least_eigenvalue(term: GraphTerm, floor: FloatArray) -> float:
    """That of XᵀLX, or of L where XᵀLX is too large, after scaling the diagonal to 1.

    A column of XᵀLX whose terms cancel is scaled by its `floor`, or its rounding would become 1.
    """
    if isinstance(term, MatrixTerm):
        sizes = np.maximum(np.abs(term.diagonal), floor)
        return float(np.linalg.eigvalsh(_scaled(term.matrix, sizes))[0])
    scaled = _scaled(term.laplacian, np.abs(term.laplacian.diagonal()))
    n = scaled.shape[0]
    if n <= _MAX_DENSE_NODES:
        return float(np.linalg.eigvalsh(scaled.toarray())[0])
    # A Laplacian's least eigenvalues crowd at 0. The shift makes the tolerance an absolute one.
    shifted = scaled + sparse.eye_array(n)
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
