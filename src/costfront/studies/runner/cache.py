"""The cache of finished runs: a folder with one file for each run.

A file's name is a hash of the run's inputs. Beside the run's rows, the file lists all of the user's
modules that were loaded when the run ended. The rows are reused only while the source files of
those modules are unchanged.
"""

import hashlib
import pickle
import uuid
from contextlib import suppress
from functools import cache as cache_results
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from costfront.studies.runner.fingerprint import environment
from costfront.studies.runner.user_code import file_digest

CachePath = str | PathLike[str] | None


class RunCache:
    """The user's cache folder, made if need be. Runs from another `environment()` are ignored."""

    def __init__(self, cache: str | PathLike[str]) -> None:
        if not isinstance(cache, str | PathLike) or not fspath(cache).strip():
            raise ValueError(
                f'cache must name a folder, such as "runs", or be None. Got {cache!r}.'
            )
        self._folder = Path(cache).expanduser().resolve()
        if self._folder.is_file():
            raise ValueError(f"cache must name a folder, but {fspath(cache)!r} is a file.")
        self._folder.mkdir(parents=True, exist_ok=True)
        self._environment = environment()
        self._digest = cache_results(file_digest)

    def file_of(self, *key: object) -> Path:
        """The file of the run that the key's `repr` describes."""
        description = repr((self._environment, key))
        name = hashlib.sha256(description.encode()).hexdigest()
        return self._folder / f"{name}.pkl"

    def read_rows(self, file: Path) -> Any:
        """A run's rows, or None if the file is missing or damaged, or the user's code changed."""
        try:
            user_files, rows = pickle.loads(file.read_bytes())
            is_current = all(self._digest(name) == digest for name, digest in user_files.items())
        except Exception:  # a damaged pickle can raise anything
            return None
        return rows if is_current else None


def write_rows(file: Path, rows: Any, user_files: dict[str, str]) -> OSError | None:
    """Store a run's rows atomically. If that fails, return the error instead of raising it."""
    draft = file.with_suffix(f".{uuid.uuid4().hex}")
    try:
        draft.write_bytes(pickle.dumps((user_files, rows)))
        draft.replace(file)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        return error
    return None
