"""Our own runs of the rivals, stored with the suite: a compressed CSV per budget and instance."""

from pathlib import Path

import numpy as np
import pandas as pd

from costfront.catalog import FOLDER
from costfront.common.types import FloatArray
from costfront.studies.algorithms.unproven_fronts import KNOWN

KINDS = ("grouped", "multiclass", "large", "tradeoff")
# For each budget, the earlier evaluations at which its runs were scored too.
CHECKPOINTS = {
    10_000: [100, 200, 500, 1000, 2000, 5000],
    100_000: [1000, 2000, 5000, 10_000, 20_000, 50_000],
}

# These sweep their weights over the budget, so the start of a run is not a shorter run.
_PLANNERS = ["coordinate search", "evolution strategy", "gradient search"]

GRID = 10_000  # A front is stored for drawing only, in whole steps of 1 / GRID.


def published(n_evals: int = 10_000) -> pd.DataFrame:
    """Our own runs of `studies.rivals` on the grouped, multi-class, large and trade-off instances.

    Run only your algorithm, with the defaults of `compare_algorithms`, and `pandas.concat` the two
    tables. The largest instances have fewer rivals, as the manual's page of rankings says.

    Parameters
    ----------
    n_evals : {10_000, 100_000}
        The budget. The first covers the instances of up to 10,000 variables, with the seeds 0 to
        29, or 0 to 9 past 500 variables. The second covers those of 500 to 10,000 variables, with
        the seeds 0 to 4. Each run is also scored at 1%, 2%, 5%, 10%, 20% and 50% of its budget.

    Returns
    -------
    DataFrame
        As from `compare_algorithms` with `details` and `keep_fronts`, to six digits. It has no
        times, which belong to a machine, and no variables. `F` is there for drawing: it holds up
        to 50 points of each run's last front, rounded up, where there are two objectives.
        `planned_for` is the budget, for the rivals whose search depends on it, and else NaN.

    Examples
    --------
    >>> import costfront as cf
    >>> runs = cf.studies.published()
    >>> runs["algorithm"].unique().tolist()[:5]
    ['NSGA-II', 'GDE3', 'C-TAEA', 'random search', 'coordinate search']
    >>> runs[["form", "budget"]].drop_duplicates().to_dict("records")
    [{'form': 'scrambled', 'budget': 10000}]
    """
    if n_evals not in list(CHECKPOINTS):
        raise ValueError(
            f"n_evals must be 10_000 or 100_000, the published budgets. Got {n_evals!r}."
        )
    folder = folder_of(int(n_evals))
    files = [file for kind in KINDS for file in sorted(folder.glob(f"{kind}/*.csv.gz"))]
    table = pd.concat(map(read_runs, files), ignore_index=True)
    table["F"] = table["F"].map(_front_from_text, na_action="ignore")
    table.insert(table.columns.get_loc("checksum") + 1, "reference", KNOWN)
    table["planned_for"] = table["budget"].where(table["algorithm"].isin(_PLANNERS))
    return table


def folder_of(n_evals: int) -> Path:
    return FOLDER / "published" / str(n_evals)


def read_runs(file: Path) -> pd.DataFrame:
    """One instance's runs, with their fronts still as text."""
    return pd.read_csv(file, dtype={"F": object, "error": object, "first_feasible": float})


def _front_from_text(text: str) -> FloatArray:
    steps = np.array(text.strip("[]").split(), dtype=np.int64).reshape(-1, 2)
    return steps.cumsum(axis=0) / GRID
