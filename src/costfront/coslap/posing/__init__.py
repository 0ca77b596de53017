"""The problem as others take it: in cvxpy, and as a MAT-file."""
