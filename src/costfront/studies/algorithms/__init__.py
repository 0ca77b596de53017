"""The comparison of multi-objective algorithms."""

from costfront.studies.algorithms.compare import compare_algorithms

__all__ = ["compare_algorithms"]  # where the pickles of 0.2 find it
