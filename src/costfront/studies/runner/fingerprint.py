"""Hashes of a method, a problem and the software, by which the cache notices a change."""

import hashlib
import sys
import uuid
from enum import Enum
from functools import cache
from importlib import metadata
from types import CodeType, FunctionType, SimpleNamespace
from typing import Any

import cloudpickle

from costfront import __version__
from costfront.studies.runner.pickling import by_value
from costfront.studies.runner.user_code import PACKAGE_FOLDER, user_modules


def fingerprint(obj: object) -> str:
    """A hash of an object's pickle, including all of the user's code and data that it refers to."""
    try:
        digest = hashlib.sha256()
        with by_value(user_modules(".py")):
            _ReproduciblePickler(SimpleNamespace(write=digest.update)).dump(obj)
        return digest.hexdigest()
    except Exception:
        return uuid.uuid4().hex  # matches no cached run, so the run is repeated


def environment() -> str:
    """A hash of the code that a pickle only names: Python, every package, and our source."""
    names = {str(package.name) for package in metadata.distributions()}
    names.discard("None")  # a broken installation has no name
    versions = [(name, metadata.version(name)) for name in sorted(names)]
    digest = hashlib.sha256(repr([sys.version, *versions]).encode())

    for file in sorted(PACKAGE_FOLDER.rglob("*.py")):  # edits do not change our version number
        digest.update(file.read_bytes())
    return digest.hexdigest()


class _ReproduciblePickler(cloudpickle.Pickler):
    """A pickler that gives the same bytes in every process, and other bytes when code changes.

    It drops details that vary between processes, and adds code that cloudpickle would only name.
    Its output is only hashed, never loaded.
    """

    def persistent_id(self, obj: Any) -> Any:
        if type(obj) is str:  # or the bytes would depend on which equal strings are one object
            return obj.encode(errors="surrogatepass")
        if type(obj) in (set, frozenset):  # their order is random
            return [type(obj), *sorted(obj, key=repr)]
        if isinstance(obj, CodeType):  # without its file name and lines, which a notebook changes
            names = obj.co_names, obj.co_varnames, obj.co_freevars, obj.co_flags, obj.co_argcount
            return [obj.co_code, obj.co_exceptiontable, repr(names), *obj.co_consts]
        if callable(obj) and hasattr(obj, "cache_info"):  # functools.cache pickles as a name
            return [obj.__wrapped__]
        return None

    def reducer_override(self, obj: Any) -> Any:
        # The result has the form that `object.__reduce__` documents. Only a function or a class
        # that is pickled by value has a state.
        reduced = super().reducer_override(obj)
        if reduced is NotImplemented or len(reduced) < 3 or isinstance(obj, FunctionType):
            return reduced
        build, arguments, state, *rest = reduced
        # cloudpickle's arguments for a class hold a random id. The class's own attributes say the
        # rest, and its state has the body.
        arguments = type(obj), obj.__module__, obj.__name__, obj.__bases__, _enum_members(obj)
        return build, arguments, state, *rest


def _enum_members(cls: type) -> list[tuple[str, Any]]:
    """An enum's names and values, which are not part of its state."""
    if not issubclass(cls, Enum):
        return []
    return [(name, member.value) for name, member in cls.__members__.items()]


@cache
def versions(*packages: str) -> str:
    """The versions of costfront and of these packages, as text that survives a CSV file."""
    theirs = [f"{package} {metadata.version(package)}" for package in packages]
    return "; ".join([f"costfront {__version__}", *theirs])
