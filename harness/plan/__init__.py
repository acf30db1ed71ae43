"""Everything that decides a run, checked before anything is spent."""
