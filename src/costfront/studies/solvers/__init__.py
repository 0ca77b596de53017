"""The comparison of solvers."""
