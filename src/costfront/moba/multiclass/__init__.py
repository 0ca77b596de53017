"""MOBA with a threshold for each predicted class."""
