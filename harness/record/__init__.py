"""Writing a run folder, and checking a replay against it."""
