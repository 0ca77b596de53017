"""Send a problem or a method to other processes, with the user's own code by value."""

import io
import marshal
import os
import pickle
import site
import sys
import sysconfig
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

_KEPT = 16  # parcels that a worker keeps open
_opened: dict[str, Any] = {}
_registry_lock = threading.RLock()


class Parcel:
    """An object that is pickled once, and unpickled once in each process that uses it.

    A worker that imported the user's module by name could hold an older copy of it than the one
    that the cache's key describes. So the code travels with the parcel.
    """

    def __init__(self, content: Any) -> None:
        self.token, self._data = uuid.uuid4().hex, b""
        self._content = content

    def __getstate__(self) -> dict[str, Any]:
        if not self._data and self._content is not None:
            with suppress(Exception), user_code_by_value():
                self._data = _dumps(self._content)
            self._data = self._data or _dumps(self._content)
        return vars(self) | {"_content": None}

    def label(self) -> "Parcel":
        """The parcel without its content, for a process that may have opened it before."""
        empty = Parcel(None)
        empty.token = self.token
        return empty

    def is_known(self) -> bool:
        """Whether `open` has anything to give here."""
        return self._content is not None or bool(self._data) or self.token in _opened

    def open(self) -> Any:
        if self._content is not None:
            return self._content
        with _registry_lock:
            content = _opened.pop(self.token, None) or pickle.loads(self._data)
            _opened[self.token] = content
            if len(_opened) > _KEPT:
                del _opened[next(iter(_opened))]
        return content


class _Pickler(cloudpickle.Pickler):
    """Keeps the names of source files, so that an error says the same in every process."""

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, CodeType):
            return marshal.loads, (marshal.dumps(obj),)
        return super().reducer_override(obj)


def _dumps(content: Any) -> bytes:
    stream = io.BytesIO()
    _Pickler(stream).dump(content)
    return stream.getvalue()


@contextmanager
def user_code_by_value() -> Iterator[None]:
    """Have cloudpickle write the code of every module that is the user's own, not its name."""
    with _registry_lock:
        already = cloudpickle.list_registry_pickle_by_value()
        own = {m for m in user_modules(".py") if m.__name__ not in already}
        for module in own:
            cloudpickle.register_pickle_by_value(module)
        try:
            yield
        finally:
            for module in own:
                cloudpickle.unregister_pickle_by_value(module)


def user_modules(*endings: str) -> list[ModuleType]:
    """The imported modules with such files that are not installed, and so have no version."""
    found = []
    for name, module in list(sys.modules.items()):
        space = vars(module) if type(module) is ModuleType else {}
        file = space.get("__file__") or ""
        if file.endswith(endings) and space["__name__"] == name and not file.startswith(_homes()):
            found.append(module)
    return found


@cache
def _homes() -> tuple[str, ...]:
    """Where the standard library, installed packages and costfront are."""
    installed = [path for path in sys.path if Path(path).name in ("site-packages", "dist-packages")]
    folders = sysconfig.get_path("stdlib"), *site.getsitepackages(), str(Path(__file__).parents[1])
    return tuple(os.path.join(folder, "") for folder in (*installed, *folders))
