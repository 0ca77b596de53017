"""Old module names, kept importable so that pickles from earlier releases still load.

A pickle names the module of each class and function in it. So when one of them moves, its old
module gets a line here.
"""

import sys
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any

# Each old module, and the modules in which its names are now found.
MOVED = {
    "_conditions": ["common.conditions"],
    "coslap.classwise.scrambled": ["coslap.classwise.scrambled_form"],
    "coslap.graph": ["coslap.graph.edges"],
    "coslap.search": ["coslap.grid.cross_validation"],
    "coslap.search.cross_validation": ["coslap.grid.cross_validation"],
    "estimators.coslaplr": ["estimators.models.coslaplr"],
    "estimators.cost": ["estimators.abstaining.cost_scorer"],
    "estimators.cost_scorer": ["estimators.abstaining.cost_scorer"],
    "estimators.kernel": ["estimators.models.kernel"],
    "estimators.moba": ["estimators.abstaining.moba"],
    "estimators.multiclass": ["estimators.abstaining.multiclass"],
    "estimators.twinsvm": ["estimators.models.twinsvm"],
    "moba.algorithms": ["moba.core.nsga2", "moba.one_pair.release_0_1"],
    "moba.core.algorithms": ["moba.core.nsga2"],
    "moba.core.forms": ["moba.core.rule_forms"],
    "moba.cuts": ["moba.one_pair.release_0_1"],
    "moba.errors": ["common.conditions"],
    "moba.forms": ["moba.core.rule_forms"],
    "moba.front": ["moba.one_pair.front"],
    "moba.problem": ["moba.one_pair.problem", "moba.one_pair.release_0_1"],
    "moba.single.front": ["moba.one_pair.front"],
    "moba.single.problem": ["moba.one_pair.problem"],
    "moba.space": ["common.conditions"],
    "plots.profiles": ["plots.comparisons.profiles"],
    "plots.progress": ["plots.comparisons.convergence"],
    "plots.ranks": ["plots.comparisons.ranks"],
    "plots.surfaces": ["plots.comparisons.attainment"],
    "studies.algorithms.rivals": ["studies.rivals", "studies.rivals.release_0_4"],
    "studies.latex": ["studies.analysis.latex"],
    "studies.summary": ["studies.analysis.summary"],
}

# The names that changed as they moved, by their new module.
RENAMED = {
    "coslap.classwise.scrambled_form": {"Scrambled": "ScrambledTradeoff"},
    "moba.core.rule_forms": {"Scrambled": "ScrambledQuantiles"},
}
# Old modules whose names now belong to packages. Their `__init__` must import nothing.
_PACKAGES = ("coslap.graph",)


def install() -> None:
    """Make each old module importable. Its replacement is imported on first use."""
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
            new_name = RENAMED.get(new, {}).get(name, name)
            found = vars(import_module(f"costfront.{new}")).get(new_name)
            if callable(found):
                return found
    raise AttributeError(f"module 'costfront.{old}' has no attribute {name!r}")
