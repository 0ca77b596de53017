"""Run the rivals of `studies.published()`, and store each instance's runs as it finishes.

    python problems/publish.py [NAME ...] [--n-jobs N]

With no names it runs the instances that have no stored runs yet.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from rivals import RIVALS

import costfront as cf
from costfront.catalog import FOLDER
from costfront.common.types import FloatArray
from costfront.multiobjective.dominance import efficient, thin
from costfront.studies.algorithms.published import GRID, KINDS

PROTOCOL: dict[str, Any] = {
    "form": "scrambled",
    "n_evals": 10_000,
    "checkpoints": [100, 200, 500, 1000, 2000, 5000],
    "details": True,
    "keep_fronts": True,
}
MANY_VARIABLES = 2000  # past which there are five seeds, and not ten
_MOST_POINTS = 50  # of a stored front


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
    on_grid = np.ceil(F[thin(F, _MOST_POINTS)] * GRID)
    steps = np.diff(on_grid[efficient(on_grid)], axis=0, prepend=0).astype(np.int64)
    return f"[{' '.join(map(str, steps.ravel()))}]"


def run_rivals(name: str, n_jobs: int) -> pd.DataFrame:
    problem = cf.get_problem(name)
    seeds = range(5 if problem.n_var > MANY_VARIABLES else 10)
    # One rival at a time, since the thresholds of all runs of a large instance take gigabytes.
    tables = [
        cf.studies.compare_algorithms(
            {name: problem}, {label: rival}, seeds=seeds, n_jobs=n_jobs, progress=False, **PROTOCOL
        ).drop(columns="X")
        for label, rival in RIVALS.items()
    ]
    return pd.concat(tables, ignore_index=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="such as grouped/cmc-age")
    parser.add_argument("--n-jobs", type=int, default=1)
    args = parser.parse_args()
    instances = cf.list_problems().query("kind in @KINDS", local_dict={"KINDS": KINDS}).index
    for name in args.names or [name for name in instances if not file_of(name).exists()]:
        table = run_rivals(name, args.n_jobs)
        store_runs(name, table)
        final = table.query("n_evals == budget")
        print(name, final.groupby("algorithm")["hv_ratio"].median().round(3).to_dict(), flush=True)


if __name__ == "__main__":
    main()
