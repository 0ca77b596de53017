"""Named problems, each described by a TOML file."""

from costfront.catalog.suite import FOLDER, get_problem, list_problems

__all__ = ["FOLDER", "get_problem", "list_problems"]
