"""The comparison of solvers."""

from costfront.studies.solvers.compare import compare_solvers

__all__ = ["compare_solvers"]
