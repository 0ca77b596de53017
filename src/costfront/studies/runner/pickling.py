"""Send a problem or a method to other processes, together with the user's own code."""

import io
import marshal
import pickle
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

from costfront.studies.runner.user_code import user_modules, without_libraries

_MAX_LOADED = 16
_loaded: dict[str, Any] = {}  # this process's objects by token, the least recently used first
_registry_lock = threading.RLock()


class PickledOnce:
    """An object that is pickled once, and unpickled once in each process that uses it.

    The user's code is pickled by value, not imported by the receiver. A module's variables may have
    changed since it was imported, and the run must see the values that the cache's key was made
    from.
    """

    def __init__(self, content: object) -> None:
        self.token = uuid.uuid4().hex
        self._content = content
        self._pickle = b""

    def __getstate__(self) -> dict[str, Any]:
        if not self._pickle and self._content is not None:
            try:
                with by_value(without_libraries(user_modules(".py"))):
                    self._pickle = _dumps(self._content)
            except Exception:  # A module holds a lock, say. Pickling its code by name may work.
                self._pickle = _dumps(self._content)
        return vars(self) | {"_content": None}

    def token_only(self) -> "PickledOnce":
        """A copy with the token and no content, for a process that may have the content already."""
        empty = PickledOnce(None)
        empty.token = self.token
        return empty

    def can_load(self) -> bool:
        """Whether `load` has anything to give in this process."""
        return self._content is not None or bool(self._pickle) or self.token in _loaded

    def load(self) -> Any:
        if self._content is not None:
            return self._content
        with _registry_lock:
            is_loaded = self.token in _loaded
            content = _loaded.pop(self.token) if is_loaded else pickle.loads(self._pickle)
            _loaded[self.token] = content
            if len(_loaded) > _MAX_LOADED:
                oldest = next(iter(_loaded))
                del _loaded[oldest]
        return content


class _FileNamePickler(cloudpickle.Pickler):
    """Keeps the names of source files, so that an error says the same in every process."""

    def reducer_override(self, obj: object) -> Any:
        if isinstance(obj, CodeType):
            return marshal.loads, (marshal.dumps(obj),)
        return super().reducer_override(obj)


def _dumps(content: object) -> bytes:
    stream = io.BytesIO()
    _FileNamePickler(stream).dump(content)
    return stream.getvalue()


@contextmanager
def by_value(modules: list[ModuleType]) -> Iterator[None]:
    """Have cloudpickle write the code of these modules, not their names."""
    with _registry_lock:
        registered = cloudpickle.list_registry_pickle_by_value()
        added = {module for module in modules if module.__name__ not in registered}
        for module in added:
            cloudpickle.register_pickle_by_value(module)
        try:
            yield
        finally:
            for module in added:
                cloudpickle.unregister_pickle_by_value(module)
