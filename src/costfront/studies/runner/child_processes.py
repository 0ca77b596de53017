"""The programs that a run starts in its isolated process, which must end with the run.

They are found in two ways. The process's session holds those whose parent has gone, and a watch on
its descendants finds those that have left the session. Windows has only the second.
"""

import os
import sys
from contextlib import suppress
from pathlib import Path

import psutil


def lead_session(pid_file: Path) -> None:
    """Start a session for all that this process will start, and say which process it is."""
    if sys.platform != "win32":
        os.setsid()
    draft = pid_file.with_suffix(".draft")
    draft.write_text(str(os.getpid()))
    draft.replace(pid_file)


class ChildProcesses:
    """One run's programs, as seen from outside the process that called `lead_session`."""

    def __init__(self, pid_file: Path) -> None:
        self._pid_file = pid_file
        self._seen: set[psutil.Process] = set()

    def watch(self) -> None:
        """Note them while their parent lives, and end them once it has died.

        A program can hold that process's pipes open, and so hide its death from loky.
        """
        leader = self._leader()
        if leader is not None and not self._note_descendants(leader):
            self.end()

    def end(self) -> bool:
        """Kill those that still run, and tell whether there were any."""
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
        if not self._pid_file.exists():  # It is still starting.
            return None
        return int(self._pid_file.read_text())

    def _note_descendants(self, leader: int) -> bool:
        """Returns whether the leader is alive."""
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
