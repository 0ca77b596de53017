"""What every layer uses: checks, errors, pickling, and the calling of a user's method."""
