"""The user's own modules: those outside the standard library, site-packages and costfront.

No version number tells when such a module has changed, so its file is hashed instead.
"""

import hashlib
import importlib
import json
import os
import site
import sys
import sysconfig
from functools import cache
from importlib import metadata, resources
from pathlib import Path
from types import ModuleType
from urllib.parse import urlparse
from urllib.request import url2pathname

import psutil

PACKAGE_FOLDER = Path(str(resources.files("costfront")))

# We use `isinstance` on these packages' classes, so they count as libraries wherever they are.
_FRAMEWORKS = frozenset({"cvxpy", "numpy", "pandas", "pymoo", "scipy", "sklearn"})
_SCRIPTS = ("__main__", "__mp_main__")  # not tracked: a pickle holds what it uses of a script
_digests: dict[str, tuple[object, str]] = {}  # path → the module's spec, and the file's hash then


def user_modules(ending: str = "") -> list[ModuleType]:
    """The user's modules that are imported now, and whose file name has this ending."""
    found = []
    for name, module in list(sys.modules.items()):
        if type(module) is not ModuleType:  # a lazy module would load if it were looked at
            continue
        namespace = vars(module)
        file = namespace.get("__file__")
        if not file or not file.endswith(ending) or file.startswith(_installed_folders()):
            continue
        if namespace["__name__"] == name:  # and not a second name for the same module
            found.append(module)
    return found


def user_folders() -> list[str]:
    """The entries of `sys.path` in which the user's modules are found."""
    folders = map(os.path.abspath, sys.path)
    return [f for f in folders if not os.path.join(f, "").startswith(_installed_folders())]


def loaded_files() -> dict[str, str]:
    """A hash of the file of each of the user's modules, as it was when this process loaded it."""
    files = {}
    for module in user_modules():
        if module.__name__ in _SCRIPTS:
            continue
        file = str(module.__file__)
        # Each import or reload gives a module a new spec.
        if file not in _digests or _digests[file][0] is not module.__spec__:
            digest = "not the file's" if _was_edited_since_import(module) else file_digest(file)
            _digests[file] = module.__spec__, digest
        files[file] = _digests[file][1]
    return files


def file_digest(file: str) -> str:
    """A hash of a file's content, or "" where there is no such file."""
    if not os.path.isfile(file):
        return ""
    return hashlib.sha256(Path(file).read_bytes()).hexdigest()


def _was_edited_since_import(module: ModuleType) -> bool:
    """Whether the source is newer than this process and than the .pyc, which an import updates."""
    files = str(module.__file__), getattr(module, "__cached__", None) or ""
    if sys.dont_write_bytecode or not all(map(os.path.isfile, files)):
        return False
    edited, compiled = map(os.path.getmtime, files)
    return bool(edited > max(compiled, psutil.Process().create_time()))


def start_afresh(folders: list[str]) -> None:
    """Have a worker, which outlives a study, import the user's modules anew from these folders."""
    for module in user_modules(".py"):
        if module.__name__ not in _SCRIPTS and _package(module) not in _FRAMEWORKS:
            del sys.modules[module.__name__]
    sys.path[:] = [*folders, *(entry for entry in sys.path if entry not in folders)]
    importlib.invalidate_caches()


def without_libraries(modules: list[ModuleType]) -> list[ModuleType]:
    """Leave out the packages that are on PYTHONPATH or installed as editable.

    A library must reach another process by name. A copy of its classes would not be the classes
    that the process imports, so `isinstance` would fail there.
    """
    libraries = _FRAMEWORKS | set(filter(_is_library, {_package(module) for module in modules}))
    return [module for module in modules if _package(module) not in libraries]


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


@cache
def _editable_projects() -> list[Path]:
    """The folders of the projects that are installed as editable, as PEP 610 records them."""
    projects = []
    for distribution in metadata.distributions():
        origin = json.loads(distribution.read_text("direct_url.json") or "{}")
        if origin.get("dir_info", {}).get("editable"):
            projects.append(Path(url2pathname(urlparse(origin["url"]).path)).resolve())
    return projects


@cache
def _installed_folders() -> tuple[str, ...]:
    """Where the standard library, installed packages and costfront are, each with a final slash."""
    folders = [path for path in sys.path if Path(path).name in ("site-packages", "dist-packages")]
    folders += [sysconfig.get_path("stdlib"), *site.getsitepackages(), str(PACKAGE_FOLDER)]
    return tuple(os.path.join(folder, "") for folder in folders)
