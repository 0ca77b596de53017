"""Neighbours that the user's transformer proposes, as scikit-learn's KNeighborsTransformer does."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.utils.extmath import row_norms
from sklearn.utils.validation import has_fit_parameter

from costfront.common.method import with_seed
from costfront.common.types import Estimator, FloatArray, IntArray, Matrix
from costfront.coslap.graph.neighbors.distances import BLOCK, closest, middle_values
from costfront.coslap.matrices import shift_rows

_EXAMPLE = "such as sklearn.neighbors.KNeighborsTransformer(n_neighbors=15)"
_BLOCK_PAIRS = BLOCK // 64  # measured at once
_FAR = 32  # A column is centred if its median exceeds this multiple of the rows' typical spread.
_SAFE_EXPONENT = 12  # Lengths within 2^±12 keep clear of a search's own limits and tolerances.
_NORMS = (
    "euclidean",
    "sqeuclidean",
    "l2",
    "minkowski",
    "manhattan",
    "cityblock",
    "l1",
    "chebyshev",
)
_CHECKED_ROWS = 1000
_BLURRED = 0.5  # An edge is blurred if rounding changes it by more than this share of its length.
_MOST_BLURRED_ROWS = 0.05


def own_transformer(neighbors: Estimator | None) -> Any:
    """An unfitted copy, or None for None. Without a seed it gets 0, so that graphs repeat."""
    if neighbors is None:
        return None
    if isinstance(neighbors, type) or not hasattr(neighbors, "fit_transform"):
        raise TypeError(
            f"neighbors must be None or a transformer object, {_EXAMPLE}. Got {neighbors!r:.100}. "
            "The number of neighbours is n_neighbors, and a finished graph goes in laplacian."
        )
    copy = clone(neighbors, safe=False)
    return with_seed(copy, 0) if hasattr(copy, "get_params") else copy


def proposed_neighbors(X: Matrix, k: int, transformer: Estimator) -> tuple[IntArray, FloatArray]:
    """Fit the transformer. Return the k nearest of each row's proposals, and their distances."""
    asked = getattr(transformer, "n_neighbors", None)
    if isinstance(asked, int | np.integer) and asked < k:
        raise ValueError(
            f"neighbors looks for {asked} neighbours of each row, but the graph needs {k}. "
            f"Give the transformer n_neighbors={k} or more."
        )
    given = _within_single_precision(X, transformer)
    indptr, proposed, precision = _proposals(given, transformer)
    counts = np.diff(indptr)
    short = np.flatnonzero(counts < k)
    if short.size:
        raise ValueError(
            f"neighbors gave too few neighbours for {short.size:,} of {len(counts):,} rows: row "
            f"{short[0]} has {counts[short[0]]} besides itself, and the graph needs {k}. "
            "Raise the transformer's n_neighbors or radius, or lower the graph's n_neighbors."
        )

    if not sparse.issparse(X):
        X = np.ascontiguousarray(X)  # once, not in each block
    near = np.empty((len(counts), k), dtype=np.int64)
    squared = np.empty((len(counts), k))
    # Rows with equally many proposals are measured together.
    for width in np.unique(counts).tolist():
        alike = np.flatnonzero(counts == width)
        block_rows = max(1, _BLOCK_PAIRS // width)
        for start in range(0, len(alike), block_rows):
            rows = alike[start : start + block_rows]
            candidates = proposed[indptr[rows, None] + np.arange(width)]
            near[rows], squared[rows] = closest(X, rows, candidates, k)
    if precision == np.float32:
        _refuse_if_blurred(given, near[:, -1])
    return near, np.sqrt(squared)


def _within_single_precision(X: Matrix, transformer: Estimator) -> Matrix:
    """Rows with the same neighbours, moved and scaled where float32 would lose them."""
    if getattr(transformer, "metric", "euclidean") not in _NORMS:  # an angle needs the origin
        return X
    centre = middle_values(X)
    lengths = row_norms(shift_rows(X, centre))
    if not lengths.any():
        return X
    typical = np.median(lengths[lengths > 0])

    is_far = np.abs(centre) > _FAR * typical
    if is_far.any():
        X = shift_rows(X, centre * is_far)
    _, exponent = np.frexp(typical)
    has_own_unit = getattr(transformer, "radius", None) is not None
    if abs(exponent) > _SAFE_EXPONENT and not has_own_unit:
        X = X * 2.0**-exponent  # A power of two rounds nothing.
    return X


def _refuse_if_blurred(X: Matrix, neighbor: IntArray) -> None:
    """Rounding to float32 can change edges, as in clusters that no one shift can centre."""
    rows = np.arange(0, len(neighbor), max(1, len(neighbor) // _CHECKED_ROWS))
    first = X[rows]
    second = X[neighbor[rows]]
    edges = first - second
    rounded = first.astype(np.float32) - second.astype(np.float32)
    share = np.mean(row_norms(edges - rounded) > _BLURRED * row_norms(edges))
    if share > _MOST_BLURRED_ROWS:
        raise ValueError(
            f"neighbors computes in float32, which cannot tell about {share:.0%} of the rows from "
            "their neighbours, so their edges would be wrong. Use the exact search: neighbors=None."
        )


def _proposals(X: Matrix, transformer: Estimator) -> tuple[IntArray, IntArray, Any]:
    """The entries off the diagonal of the transformer's graph: CSR's index arrays, and dtype."""
    n = X.shape[0]
    # The copy is the transformer's to change, in the form that most libraries take.
    rows = sparse.csr_matrix(X, copy=True) if sparse.issparse(X) else np.array(X, order="C")
    with config_context(transform_output="default"):
        graph = _fit_transform(transformer, rows)
    if not hasattr(graph, "tocsr") or graph.shape != (n, n):
        raise ValueError(
            f"neighbors must return a sparse matrix of shape ({n}, {n}) that stores an entry for "
            f"each neighbour, but returned a {type(graph).__name__} of shape "
            f"{getattr(graph, 'shape', None)}. Use a transformer {_EXAMPLE}."
        )
    # Only the places count: a stored 0 is a repeated row, and the values may be rounded.
    links = graph.tocsr()
    row_of_entry = np.arange(n, dtype=links.indices.dtype).repeat(np.diff(links.indptr))
    off_diagonal = links.indices != row_of_entry
    pattern = sparse.csr_array((off_diagonal, links.indices, links.indptr), shape=(n, n), copy=True)
    pattern.sum_duplicates()
    pattern.eliminate_zeros()
    return pattern.indptr, pattern.indices, links.dtype


def _fit_transform(transformer: Any, rows: Any) -> Any:
    # pynndescent's fit_transform goes on to build an index for later queries. There will be none,
    # and compiling that part takes minutes.
    if hasattr(transformer, "fit") and has_fit_parameter(transformer, "compress_index"):
        return transformer.fit(rows, compress_index=False).transform(None)
    return transformer.fit_transform(rows)
