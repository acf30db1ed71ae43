"""Playing a planned run, or replaying a recorded one."""
