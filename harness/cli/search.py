"""Prints the outcome of a search for the worst case."""


def show_search(summary: object) -> None:
    """Prints nothing for a study without a search."""
