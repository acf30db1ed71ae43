"""The command that writes a report."""


def report() -> None:
    """Write one HTML page on a run or a sweep."""
