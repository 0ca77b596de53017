"""Load the rows and labels that the [data] table of a problem's TOML file describes."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.datasets import load_digits

from costfront.catalog.recipe import Recipe, Spec, check_keys, keywords
from costfront.common.types import IntArray, Label
from costfront.datasets import Dataset, load_dataset, make_ships, read_dataset
from costfront.datasets.named import locate_packaged
from costfront.datasets.read import read_classes
from costfront.datasets.readers.libsvm import mark_positives, read_libsvm
from costfront.datasets.readers.shared.column_roles import NamedUnder, ProblemFormat, find_column
from costfront.decisions.spellings import declare


def load_data(table: Spec, folder: Path) -> Dataset:
    """The data set that a [data] table names."""
    options = dict(table)
    if "packaged" in options and "file" not in options:
        options["file"] = locate_packaged(str(options.pop("packaged"))).absolute()
    if options == {"dataset": "digits"}:
        X, digits = load_digits(return_X_y=True, as_frame=True)
        return Dataset(X, digits % 2, X.iloc[:0], "odd", name="digits")
    if "file" in options:
        path = folder / str(options.pop("file"))
        check_keys("key", options, keywords(read_dataset))
        return read_dataset(path, **options)
    if options.get("dataset") == "synthetic-ships":
        del options["dataset"]
        check_keys("key", options, ["n_labeled", *keywords(make_ships)])
        options.setdefault("random_state", 0)
        return make_ships(**options)
    if "dataset" not in options:
        raise ValueError('[data] needs file = "your.csv" or dataset = "a name".')
    check_keys("key", options, ["dataset"])
    return load_dataset(options["dataset"])


def load_with_label(recipe: Recipe, table: Spec) -> tuple[Dataset, Any]:
    """The data set of a [data] table, and the `pos_label` to pass to the problem with its `y`.

    `pos_label` may be set under [data], under [settings] or by the caller. The first two must
    agree, while the caller's overrides both. A result of None means that `y` already marks the
    positive class with 1.
    """
    folder = recipe.path.parent
    label = recipe.pos_label
    from_a_file = "file" in table or "packaged" in table
    is_stated = "pos_label" in table and "pos_label" not in recipe.overrides
    if from_a_file:
        categorical = [*_as_list(table.get("categorical", [])), ProblemFormat(recipe.format)]
        table = table | {"categorical": categorical}
    if from_a_file and recipe.has_format_1:
        table = {"pos_label": "minority", "unlabeled": []} | table

    if from_a_file and label is not None:
        try:
            data = load_data(table | {"pos_label": label}, folder)
        except ValueError:
            if label not in (0, 1):  # 0 and 1, if not labels in the file, are values of y
                raise
        else:
            if is_stated and (stated := load_data(table, folder).pos_label) != data.pos_label:
                raise _conflict(stated, label)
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


def load_libsvm(recipe: Recipe) -> tuple[sparse.csr_array, IntArray]:
    """The rows of a LIBSVM file, and 1 or 0 for each."""
    options = dict(recipe.spec["data"])
    check_keys("key", options, ["file", "pos_label", *keywords(read_libsvm)])
    path = recipe.locate(options.pop("file"))
    stated = options.pop("pos_label", None)
    X, labels = read_libsvm(path, **options)

    label = stated if recipe.pos_label is None else recipe.pos_label
    if label is None and recipe.has_format_1 and len(np.unique(labels)) == 2:
        label = labels.max()
    y = mark_positives(labels, label)
    is_stated = stated is not None and "pos_label" not in recipe.overrides
    if is_stated and (y != mark_positives(labels, stated)).any():
        raise _conflict(stated, label)
    return X, y


def load_with_groups(recipe: Recipe) -> tuple[Dataset, Any, Any]:
    """As `load_with_label`, with the columns that `groups` names taken out of the data."""
    table = recipe.spec["data"]
    _require_file(table)
    check_keys("key", table, ["file", "groups", *keywords(read_dataset)])
    options = dict(table)
    names = _as_list(options.pop("groups", []))
    if not names or not all(isinstance(name, str) for name in names):
        raise ValueError(
            '[data] needs groups = "the name of a column", which gives the groups, or a list of '
            "such names."
        )

    # Read as categories, so that the names of groups keep their spelling.
    options["categorical"] = [
        *(NamedUnder("groups", name) for name in names),
        *_as_list(options.get("categorical", [])),
    ]
    data, label = load_with_label(recipe, options)

    columns = [_groups_column(data.X, name) for name in names]
    if len(set(columns)) < len(columns):
        raise ValueError(f"groups = {names!r} names a column twice. Name each column once.")
    parts = [_group_names(data.X[column]) for column in columns]
    data = replace(data, X=data.X.drop(columns=columns))
    groups: Any = parts[0]
    if len(parts) > 1:
        groups = list(zip(*(part.tolist() for part in parts), strict=True))
    if recipe.has_format_1:
        groups = declare(groups)
    return data, label, groups


def load_classes(recipe: Recipe) -> tuple[pd.DataFrame, NDArray[Any]]:
    """The labeled rows of a file with any number of classes, and their labels."""
    table = recipe.spec["data"]
    _require_file(table)
    check_keys("key", table, ["file", *keywords(read_classes)])
    options = dict(table)
    path = recipe.locate(options.pop("file"))
    # Formats 1 and 2 read such a file alike.
    return read_classes(path, ProblemFormat(max(recipe.format, 2)), **options)


def _conflict(stated: Label, label: Label) -> ValueError:
    return ValueError(
        f"pos_label is {stated!r} under [data] but {label!r} under [settings]. Keep one of the two."
    )


def _require_file(table: Spec) -> None:
    if "file" not in table:
        raise ValueError('[data] needs file = "your.csv", a file of scores and labels.')


def _as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _groups_column(X: pd.DataFrame, name: str) -> Any:
    """The column's name as the file spells it."""
    try:
        return X.columns[find_column("groups", name, list(X.columns))]
    except ValueError as error:
        raise ValueError(
            f"groups names {name!r}, which is dropped or is the target, by default the last "
            'column. Take it out of drop, or name the labels with target = "their column".'
        ) from error


def _group_names(column: pd.Series) -> NDArray[Any]:
    """Each row's group, as an integer where pandas would read one, so that new rows match it."""
    missing = int(column.isna().sum())
    if missing:
        raise ValueError(
            f"The groups column {column.name!r} is empty in {missing:,} of the labeled rows. "
            'Give those a group, such as "unknown", or delete them.'
        )
    codes, distinct = pd.factorize(column)
    names = np.asarray(distinct, dtype=str)
    # 007 is a code, and may differ from 7.
    if pd.Series(names).str.fullmatch(r"0|-?[1-9][0-9]{0,17}").all():
        names = names.astype(np.int64)
    return np.take(names, codes)
