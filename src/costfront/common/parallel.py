"""Independent tasks through joblib, with a progress bar."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import get_active_backend
from threadpoolctl import threadpool_limits
from tqdm import tqdm

Result = TypeVar("Result")


def run_tasks(
    function: Callable[..., Result],
    tasks: Sequence[tuple[Any, ...]],
    *,
    n_jobs: int | None,
    progress: bool,
    label: str,
) -> list[Result]:
    """Call `function(*task)` for each task, in order. The bar appears after two seconds."""
    backend, _ = get_active_backend()

    # Worker processes limit their own BLAS threads. Worker threads share this process's pool.
    blas_threads = None
    if getattr(backend, "uses_threads", False) and effective_n_jobs(n_jobs) > 1:
        blas_threads = 1

    # The bar can only move if the results arrive one by one, which not every backend allows.
    return_as = "list"
    if getattr(backend, "supports_return_generator", False):
        return_as = "generator"

    with threadpool_limits(blas_threads):
        parallel = Parallel(n_jobs=n_jobs, return_as=return_as)
        results = parallel(delayed(function)(*task) for task in tasks)
        return list(tqdm(results, total=len(tasks), desc=label, delay=2, disable=not progress))
