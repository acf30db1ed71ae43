"""Players in a scenario's rival seats, in every rotation, as a sweep."""
