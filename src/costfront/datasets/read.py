"""From a file to a `Dataset`, or to a table where it has no labels."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from costfront.common.checks import check_choice, check_flag
from costfront.common.conditions import TooLargeError
from costfront.common.types import Label
from costfront.datasets.dataset import Dataset
from costfront.datasets.readers.arff import is_arff, read_arff
from costfront.datasets.readers.delimited import find_layout, read_delimited, without_footer
from costfront.datasets.readers.libsvm import is_libsvm
from costfront.datasets.readers.shared.cells import THOUSANDS, TextColumn
from costfront.datasets.readers.shared.column_roles import Column, ColumnRequest, ProblemFormat
from costfront.datasets.readers.shared.labels import read_binary_labels, read_class_labels
from costfront.datasets.readers.shared.text import read_text


def read_dataset(
    path: str | PathLike[str],
    *,
    target: Column | None = None,
    pos_label: Label = None,
    drop: Column | Iterable[Column] = (),
    unlabeled: Label | Iterable[Label] = None,
    categorical: Column | Iterable[Column] = (),
    header: bool | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    thousands: str | None = None,
    encoding: str = "utf-8",
) -> Dataset:
    r"""Read a CSV, TSV, KEEL or ARFF file. Its content tells which it is.

    Rows whose label is empty, `?` or `unlabeled` become `X_unlabeled`. For a file that has no
    label column, use `read_table`.

    Parameters
    ----------
    path : str or path
        The file. Its name and suffix do not matter.
    target : str or int, optional
        The label column, by name in any letter case or by position. By default the one that
        the file declares, else the last.
    pos_label : optional
        The positive class, set against all others. Of two classes it is by default chosen as in
        `MOBAProblem`. "minority" asks for the rarer, unless it is itself a label.
    drop : list of str or int
        Columns to leave out.
    unlabeled : list, optional
        Further labels that mark a row as unlabeled, such as -1 or "pending".
    categorical : list of str or int
        Columns whose cells are categories just as they are typed: codes that look like numbers,
        or names whose letter case matters.
    header, sep, decimal : bool, str, str, optional
        For a delimited file: whether it has column names, its separator (" " for any run of
        spaces), and "." or ",". They are needed only where an error asks for them.
    thousands : {",", ".", " ", "'"}, optional
        For a delimited file: the mark between thousands, as in 1,234.5 or 1.234,5.
    encoding : str
        The file's text encoding, such as "cp1252" or "utf-16".

    Returns
    -------
    Dataset
        Numbers as floats and text as categories, with missing cells left as NaN. Dates, and numbers
        with a unit, stay text: the preprocessor asks you to convert them.

    Raises
    ------
    ValueError
        With the line, wherever the file is malformed or has two possible readings.

    Examples
    --------
    >>> from pathlib import Path
    >>> from costfront.datasets import read_dataset
    >>> lines = ["age,flag,detained", "3,Malta,no", "31,Togo,yes", "8,Malta,no", "12,Togo,"]
    >>> _ = Path("port.csv").write_text("\n".join(lines))
    >>> data = read_dataset("port.csv", target="detained")
    >>> data
    Dataset('port', 3 x 2, 1 positive ('yes'), 1 unlabeled)
    >>> data.y.tolist()
    [0, 1, 0]
    """
    path = Path(path)
    request = ColumnRequest(target, drop, categorical)
    X, (labels,) = _read_columns(path, request, header, sep, decimal, thousands, encoding)
    with naming_errors(path.name):
        labeled, positive, positive_name = read_binary_labels(labels, pos_label, unlabeled)
    X_labeled = X[labeled]
    X_unlabeled = X[~labeled]
    if isinstance(X.index, pd.RangeIndex):  # the file has no row names
        X_labeled = X_labeled.reset_index(drop=True)
        X_unlabeled = X_unlabeled.reset_index(drop=True)
    y = positive[labeled].astype(np.int64)
    return Dataset(X_labeled, y, X_unlabeled, positive_name, path.stem, source=str(path))


def read_table(
    path: str | PathLike[str],
    *,
    drop: Column | Iterable[Column] = (),
    categorical: Column | Iterable[Column] = (),
    header: bool | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    thousands: str | None = None,
    encoding: str = "utf-8",
) -> pd.DataFrame:
    r"""Read a file that has no label column, such as the new cases that a model is to decide.

    No cell is refused. A fitted preprocessor reads each column as the kind that it had in fitting.

    Parameters
    ----------
    path, drop, categorical, header, sep, decimal, thousands, encoding
        As in `read_dataset`.

    Returns
    -------
    DataFrame
        Whole numbers as integers, other numbers as floats, and all else as it was typed. Missing
        cells are left missing.

    Examples
    --------
    >>> from pathlib import Path
    >>> from costfront.datasets import read_table
    >>> _ = Path("arrivals.csv").write_text("age;flag\n3,5;Malta\n31;Togo")
    >>> read_table("arrivals.csv")
        age   flag
    0   3.5  Malta
    1  31.0   Togo
    """
    request = ColumnRequest(None, drop, categorical, labeled=False)
    X, _ = _read_columns(Path(path), request, header, sep, decimal, thousands, encoding)
    return X


def read_classes(
    path: Path,
    problem_format: ProblemFormat,
    *,
    target: Column | None = None,
    drop: Column | Iterable[Column] = (),
    unlabeled: Label | Iterable[Label] = None,
    header: bool | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    thousands: str | None = None,
    encoding: str = "utf-8",
) -> tuple[pd.DataFrame, NDArray[Any]]:
    """As `read_dataset`, for any number of classes: the labeled rows, and their own labels."""
    request = ColumnRequest(target, drop, [problem_format])
    X, (column,) = _read_columns(path, request, header, sep, decimal, thousands, encoding)
    with naming_errors(path.name):
        labeled, labels = read_class_labels(column, unlabeled)
    return X[labeled].reset_index(drop=True), labels


def _read_columns(
    path: Path,
    request: ColumnRequest,
    header: bool | None,
    sep: str | None,
    decimal: str | None,
    thousands: str | None,
    encoding: str,
) -> tuple[pd.DataFrame, list[TextColumn]]:
    """Hand the file to the reader of its format: the features, and the target if there is one."""
    if header is not None:
        header = check_flag("header", header)
    if decimal is not None:
        check_choice("decimal", decimal, ".,")
    if sep is not None:
        check_choice("sep", sep, ",;\t|: ")
    if thousands is not None:
        check_choice("thousands", thousands, THOUSANDS)
        if thousands == decimal:
            raise ValueError(
                f"thousands and decimal are both {decimal!r}. Give two different marks."
            )

    with naming_errors(path.name):
        text = read_text(path, encoding)
        _refuse_libsvm(text)
        if is_arff(text):
            X, labels = read_arff(text, request)
        else:
            text = text if request.predates(3) else without_footer(text)
            layout = find_layout(text, sep, decimal, thousands, header)
            X, labels = read_delimited(text, layout, request)
        if X.columns.empty:
            held = "a target but no feature" if labels else "no column left. Drop fewer"
            raise ValueError(f"line 1 onwards: the file has {held}.")
    return X, labels


@contextmanager
def naming_errors(source: object) -> Iterator[None]:
    """Put the name of a file or problem before the message of a `ValueError`."""
    try:
        yield
    except TooLargeError as error:
        raise TooLargeError(f"{source}: {error}") from error
    except ValueError as error:
        raise ValueError(f"{source}: {error}") from error


def _refuse_libsvm(text: str) -> None:
    if is_libsvm(text):
        raise ValueError(
            "line 1 onwards is in LIBSVM's format, label index:value. Read it with "
            "sklearn.datasets.load_svmlight_file, and pass its sparse X straight to CosLapLR or "
            "CosLapLRProblem; or name the file in a TOML instance of kind sparse, l1 or coslap."
        )
