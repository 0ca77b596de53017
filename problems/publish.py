"""Run the rivals of `studies.published()`, and store each instance's runs as it finishes.

    python problems/publish.py [NAME ...] [--n-jobs N]

With no names it runs the instances that have no stored runs yet.
"""

import argparse
from typing import Any

import pandas as pd
from rivals import RIVALS

import costfront as cf
from costfront.studies.algorithms.published import KINDS, file_of, store_runs

PROTOCOL: dict[str, Any] = {
    "form": "scrambled",
    "n_evals": 10_000,
    "checkpoints": [100, 200, 500, 1000, 2000, 5000],
    "details": True,
    "keep_fronts": True,
}
MANY_VARIABLES = 2000  # past which there are five seeds, and not ten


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
