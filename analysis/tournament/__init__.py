"""What a tournament shows: ratings with seat effects, and conduct beside money."""
