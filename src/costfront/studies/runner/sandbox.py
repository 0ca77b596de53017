"""A separate process for runs that may hang, crash or exit.

loky starts the process, and reports its death. The process ends itself when a run outlasts its
time, by `faulthandler`, whose timer needs no help from Python and also tells where the run was.
"""

import faulthandler
import multiprocessing
import re
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from loky import BrokenProcessPool, ProcessPoolExecutor

from costfront.studies.runner.pickling import Parcel

_IDLE = 10  # seconds after which a process that no study closed ends by itself
_LONGEST = 1e6  # seconds that every system's timer can hold
_sandboxes: dict[int, "_Sandbox"] = {}  # by thread
_starting = threading.Lock()
_log: IO[str]  # set within a sandbox


class RunDiedError(Exception):
    """A run gave no answer."""


def in_sandbox(study: str, function: Callable[..., Any], parcels: list[Parcel], *rest: Any) -> Any:
    """Call `function(alarm, *parcels, *rest)` in this thread's process for this study."""
    sandbox = _sandboxes.pop(threading.get_ident(), None)
    if sandbox is not None and sandbox.study != study:
        sandbox.close()
    if sandbox is None or sandbox.study != study:
        sandbox = _Sandbox(study)
    try:
        answer = sandbox.call(function, [parcel.label() for parcel in parcels], rest)
        if answer is None:
            answer = sandbox.call(function, parcels, rest)
    except BaseException:
        sandbox.close()
        raise
    _sandboxes[threading.get_ident()] = sandbox
    return answer


def close_sandboxes(study: str) -> None:
    """End the processes that this one started for a study."""
    for thread, sandbox in list(_sandboxes.items()):
        if sandbox.study == study:
            _sandboxes.pop(thread).close()


class _Sandbox:
    def __init__(self, study: str) -> None:
        self.study, self.folder = study, tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.log = Path(self.folder.name, "faults")
        self.pool = ProcessPoolExecutor(1, timeout=_IDLE, initializer=_start, initargs=(self.log,))

    def call(self, *arguments: Any) -> Any:
        # Dask's workers are daemons, which may have no children lest those outlive them. Ours end
        # by themselves.
        with _starting:
            process = multiprocessing.current_process()
            was_daemon, process.daemon = process.daemon, False
            try:
                future = self.pool.submit(_call, *arguments)
            finally:
                process.daemon = was_daemon
        try:
            return future.result()
        except BrokenProcessPool as error:
            raise RunDiedError(self._cause(error)) from error
        except Exception as error:
            raise RunDiedError(
                "With time_limit, the problem and the method must pickle, since they run in "
                f"another process: {error.__cause__ or error}"
            ) from error

    def _cause(self, error: Exception) -> str:
        report = self.log.read_text() if self.log.exists() else ""
        # Python lists the innermost call of each thread first, and the main thread last.
        places = re.findall(r'first\):\n  File "(.*)", line (\d+)', report)
        where = "".join(f" ({Path(file).name}, line {line})" for file, line in places[-1:])
        if report.startswith("Timeout"):
            return f"TimeoutError: The run outlasted time_limit, and was killed{where}"
        how = re.search(r"Fatal Python error: (.*)|\{(.*)\}", f"{report}\n{error}")
        return f"The run's process died: {how[1] or how[2] if how else 'cause unknown'}{where}"

    def close(self) -> None:
        self.pool.shutdown(kill_workers=True)
        self.folder.cleanup()


def _start(log: Path) -> None:
    global _log
    _log = log.open("w")
    faulthandler.enable(_log)


def _call(function: Callable[..., Any], parcels: list[Parcel], rest: tuple[Any, ...]) -> Any:
    known = all(parcel.is_known() for parcel in parcels)
    return function(_alarm, *parcels, *rest) if known else None


def _alarm(seconds: float | None) -> None:
    if seconds is None or seconds > _LONGEST:
        faulthandler.cancel_dump_traceback_later()
    else:
        faulthandler.dump_traceback_later(seconds, file=_log, exit=True)
