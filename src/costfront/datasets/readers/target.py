"""From the target's text to classes and unlabeled rows."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from costfront._conditions import warn
from costfront._typing import BoolArray
from costfront.datasets.readers.cells import Cells
from costfront.datasets.readers.numerals import MISSING, is_gap
from costfront.datasets.readers.roles import NO_LABELS

UNLABELED = (*MISSING, "unlabeled", "unlabelled")

_DOUBTFUL = {-1.0, "-", "unknown", "pending", "missing"}

Key = float | str


def read_target(cells: Cells, pos_label: Any, unlabeled: Any) -> tuple[BoolArray, BoolArray, str]:
    """Which rows are labeled, which are positive, and the positive class's commonest spelling."""
    keys = cells.keys(cells.texts)
    label = str(pos_label) if str(pos_label) in cells.declared else str(pos_label).strip()
    wanted = None if pos_label is None else cells.keys([label])[0]
    if wanted == "minority" and wanted not in keys:
        wanted = None
    labeled = _labeled(cells, keys, wanted, unlabeled)
    if wanted is not None and not labeled.any():  # new cases, to be decided
        return labeled[cells.codes], labeled[cells.codes], str(pos_label)
    sizes, names = _classes(cells, keys, labeled)
    classes = ", ".join(f"{names[key]!r} ({size:,})" for key, size in sizes.most_common(20))
    found = f"the target {cells.name!r} has {len(sizes):,} class{'es' * (len(sizes) != 1)}"
    found += f": {classes}{', ...' * (len(sizes) > 20)}." if sizes else "."

    if len(sizes) < 2:
        raise ValueError(
            f"line {cells.line_of(0)} onwards: {found} It needs labeled rows of two classes. "
            "If another column is the target, name it with target=. For a file of new cases, "
            f"whose labels are all empty, name the positive class with pos_label. {NO_LABELS}"
        )
    if wanted is None:
        if len(sizes) > 2:
            rarest = sizes.most_common()[-1][0]
            rows = np.array([key == rarest for key in keys])[cells.codes]
            line = cells.line_of(int(rows.argmax()))
            raise ValueError(
                f"{found} The rarest, {names[rarest]!r}, is first on line {line}. Pass pos_label "
                "to set one class against the rest, or name another column with target=. "
                f"A mark for rows without a label goes in unlabeled=. {NO_LABELS}"
            )
        wanted = max(sizes, key=lambda key: (-sizes[key], isinstance(key, str), key))
    elif wanted not in sizes:
        if isinstance(pos_label, bool) and float(pos_label) in sizes:
            return read_target(cells, int(pos_label), unlabeled)
        raise ValueError(f"pos_label={pos_label!r} is on no line: {found} Choose one of them.")
    if unlabeled is None and len(sizes) > 2 and (doubtful := sizes.keys() & _DOUBTFUL - {wanted}):
        mark = names[doubtful.pop()]
        warn(
            f"{mark!r} is read as a negative class: {found} Pass unlabeled=[{mark!r}] if it marks "
            "rows without a label, or unlabeled=[] if it is a class."
        )
    positive = np.array([key == wanted for key in keys])
    return labeled[cells.codes], positive[cells.codes], names[wanted]


def read_labels(cells: Cells, unlabeled: Any) -> tuple[BoolArray, NDArray[Any]]:
    """Which rows are labeled, and their classes: numbers, or else each one's commonest spelling."""
    keys = cells.keys(cells.texts)
    labeled = _labeled(cells, keys, None, unlabeled)
    names: dict[Key, Any] = _classes(cells, keys, labeled)[1]
    if len(names) < 2:
        raise ValueError(
            f"line {cells.line_of(0)} onwards: the target {cells.name!r} needs labeled rows of two "
            "classes or more. If another column is the target, name it with target=."
        )
    if all(isinstance(key, float) for key in names):
        whole = all(float(key).is_integer() for key in names)
        names = {key: int(key) if whole else key for key in names}
    rows = labeled[cells.codes]
    return rows, np.array([names[keys[code]] for code in cells.codes[rows]])


def _classes(
    cells: Cells, keys: list[Key], labeled: BoolArray
) -> tuple[Counter[Key], dict[Key, str]]:
    """Each class's number of rows, and its commonest spelling."""
    sizes: Counter[Key] = Counter()
    names: dict[Key, str] = {}
    counts = cells.counts.tolist()
    for k in sorted(np.flatnonzero(labeled), key=lambda k: (-counts[k], cells.texts[k])):
        sizes[keys[k]] += counts[k]
        names.setdefault(keys[k], cells.texts[k])
    return sizes, names


def _labeled(cells: Cells, keys: list[Key], wanted: Key | None, unlabeled: Any) -> BoolArray:
    marks = [unlabeled] if np.isscalar(unlabeled) else unlabeled or ()
    spellings = cells.keys([str(mark) for mark in marks])
    marked = np.array([key in spellings for key in keys])
    literal = cells.where(set(MISSING).intersection(cells.declared).__contains__)
    labeled = (literal | ~cells.where(lambda text: text.casefold() in UNLABELED)) & ~marked
    gaps = labeled & ~literal & cells.where(lambda text: is_gap(text) and text.casefold() != "none")
    others = {key for key, other in zip(keys, labeled & ~gaps, strict=True) if other}
    if all(isinstance(key, float) for key in others):
        return labeled & ~gaps
    # Beside two classes, NA is more likely a missing label than a third class.
    if len(others) == 2 and gaps.any() and wanted in others:
        cells.refuse(
            gaps, "may be a class or a missing label. Rename it, or name it in unlabeled=."
        )
    return labeled
