"""Fronts and proofs that are slow to compute, kept in an .npz file beside their TOML file."""

import hashlib
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from costfront.common.conditions import warn
from costfront.common.types import FloatArray
from costfront.coslap.classwise.tradeoff import TradeoffProblem
from costfront.coslap.problem import CosLapLRProblem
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

    def read(stored: Any) -> FloatArray | None:
        if "problem" not in stored or str(stored["problem"]) != _problem_digest(problem):
            return None
        thresholds = stored["values"][stored["index"]].T
        if str(stored["front"]) != _digest(thresholds):
            raise ValueError("not the front that was stored")
        return thresholds

    thresholds = _read_beside(path, read)
    if thresholds is not None:
        adopt_exact_front(problem, thresholds)
    return thresholds is not None


def store_proof(tradeoff: TradeoffProblem, path: Path) -> None:
    """Write the weighted fits' objectives and lower bounds, without their variables."""
    proof = tradeoff.arguments()["proof"]
    np.savez_compressed(path.with_suffix(".npz"), probe=_probe(tradeoff), **proof)


def stored_tradeoff(problem: CosLapLRProblem, path: Path) -> TradeoffProblem | None:
    """A problem's trade-off with the stored proof, if there is one for this very problem."""

    def read(stored: Any) -> TradeoffProblem | None:
        if "probe" not in stored:
            return None
        proof = {name: stored[name][()] for name in stored if name != "probe"}
        tradeoff = TradeoffProblem(problem, proof)
        is_same = np.allclose(_probe(tradeoff), stored["probe"], rtol=1e-10, atol=0)
        return tradeoff if is_same else None

    return _read_beside(path, read)


def _read_beside(path: Path, read: Callable[[Any], Any]) -> Any:
    """Apply `read` to the .npz file beside a TOML file, or give None if it is missing or damaged.

    An unrelated .npz file of the user's may have that name, so `read` must check what it holds.
    """
    file = path.with_suffix(".npz")
    if not file.is_file():
        return None
    try:
        with file.open("rb") as stream, np.load(stream, allow_pickle=False) as stored:
            return read(stored)
    except (BadZipFile, EOFError, LookupError, OSError, TypeError, ValueError, zlib.error):
        warn(f"{file} is damaged, so the front will be computed. Delete it, or reinstall.")
        return None


def _probe(tradeoff: TradeoffProblem) -> FloatArray:
    """The objectives at fixed points, to identify a problem. A hash would vary with rounding."""
    shares = np.random.RandomState(0).random_sample((2, tradeoff.n_var))  # same in every NumPy
    inside = tradeoff.xl + shares * (tradeoff.xu - tradeoff.xl)
    return tradeoff.evaluate(np.vstack([inside, inside / tradeoff.n_var]), return_values_of=["F"])


def _problem_digest(problem: Any) -> str:
    """A hash of all that decides the front. Names of classes and groups count only by order."""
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
