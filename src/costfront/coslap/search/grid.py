"""The settings of a grid search: the paper's, and the check of the user's."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from costfront._checks import check_choice
from costfront._conditions import TooLargeError
from costfront.coslap.inputs import check_setting
from costfront.coslap.settings import is_word

PAPER_GRID: dict[str, tuple[float, ...]] = {
    "phi": (0.5, 0.7, 0.9, 0.95, 0.97, 0.99),
    "n_neighbors": (3, 5, 7),
    "gamma": tuple(2.0**power for power in range(-11, 6, 2)),
    "lambda_h": tuple(2.0**power for power in range(-11, 6, 2)),
    "lambda_g": tuple(2.0**power for power in range(-17, -2, 2)),
}
MAX_SETTINGS = 10**7

Grid = dict[str, list[Any]]
Setting = tuple[Any, ...]  # a value for each name of PAPER_GRID


def check_grid(grid: Mapping[str, Any] | None, balanced: float) -> Grid:
    """The paper's grid with the user's values in place, without repeats.

    `balanced` is the φ that the word "balanced" stands for.
    """
    if not isinstance(grid, Mapping | None):
        raise TypeError(f'grid must be a dict such as {{"phi": [0.9, 0.95]}}, got {grid!r}.')
    given: dict[str, Any] = dict(PAPER_GRID)
    for name, values in (grid or {}).items():
        check_choice("grid setting", name, PAPER_GRID)
        several = np.iterable(values) and not isinstance(values, str)
        given[name] = values if several else [values]

    size = math.prod(len(values) for values in given.values())
    if not 0 < size <= MAX_SETTINGS:
        error = TooLargeError if size else ValueError
        raise error(
            f"The grid has {size:,} settings, and must have from 1 to {MAX_SETTINGS:,}. Give each "
            "name a value or more; search a large range coarsely first."
        )

    checked = {}
    for name, values in given.items():
        with_repeats = [_check_value(name, value, balanced) for value in values]
        checked[name] = list(dict.fromkeys(with_repeats))
    return checked


def _check_value(name: str, value: Any, balanced: float) -> Any:
    if name == "phi" and is_word(value, "balanced"):
        return balanced
    if name == "lambda_g":
        if is_word(value, "scale"):
            return value
        return check_setting(name, value, 'Or use "scale".')
    return check_setting(name, value)
