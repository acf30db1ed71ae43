"""The result of `stress manipulation` on a terminal."""

from ..stress.manipulation import Summary


def show(summary: Summary) -> None:
    raise NotImplementedError
