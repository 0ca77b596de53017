"""Checks of scalar settings, and small helpers that every public entry point shares."""

import difflib
import math
from collections.abc import Iterable
from numbers import Integral, Real
from typing import TypeVar

import numpy as np

Choice = TypeVar("Choice", bound=str)
Array = TypeVar("Array", bound=np.ndarray)


def check_number(
    name: str,
    value: object,
    low: float = -math.inf,
    high: float = math.inf,
    *,
    strict: bool = False,
    hint: str = "",
) -> float:
    """Return a finite number in [low, high], or in (low, high) where `strict`."""
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        within = low < number < high if strict else low <= number <= high
        if within and math.isfinite(number):
            return number
    left = "(" if strict or math.isinf(low) else "["
    right = ")" if strict or math.isinf(high) else "]"
    interval = f"{left}{low:g}, {high:g}{right}"
    raise ValueError(f"{name} must be a number in {interval}, got {value!r}. {hint}".strip())


def check_share(name: str, value: object) -> float:
    """Return a share in [0, 1]."""
    return check_number(name, value, 0, 1, hint="It is a share: write 20% as 0.2.")


def check_confidence(value: object) -> float:
    """Return a probability strictly between 0 and 1."""
    return check_number("confidence", value, 0, 1, strict=True, hint="Write 95% as 0.95.")


def check_count(name: str, value: object, low: int = 1) -> int:
    """Return a whole number of at least `low`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < low:
        raise ValueError(f"{name} must be a whole number of at least {low}, got {value!r}.")
    return int(value)


def check_flag(name: str, value: object) -> bool:
    """Return a truth value, refusing text such as "False", which Python takes as true."""
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, got {value!r}.")
    return bool(value)


def check_choice(name: str, value: object, choices: Iterable[Choice]) -> Choice:
    """Return one of the choices."""
    known = list(choices)
    if not isinstance(value, str) or value not in known:
        near = difflib.get_close_matches(str(value).lower(), known)
        guess = ""
        if near:
            guess = f" Did you mean {listing(near)}?"
        raise ValueError(f"Unknown {name} {value!r}.{guess} Choose from {listing(known, 50)}.")
    return value


def listing(items: Iterable[object], most: int = 10) -> str:
    """Quote some values for a message."""
    # The repr of a NumPy scalar would name its type.
    values = [item.item() if isinstance(item, np.generic) else item for item in items]
    shown = ", ".join(map(repr, values[:most]))
    if len(values) > most:
        return f"{shown} and {len(values) - most:,} more"
    return shown


def read_only(array: Array) -> Array:
    """Lock an array that we own, and return it."""
    array.flags.writeable = False
    return array
