"""Exact fronts that are slow to compute, kept in an .npz file beside their TOML file."""

import hashlib
import zlib
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from costfront.common.conditions import warn
from costfront.moba.core.problem import adopt_exact_front


def store_front(problem: Any, path: Path) -> None:
    """Write the exact front's distinct thresholds, and an index into them for each variable."""
    thresholds = problem.pareto_set()
    values, index = np.unique(thresholds.T, return_inverse=True)
    smallest_type = np.min_scalar_type(len(values))
    np.savez_compressed(
        path.with_suffix(".npz"),
        values=values,
        index=index.reshape(problem.n_var, -1).astype(smallest_type),
        problem=_problem_digest(problem),
        front=_digest(thresholds),
    )


def attach_front(problem: Any, path: Path) -> bool:
    """Give a problem the stored front, if there is one for these very scores and caps."""
    file = path.with_suffix(".npz")
    if not file.is_file():
        return False
    try:
        with file.open("rb") as stream, np.load(stream, allow_pickle=False) as stored:
            # A user's own array file may share the name.
            if "problem" not in stored or str(stored["problem"]) != _problem_digest(problem):
                return False
            thresholds = stored["values"][stored["index"]].T
            intact = str(stored["front"]) == _digest(thresholds)
    except (BadZipFile, EOFError, LookupError, OSError, TypeError, ValueError, zlib.error):
        intact = False
    if intact:
        adopt_exact_front(problem, thresholds)
    else:
        warn(f"{file} is damaged, so the front will be computed. Delete it, or reinstall.")
    return intact


def _problem_digest(problem: Any) -> str:
    """Of all that decides the front. The names of classes and groups matter only by their order."""
    y = problem.y == problem.pos_label if problem.paired else problem.y
    groups = getattr(problem, "row_groups", ())
    codes = [np.unique(column, return_inverse=True)[1] for column in (y, groups)]
    return _digest(problem.scores, *codes, problem.allowed_rejections)


def _digest(*arrays: Any) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(repr(np.shape(array)).encode())
        digest.update(np.asarray(array, dtype="<f8").tobytes())  # the same on every machine
    return digest.hexdigest()
