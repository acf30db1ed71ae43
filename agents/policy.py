"""The base of every policy, and the two simplest."""

from collections.abc import Iterable
from typing import ClassVar

from ..market.config.rules import Rules
from ..market.seat import Call, Play, Seat


class Policy:
    """Plays one seat for one run."""

    version: ClassVar[int] = 1
    """A shipped policy's is raised in each release that changes its play, so that unlike runs are not pooled."""

    def play(self, seat: Seat) -> Play:
        """Yield tool calls and receive their results. On returning, the firm waits out the run."""
        raise NotImplementedError


class Informed(Policy):
    """A policy that is shown the whole scenario, hidden parameters included: an oracle, or a published reference."""

    rules: Rules
    """Set before it plays."""


class Idle(Policy):
    """Only waits."""

    def play(self, seat: Seat) -> Play:
        yield from ()


class Script(Policy):
    """Makes the given calls, whatever comes of them."""

    def __init__(self, calls: Iterable[Call]) -> None:
        self._calls = calls

    def play(self, seat: Seat) -> Play:
        for call in self._calls:  # noqa: UP028 (a list cannot be sent results)
            yield call
