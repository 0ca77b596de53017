"""What a report costs beyond saving its figures, and how tables and figures scale with the rows.

With --against, the large table is timed in another checkout too, such as an older release's.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import tracemalloc
from pathlib import Path
from time import perf_counter
from unittest.mock import patch

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import costfront as cf

from timing import race

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--quick", action="store_true", help="one instance, to see that it runs")
parser.add_argument("--against", type=Path, help="the root of another checkout")
parser.add_argument("--alone", type=Path, help="print the figures for this pickled table, and stop")
args = parser.parse_args()


def measure(table):
    """The seconds of `results_table` and of `ecdf`, and the peak megabytes of `ecdf`."""
    work = {
        "results_table": lambda: cf.studies.results_table(table),
        "ecdf": lambda: cf.plots.ecdf(table, ax=Figure().add_subplot()),
    }
    seconds = race(work, rounds=1)
    tracemalloc.start()
    work["ecdf"]()
    return [*seconds.values(), tracemalloc.get_traced_memory()[1] / 1e6]


def measure_in(checkout, file):
    environment = os.environ | {"PYTHONPATH": str(checkout / "src")}
    output = subprocess.check_output([sys.executable, __file__, "--alone", file], env=environment)
    return np.array(output.split(), float)


def time_report(runs, folder):
    saving = []
    savefig = Figure.savefig

    def timed_savefig(*arguments, **options):
        started = perf_counter()
        savefig(*arguments, **options)
        saving.append(perf_counter() - started)

    started = perf_counter()
    with patch.object(Figure, "savefig", timed_savefig):
        page = cf.report(runs, folder)
    whole = perf_counter() - started
    print(
        f"The report of {len(runs):,} rows: {whole:.1f} s, or {whole / sum(saving):.2f} times the "
        f"saving of its figures. Its page has {page.stat().st_size / 1e6:.1f} MB."
    )


def time_second_call(folder):
    def call():
        """Its seconds, and when each run in the cache was written."""
        started = perf_counter()
        cf.benchmark("grouped/cmc-age", cf.paper_nsga2(), folder, n_evals=2000)
        seconds = perf_counter() - started
        return seconds, {(file, file.stat().st_mtime_ns) for file in folder.glob("cache/*")}

    first, before = call()
    second, after = call()
    print(
        f"benchmark: {first:.1f} s, then {second:.1f} s with {len(after - before)} runs made again"
    )


if args.alone:
    print(*measure(pd.read_pickle(args.alone)))
    sys.exit()

runs = cf.studies.published()
if args.quick:
    runs = runs.query("problem == 'grouped/cmc-age'")

with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    time_report(runs, folder)
    time_second_call(folder)

    # Older releases refuse a rival that lacks some instances.
    complete = runs.query("algorithm != 'gradient search'").drop(columns="F")
    copies = [complete.assign(problem=complete["problem"] + f" {k}") for k in range(10)]
    file = folder / "large.pickle"
    pd.concat(copies, ignore_index=True).to_pickle(file)
    figures = {"here": measure_in(Path(__file__).parents[2], file)}
    if args.against:
        figures["there"] = measure_in(args.against, file)
        figures["there / here"] = figures["there"] / figures["here"]
    print(f"\n{10 * len(complete):,} rows")
    print(pd.DataFrame(figures, ["results_table, s", "ecdf, s", "ecdf, MB"]).round(2))
