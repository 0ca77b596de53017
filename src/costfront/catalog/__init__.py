"""Named problems, each described by a TOML file."""

from costfront.catalog.data import load_data
from costfront.catalog.suite import FOLDER, FORMAT, get_problem, list_problems, read_spec

__all__ = ["FOLDER", "FORMAT", "get_problem", "list_problems", "load_data", "read_spec"]
