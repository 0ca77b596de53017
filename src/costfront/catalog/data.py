"""From a [data] table to rows and labels."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.datasets import load_digits

from costfront._typing import IntArray
from costfront.catalog.keys import Spec, check_keys, keywords
from costfront.datasets import Dataset, load_dataset, make_ships, read_dataset
from costfront.datasets.named import locate_packaged
from costfront.datasets.read import read_classes
from costfront.datasets.readers.libsvm import mark_positives, read_libsvm
from costfront.datasets.readers.shared.column_roles import find_column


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
        return read_dataset(path, **check_keys("key", options, keywords(read_dataset)))
    if options.get("dataset") == "synthetic-ships":
        del options["dataset"]
        check_keys("key", options, ["n_labeled", *keywords(make_ships)])
        return make_ships(**({"random_state": 0} | options))
    if "dataset" not in options:
        raise ValueError('[data] needs file = "your.csv" or dataset = "a name".')
    return load_dataset(check_keys("key", options, ["dataset"])["dataset"])


def load_with_label(table: Spec, folder: Path, label: Any, overrides: bool) -> tuple[Dataset, Any]:
    """The data, and the `pos_label` that finds a setting's class in `y`, which is 0 or 1."""
    if label is not None and ("file" in table or "packaged" in table):
        try:
            data = load_data(table | {"pos_label": label}, folder)
        except ValueError:
            if label not in (0, 1):  # where they are no labels of the file, these two refer to y
                raise
        else:
            if "pos_label" in table and not overrides:
                stated = load_data(table, folder).pos_label
                if stated != data.pos_label:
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


def load_libsvm(
    table: Spec, folder: Path, label: Any, overrides: bool
) -> tuple[sparse.csr_array, IntArray]:
    """The rows of a LIBSVM file, and 1 or 0 for each."""
    options = dict(check_keys("key", table, ["file", "pos_label", *keywords(read_libsvm)]))
    stated = options.pop("pos_label", None)
    X, labels = read_libsvm(folder / str(options.pop("file")), **options)
    y = mark_positives(labels, stated if label is None else label)
    if stated is not None and not overrides and (y != mark_positives(labels, stated)).any():
        raise _conflict(stated, label)
    return X, y


def load_with_groups(
    table: Spec, folder: Path, label: Any, overrides: bool
) -> tuple[Dataset, Any, NDArray[Any]]:
    """As `load_with_label`, with the column that `groups` names taken out of the data."""
    options = dict(
        check_keys("key", _with_file(table), ["file", "groups", *keywords(read_dataset)])
    )
    name = options.pop("groups", None)
    if not isinstance(name, str):
        raise ValueError('[data] needs groups = "the name of a column", which gives the groups.')
    others = options.get("categorical", [])
    options["categorical"] = [name, *(others if isinstance(others, list) else [others])]
    try:
        data, label = load_with_label(options, folder, label, overrides)
    except ValueError as error:  # The user wrote the column under groups.
        message = str(error).replace(f"categorical names {name!r}", f"groups names {name!r}")
        raise ValueError(message) from error
    try:
        name = data.X.columns[find_column("groups", name, list(data.X.columns))]
    except ValueError as error:
        raise ValueError(
            f"groups names {name!r}, which is dropped or is the target, by default the last "
            'column. Take it out of drop, or name the labels with target = "their column".'
        ) from error
    return replace(data, X=data.X.drop(columns=name)), label, _group_names(data.X[name])


def load_classes(table: Spec, folder: Path) -> tuple[pd.DataFrame, NDArray[Any]]:
    """The labeled rows of a file with any number of classes, and their labels."""
    options = dict(check_keys("key", _with_file(table), ["file", *keywords(read_classes)]))
    return read_classes(folder / str(options.pop("file")), **options)


def _conflict(stated: Any, label: Any) -> ValueError:
    return ValueError(
        f"pos_label is {stated!r} under [data] but {label!r} under [settings]. Keep one of the two."
    )


def _with_file(table: Spec) -> Spec:
    if "file" not in table:
        raise ValueError('[data] needs file = "your.csv", a file of scores and labels.')
    return table


def _group_names(column: pd.Series) -> NDArray[Any]:
    """Integers where pandas would read them, so that a rule knows the groups of new rows."""
    if missing := int(column.isna().sum()):
        raise ValueError(
            f"The groups column {column.name!r} is empty in {missing:,} of the labeled rows. "
            'Give those a group, such as "unknown", or delete them.'
        )
    names = column.to_numpy(dtype=str)
    # 007 is a code, and may differ from 7.
    whole = column.astype(str).str.fullmatch(r"0|-?[1-9][0-9]{0,17}").all()
    return names.astype(np.int64) if whole else names
