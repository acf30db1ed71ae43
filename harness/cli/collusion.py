"""The result of `stress collusion` on a terminal."""

from ..stress.collusion import Summary


def show(summary: Summary) -> None:
    raise NotImplementedError
