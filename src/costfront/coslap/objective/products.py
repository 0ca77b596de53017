"""Products with a matrix. A large sparse one is split in two halves, for two threads to share.

The threads can run at once because scipy's sparse products release the GIL. The matrix is split in
the same way even if one thread computes both halves, so their rounding does not depend on threads.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from costfront.common.global_state import blas_threads, one_blas_thread
from costfront.common.types import FloatArray, Matrix

_MANY_ENTRIES = 300_000  # Below this, a second thread costs more than it saves.

# This holds the second thread inside a `second_thread` block that started one, and None elsewhere.
_pool: ContextVar[ThreadPoolExecutor | None] = ContextVar("pool", default=None)


class _Half(NamedTuple):
    """The consecutive rows `place` of a CSR matrix, as a view of its entries and not a copy."""

    place: slice
    matrix: sparse.csr_array
    transposed: sparse.csc_array


class Products:
    """Computes Xv and Xᵀu, for a dense, CSR or CSC matrix X."""

    def __init__(self, X: Any) -> None:
        self._X = X
        self._transposed = X.T  # A sparse matrix would build it anew for each product.
        self._halves: list[_Half] = []
        if _is_large(X):
            # The transpose of a CSC matrix is CSR, so there the two products change places.
            self._by_rows = X.format == "csr"
            self._halves = _split(X if self._by_rows else self._transposed)

    def times(self, v: FloatArray) -> FloatArray:
        if not self._halves:
            return self._X @ v
        return self._stacked(v) if self._by_rows else self._summed(v)

    def transposed_times(self, u: FloatArray) -> FloatArray:
        if not self._halves:
            return self._transposed @ u
        return self._summed(u) if self._by_rows else self._stacked(u)

    def _stacked(self, v: FloatArray) -> FloatArray:
        """Multiply by the matrix that was split. Each half gives its own entries of the result."""
        return np.concatenate(self._on_both(lambda half: half.matrix @ v))

    def _summed(self, u: FloatArray) -> FloatArray:
        """Multiply by the transpose of the matrix that was split. The halves' results add up."""
        total, other = self._on_both(lambda half: half.transposed @ u[half.place])
        total += other
        return total

    def _on_both(self, product: Callable[[_Half], FloatArray]) -> tuple[FloatArray, FloatArray]:
        first, second = self._halves
        pool = _pool.get()
        if pool is None:
            return product(first), product(second)
        other = pool.submit(product, second)
        return product(first), other.result()


@contextmanager
def second_thread(X: Matrix) -> Iterator[None]:
    """Let `Products` use a second thread within the block, if X is large and sparse.

    BLAS is held to one thread meanwhile. If it is limited to one already, no thread is started.
    threadpoolctl, OMP_NUM_THREADS, joblib's workers and our studies can all set that limit.
    """
    if not _is_large(X) or _pool.get() is not None or blas_threads() == 1:
        yield
        return
    # BLAS's idle threads spin, and would take the core that ours needs.
    with one_blas_thread(), ThreadPoolExecutor(1) as pool:
        token = _pool.set(pool)
        try:
            yield
        finally:
            _pool.reset(token)


def _is_large(X: Matrix) -> bool:
    return bool(sparse.issparse(X) and X.nnz >= _MANY_ENTRIES)


def _split(X: sparse.csr_array) -> list[_Half]:
    """Split the rows into two halves with about the same number of stored entries."""
    n, d = X.shape
    middle = int(X.indptr.searchsorted(X.nnz // 2))
    halves = []
    for start, stop in ((0, middle), (middle, n)):
        ends = X.indptr[start : stop + 1]
        half = _Half(
            slice(start, stop),
            sparse.csr_array((stop - start, d), dtype=X.dtype),
            sparse.csc_array((d, stop - start), dtype=X.dtype),
        )
        # The matrices are built empty and then given their arrays, because scipy's constructors
        # would copy any slice that is less than half of the array it views.
        for matrix in (half.matrix, half.transposed):
            matrix.data = X.data[ends[0] : ends[-1]]
            matrix.indices = X.indices[ends[0] : ends[-1]]
            matrix.indptr = ends - ends[0]
        halves.append(half)
    return halves
