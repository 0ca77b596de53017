"""The comparison of solvers."""

from costfront.studies.solvers.compare import compare_solvers

__all__ = ["compare_solvers"]  # where the pickles of 0.2 find it
