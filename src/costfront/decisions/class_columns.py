"""Which column of a table of scores belongs to which class."""

import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from costfront.common.checks import listing
from costfront.common.types import Label, LabelArray
from costfront.decisions.spellings import spelling_key

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")  # probA_1 is prob, A and 1


def class_columns(columns: list[Label], classes: LabelArray) -> list[int]:
    """The position of each class's column: by name where all are named, and else in order."""
    labels = pd.Index(classes).tolist()  # in pandas' types, as the columns' names are
    for names, wanted in _readings(columns, labels):
        if set(names) == set(wanted) and len(set(wanted)) == len(wanted):
            return [names.index(name) for name in wanted]

    mentioned = [_mentioned(column, labels) for column in columns]
    in_order = list(range(len(columns)))
    if set(mentioned) == set(in_order):
        return [mentioned.index(k) for k in in_order]
    misplaced = any(k not in (None, own) for own, k in enumerate(mentioned))
    if misplaced and not _are_counted_off(columns):
        raise ValueError(
            f"The columns of scores, {listing(columns)}, name only some of the classes, and not "
            f"in the order {listing(labels)}. Name each after its class, or pass "
            "scores.to_numpy() if they are in that order already."
        )
    return in_order


def _readings(columns: list[Label], labels: list[Label]) -> Iterator[tuple[list[Any], list[Any]]]:
    """Ways to spell the columns and the labels, of which one may make them equal."""
    for spelling in (str, _number_or_text):
        yield list(map(spelling, columns)), list(map(spelling, labels))

    # The names may follow one pattern, as p_cat and p_dog do. Each place where the first name
    # contains a label gives a prefix and a suffix to try on all the labels.
    names = [spelling_key(str(column)) for column in columns]
    texts = [spelling_key(_as_text(label)) for label in labels]
    for text in texts:
        for start in range(len(names[0])):
            if names[0].startswith(text, start):
                before = names[0][:start]
                after = names[0][start + len(text) :]
                yield names, [before + each + after for each in texts]


def _number_or_text(label: Any) -> float | str:
    """One spelling for 1, 1.0, True and the "1" of a file's header."""
    try:
        return float(label)
    except (TypeError, ValueError):
        return str(label)


def _as_text(label: Label) -> str:
    return str(label).removesuffix(".0") if isinstance(label, float) else str(label)


def _mentioned(column: Label, labels: list[Label]) -> int | None:
    """The position of the longest label whose words stand in a column's name."""
    name = _words(column)
    found = [k for k, label in enumerate(labels) if _words(label) in name]
    return max(found, key=lambda k: len(_words(labels[k])), default=None)


def _words(name: Label) -> str:
    return f" {' '.join(_WORD.findall(_as_text(name))).casefold()} "


def _are_counted_off(columns: list[Label]) -> bool:
    """Whether the columns are merely numbered, as 0, 1, 2 or x1, x2, x3, and so name no class."""
    numbers = [re.sub(r"\D", "", str(column)) for column in columns]
    return any(numbers == [str(first + k) for k in range(len(columns))] for first in (0, 1))
