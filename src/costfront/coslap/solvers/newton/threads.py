"""Products with a large sparse matrix in two halves of its rows, on two threads where allowed.

scipy's sparse products release the GIL. The halves are the same under any limit on threads, and so
is the result.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from scipy import sparse

from costfront.common.global_state import blas_threads, one_blas_thread
from costfront.common.types import Matrix

_MANY_ENTRIES = 800_000  # Below this, a second thread costs more than it saves.

_pool: ContextVar[ThreadPoolExecutor | None] = ContextVar("pool", default=None)


def halves(X: Matrix) -> list[tuple[slice, Matrix]]:
    """One block of rows or two, each with its place. They share X's memory."""
    n, d = X.shape
    if not (sparse.issparse(X) and _is_large(X)):
        return [(slice(n), X)]
    middle = int(X.indptr.searchsorted(X.nnz // 2))
    blocks: list[tuple[slice, Matrix]] = []
    for start, stop in ((0, middle), (middle, n)):
        ends = X.indptr[start : stop + 1]
        block = sparse.csr_array((stop - start, d), dtype=X.dtype)
        # Its constructor would copy a view that is half of its base, or less.
        block.data = X.data[ends[0] : ends[-1]]
        block.indices = X.indices[ends[0] : ends[-1]]
        block.indptr = ends - ends[0]
        blocks.append((slice(start, stop), block))
    return blocks


@contextmanager
def second_thread(X: Matrix) -> Iterator[None]:
    """Meanwhile `each` may use a second thread, unless the user has limited BLAS to one.

    threadpoolctl, OMP_NUM_THREADS, joblib's workers and our studies all set that limit.
    """
    if not _is_large(X) or blas_threads() == 1:
        yield
        return
    # BLAS's idle threads spin, and would take the core that ours needs.
    with one_blas_thread(), ThreadPoolExecutor(1) as pool:
        token = _pool.set(pool)
        try:
            yield
        finally:
            _pool.reset(token)


def each(work: Callable[[Any], Any], blocks: Sequence[Any]) -> list[Any]:
    pool = _pool.get()
    if pool is None or len(blocks) == 1:
        return [work(block) for block in blocks]
    first, second = blocks
    other = pool.submit(work, second)
    return [work(first), other.result()]


def _is_large(X: Matrix) -> bool:
    return bool(sparse.issparse(X) and X.nnz >= _MANY_ENTRIES)
