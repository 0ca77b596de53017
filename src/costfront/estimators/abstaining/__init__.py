"""The classifiers that put MOBA's thresholds on a scorer, and may leave a row undecided."""
