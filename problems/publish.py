"""Run the rivals of `studies.published()`, and store each instance's runs as they finish.

    python problems/publish.py [NAME ...] [--n-evals 100000] [--n-jobs N] [--cache FOLDER]

It runs only the rivals that an instance's file lacks, so delete a file to rebuild it. With a cache,
an interrupted instance resumes at the run where it stopped.
"""

import argparse
from typing import Any

import numpy as np
import pandas as pd

import costfront as cf
from costfront.common.types import FloatArray
from costfront.multiobjective.dominance import efficient, thin
from costfront.studies.algorithms.compare import with_details
from costfront.studies.algorithms.published import (
    BUDGETS,
    GRID,
    KINDS,
    SHORT,
    checkpoints_to,
    folder_of,
    read_runs,
)
from costfront.studies.rivals import GRADIENT_RIVALS, RIVALS

MANY_VARIABLES = 500
MOST_VARIABLES = 10_000
MOST_POINTS = 50  # of a stored front
# Past so many variables, the long runs of all rivals would take hours. These take minutes.
MOST_VARIABLES_FOR_ALL = 1_600
QUICK = ("coordinate search", "memory search", "evolution strategy", "finite differences")
QUICK_RIVALS = {"large": (*QUICK, "corner search"), "tradeoff": QUICK}


def instances(n_evals: int) -> pd.DataFrame:
    suite = cf.list_problems()
    least = 0 if n_evals == SHORT else MANY_VARIABLES
    return suite[suite["kind"].isin(KINDS) & suite["variables"].between(least, MOST_VARIABLES)]


def seeds_for(n_var: int, n_evals: int) -> range:
    if n_evals != SHORT:
        return range(5)
    return range(30 if n_var <= MANY_VARIABLES else 10)


def rivals_for(kind: str, n_var: int, n_evals: int) -> dict[str, Any]:
    rivals = RIVALS | GRADIENT_RIVALS if kind == "tradeoff" else RIVALS
    if n_evals == SHORT or n_var <= MOST_VARIABLES_FOR_ALL:
        return rivals
    return {label: rival for label, rival in rivals.items() if label in QUICK_RIVALS[kind]}


def as_stored(table: pd.DataFrame) -> pd.DataFrame:
    is_last = table["n_evals"] == table["budget"]
    fronts = table["F"][is_last].map(front_as_text, na_action="ignore")
    return table.drop(columns=["solve_time", "reference"]).assign(F=fronts)


def front_as_text(F: FloatArray) -> str | None:
    """Each point as its steps from the one before, which are small numbers and compress well."""
    if F.shape[1] != 2:
        return None
    on_grid = np.ceil(F[thin(F, MOST_POINTS)] * GRID)
    steps = np.diff(on_grid[efficient(on_grid)], axis=0, prepend=0).astype(np.int64)
    return f"[{' '.join(map(str, steps.ravel()))}]"


def publish(name: str, kind: str, n_var: int, n_evals: int, **running: Any) -> None:
    """Add the missing rivals to an instance's file. The same runs give the same bytes."""
    file = folder_of(n_evals) / f"{name}.csv.xz"
    tables = [read_runs(file)] if file.exists() else []
    stored = {label for table in tables for label in table["algorithm"]}
    wanted = rivals_for(kind, n_var, n_evals)
    missing = {label: rival for label, rival in wanted.items() if label not in stored}
    if not missing:
        return
    runs = with_details(
        name,
        missing,
        seeds=seeds_for(n_var, n_evals),
        n_evals=n_evals,
        checkpoints=checkpoints_to(n_evals),
        form="scrambled",
        keep_fronts=True,
        details=False,  # The variables of the largest instances' fronts would take gigabytes.
        time_limit=None,
        progress=False,
        **running,
    )
    if runs["error"].notna().any():
        raise SystemExit(f"A run on {name} failed: {runs['error'].dropna().iloc[0]}")

    order = list(wanted)
    table = pd.concat([*tables, as_stored(runs)])
    table = table.sort_values("algorithm", key=lambda each: each.map(order.index), kind="stable")
    file.parent.mkdir(parents=True, exist_ok=True)
    table.to_csv(file, index=False, float_format="%.6g", lineterminator="\n")
    final = runs.query("n_evals == budget").groupby("algorithm", sort=False)["hv_ratio"].median()
    seconds = runs.query("n_evals == budget")["solve_time"].sum()
    print(name, f"{seconds:.0f} s", final.round(3).to_dict(), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="such as grouped/cmc-age; by default all")
    parser.add_argument("--n-evals", type=int, choices=list(BUDGETS), default=SHORT)
    parser.add_argument("--n-jobs", type=int, default=1)
    parser.add_argument("--cache", help="a folder for the study's cache")
    args = parser.parse_args()
    chosen = instances(args.n_evals)
    if args.names:
        chosen = chosen.loc[args.names]
    for name, row in chosen.iterrows():
        n_var = int(row["variables"])
        publish(name, row["kind"], n_var, args.n_evals, n_jobs=args.n_jobs, cache=args.cache)


if __name__ == "__main__":
    main()
