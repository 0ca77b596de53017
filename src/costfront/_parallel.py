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
    # Worker processes limit their own BLAS threads. Worker threads share this process's pool.
    backend, _ = get_active_backend()
    shared_pool = getattr(backend, "uses_threads", False) and effective_n_jobs(n_jobs) > 1
    with threadpool_limits(1 if shared_pool else None):
        streams = getattr(backend, "supports_return_generator", False)
        parallel = Parallel(n_jobs=n_jobs, return_as="generator" if streams else "list")
        results = parallel(delayed(function)(*task) for task in tasks)
        return list(tqdm(results, total=len(tasks), desc=label, delay=2, disable=not progress))
