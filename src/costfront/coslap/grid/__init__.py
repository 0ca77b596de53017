"""The paper's cross-validated search over a grid of settings."""
