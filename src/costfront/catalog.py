"""Named problems, each described by a TOML file."""

import inspect
import tomllib
from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from costfront._checks import check_choice, check_count, listing
from costfront.coslap.problem import CosLapLRProblem
from costfront.datasets import Dataset, load_dataset, make_preprocessor, make_ships, read_dataset
from costfront.moba.problem import MOBAProblem

FORMAT = 1

# A wheel holds the files inside the package, and a checkout beside src.
_INSTALLED = Path(__file__).with_name("problems")
FOLDER = _INSTALLED if _INSTALLED.is_dir() else Path(__file__).parents[2] / "problems"

_KINDS = {"coslap": CosLapLRProblem, "moba": MOBAProblem}
_TEXTS = ("description", "source", "credit")
_TABLES = ("data", "preprocessing", "settings", "scoring", "record")

Spec = dict[str, Any]


def list_problems(kind: str | None = None) -> pd.DataFrame:
    """The suite as a table indexed by name, with what makes each instance hard, and its optimum.

    Parameters
    ----------
    kind : {"coslap", "moba"}, optional
        Keep one kind, and only its columns.
    """
    rows = {}
    for name, path in _files().items():
        spec = read_spec(path)
        if kind is None or spec["kind"] == check_choice("kind", kind, _KINDS):
            record = {key: v for key, v in spec["record"].items() if not isinstance(v, dict)}
            rows[name] = {"kind": spec["kind"]} | record | {key: spec[key] for key in _TEXTS}
    table = pd.DataFrame.from_dict(rows, orient="index").loc[list(rows)].rename_axis("name")
    return table[[*table.columns.drop(list(_TEXTS)), *_TEXTS]]


def get_problem(name: str | PathLike[str], **overrides: Any) -> Any:
    """Build a `CosLapLRProblem` or a `MOBAProblem`.

    Parameters
    ----------
    name : str or path
        A name from `list_problems`, or the path of your own `.toml` file.
    **overrides
        Arguments of the problem's class, in place of the file's settings. `pos_label` names
        a class as the data file spells it.
    """
    if isinstance(name, PathLike) or str(name).lower().endswith(".toml"):
        path = Path(name)
    else:
        files = _files()
        path = files[check_choice("problem", str(name).strip().lower(), files)]
    try:
        spec = read_spec(path)
        build = _KINDS[spec["kind"]]
        settings = _check_keys("setting", spec["settings"] | overrides, _keywords(build))
        if build is MOBAProblem and spec["preprocessing"]:
            raise ValueError(
                "[preprocessing] has no meaning in a MOBA file, whose scores are used as they "
                'are. Delete the table, or write kind = "coslap".'
            )
        data, settings["pos_label"] = _load_with_label(
            spec["data"], path.parent, settings.get("pos_label"), "pos_label" in overrides
        )
        if build is MOBAProblem:
            return MOBAProblem(_scores(data), data.y, **settings)
        X, y, U = _preprocess(data, spec["preprocessing"])
        return CosLapLRProblem(X, y, **({"X_unlabeled": U} | settings))
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from error


def read_spec(path: Path) -> Spec:
    """A problem file's content, with every table present."""
    spec = tomllib.loads(path.read_text("utf-8-sig"))
    if spec.get("format", FORMAT) != FORMAT:
        raise ValueError(
            f"format is {spec['format']!r}, and this costfront reads {FORMAT}. Upgrade."
        )
    _check_keys("key", spec, ("format", "kind", *_TEXTS, *_TABLES))
    check_choice("kind", spec.get("kind"), _KINDS)
    for table in _TABLES:
        if not isinstance(spec.setdefault(table, {}), dict):
            raise ValueError(f"{table} must be a table: write [{table}] above its keys.")
    return spec


def load_data(table: Spec, folder: Path) -> Dataset:
    """The data set that a [data] table names."""
    options = dict(table)
    if "file" in options:
        path = folder / str(options.pop("file"))
        return read_dataset(path, **_check_keys("key", options, _keywords(read_dataset)))
    if options.get("dataset") == "synthetic-ships":
        del options["dataset"]
        _check_keys("key", options, ["n_labeled", *_keywords(make_ships)])
        return make_ships(**({"random_state": 0} | options))
    if "dataset" not in options:
        raise ValueError('[data] needs file = "your.csv" or dataset = "a name".')
    return load_dataset(_check_keys("key", options, ["dataset"])["dataset"])


def _load_with_label(table: Spec, folder: Path, label: Any, overrides: bool) -> tuple[Dataset, Any]:
    """The data, and the `pos_label` that finds a setting's class in `y`, which is 0 or 1."""
    if label is not None and "file" in table:
        try:
            data = load_data(table | {"pos_label": label}, folder)
        except ValueError:
            if label not in (0, 1):  # where they are no labels of the file, these two refer to y
                raise
        else:
            if "pos_label" in table and not overrides:
                stated = load_data(table, folder).pos_label
                if stated != data.pos_label:
                    raise ValueError(
                        f"pos_label is {stated!r} under [data] but {label!r} under [settings]. "
                        "Keep one of the two."
                    )
            return data, None
    data = load_data(table, folder)
    if label in (None, 0, 1, "minority"):
        return data, label
    if str(label).casefold() != data.pos_label.casefold():
        raise ValueError(
            f"pos_label={label!r} cannot be set for {data.name!r}. Its positive class is "
            f"{data.pos_label!r}: pass 1 for that class, or 0 for the rest."
        )
    return data, None


def _preprocess(data: Dataset, steps: Spec) -> tuple[Any, Any, Any]:
    _check_keys("key", steps, ("method", "unlabeled_every"))
    X, y, U = data.X, data.y, data.X_unlabeled
    if "unlabeled_every" in steps:  # no random numbers, whose stream a NumPy release may change
        hidden = (
            np.arange(len(y)) % check_count("unlabeled_every", steps["unlabeled_every"], 2) == 0
        )
        X, y, U = X[~hidden], y[~hidden], pd.concat([U, X[hidden]])
    if check_choice("method", steps.get("method", "standard"), ("standard", "none")) == "none":
        return X, y, U
    preprocessor = make_preprocessor()
    return preprocessor.fit_transform(X), y, preprocessor.transform(U)


def _scores(data: Dataset) -> pd.Series:
    if data.X.shape[1] != 1:
        raise ValueError(
            f"A MOBA file needs one column of scores beside the labels, and this has "
            f"{listing(data.X.columns)}. Name the others in drop."
        )
    return data.X.iloc[:, 0]


def _files() -> dict[str, Path]:
    paths = {f"{path.parent.name}/{path.stem}": path for path in FOLDER.glob("*/*.toml")}
    return dict(sorted(paths.items()))


def _keywords(function: Callable[..., Any]) -> list[str]:
    parameters = inspect.signature(function).parameters.values()
    return [p.name for p in parameters if p.kind is p.KEYWORD_ONLY]


def _check_keys(what: str, table: Spec, known: Iterable[str]) -> Spec:
    for key in table:
        check_choice(what, key, known)
    return table
