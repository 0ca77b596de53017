"""Run every method on every problem, so that no run can change or end another."""

import os
import platform
import sys
import threading
import traceback
import uuid
from collections.abc import Sequence
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Protocol

from threadpoolctl import ThreadpoolController

from costfront.common.checks import check_number
from costfront.common.conditions import warn
from costfront.common.global_state import seeding_globals
from costfront.common.method import Method
from costfront.common.parallel import run_tasks
from costfront.studies.runner.cache import CachePath, RunCache, write_rows
from costfront.studies.runner.clock import Alarm, Clock, no_alarm
from costfront.studies.runner.fingerprint import fingerprint
from costfront.studies.runner.isolation import RunDiedError, call_isolated, close_processes
from costfront.studies.runner.pickling import PickledOnce
from costfront.studies.runner.user_code import loaded_files, start_afresh, user_folders

Row = dict[str, Any]

# Runs share the global random generators and the limit on threads, so a process has one at a time.
_one_run = threading.RLock()


class StudyProtocol(Protocol):
    """How one kind of method is run and scored. Its `repr` is part of each run's cache key."""

    method_column: ClassVar[str]
    failed_row: ClassVar[Row]  # of a run that gave nothing

    def run(self, problem: Any, method: Method, seed: Any, clock: Clock, /) -> list[Row]:
        """The rows of one run. Those of a run that failed on the way hold its `error`."""


class _Shared(NamedTuple):
    token: str
    protocol: StudyProtocol
    time_limit: float | None
    home: tuple[str, int]  # the machine and the process that began it
    folders: list[str]  # of the user's modules


class _Outcome(NamedTuple):
    rows: list[Row]
    user_files: dict[str, str]  # as from `loaded_files`
    cache_error: OSError | None = None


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
    study = _Shared(uuid.uuid4().hex, protocol, time_limit, _this_process(), user_folders())
    runs = list(product(problems, methods, seeds))

    files = {}
    rows_of = {}
    if cache is not None:
        folder = RunCache(cache)
        method_keys = {name: fingerprint(method) for name, method in methods.items()}
        problem_keys = {name: fingerprint(problem) for name, problem in problems.items()}
        for run in runs:
            problem, method, _ = run
            key = run, problem_keys[problem], method_keys[method], protocol, time_limit
            files[run] = folder.file_of(*key)
            rows_of[run] = folder.read_rows(files[run])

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
    rows_of.update(zip(tasks, (outcome.rows for outcome in new), strict=True))
    errors = [outcome.cache_error for outcome in new if outcome.cache_error]
    if errors:
        warn(
            f"The cache could not store {len(errors):,} of the runs ({errors[0]}). The table is "
            "whole, so save it."
        )

    labelled = []
    for problem, method, seed in runs:
        labels = {"problem": problem, protocol.method_column: method, "seed": seed}
        labelled += [labels | row for row in rows_of[problem, method, seed]]
    return labelled


def _run(
    study: _Shared, problem: PickledOnce, method: PickledOnce, seed: int | None, file: Path | None
) -> _Outcome:
    """Failures are not stored, so a study that is resumed tries them again."""
    if study.time_limit is None:
        outcome = _run_here(no_alarm, problem, method, study, seed)
    else:
        try:
            outcome = call_isolated(study.token, _run_here, [problem, method], study, seed)
        except RunDiedError as error:
            return _Outcome(_failure(study.protocol, str(error)), {})
    if file is None or outcome.rows[0]["error"] is not None:
        return outcome
    return outcome._replace(cache_error=write_rows(file, outcome.rows, outcome.user_files))


def _run_here(
    alarm: Alarm, problem: PickledOnce, method: PickledOnce, study: _Shared, seed: int | None
) -> _Outcome:
    with _one_run:
        if study.home != _this_process():
            _join(study.token, tuple(study.folders))
        rows = _attempt(alarm, problem, method, study, seed)
        return _Outcome(rows, _loaded_files(study.token, len(sys.modules)))


def _this_process() -> tuple[str, int]:
    return platform.node(), os.getpid()


@lru_cache(maxsize=1)
def _join(study: str, folders: tuple[str, ...]) -> None:
    """What a worker does before its first run of a study."""
    start_afresh(list(folders))


@lru_cache(maxsize=1)
def _loaded_files(study: str, n_modules: int) -> dict[str, str]:
    """Listing them takes longer than a short run, and within a study only an import adds one."""
    return loaded_files()


def _attempt(
    alarm: Alarm, problem: PickledOnce, method: PickledOnce, study: _Shared, seed: int | None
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
    frames = traceback.extract_tb(error.__traceback__)
    frame = [each for each in frames if each.name != "__getattr__"][
        -1
    ]  # A wrapper is not at fault.
    return f"{type(error).__name__}: {error} ({Path(frame.filename).name}, line {frame.lineno})"


def _failure(protocol: StudyProtocol, message: str) -> list[Row]:
    return [protocol.failed_row | {"error": message}]


@lru_cache(maxsize=1)
def _thread_pools(n_modules: int) -> ThreadpoolController:
    """Finding the pools takes longer than a short run, and only an import can add one."""
    return ThreadpoolController()
