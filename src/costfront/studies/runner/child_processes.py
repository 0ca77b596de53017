"""Find and kill the subprocesses that a run starts in its isolated process.

The isolated process is the *leader* of a POSIX session. Searching that session finds subprocesses
whose parent has died. Polling the leader's descendants finds those that have left the session.
Windows has no such sessions, so only the polling works there.
"""

import os
import sys
from contextlib import suppress
from pathlib import Path

import psutil


def lead_session(pid_file: Path) -> None:
    """Make this process the leader of a new session, and write its id to `pid_file`."""
    if sys.platform != "win32":
        os.setsid()
    draft = pid_file.with_suffix(".draft")
    draft.write_text(str(os.getpid()))
    draft.replace(pid_file)


class ChildProcesses:
    """One run's subprocesses, tracked from outside the process that called `lead_session`."""

    def __init__(self, pid_file: Path) -> None:
        self._pid_file = pid_file
        self._seen: set[psutil.Process] = set()

    def watch(self) -> None:
        """Record the leader's descendants while it is alive, and kill them once it has died.

        A subprocess can hold the dead leader's pipes open, and so hide its death from loky.
        """
        leader = self._leader()
        if leader is not None and not self._note_descendants(leader):
            self.end()

    def end(self) -> bool:
        """Kill the subprocesses that still run, and return whether there were any."""
        leader = self._leader()
        if leader is None:
            return False
        self._note_descendants(leader)
        self._note_session(leader)
        found = False
        for program in self._seen:
            with suppress(psutil.Error):  # psutil also refuses an id that has been used again
                if program.status() != psutil.STATUS_ZOMBIE:
                    program.kill()
                    found = True
        return found

    def _leader(self) -> int | None:
        if not self._pid_file.exists():  # The isolated process is still starting.
            return None
        return int(self._pid_file.read_text())

    def _note_descendants(self, leader: int) -> bool:
        """Record the leader's current descendants, and return whether the leader is alive."""
        try:
            process = psutil.Process(leader)
            self._seen.update(process.children(recursive=True))
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    def _note_session(self, leader: int) -> None:
        if sys.platform == "win32":
            return
        for pid in psutil.pids():
            with suppress(OSError, psutil.Error):
                if pid != leader and os.getsid(pid) == leader:
                    self._seen.add(psutil.Process(pid))
