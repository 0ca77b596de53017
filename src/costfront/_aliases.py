"""Where the names that released pickles hold have moved.

A pickle names the module of each class and function in it. So when one of them moves, its old
module gets a line here, and stays importable.
"""

import sys
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any

# Each old module, and the modules in which its names are now found.
MOVED = {
    "coslap.graph": ["coslap.graph.edges"],
    "coslap.search": ["coslap.search.cross_validation"],
    "estimators.cost": ["estimators.cost_scorer"],
    "moba.algorithms": ["moba.core.algorithms", "moba.single.release_0_1"],
    "moba.cuts": ["moba.single.release_0_1"],
    "moba.errors": ["_conditions"],
    "moba.forms": ["moba.core.forms"],
    "moba.front": ["moba.single.front"],
    "moba.problem": ["moba.single.problem", "moba.single.release_0_1"],
    "moba.space": ["_conditions"],
    "plots.profiles": ["plots.comparisons.profiles"],
    "plots.progress": ["plots.comparisons.convergence"],
    "plots.ranks": ["plots.comparisons.ranks"],
    "plots.surfaces": ["plots.comparisons.attainment"],
    "studies.latex": ["studies.analysis.latex"],
    "studies.summary": ["studies.analysis.summary"],
}
# Old modules whose names now belong to packages. Their `__init__` must import nothing.
_PACKAGES = ("coslap.graph", "coslap.search")


def install() -> None:
    """Make each old module importable. What it stands for is imported on first use."""
    for old in MOVED:
        name = f"costfront.{old}"
        if old in _PACKAGES:
            module = import_module(name)
        else:
            module = sys.modules.setdefault(name, ModuleType(name))
        vars(module)["__getattr__"] = partial(_find, old)


def _find(old: str, name: str) -> Any:
    # Tools that look through sys.modules ask each module for names such as __file__.
    if not name.startswith("__"):
        for new in MOVED[old]:
            found = vars(import_module(f"costfront.{new}")).get(name)
            if callable(found):
                return found
    raise AttributeError(f"module 'costfront.{old}' has no attribute {name!r}")
