"""What the problems with two classes share."""
