"""The textbook pricing game, and the controls that a test of collusion needs in any market."""
