"""A study of algorithms in IOHprofiler's format."""

import json
from os import PathLike
from pathlib import Path

import pandas as pd

from costfront import __version__
from costfront.common.types import Table
from costfront.studies.analysis.checked_table import check_table
from costfront.studies.analysis.metrics import find_cost, find_metric


def to_ioh(table: Table, folder: str | PathLike[str]) -> Path:
    """Write the runs for IOHanalyzer and iohinspector, with 1 - hv_ratio as the value to minimise.

    Each algorithm gets a folder algorithm_1, algorithm_2 and so on, and each problem a function
    number, both in the table's order. Their names are in the JSON files. Every run starts at 1 at
    its first evaluation, and one that failed stays there. The dimension is given as 1.

    Parameters
    ----------
    table : DataFrame
        From `compare_algorithms` with `checkpoints`, `published` or `benchmark`.
    folder : path
        The files of an earlier call there are replaced.

    Returns
    -------
    Path
        The folder.

    Examples
    --------
    >>> import costfront as cf
    >>> table = cf.studies.compare_algorithms("moba/pima", cf.paper_nsga2(), n_evals=40, seeds=[0])
    >>> [file.name for file in cf.studies.to_ioh(table, "ioh").glob("*/*.json")]
    ['IOHprofiler_f1.json']
    """
    study = check_table(table)
    if study.of_solvers:
        raise ValueError("to_ioh takes a study of algorithms. For solvers, use table.to_csv.")
    find_cost(study, "n_evals")
    find_metric(study, "hv_ratio")
    rows = study.rows.assign(
        algorithm_number=pd.factorize(study.rows["algorithm"])[0] + 1,
        function=pd.factorize(study.rows["problem"])[0] + 1,
        raw_y=1 - study.rows["hv_ratio"].astype(float).fillna(0),
    )
    folder = Path(folder).expanduser()
    for pattern in ("IOHprofiler_f*.json", "data_f*/IOHprofiler_f*_DIM1.dat"):
        for old in folder.glob(f"algorithm_[0-9]*/{pattern}"):
            old.unlink()
    for _, runs in rows.groupby(["algorithm_number", "function"]):
        _write_function(runs, folder / f"algorithm_{runs['algorithm_number'].iloc[0]}")
    return folder


def _write_function(rows: pd.DataFrame, folder: Path) -> None:
    """One algorithm's runs on one problem."""
    number = int(rows["function"].iloc[0])
    lines = []
    runs = []
    steps = zip(
        rows["n_evals"].astype(int), rows["raw_y"], rows["is_last"], rows["seed"], strict=True
    )
    trace = {1: 1.0}  # Readers take a row at the first evaluation for the start of a run.
    for n_evals, value, is_last, seed in steps:
        trace[n_evals] = value
        if is_last:
            lines += ["evaluations raw_y", *(f"{at} {y!r}" for at, y in trace.items())]
            best_at = min(trace, key=trace.__getitem__)
            best = {"evals": best_at, "y": trace[best_at], "x": []}
            runs.append({"instance": seed, "evals": n_evals, "best": best})
            trace = {1: 1.0}

    data = f"data_f{number}/IOHprofiler_f{number}_DIM1.dat"
    description = {
        "version": "0.3.3",  # of the format
        "suite": "costfront",
        "function_id": number,
        "function_name": str(rows["problem"].iloc[0]),
        "maximization": False,
        "algorithm": {"name": str(rows["algorithm"].iloc[0]), "info": f"costfront {__version__}"},
        "attributes": ["evaluations", "raw_y"],
        "scenarios": [{"dimension": 1, "path": data, "runs": runs}],
    }
    (folder / data).parent.mkdir(parents=True, exist_ok=True)
    (folder / data).write_text("\n".join(lines) + "\n")
    (folder / f"IOHprofiler_f{number}.json").write_text(json.dumps(description, indent=1))
