"""Finished runs on disk, a file each."""

import hashlib
import pickle
import uuid
from os import PathLike, fspath
from pathlib import Path
from typing import Any, NamedTuple

from costfront.studies.runner.fingerprint import environment

Cache = str | PathLike[str] | None


class Slot(NamedTuple):
    """The file of one run."""

    path: Path

    def read(self) -> Any:
        """Its rows, or None where they are missing or damaged."""
        try:
            return pickle.loads(self.path.read_bytes())
        except Exception:  # a damaged pickle can raise anything
            return None

    def write(self, rows: Any) -> None:
        """Store the rows whole or not at all."""
        draft = self.path.with_suffix(f".{uuid.uuid4().hex}")
        draft.write_bytes(pickle.dumps(rows))
        draft.replace(self.path)


class Shelf(NamedTuple):
    """A folder of runs, as seen from one installation."""

    folder: Path
    installation: str

    def slot(self, *key: Any) -> Slot:
        name = hashlib.sha256(repr((self.installation, key)).encode()).hexdigest()
        return Slot(self.folder / f"{name}.pkl")


def open_cache(cache: Cache) -> Shelf | None:
    """The folder that the user named, made if need be."""
    if cache is None:
        return None
    if not isinstance(cache, str | PathLike) or not fspath(cache).strip():
        raise ValueError(f'cache must name a folder, such as "runs", or be None. Got {cache!r}.')
    folder = Path(cache).expanduser().resolve()
    if folder.is_file():
        raise ValueError(f"cache must name a folder, but {fspath(cache)!r} is a file.")
    folder.mkdir(parents=True, exist_ok=True)
    return Shelf(folder, environment())
