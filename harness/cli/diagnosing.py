"""The command that explains a run."""


def diagnose() -> None:
    """Name what went wrong in a run."""
