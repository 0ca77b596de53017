"""Finished runs on disk, a file each."""

import hashlib
import pickle
import uuid
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from costfront.studies.runner.fingerprint import environment

CachePath = str | PathLike[str] | None


class RunCache:
    """The folder that the user named, made if need be. Another installation finds it empty."""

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

    def file_of(self, *key: Any) -> Path:
        """The file of the run that the key's `repr` describes."""
        description = repr((self._environment, key))
        name = hashlib.sha256(description.encode()).hexdigest()
        return self._folder / f"{name}.pkl"


def read_rows(file: Path) -> Any:
    """A run's rows, or None where they are missing or damaged."""
    try:
        return pickle.loads(file.read_bytes())
    except Exception:  # a damaged pickle can raise anything
        return None


def write_rows(file: Path, rows: Any) -> None:
    """Store a run's rows whole or not at all."""
    draft = file.with_suffix(f".{uuid.uuid4().hex}")
    draft.write_bytes(pickle.dumps(rows))
    draft.replace(file)
