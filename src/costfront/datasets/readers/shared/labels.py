"""From the target's text to classes and unlabeled rows."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from costfront.common.types import BoolArray, Label
from costfront.datasets.readers.shared.cells import MISSING, LabelKey, TextColumn, is_gap, unquoted
from costfront.datasets.readers.shared.column_roles import NO_LABELS
from costfront.decisions.positive_class import default_positive

UNLABELED = (*MISSING, "unlabeled", "unlabelled")

_MAY_MEAN_UNLABELED = {-1.0, "-", "unknown", "pending", "missing", "undecided", "tbd", "not known"}
_MAX_LISTED_CLASSES = 20


def read_binary_labels(
    target: TextColumn, pos_label: Label, unlabeled: Label | Iterable[Label]
) -> tuple[BoolArray, BoolArray, str]:
    """Which rows are labeled, which are positive, and the positive class's commonest spelling."""
    keys = target.keys(target.texts)
    wanted = _positive_key(target, keys, pos_label)
    labeled = _labeled_texts(target, keys, wanted, unlabeled)
    labeled_rows = labeled[target.codes]
    if wanted is not None and not labeled.any():  # new cases, to be decided
        return labeled_rows, np.zeros_like(labeled_rows), str(pos_label)

    sizes, names = _count_classes(target, keys, labeled)
    found = _describe_classes(target.name, sizes, names)
    if len(sizes) < 2:
        raise ValueError(
            f"line {target.line_of(0)} onwards: {found} It needs labeled rows of two classes. "
            "If another column is the target, name it with target=. For a file of new cases, "
            f"whose labels are all empty, name the positive class with pos_label. {NO_LABELS}"
        )
    if wanted is None and len(sizes) > 2:
        rarest, _ = sizes.most_common()[-1]
        first_row = int(_rows_of(rarest, target, keys).argmax())
        raise ValueError(
            f"{found} The rarest, {names[rarest]!r}, is first on line {target.line_of(first_row)}. "
            "Pass pos_label to set one class against the rest, or name another column with "
            f"target=. A mark for rows without a label goes in unlabeled=. {NO_LABELS}"
        )

    if wanted is None:
        wanted = _unnamed_positive(sizes, names, pos_label)
    elif wanted not in sizes:
        if isinstance(pos_label, bool) and float(pos_label) in sizes:
            return read_binary_labels(target, int(pos_label), unlabeled)
        raise ValueError(f"pos_label={pos_label!r} is on no line: {found} Choose one of them.")

    doubtful = sizes.keys() & (_MAY_MEAN_UNLABELED - {wanted})
    if doubtful and unlabeled is None and len(sizes) > 2:
        mark = names[doubtful.pop()]
        raise ValueError(
            f"{mark!r} may be a negative class, or mark rows without a label: {found} Pass "
            f"unlabeled=[{mark!r}] if it is such a mark, or unlabeled=[] if it is a class."
        )
    return labeled_rows, _rows_of(wanted, target, keys), names[wanted]


def read_class_labels(
    target: TextColumn, unlabeled: Label | Iterable[Label]
) -> tuple[BoolArray, NDArray[Any]]:
    """Which rows are labeled, and their classes: numbers, or else each one's commonest spelling."""
    keys = target.keys(target.texts)
    labeled = _labeled_texts(target, keys, None, unlabeled)
    _, names = _count_classes(target, keys, labeled)
    if len(names) < 2:
        raise ValueError(
            f"line {target.line_of(0)} onwards: the target {target.name!r} needs labeled rows of "
            "two classes or more. If another column is the target, name it with target=."
        )

    label_of: dict[LabelKey, Any]
    if not all(isinstance(key, float) for key in names):
        label_of = names
    elif all(float(key).is_integer() for key in names):
        label_of = {key: int(key) for key in names}
    else:
        label_of = {key: key for key in names}
    labeled_rows = labeled[target.codes]
    return labeled_rows, np.array([label_of[keys[code]] for code in target.codes[labeled_rows]])


def _positive_key(target: TextColumn, keys: list[LabelKey], pos_label: Label) -> LabelKey | None:
    """The class that `pos_label` names, or None where it names none."""
    if pos_label is None:
        return None
    key = _key_of(pos_label, target)
    if key == "minority" and key not in keys:
        return None
    return key


def _unnamed_positive(
    sizes: Counter[LabelKey], names: dict[LabelKey, str], pos_label: Label
) -> LabelKey:
    """The positive one of two classes, where `pos_label` is None or "minority"."""
    if pos_label is not None:  # A tie goes to the greater label; text sorts above numbers.
        return max(sizes, key=lambda key: (-sizes[key], isinstance(key, str), key))
    key_of = {names[key] if isinstance(key, str) else key: key for key in sizes}
    classes = sorted(key_of, key=lambda label: (isinstance(label, str), label))
    return key_of[default_positive(classes, [sizes[key_of[label]] for label in classes])]


def _key_of(label: Label, target: TextColumn) -> LabelKey:
    """The key of a label that the user gave, perhaps with the file's quotes around it."""
    text = str(label)
    if text not in target.declared and text not in target.texts:
        text = unquoted(text.strip())
    (key,) = target.keys([text])
    return key


def _labeled_texts(
    target: TextColumn,
    keys: list[LabelKey],
    wanted: LabelKey | None,
    unlabeled: Label | Iterable[Label],
) -> BoolArray:
    """The texts that name a class."""
    if isinstance(unlabeled, str) or not isinstance(unlabeled, Iterable):
        unlabeled = [] if unlabeled is None else [unlabeled]
    user_marks = [_key_of(mark, target) for mark in unlabeled]
    marked_by_user = np.array([key in user_marks for key in keys])
    usual_mark = target.where(lambda text: text.casefold() in UNLABELED)
    # A header may declare "?" as a class.
    declared_mark = target.where(lambda text: text in MISSING and text in target.declared)
    labeled = (declared_mark | ~usual_mark) & ~marked_by_user

    # NA and its like are missing labels among numbers, and may be classes among words.
    like_na = target.where(lambda text: is_gap(text) and text.casefold() != "none")
    gaps = labeled & ~declared_mark & like_na
    classes = {keys[k] for k in np.flatnonzero(labeled & ~gaps)}
    if all(isinstance(key, float) for key in classes):
        return labeled & ~gaps
    # Beside two classes, NA is more likely a missing label than a third class.
    if len(classes) == 2 and gaps.any() and wanted in classes:
        target.refuse(
            gaps, "may be a class or a missing label. Rename it, or name it in unlabeled=."
        )
    return labeled


def _count_classes(
    target: TextColumn, keys: list[LabelKey], labeled: BoolArray
) -> tuple[Counter[LabelKey], dict[LabelKey, str]]:
    """Each class's number of rows, and its commonest spelling."""
    counts = target.counts.tolist()
    commonest_first = sorted(np.flatnonzero(labeled), key=lambda k: (-counts[k], target.texts[k]))
    sizes: Counter[LabelKey] = Counter()
    names: dict[LabelKey, str] = {}
    for k in commonest_first:
        sizes[keys[k]] += counts[k]
        names.setdefault(keys[k], target.texts[k])
    return sizes, names


def _describe_classes(column: str, sizes: Counter[LabelKey], names: dict[LabelKey, str]) -> str:
    if not sizes:
        return f"the target {column!r} has 0 classes."
    listed = [f"{names[key]!r} ({size:,})" for key, size in sizes.most_common(_MAX_LISTED_CLASSES)]
    if len(sizes) > _MAX_LISTED_CLASSES:
        listed.append("...")
    noun = "class" if len(sizes) == 1 else "classes"
    return f"the target {column!r} has {len(sizes):,} {noun}: {', '.join(listed)}."


def _rows_of(wanted: LabelKey, target: TextColumn, keys: list[LabelKey]) -> BoolArray:
    return np.array([key == wanted for key in keys])[target.codes]
