"""LIBSVM's format: a label, then index:value for each non-zero."""

import bz2
import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterable
from itertools import dropwhile, islice
from pathlib import Path
from typing import Any, TextIO, cast

import numpy as np
from scipy import sparse
from sklearn.datasets import load_svmlight_file

from costfront.common.checks import check_count, check_flag, listing
from costfront.common.types import FloatArray, IntArray, Label
from costfront.datasets.readers.shared.text import lines_of
from costfront.decisions.labels import encode_labels

# A label, the entries (the first group), and a comment.
_ROW = re.compile(r"\s*[-+.,\deE]+((?:\s+(?:\d+|qid):[-+.\deE]+)*+)\s*(#.*)?\s*")
_NO_ENTRIES = re.compile(r"\s*+[-+.\deE]*+\s*+(#.*)?\s*")
_UNPACKERS: dict[str, Callable[..., Any]] = {".bz2": bz2.open, ".gz": gzip.open}
_HEAD_LINES = 50


def is_libsvm(text: str) -> bool:
    """Whether the first lines are in LIBSVM's format."""
    rows = _first_rows(lines_of(text))
    return all(rows) and any(row and row[1] for row in rows)


def is_libsvm_file(path: Path) -> bool:
    """Whether a file starts in LIBSVM's format, or is compressed, which implies that format."""
    if path.suffix in _UNPACKERS:
        return True
    with _open_text(path) as stream:
        rows = _first_rows(stream)
    # The first row decides, so that a fault further down is reported as LIBSVM's.
    for row in rows:
        if row is None:
            return False
        if row[1]:  # A label alone could be any format.
            return True
    return False


def read_libsvm(
    path: Path, *, n_features: int | None = None, zero_based: bool | None = None
) -> tuple[sparse.csr_array, FloatArray]:
    """The rows and their labels."""
    if n_features is not None:
        n_features = check_count("n_features", n_features)
    base = "auto" if zero_based is None else check_flag("zero_based", zero_based)
    try:
        with _open_text(path) as stream:
            content = io.BytesIO(stream.read().encode())
        X, labels = load_svmlight_file(content, n_features=n_features, zero_based=base)
    except FileNotFoundError:
        raise
    except (EOFError, OSError, OverflowError, ValueError, zlib.error) as error:
        raise ValueError(
            f"{path.name} cannot be read in LIBSVM's format ({error}). Each line needs one number "
            "as its label, then index:value with rising indices. Unpack a file of any other format."
        ) from error
    return sparse.csr_array(X), labels


def mark_positives(labels: FloatArray, pos_label: Label) -> IntArray:
    """1 for the class `pos_label`, or the default one of two, and 0 for the rest."""
    classes = np.unique(labels)
    found = f"The file's labels are {listing([f'{label:g}' for label in classes])}."
    if len(classes) < 2 or not np.isfinite(classes).all():
        raise ValueError(f"{found} Give each row a finite label, and use two classes or more.")
    if pos_label in (None, "minority"):
        if len(classes) > 2:
            raise ValueError(f"{found} Name one in pos_label, to set it against the rest.")
        positive, _ = encode_labels(labels, len(labels), pos_label)
        return positive.astype(np.int64)
    try:
        positive = labels == float(cast(float, pos_label))
    except (TypeError, ValueError):
        positive = np.zeros(len(labels), dtype=bool)
    if not positive.any():
        raise ValueError(f"pos_label={pos_label!r} is on no line. {found} Choose one of them.")
    return np.asarray(positive, dtype=np.int64)


def _open_text(path: Path) -> TextIO:
    opener = _UNPACKERS.get(path.suffix, open)
    return opener(path, "rt", encoding="utf-8-sig", errors="replace")


def _first_rows(lines: Iterable[str]) -> list[re.Match[str] | None]:
    """Match `_ROW` to the first lines, starting at the first that holds more than a label."""
    lines = islice(dropwhile(_NO_ENTRIES.fullmatch, lines), _HEAD_LINES)
    return [_ROW.fullmatch(line) for line in lines if line.strip()[:1] not in ("", "#")]
