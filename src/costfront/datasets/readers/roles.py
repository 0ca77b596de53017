"""Which of a file's columns is the target, and which are features."""

from collections import Counter
from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any, NamedTuple

from costfront._checks import listing

MAX_COLUMNS = 100_000
NO_LABELS = "Read a file that has no label column with read_table."

Column = str | int


class Roles(NamedTuple):
    """Positions of columns."""

    targets: list[int]  # one, or none in a file without labels
    features: list[int]
    categorical: set[int]


class Request(NamedTuple):
    """The columns that the user named."""

    target: Column | None
    drop: Column | Iterable[Column]
    categorical: Column | Iterable[Column]
    labeled: bool = True

    def resolve(self, names: Sequence[str], line: int, declared: int | None = None) -> Roles:
        """Match the request to the names, which the file gives at this line."""
        if len(names) > MAX_COLUMNS:
            raise ValueError(f"line {line}: {MAX_COLUMNS:,} columns is the limit. Select features.")
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise ValueError(f"line {line}: several columns are named {listing(repeated)}. Rename.")
        dropped = _find_all("drop", self.drop, names)
        kept = [k for k in range(len(names)) if k not in dropped]
        categorical = _find_all("categorical", self.categorical, names)
        if not self.labeled:
            return Roles([], kept, categorical)
        if self.target is not None:
            declared = find_column("target", self.target, names, f" {NO_LABELS}")
        if declared in dropped:
            raise ValueError(f"drop holds the target, {names[declared]!r}. Take it out of drop.")
        if len(kept) < 2:
            raise ValueError(f"line {line}: a data set needs a target and at least one feature.")
        target = kept[-1] if declared is None else declared
        return Roles([target], [k for k in kept if k != target], categorical)


def find_column(argument: str, column: Column, names: Sequence[str], hint: str = "") -> int:
    """The position of a column, given by position, by name, or by name in another letter case."""
    if isinstance(column, Integral) and -len(names) <= column < len(names):
        return int(column) % len(names)
    wanted = str(column).strip()
    if wanted in names:
        return names.index(wanted)
    alike = [k for k, name in enumerate(names) if name.casefold() == wanted.casefold()]
    if len(alike) != 1:
        choices = listing([names[k] for k in alike] or names, 30)
        raise ValueError(
            f"{argument} names {column!r}, which is no column. Choose from {choices}.{hint}"
        )
    return alike[0]


def _find_all(argument: str, columns: Any, names: Sequence[str]) -> set[int]:
    columns = [columns] if isinstance(columns, str | Integral) else columns
    return {find_column(argument, column, names) for column in columns or ()}
