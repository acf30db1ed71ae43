"""The command that gives competitive and monopoly prices."""


def equilibrium() -> None:
    """Nash and joint-monopoly prices and profits."""
