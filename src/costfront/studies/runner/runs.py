"""Run every method on every problem, so that no run can change or end another."""

import sys
import traceback
import uuid
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from threadpoolctl import ThreadpoolController

from costfront._checks import check_number
from costfront._parallel import run_tasks
from costfront.studies.runner.cache import Cache, open_cache
from costfront.studies.runner.clock import Alarm, Clock
from costfront.studies.runner.entrants import Method
from costfront.studies.runner.fingerprint import fingerprint
from costfront.studies.runner.pickling import Parcel
from costfront.studies.runner.sandbox import RunDiedError, close_sandboxes, in_sandbox

Row = dict[str, Any]


class Rules(Protocol):
    """How one kind of method is run and scored."""

    @property
    def column(self) -> str:
        """The column that names the method."""

    def run(self, problem: Any, method: Method, seed: Any, clock: Clock) -> list[Row]:
        """The rows of one run."""

    def failed(self) -> list[Row]:
        """The rows of a run that gave nothing."""


class _Study(NamedTuple):
    token: str
    rules: Rules
    time_limit: float | None


def run_study(
    rules: Rules,
    *,
    problems: dict[str, Any],
    methods: dict[str, Method],
    seeds: Sequence[int | None],
    time_limit: float | None,
    n_jobs: int | None,
    cache: Cache,
    progress: bool,
) -> list[Row]:
    """The labelled rows of all runs: by problem, then method, then seed."""
    if time_limit is not None:
        time_limit = check_number("time_limit", time_limit, 0, strict=True, hint="It is seconds.")
    study, shelf = _Study(uuid.uuid4().hex, rules, time_limit), open_cache(cache)

    def packed(things: dict[str, Any]) -> list[tuple[str, Parcel, str | None]]:
        return [(name, Parcel(x), shelf and fingerprint(x)) for name, x in things.items()]

    labels, results, tasks, entrants = [], [], {}, packed(methods)
    for problem_name, problem, problem_key in packed(problems):
        for method_name, method, method_key in entrants:
            for seed in seeds:
                label = {"problem": problem_name, rules.column: method_name, "seed": seed}
                slot = shelf and shelf.slot(label, problem_key, method_key, rules, time_limit)
                labels.append(label)
                results.append(slot and slot.read())
                if results[-1] is None:
                    tasks[len(results) - 1] = study, problem, method, seed, slot
    try:
        new = run_tasks(_run, list(tasks.values()), n_jobs=n_jobs, progress=progress, label="runs")
    finally:
        close_sandboxes(study.token)
    for place, rows in zip(tasks, new, strict=True):
        results[place] = rows
    return [label | row for label, rows in zip(labels, results, strict=True) for row in rows or ()]


def _run(study: _Study, problem: Parcel, method: Parcel, seed: Any, slot: Any) -> list[Row]:
    """Failures are not stored, so a study that is resumed tries them again."""
    if study.time_limit is None:
        rows = _attempt(None, problem, method, study, seed)
    else:
        try:
            rows = in_sandbox(study.token, _attempt, [problem, method], study, seed)
        except RunDiedError as error:
            rows = [row | {"error": str(error)} for row in study.rules.failed()]
    if slot and rows[0]["error"] is None:
        slot.write(rows)
    return rows


def _attempt(
    alarm: Alarm | None, problem: Parcel, method: Parcel, study: _Study, seed: Any
) -> list[Row]:
    try:
        run = problem.open(), method.open(), seed, Clock(study.time_limit, alarm)
        with _thread_pools(len(sys.modules)).limit(limits=1):
            return [row | {"error": None} for row in study.rules.run(*run)]
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # a Rust solver's panic is not an Exception
        last = traceback.extract_tb(error.__traceback__)[-1]
        text = f"{type(error).__name__}: {error} ({Path(last.filename).name}, line {last.lineno})"
        return [row | {"error": text} for row in study.rules.failed()]


@lru_cache(maxsize=1)
def _thread_pools(n_modules: int) -> ThreadpoolController:
    """Finding the pools takes longer than a short run, and only an import can add one."""
    return ThreadpoolController()
