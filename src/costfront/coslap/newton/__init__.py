"""The solver "newton"."""
