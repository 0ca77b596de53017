"""Our own runs of well-known algorithms, stored with the suite: a compressed CSV per instance."""

import numpy as np
import pandas as pd

from costfront.catalog import FOLDER
from costfront.common.types import FloatArray

KINDS = ("grouped", "multiclass", "large")

GRID = 10_000  # A front is stored for drawing only, in whole steps of 1 / GRID.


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


def _front_from_text(text: str) -> FloatArray:
    steps = np.array(text.strip("[]").split(), dtype=np.int64).reshape(-1, 2)
    return steps.cumsum(axis=0) / GRID
