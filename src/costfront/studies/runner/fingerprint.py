"""Recognise a method or a problem in another process, and notice when it has changed."""

import dis
import hashlib
import sys
import uuid
from collections.abc import Iterator
from contextlib import suppress
from importlib import metadata
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import cloudpickle

from costfront.studies.runner.pickling import user_code_by_value, user_modules


def fingerprint(thing: Any) -> str:
    """A hash of its cloudpickle, which holds all of the user's code and data that it reaches."""
    try:
        while True:
            n_modules, digest = len(sys.modules), hashlib.sha256()
            with user_code_by_value():
                _Steady(SimpleNamespace(write=digest.update)).dump(thing)
            if len(sys.modules) == n_modules:  # or it imported something that may be the user's
                return digest.hexdigest()
    except Exception:
        return uuid.uuid4().hex  # what cannot be recognised is run again


def environment() -> str:
    """A hash of all that a pickle holds by name: Python, every package, and compiled modules."""
    names = sorted({str(package.name) for package in metadata.distributions()} - {"None"})
    digest = hashlib.sha256(
        repr([sys.version, *((n, metadata.version(n)) for n in names)]).encode()
    )
    own_source = Path(__file__).parents[1].rglob("*.py")  # a checkout changes under one version
    compiled = (Path(str(module.__file__)) for module in user_modules(*EXTENSION_SUFFIXES))
    for file in sorted([*own_source, *compiled]):
        digest.update(file.read_bytes())
    return digest.hexdigest()


class _Steady(cloudpickle.Pickler):
    """cloudpickle without what differs between processes, and with what it would leave out."""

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
        reduced = super().reducer_override(obj)
        if reduced is NotImplemented or len(reduced) < 3:
            return reduced
        build, arguments, state, *rest = reduced
        if isinstance(obj, FunctionType):
            state = state, list(_imported_inside(obj.__code__, obj.__globals__))
        else:  # a class, whose last but one argument is a random number
            arguments = arguments[:-2]
        return build, arguments, state, *rest


def _imported_inside(code: CodeType, scope: dict[str, Any]) -> Iterator[ModuleType]:
    """The modules that import statements within a function name."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for level, names, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            with suppress(ImportError):
                yield __import__(step.argval, scope, None, names.argval, level.argval)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _imported_inside(inner, scope)
