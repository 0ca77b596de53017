"""Which keys a TOML table may hold."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any

from costfront._checks import check_choice

Spec = dict[str, Any]


def keywords(function: Callable[..., Any]) -> list[str]:
    """The names of a function's keyword-only arguments."""
    parameters = inspect.signature(function).parameters.values()
    return [p.name for p in parameters if p.kind is p.KEYWORD_ONLY]


def check_keys(what: str, table: Spec, known: Iterable[str]) -> None:
    """Refuse a key that is not known."""
    for key in table:
        check_choice(what, key, known)
