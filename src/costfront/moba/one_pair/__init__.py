"""MOBA as in the paper, with one pair of thresholds."""
