"""Searches for each row's nearest neighbours."""
