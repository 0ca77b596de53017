"""Caps on rejections, and limits on error rates."""
