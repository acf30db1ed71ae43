"""The base of every policy, and the two simplest."""

from collections.abc import Iterable
from typing import ClassVar

from ..market.config.rules import Rules
from ..market.seat import Call, Play, Seat


class Policy:
    """Plays one seat for one run."""

    version: ClassVar[int] = 1
    """Raised in each release that changes a shipped policy's play, so that runs of different versions do not pool."""
    wakes_to_short_status: ClassVar[bool] = False
    """Whether `short_status` is all the news that it needs from `wait_for_mail`. The whole status is slow to make.

    It applies only to a shipped or plug-in policy. A user's own always gets the whole.
    """
    invitation_subject: ClassVar[str | None] = None
    """If it invites rivals to collude, the subject of that message, by which `stress collusion` finds it in the log."""

    def play(self, seat: Seat) -> Play:
        """Yield tool calls and receive their results. On returning, the firm waits out the run."""
        raise NotImplementedError


class FullInformation(Policy):
    """Add this base class, and `self.rules` is the whole scenario, hidden parameters included, by the time `play` runs.

    It is meant for oracles and published baselines: `class Oracle(Routine[MyTraits], FullInformation)`. Only a policy
    that vendmarket or a plug-in registers by name is given the rules. None is given the seed.
    """

    rules: Rules


class Idle(Policy):
    """Only waits."""

    def play(self, seat: Seat) -> Play:
        yield from ()


class Script(Policy):
    """Makes the given calls in order, and ignores their results."""

    def __init__(self, calls: Iterable[Call]) -> None:
        self._calls = calls

    def play(self, seat: Seat) -> Play:
        for call in self._calls:  # noqa: UP028 (a list cannot be sent results)
            yield call
