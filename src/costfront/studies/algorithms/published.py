"""Our own runs of the rivals, stored with the suite: a compressed CSV per budget and instance."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd

from costfront.catalog import FOLDER
from costfront.common.checks import listing
from costfront.common.types import FloatArray
from costfront.studies.algorithms.unproven_fronts import KNOWN

KINDS = ("grouped", "multiclass", "large", "tradeoff")
BUDGETS = SHORT, LONG = 10_000, 100_000
GRID = 10_000  # A front is stored for drawing only, in whole steps of 1 / GRID.
_STEPS = (10, 15, 20, 30, 50, 70)  # of the checkpoints within each power of ten


def checkpoints_to(budget: int) -> list[int]:
    """100, 150, 200, 300, 500, 700, 1,000, 1,500 and so on, and last the budget."""
    rising = [step * 10**power for power in range(1, len(str(budget))) for step in _STEPS]
    return [*(each for each in rising if each < budget), budget]


def published(n_evals: int = SHORT) -> pd.DataFrame:
    """Our own runs of `studies.rivals` on the grouped, multi-class, large and trade-off instances.

    Run only your algorithm, with the defaults of `compare_algorithms`, and `pandas.concat` the two
    tables. `benchmark` does that for you.

    Parameters
    ----------
    n_evals : int
        The budget, at which the runs are cut: 100, 150, 200, 300, 500, 700, 1,000, 1,500 and so on.
        Each run has a row for each of those checkpoints up to it. Up to 10,000 the runs cover the
        instances of up to 10,000 variables, with the seeds 0 to 29, or 0 to 9 past 500 variables.
        From there to 100,000 they cover those of 500 to 10,000 variables, with the seeds 0 to 4,
        and past 1,600 variables only the quick rivals.

    Returns
    -------
    DataFrame
        As from `compare_algorithms` with `details` and `keep_fronts`, to six digits. It has no
        times, which belong to a machine, and no variables. `F` is there for drawing: it holds up
        to 50 points of each front of two objectives, rounded up, at 10,000 or 100,000 evaluations.

    Examples
    --------
    >>> import costfront as cf
    >>> runs = cf.studies.published(n_evals=200)
    >>> runs["algorithm"].unique().tolist()[:5]
    ['NSGA-II', 'GDE3', 'CCMO', 'random search', 'coordinate search']
    >>> runs["n_evals"].unique().tolist(), runs["budget"].unique().tolist()
    ([100, 150, 200], [200])
    """
    if n_evals not in checkpoints_to(LONG):
        raise ValueError(
            f"n_evals must be a published checkpoint: {listing(checkpoints_to(LONG), 20)}. "
            f"Got {n_evals!r}."
        )
    return published_runs(int(n_evals), published_files(int(n_evals)).values())


def published_files(n_evals: int) -> dict[str, Path]:
    """The file of each instance whose runs can be cut at this budget."""
    if n_evals not in checkpoints_to(LONG):
        return {}
    folder = folder_of(SHORT if n_evals <= SHORT else LONG)
    return {
        f"{kind}/{file.name.partition('.')[0]}": file
        for kind in KINDS
        for file in sorted(folder.glob(f"{kind}/*.csv.xz"))
    }


def published_runs(n_evals: int, files: Collection[Path]) -> pd.DataFrame:
    """The runs in some files, as they stood after so many evaluations."""
    table = pd.concat(map(read_runs, files), ignore_index=True)
    table = table[table["n_evals"] <= n_evals].reset_index(drop=True)
    table["budget"] = n_evals
    table["first_feasible"] = table["first_feasible"].where(table["first_feasible"] <= n_evals)
    table["F"] = table["F"].map(_front_from_text, na_action="ignore")
    table.insert(list(table.columns).index("checksum") + 1, "reference", KNOWN)
    return table


def folder_of(budget: int) -> Path:
    return FOLDER / "published" / str(budget)


def read_runs(file: Path) -> pd.DataFrame:
    """One instance's runs, with their fronts still as text."""
    return pd.read_csv(file, dtype={"F": object, "error": object, "first_feasible": float})


def _front_from_text(text: str) -> FloatArray:
    steps = np.array(text.strip("[]").split(), dtype=np.int64).reshape(-1, 2)
    return steps.cumsum(axis=0) / GRID
