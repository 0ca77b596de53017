"""Data sets from files, by name or synthetic, and the preprocessor that turns them into numbers."""

from costfront.datasets.dataset import Dataset
from costfront.datasets.named import load_dataset
from costfront.datasets.preprocess import make_preprocessor
from costfront.datasets.read import read_dataset, read_table
from costfront.datasets.ships import make_ships

__all__ = [
    "Dataset",
    "load_dataset",
    "make_preprocessor",
    "make_ships",
    "read_dataset",
    "read_table",
]
