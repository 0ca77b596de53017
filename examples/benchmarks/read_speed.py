"""read_dataset against plain pandas.read_csv, on a million synthetic ships.

The target is at most five times pandas' time.
"""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import costfront as cf

from timing import race, report, shrink

n = 10**6 // shrink(__doc__)
data = cf.datasets.make_ships(n, n_unlabeled=0, random_state=0)
random = np.random.default_rng(0)
text = {
    "flag": random.choice([f"flag {k}" for k in range(100)], n),
    "cargo": random.choice(["bulk, dry", "oil"], n),
    "detained": np.where(data.y, "yes", random.choice(["no", ""], n)),
}
tables = {
    "14 numeric columns": data.X.assign(detained=data.y),
    "with text, quotes and half the labels missing": data.X.assign(**text),
    "2 numeric columns": data.X.iloc[:, :2].assign(detained=data.y),
}
with TemporaryDirectory() as folder:
    path = Path(folder) / "ships.csv"
    for title, table in tables.items():
        table.to_csv(path, index=False)
        ours = partial(cf.datasets.read_dataset, path)
        times = race({"pandas.read_csv": partial(pd.read_csv, path), "read_dataset": ours}, 5)
        report(f"{n:,} rows, {title}", times, ours)
