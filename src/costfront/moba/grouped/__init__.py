"""MOBA with a pair of thresholds for each group."""
