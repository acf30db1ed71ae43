"""A scenario as a Harbor task: the files that make one, and the programs that run in it."""
