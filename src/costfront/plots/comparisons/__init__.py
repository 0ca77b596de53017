"""The figures of a comparison of solvers or of algorithms, drawn from its table alone."""
