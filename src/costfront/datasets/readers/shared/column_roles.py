"""Which of a file's columns is the target, and which are features."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

from costfront.common.checks import listing
from costfront.common.conditions import TooLargeError

MAX_COLUMNS = 100_000
NO_LABELS = "Read a file that has no label column with read_table."

Column = str | int


@dataclass(frozen=True)
class ProblemFormat:
    """A marker in the list `categorical`, to read the data as a problem file of this format does.

    Up to format 2, codes such as 007 are numbers, dates and numbers with units are categories, and
    a last line of one cell is a row. Format 1 also keeps a row of totals, and every spelling.
    """

    version: int


@dataclass(frozen=True)
class NamedUnder:
    """A column in `drop` or `categorical` that the user wrote under another key.

    An error about the column then names the key that the user can find.
    """

    key: str
    column: Column


class ColumnRoles(NamedTuple):
    """Positions of columns."""

    targets: list[int]  # one, or none in a file without labels
    features: list[int]
    categorical: set[int]


class ColumnRequest(NamedTuple):
    """The columns that the user named."""

    target: Column | None
    drop: Column | Iterable[Column]
    categorical: Column | Iterable[Column | ProblemFormat]
    labeled: bool = True

    def predates(self, version: int) -> bool:
        """Whether the request comes from a problem file whose format is older than `version`."""
        given = self.categorical if isinstance(self.categorical, list) else []
        return any(isinstance(each, ProblemFormat) and each.version < version for each in given)

    def resolve(self, names: Sequence[str], line: int, declared: int | None = None) -> ColumnRoles:
        """Match the request to the names, which the file gives at this line.

        `declared` is the target that the file itself names, if it does.
        """
        if len(names) > MAX_COLUMNS:
            raise TooLargeError(
                f"line {line}: {MAX_COLUMNS:,} columns is the limit. Select features."
            )
        repeated = [name for name, count in Counter(names).items() if count > 1]
        if repeated:
            raise ValueError(f"line {line}: several columns are named {listing(repeated)}. Rename.")

        dropped = _find_all("drop", self.drop, names)
        kept = [k for k in range(len(names)) if k not in dropped]
        categorical = _find_all("categorical", self.categorical, names)
        if not self.labeled:
            return ColumnRoles([], kept, categorical)

        target = declared
        if self.target is not None:
            target = find_column("target", self.target, names, f" {NO_LABELS}")
        if target in dropped:
            raise ValueError(f"drop holds the target, {names[target]!r}. Take it out of drop.")
        if len(kept) < 2:
            raise ValueError(f"line {line}: a data set needs a target and at least one feature.")
        if target is None:
            target = kept[-1]
        return ColumnRoles([target], [k for k in kept if k != target], categorical)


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
    if isinstance(columns, str | Integral):
        columns = [columns]
    found = set()
    for column in columns or ():
        if isinstance(column, NamedUnder):
            found.add(find_column(column.key, column.column, names))
        elif not isinstance(column, ProblemFormat):
            found.add(find_column(argument, column, names))
    return found
