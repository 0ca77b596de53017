"""Run every method on every problem, so that no run can change or end another."""

import sys
import traceback
import uuid
from collections.abc import Sequence
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Protocol

from threadpoolctl import ThreadpoolController

from costfront._checks import check_number
from costfront._method import Method, seeding_globals
from costfront._parallel import run_tasks
from costfront.studies.runner.cache import CachePath, RunCache, read_rows, write_rows
from costfront.studies.runner.clock import Alarm, Clock, no_alarm
from costfront.studies.runner.fingerprint import fingerprint
from costfront.studies.runner.isolation import RunDiedError, call_isolated, close_processes
from costfront.studies.runner.pickling import PickledOnce

Row = dict[str, Any]


class StudyProtocol(Protocol):
    """How one kind of method is run and scored. Its `repr` is part of each run's cache key."""

    method_column: ClassVar[str]

    def run(self, problem: Any, method: Method, seed: Any, clock: Clock, /) -> list[Row]:
        """The rows of one run. Those of a run that failed on the way hold its `error`."""

    def failed_rows(self) -> list[Row]:
        """The rows of a run that gave nothing."""


class _Study(NamedTuple):
    token: str
    protocol: StudyProtocol
    time_limit: float | None


def run_study(
    protocol: StudyProtocol,
    *,
    problems: dict[str, Any],
    methods: dict[str, Method],
    seeds: Sequence[int | None],
    time_limit: float | None,
    n_jobs: int | None,
    cache: CachePath,
    progress: bool,
) -> list[Row]:
    """The labelled rows of all runs: by problem, then method, then seed."""
    if time_limit is not None:
        time_limit = check_number("time_limit", time_limit, 0, strict=True, hint="It is seconds.")
    study = _Study(uuid.uuid4().hex, protocol, time_limit)
    runs = list(product(problems, methods, seeds))

    files = {}
    if cache is not None:
        folder = RunCache(cache)
        method_keys = {name: fingerprint(method) for name, method in methods.items()}
        problem_keys = {name: fingerprint(problem) for name, problem in problems.items()}
        for run in runs:
            problem, method, _ = run
            key = run, problem_keys[problem], method_keys[method], protocol, time_limit
            files[run] = folder.file_of(*key)
    rows_of = {run: read_rows(file) for run, file in files.items()}

    sent_problems = {name: PickledOnce(problem) for name, problem in problems.items()}
    sent_methods = {name: PickledOnce(method) for name, method in methods.items()}
    tasks = {}
    for run in runs:
        if rows_of.get(run) is None:
            problem, method, seed = run
            tasks[run] = study, sent_problems[problem], sent_methods[method], seed, files.get(run)
    try:
        new = run_tasks(_run, list(tasks.values()), n_jobs=n_jobs, progress=progress, label="runs")
    finally:
        close_processes(study.token)
    rows_of.update(zip(tasks, new, strict=True))

    labelled = []
    for problem, method, seed in runs:
        labels = {"problem": problem, protocol.method_column: method, "seed": seed}
        labelled += [labels | row for row in rows_of[problem, method, seed]]
    return labelled


def _run(
    study: _Study, problem: PickledOnce, method: PickledOnce, seed: int | None, file: Path | None
) -> list[Row]:
    """Failures are not stored, so a study that is resumed tries them again."""
    if study.time_limit is None:
        rows = _attempt(no_alarm, problem, method, study, seed)
    else:
        try:
            rows = call_isolated(study.token, _attempt, [problem, method], study, seed)
        except RunDiedError as error:
            rows = _failure(study.protocol, str(error))
    if file is not None and rows[0]["error"] is None:
        write_rows(file, rows)
    return rows


def _attempt(
    alarm: Alarm, problem: PickledOnce, method: PickledOnce, study: _Study, seed: int | None
) -> list[Row]:
    try:
        # Loading comes first, since it may import a library that has a thread pool.
        loaded_problem = problem.load()
        loaded_method = method.load()
        clock = Clock(study.time_limit, alarm)
        with _thread_pools(len(sys.modules)).limit(limits=1), seeding_globals(seed):
            rows = study.protocol.run(loaded_problem, loaded_method, seed, clock)
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # a Rust solver's panic is not an Exception
        return _failure(study.protocol, describe_error(error))
    return [{"error": None} | row for row in rows]


def describe_error(error: BaseException) -> str:
    """What the column `error` says of an exception."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({Path(frame.filename).name}, line {frame.lineno})"


def _failure(protocol: StudyProtocol, message: str) -> list[Row]:
    return [row | {"error": message} for row in protocol.failed_rows()]


@lru_cache(maxsize=1)
def _thread_pools(n_modules: int) -> ThreadpoolController:
    """Finding the pools takes longer than a short run, and only an import can add one."""
    return ThreadpoolController()
