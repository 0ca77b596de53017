"""Finding, listing and reading problem files."""

import tomllib
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from costfront.catalog.kinds import KINDS
from costfront.catalog.recipe import FORMAT, Recipe, Spec, check_keys
from costfront.common.checks import check_choice
from costfront.datasets.read import naming_errors

# A wheel holds the files inside the package, and a checkout beside src.
_INSTALLED = Path(__file__).parents[1] / "problems"
FOLDER = _INSTALLED if _INSTALLED.is_dir() else Path(__file__).parents[3] / "problems"

_TEXTS = ("description", "source", "credit")
_TABLES = ("data", "preprocessing", "settings", "scoring", "record")


def list_problems(kind: str | None = None) -> pd.DataFrame:
    """The suite as a table indexed by name, with what makes each instance hard, and its optimum.

    Parameters
    ----------
    kind : str, optional
        Keep one kind, with its own columns: "coslap", "sparse", "l1", "capped", "moba", "grouped",
        "multiclass", "large" or "tradeoff". By default every instance is listed, with NaN in the
        columns that its kind lacks.

    Returns
    -------
    DataFrame
        A row per instance: its kind, its sizes, its optimum, the size of its exact front or the
        proven gap of its best known one, and its description, source and credit. No data is
        loaded. The studies take any selection of the rows as their problems.

    Examples
    --------
    >>> import costfront as cf
    >>> suite = cf.list_problems("moba")
    >>> suite.query("rows < 200").index.tolist()
    ['moba/hepatitis']
    """
    rows: Spec = {}
    columns: dict[str, None] = {}  # a set that keeps its order
    kinds = KINDS if kind is None else [check_choice("kind", kind, KINDS)]
    for name, path in _files(kinds).items():
        spec = read_spec(path)
        record = {
            key: value for key, value in spec["record"].items() if not isinstance(value, dict)
        }
        texts = {key: spec[key] for key in _TEXTS}
        rows[name] = {"kind": spec["kind"]} | record | texts
        columns |= dict.fromkeys(record)
    table = pd.DataFrame.from_dict(rows, orient="index").loc[list(rows)].rename_axis("name")
    return table[["kind", *columns, *_TEXTS]]


def get_problem(name: str | PathLike[str], **overrides: object) -> Any:
    """Build a problem of the suite, or one of your own, as the class that its kind names.

    Parameters
    ----------
    name : str or path
        A name from `list_problems`, or the path of your own `.toml` file.
    **overrides
        Arguments of the problem's class, in place of the file's settings. `pos_label` names
        a class as the data file spells it.

    Returns
    -------
    problem
        The kinds "coslap", "sparse" and "l1" give a `CosLapLRProblem`, and "grouped" and "large" a
        `GroupedMOBAProblem`. Each other kind gives the class of its name.

    Examples
    --------
    >>> import costfront as cf
    >>> problem = cf.get_problem("moba/pima", max_reject_pos=0.1)
    >>> problem.n_pos, problem.n_neg, problem.max_reject_pos
    (268, 500, 0.1)
    """
    path = _find_file(name)
    with naming_errors(name):
        spec = read_spec(path)
        build = KINDS[spec["kind"]]
        return build(Recipe(path, spec, overrides))


def read_spec(path: Path) -> Spec:
    """A problem file's content, with every table present."""
    spec = tomllib.loads(path.read_text("utf-8-sig"))
    version = spec.get("format", 1)
    if type(version) not in (int, float):
        raise ValueError(f"format must be a number, got {version!r}. Write format = {FORMAT}.")
    if version not in range(1, FORMAT + 1):
        raise ValueError(f"format is {version!r}, and this costfront reads 1 to {FORMAT}. Upgrade.")
    check_keys("key", spec, ("format", "kind", *_TEXTS, *_TABLES))
    check_choice("kind", spec.get("kind"), KINDS)
    for table in _TABLES:
        if not isinstance(spec.setdefault(table, {}), dict):
            raise ValueError(f"{table} must be a table: write [{table}] above its keys.")
    return spec


def _find_file(name: str | PathLike[str]) -> Path:
    if isinstance(name, PathLike) or str(name).lower().endswith(".toml"):
        return Path(name)
    files = _files(KINDS)
    key = str(name).strip().lower()
    if key not in files and Path(str(name)).is_file():
        raise ValueError(
            f"{name} is not a TOML file. To make a problem of a data file, name it under "
            "[data] in a TOML file, and pass that file's path."
        )
    return files[check_choice("problem", key, files)]


def _files(kinds: Iterable[str]) -> dict[str, Path]:
    return {
        f"{kind}/{path.stem}": path
        for kind in kinds
        for path in sorted(FOLDER.glob(f"{kind}/*.toml"), key=lambda path: path.stem)
    }
