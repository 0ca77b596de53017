"""Checks for what conversion to NumPy would silently lose: masks, dates and pandas' indexes."""

from datetime import date, timedelta
from itertools import combinations
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from scipy import sparse

from costfront.common.checks import listing

_TIME_TYPES = (date, timedelta, np.datetime64, np.timedelta64)  # pandas' NaT is a date
_TIME_KINDS = "mM"  # NumPy's codes for durations and dates


def as_pandas(values: Any) -> Any:
    """Convert a table or column of polars, Arrow or the like to pandas. Leave anything else."""
    if isinstance(values, np.ndarray | list | pd.DataFrame | pd.Series | None):
        return values
    wrapped = nw.from_native(values, eager_only=True, allow_series=True, pass_through=True)
    if isinstance(wrapped, nw.DataFrame | nw.Series):
        return wrapped.to_pandas()
    return values


def check_unmasked(values: object, name: str) -> None:
    """Refuse masked entries, whose hidden values would otherwise be used."""
    if not np.ma.isMaskedArray(values):
        return
    count = np.ma.count_masked(values)
    if count:
        raise ValueError(
            f"{name} is a masked array with {count:,} masked entries. Drop those rows, or fill "
            "them with .filled(value)."
        )


def check_dense(values: object, name: str) -> None:
    """Refuse a sparse matrix, which NumPy would take for a single object."""
    if sparse.issparse(values):
        raise ValueError(f"{name} is a sparse matrix. Pass {name}.toarray().")


def check_numbers(values: object, name: str) -> None:
    """Refuse masked entries, dates, durations and NaT, which NumPy would read as numbers."""
    check_unmasked(values, name)
    values = as_pandas(values)
    if isinstance(values, pd.DataFrame):
        timed = [column for column, dtype in values.dtypes.items() if dtype.kind in _TIME_KINDS]
        if timed:
            raise ValueError(_not_numbers(f"{name}, in the columns {listing(timed)},"))
    elif _holds_times(values):
        raise ValueError(_not_numbers(name))


def _holds_times(values: object) -> bool:
    if isinstance(values, list | tuple):
        values = np.asarray(values, dtype=object)
    dtype = getattr(values, "dtype", None)
    kind = getattr(dtype, "kind", "f")  # Other libraries' dtypes have no kind.
    if kind == "O":
        types = set(map(type, np.asarray(values).flat))
        return any(issubclass(found, _TIME_TYPES) for found in types)
    return kind in _TIME_KINDS


def _not_numbers(where: str) -> str:
    return (
        f"{where} holds dates, durations (timedelta) or NaT. Drop the missing ones and convert "
        "the rest to numbers in a unit that you choose, such as durations.dt.total_seconds()."
    )


def check_aligned(**tables: object) -> None:
    """Refuse two pandas objects that have the same index in different orders."""
    indexes = {
        name: table.index
        for name, table in tables.items()
        if isinstance(table, pd.Series | pd.DataFrame)
    }
    for (first, a), (second, b) in combinations(indexes.items(), 2):
        if _is_reordering(a, b):
            raise ValueError(
                f"{first} and {second} have the same index in different orders "
                f"({listing(a[:3])}, ... and {listing(b[:3])}, ...), so their rows can be paired "
                f"in two ways. Pass {second}.loc[{first}.index] to pair them by index, or "
                f"{second}.to_numpy() if they are in step already."
            )


def _is_reordering(a: pd.Index, b: pd.Index) -> bool:
    if len(a) != len(b) or a.nlevels != b.nlevels or a.equals(b):
        return False
    return bool(a.isin(b).all() and b.isin(a).all())
