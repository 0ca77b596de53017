"""Run every method on every problem, so that no run can change or end another.

A *run* is one method on one problem with one seed. `run_study` reads finished runs from the cache,
and hands the others to joblib's workers. There each goes through these steps:

1. `_run_and_store` moves it to a separate process if it has a time limit, and caches its rows.
2. `_run_in_this_process` makes a worker forget the user's modules that earlier studies imported.
3. `_rows_of_run` warms the method up, seeds it, limits it to one thread, and has the study's
   protocol run and score it. An exception becomes a row.
"""

import os
import platform
import re
import sys
import threading
import traceback
import uuid
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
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

Row = dict[str, Any]  # one row of a study's table

# A method may have to be compiled at its first call, so a warm-up's alarm is this much later.
WARM_UP_SPARE_SECONDS = 10.0
# In the error of a run that gave nothing within the study's time_limit or max_passes.
_PAST_A_LIMIT = re.compile(r"(outlasted|went past|came past) (time_limit|max_passes)")

# Runs share the global random generators and thread limits, so a process does one run at a time.
_one_run = threading.RLock()


class StudyProtocol(Protocol):
    """How one kind of method is run and scored. Its `repr` is part of each run's cache key."""

    method_column: ClassVar[str]
    failed_row: ClassVar[Row]  # the row to report for a run that gave no result

    def needs_warm_up(self, time_limit: float | None) -> bool:
        """Whether one-off costs, such as imports and compiling, could change a run's result."""

    def warm_up(self, problem: Any, method: Method, seed: Any, clock: Clock, /) -> None:
        """Take a method's first few steps, so that it imports and compiles what it needs."""

    def run(self, problem: Any, method: Method, seed: Any, clock: Clock, /) -> list[Row]:
        """Do one run and return its rows. If it failed part-way, they hold an `error`."""


class _StudySettings(NamedTuple):
    """What every run of one study is sent."""

    token: str  # tells this study from any other that a worker serves
    protocol: StudyProtocol
    time_limit: float | None
    warm_up_spare_seconds: float
    home: tuple[str, int]  # the machine and the process that began the study
    folders: list[str]  # the entries of `sys.path` that hold the user's modules
    user_files: dict[
        str, str
    ]  # as `_Outcome` has them, for a run that is killed before it can tell


class _Outcome(NamedTuple):
    rows: list[Row]
    user_files: dict[str, str]  # path → hash, for each of the user's modules that was loaded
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
    study = _StudySettings(
        uuid.uuid4().hex,
        protocol,
        time_limit,
        WARM_UP_SPARE_SECONDS,
        _this_process(),
        user_folders(),
        {} if cache is None else loaded_files(),
    )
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
        new = run_tasks(
            _run_and_store, list(tasks.values()), n_jobs=n_jobs, progress=progress, label="runs"
        )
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


def _run_and_store(
    study: _StudySettings,
    problem: PickledOnce,
    method: PickledOnce,
    seed: int | None,
    file: Path | None,
) -> _Outcome:
    """Do one run and cache its rows.

    A run that raised or crashed is not cached, so a resumed study tries it again. One that ran out
    of time or passes is, since that is its result.
    """
    if study.time_limit is None:
        outcome = _run_in_this_process(no_alarm, problem, method, study, seed)
    else:
        try:
            outcome = call_isolated(
                study.token, _run_in_this_process, [problem, method], study, seed
            )
        except RunDiedError as error:
            outcome = _Outcome(_failure(study.protocol, str(error)), study.user_files)
    failure = outcome.rows[0]["error"]
    if file is None or not (failure is None or _PAST_A_LIMIT.search(failure)):
        return outcome
    return outcome._replace(cache_error=write_rows(file, outcome.rows, outcome.user_files))


def _run_in_this_process(
    alarm: Alarm, problem: PickledOnce, method: PickledOnce, study: _StudySettings, seed: int | None
) -> _Outcome:
    with _one_run:
        if study.token != _this.token:
            _this.begin(study)
        rows = _rows_of_run(alarm, problem, method, study, seed)
        return _Outcome(rows, _this.user_files())


def _this_process() -> tuple[str, int]:
    return platform.node(), os.getpid()


class _ProcessState:
    """What a process remembers between the runs of one study."""

    token = ""  # of that study

    def begin(self, study: _StudySettings) -> None:
        if (
            study.home != _this_process()
        ):  # A worker may hold the user's modules of earlier studies.
            start_afresh(study.folders)
        self.token = study.token
        self.warmed_up: set[tuple[str, str]] = set()  # the tokens of a problem and a method
        self._n_modules = 0

    def user_files(self) -> dict[str, str]:
        """`loaded_files()`, which is slow, and so is repeated only after an import."""
        if self._n_modules != len(sys.modules):
            self._n_modules = len(sys.modules)
            self._user_files = loaded_files()
        return self._user_files


_this = _ProcessState()


def _rows_of_run(
    alarm: Alarm, problem: PickledOnce, method: PickledOnce, study: _StudySettings, seed: int | None
) -> list[Row]:
    try:
        # Loading comes first, since it may import a library that has a thread pool.
        loaded_problem = problem.load()
        loaded_method = method.load()
        _warm_up(alarm, problem, method, study, seed)
        clock = Clock(study.time_limit, alarm)
        with _one_thread(), seeding_globals(seed):
            rows = study.protocol.run(loaded_problem, loaded_method, seed, clock)
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # a Rust solver's panic is not an Exception
        return _failure(study.protocol, describe_error(error))
    return [{"error": None} | row for row in rows]


def _warm_up(
    alarm: Alarm, problem: PickledOnce, method: PickledOnce, study: _StudySettings, seed: int | None
) -> None:
    """Make an untimed start, if this process has not yet run this method on this problem."""
    pair = problem.token, method.token
    if pair in _this.warmed_up or not study.protocol.needs_warm_up(study.time_limit):
        return
    _this.warmed_up.add(pair)

    def later_alarm(seconds: float | None) -> None:
        alarm(None if seconds is None else seconds + study.warm_up_spare_seconds)

    clock = Clock(study.time_limit, later_alarm)
    # If the method fails here it will fail in the timed run too, which reports the error.
    with _one_thread(), seeding_globals(seed), suppress(Exception):
        study.protocol.warm_up(problem.load(), method.load(), seed, clock)


def _one_thread() -> AbstractContextManager[object]:
    return _thread_pools(len(sys.modules)).limit(limits=1)


def describe_error(error: BaseException) -> str:
    """What the column `error` says of an exception."""
    frames = traceback.extract_tb(error.__traceback__)
    # These functions raise when an algorithm asks for an attribute that the study hides from it.
    # Report the algorithm's line instead.
    hiding = ("__getattr__", "shown_attribute")
    frame = [each for each in frames if each.name not in hiding][-1]
    return f"{type(error).__name__}: {error} ({Path(frame.filename).name}, line {frame.lineno})"


def _failure(protocol: StudyProtocol, message: str) -> list[Row]:
    return [protocol.failed_row | {"error": message}]


@lru_cache(maxsize=1)
def _thread_pools(n_modules: int) -> ThreadpoolController:
    """The libraries' thread pools. Finding them is slow, so that is repeated only on an import."""
    return ThreadpoolController()
