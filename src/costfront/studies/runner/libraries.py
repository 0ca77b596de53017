"""Tell a library outside site-packages from the user's own code.

A library must reach another process by name. A copy of its classes would not be the classes that
the process imports, so `isinstance` would fail there.
"""

import json
import os
import sys
import time
from functools import cache
from importlib import metadata
from pathlib import Path
from types import ModuleType
from urllib.parse import urlparse
from urllib.request import url2pathname

# We check objects against their classes, so these are libraries wherever they are.
_FRAMEWORKS = frozenset({"cvxpy", "numpy", "pandas", "pymoo", "scipy", "sklearn"})
_FIRST_STUDY = time.time()


def without_libraries(modules: list[ModuleType]) -> list[ModuleType]:
    """Leave out the packages that are on PYTHONPATH or installed as editable.

    One that was edited since the first study stays, since a worker may hold its older code.
    """
    packages = {_package(module) for module in modules}
    libraries = {package for package in packages if _is_library(package)}
    edited = {_package(m) for m in modules if _package(m) in libraries and _was_edited(m)}
    by_name = _FRAMEWORKS | (libraries - edited)
    return [module for module in modules if _package(module) not in by_name]


def _package(module: ModuleType) -> str:
    return module.__name__.partition(".")[0]


def _is_library(package: str) -> bool:
    file = Path(getattr(sys.modules.get(package), "__file__", None) or "")
    if file.name != "__init__.py":
        return False
    home = file.parent.parent.resolve()
    entries = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    if home in [Path(entry).resolve() for entry in entries]:
        return True
    return any(home in (project, project / "src") for project in _editable_projects())


def _was_edited(module: ModuleType) -> bool:
    file = Path(str(module.__file__))
    return file.is_file() and file.stat().st_mtime > _FIRST_STUDY


@cache
def _editable_projects() -> list[Path]:
    """Their folders, as an installer records them (PEP 610)."""
    projects = []
    for distribution in metadata.distributions():
        origin = json.loads(distribution.read_text("direct_url.json") or "{}")
        if origin.get("dir_info", {}).get("editable"):
            projects.append(Path(url2pathname(urlparse(origin["url"]).path)).resolve())
    return projects
