"""Repeated random splits of a data set."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from costfront.common.checks import check_count
from costfront.common.parallel import run_tasks
from costfront.common.types import IntArray
from costfront.datasets import Dataset

MIN_CLASS_SIZE = 5  # examples: enough for three training folds and each held-out part


def check_data(data: object) -> None:
    """Refuse what is no `Dataset`, or has a class too small to split."""
    if not isinstance(data, Dataset):
        raise TypeError(f"Expected a Dataset, from load_dataset or read_dataset, got {type(data)}.")
    size = np.bincount(data.y, minlength=2).min()
    if size < MIN_CLASS_SIZE:
        raise ValueError(
            f"The smaller class has {size} examples, and the splits need {MIN_CLASS_SIZE} or more."
        )


def over_splits(
    experiment: Callable[[Dataset, int], pd.DataFrame],
    data: Dataset,
    n_splits: int,
    seed: int | None,
    n_jobs: int | None,
    progress: bool,
) -> pd.DataFrame:
    """Stack `experiment(data, seed)` over independent seeds, with columns dataset and split."""
    n_splits = check_count("n_splits", n_splits)
    split_seeds = np.random.SeedSequence(seed).generate_state(n_splits).tolist()
    tasks: list[Any] = [(data, split_seed) for split_seed in split_seeds]
    tables = run_tasks(experiment, tasks, n_jobs=n_jobs, progress=progress, label=data.name)
    keys = [(data.name, split) for split in range(n_splits)]
    stacked = pd.concat(tables, keys=keys, names=["dataset", "split"])
    return stacked.reset_index(["dataset", "split"]).reset_index(drop=True)


def split_rows(rows: IntArray, y: IntArray, share: float, seed: int) -> tuple[IntArray, IntArray]:
    """The rows in two parts, the second with this share of each class."""
    first, second = train_test_split(rows, test_size=share, stratify=y[rows], random_state=seed)
    return first, second
