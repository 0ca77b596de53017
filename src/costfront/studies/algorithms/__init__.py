"""The comparison of multi-objective algorithms."""
