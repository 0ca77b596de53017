"""Our own runs of well-known algorithms, stored with the suite: a compressed CSV per instance."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from costfront.catalog import FOLDER
from costfront.common.types import FloatArray
from costfront.multiobjective.dominance import efficient, thin

KINDS = ("grouped", "multiclass", "large")

# A front is stored for drawing only: so many points, in whole steps of 1 / _GRID.
_MOST_POINTS = 50
_GRID = 10_000


def published() -> pd.DataFrame:
    """Our own runs of six algorithms on the grouped, multi-class and large instances.

    Run only your algorithm, with the defaults of `compare_algorithms`, and `pandas.concat` the two
    tables. They have the checkpoints 100, 200, 500, 1000, 2000 and 5000, and the seeds 0 to 9, or
    0 to 4 past 2,000 variables.

    Returns
    -------
    DataFrame
        As from `compare_algorithms` with `details` and `keep_fronts`, to six digits. It has no
        times, which belong to a machine, and no thresholds. `F` is there for drawing: it holds up
        to 50 points of each run's last front, rounded up, where there are two objectives.

    Examples
    --------
    >>> import costfront as cf
    >>> runs = cf.studies.published()
    >>> runs["algorithm"].unique().tolist()
    ['NSGA-II', 'NSGA-III', 'SPEA2', 'GDE3', 'random search', 'diagonal search']
    >>> runs[["form", "budget"]].drop_duplicates().to_dict("records")
    [{'form': 'scrambled', 'budget': 10000}]
    """
    files = [file for kind in KINDS for file in sorted(FOLDER.glob(f"published/{kind}/*.csv.gz"))]
    types = {"F": object, "error": object, "first_feasible": float}
    tables = [pd.read_csv(file, dtype=types) for file in files]
    table = pd.concat(tables, ignore_index=True)
    table["F"] = table["F"].map(_front_from_text, na_action="ignore")
    return table


def file_of(name: str) -> Path:
    """Where an instance's runs are stored."""
    return FOLDER / "published" / f"{name}.csv.gz"


def store_runs(name: str, table: pd.DataFrame) -> None:
    """Write an instance's runs. The same runs give the same bytes."""
    is_last = table["n_evals"] == table["budget"]
    fronts = table["F"][is_last].map(_front_as_text, na_action="ignore")
    stored = table.drop(columns="solve_time").assign(F=fronts)
    file = file_of(name)
    file.parent.mkdir(parents=True, exist_ok=True)
    compression: Any = {"method": "gzip", "mtime": 0}
    stored.to_csv(
        file, index=False, float_format="%.6g", lineterminator="\n", compression=compression
    )


def _front_as_text(F: FloatArray) -> str | None:
    """Each point as its steps from the one before, which are small numbers and compress well."""
    if F.shape[1] != 2:
        return None
    on_grid = np.ceil(F[thin(F, _MOST_POINTS)] * _GRID)
    steps = np.diff(on_grid[efficient(on_grid)], axis=0, prepend=0).astype(np.int64)
    return f"[{' '.join(map(str, steps.ravel()))}]"


def _front_from_text(text: str) -> FloatArray:
    steps = np.array(text.strip("[]").split(), dtype=np.int64).reshape(-1, 2)
    return steps.cumsum(axis=0) / _GRID
