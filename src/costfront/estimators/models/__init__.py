"""The classifiers that give each row a score."""
