"""A separate process for runs that may hang, crash or exit.

Each worker thread keeps one such process, and reuses it for the runs of one study. loky starts the
process, and reports its death. A run that outlasts its time is ended from inside, by
`faulthandler`, whose timer works even when Python is stuck, and which writes down the line that the
run was on.
"""

import faulthandler
import multiprocessing
import re
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import wait
from pathlib import Path
from typing import IO, Any

from loky import BrokenProcessPool, ProcessPoolExecutor

from costfront.studies.runner.child_processes import ChildProcesses, lead_session
from costfront.studies.runner.pickling import PickledOnce

_IDLE_SECONDS = 10  # An idle process exits after this long, in case no study closes it.
_WATCH_SECONDS = 0.25  # between checks for subprocesses that a run has started
_LONGEST_ALARM = 1e6  # seconds that every system's timer can hold
# threadpoolctl reaches neither Rust's pool of threads, which Clarabel uses, nor numba's.
_ONE_THREAD = {"RAYON_NUM_THREADS": "1", "NUMBA_NUM_THREADS": "1"}

_processes: dict[int, "_IsolatedProcess"] = {}  # each thread's idle process, by thread id
_starting = threading.Lock()
_fault_stream: IO[str]  # set within an isolated process


class RunDiedError(Exception):
    """A run's process died or timed out, or the run could not be sent to it."""


def call_isolated(
    token: str, function: Callable[..., Any], objects: list[PickledOnce], *rest: Any
) -> Any:
    """Call `function(alarm, *objects, *rest)` in the calling thread's isolated process.

    `token` tells which study it is. A process that was started for another is replaced.
    """
    process = _processes.pop(threading.get_ident(), None)
    if process is None:
        process = _IsolatedProcess(token)
    elif process.token != token:
        process.close()
        process = _IsolatedProcess(token)
    try:
        # The objects may be large, so they are sent only if the process lacks them.
        answer = process.call(function, [each.token_only() for each in objects], rest)
        if answer is None:
            answer = process.call(function, objects, rest)
    except BaseException:
        process.close()
        raise
    # The run's subprocesses were killed, and the process may hold handles to them, as to a pool of
    # workers. So it cannot be used again.
    if process.had_subprocesses:
        process.close()
    else:
        _processes[threading.get_ident()] = process
    return answer


def close_processes(token: str) -> None:
    """End the isolated processes that the current process started for a study."""
    for thread, process in list(_processes.items()):
        if process.token == token:
            _processes.pop(thread).close()


class _IsolatedProcess:
    """A loky pool of one process, with the files in which that process writes its id and faults."""

    def __init__(self, token: str) -> None:
        self.token = token
        self._folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._fault_file = Path(self._folder.name, "faults")
        self._pid_file = Path(self._folder.name, "pid")
        self.had_subprocesses = False
        self._pool = ProcessPoolExecutor(
            1,
            timeout=_IDLE_SECONDS,
            initializer=_prepare,
            initargs=(self._fault_file, self._pid_file),
            env=_ONE_THREAD,
        )

    def call(self, *arguments: Any) -> Any:
        # Dask's workers are daemons, and Python forbids a daemon to start processes, which might
        # outlive it. Ours exit when idle, so the daemon flag is cleared while one is started.
        with _starting:
            parent = multiprocessing.current_process()
            was_daemon = parent.daemon
            parent.daemon = False
            try:
                future = self._pool.submit(_call_if_loadable, *arguments)
            finally:
                parent.daemon = was_daemon
        subprocesses = ChildProcesses(self._pid_file)
        try:
            while not wait([future], _WATCH_SECONDS).done:
                subprocesses.watch()
        finally:
            self.had_subprocesses = subprocesses.end()
        try:
            return future.result()
        except BrokenProcessPool as error:
            raise RunDiedError(self._cause_of_death(error)) from error
        except Exception as error:
            raise RunDiedError(
                "With time_limit, the problem and the method must pickle, since they run in "
                f"another process: {error.__cause__ or error}"
            ) from error

    def close(self) -> None:
        self._pool.shutdown(kill_workers=True)
        self._folder.cleanup()

    def _cause_of_death(self, error: Exception) -> str:
        report = self._fault_file.read_text() if self._fault_file.exists() else ""
        # Python lists the innermost call of each thread first, and the main thread last.
        places = re.findall(r'first\):\n  File "(.*)", line (\d+)', report)
        where = ""
        if places:
            file, line = places[-1]
            where = f" ({Path(file).name}, line {line})"
        if report.startswith("Timeout"):
            return f"TimeoutError: The run outlasted time_limit, and was killed{where}"

        # faulthandler names a fatal signal. Failing that, loky gives the exit code in braces.
        found = re.search(r"Fatal Python error: (.*)|\{(.*)\}", f"{report}\n{error}")
        cause = "cause unknown"
        if found:
            cause = found[1] or found[2]
        return f"The run's process died: {cause}{where}"


# The rest runs within the isolated process.


def _prepare(fault_file: Path, pid_file: Path) -> None:
    global _fault_stream
    lead_session(pid_file)
    _fault_stream = fault_file.open("w")
    faulthandler.enable(_fault_stream)


def _call_if_loadable(
    function: Callable[..., Any], objects: list[PickledOnce], rest: tuple[Any, ...]
) -> Any:
    """Call the function, or return None if an object came as a token that this process lacks."""
    if all(each.can_load() for each in objects):
        return function(_alarm, *objects, *rest)
    return None


def _alarm(seconds: float | None) -> None:
    if seconds is None or seconds > _LONGEST_ALARM:
        faulthandler.cancel_dump_traceback_later()
    else:
        faulthandler.dump_traceback_later(seconds, file=_fault_stream, exit=True)
