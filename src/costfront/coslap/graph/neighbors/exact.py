"""Exact nearest neighbours that do not depend on the order of the rows.

Rows are sorted by their values, and a tie in distance goes to the row that sorts first.
Repeated rows are searched once, or a large group of them would be one huge tie.
"""

import numpy as np
from scipy import sparse

from costfront.common.types import FloatArray, IntArray, Matrix
from costfront.coslap.graph.neighbors.exact_dense import distinct_dense, nearest_dense
from costfront.coslap.graph.neighbors.exact_sparse import distinct_sparse, nearest_sparse


def nearest_neighbors(X: Matrix, k: int) -> tuple[IntArray, IntArray, FloatArray]:
    """The sorting order, then each sorted row's k nearest sorted rows and their distances."""
    n = X.shape[0]
    places = k + 1  # a row is among its own nearest
    if sparse.issparse(X):
        order, starts, distinct = distinct_sparse(X)
        near, squared = nearest_sparse(distinct, min(places, len(starts)))
    else:
        order, starts, rows = distinct_dense(X)
        near, squared = nearest_dense(rows, min(places, len(starts)))

    # A distinct row stands for a run of equal rows. Its places are filled from the nearest runs.
    run_lengths = np.diff(starts, append=n)
    filled = np.minimum(np.cumsum(run_lengths[near], axis=1), places)
    taken = np.diff(filled, axis=1, prepend=0)
    first_place = filled - taken
    # Place j holds row number j - first_place of the run that fills it.
    shift = np.repeat(starts[near] - first_place, taken.ravel()).reshape(-1, places)
    near = shift + np.arange(places)
    squared = np.repeat(squared, taken.ravel()).reshape(-1, places)

    # Each row gets its run's list without itself. Late in a long run it is not on that list,
    # and gives up the last place instead.
    near = np.repeat(near, run_lengths, axis=0)
    squared = np.repeat(squared, run_lengths, axis=0)
    keep = near != np.arange(n)[:, None]
    keep[keep.all(axis=1), -1] = False
    return order, near[keep].reshape(n, k), np.sqrt(squared[keep]).reshape(n, k)
