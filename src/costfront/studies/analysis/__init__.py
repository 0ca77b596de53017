"""From a study's table to ranks, tests and tables for a paper."""
