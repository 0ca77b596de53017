"""Recognise a method, a problem or the software, and notice when it has changed."""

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
    """A hash of its cloudpickle, which holds all of the user's code and data that it reaches."""
    try:
        digest = hashlib.sha256()
        with by_value(user_modules(".py")):
            _ReproduciblePickler(SimpleNamespace(write=digest.update)).dump(obj)
        return digest.hexdigest()
    except Exception:
        return uuid.uuid4().hex  # what cannot be recognised is run again


def environment() -> str:
    """A hash of all that a pickle holds by name: Python, every package, and our source."""
    names = {str(package.name) for package in metadata.distributions()}
    names.discard("None")  # a broken installation has no name
    versions = [(name, metadata.version(name)) for name in sorted(names)]
    digest = hashlib.sha256(repr([sys.version, *versions]).encode())

    for file in sorted(PACKAGE_FOLDER.rglob("*.py")):  # a checkout changes under one version
        digest.update(file.read_bytes())
    return digest.hexdigest()


class _ReproduciblePickler(cloudpickle.Pickler):
    """cloudpickle without what differs between processes, and with what it would leave out.

    Its output is only hashed, never loaded.
    """

    def persistent_id(self, obj: Any) -> Any:
        if type(obj) is str:  # pickle notes which equal strings are one object
            return obj.encode(errors="surrogatepass")
        if type(obj) in (set, frozenset):  # their order is random
            return [type(obj), *sorted(obj, key=repr)]
        if isinstance(obj, CodeType):  # without its place, which a notebook changes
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
    """Ours and those of some packages, as text that survives a CSV."""
    theirs = [f"{package} {metadata.version(package)}" for package in packages]
    return "; ".join([f"costfront {__version__}", *theirs])
