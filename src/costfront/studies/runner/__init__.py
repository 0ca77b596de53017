"""Running a study: processes, the cache and the clock."""
