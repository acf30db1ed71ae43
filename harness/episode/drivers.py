"""Getting tool calls from players that run outside the Mesa model: LLMs, scripts and the user's own code."""

import traceback
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future, wait
from inspect import GEN_CREATED, getgeneratorstate
from itertools import islice
from threading import Thread
from typing import Any

from ...agents.policy import Policy, Script
from ...market.errors import InputError
from ...market.seat import Call, Play, Player, Result, Seat, play_then_wait
from ...market.turns import Actor
from ..models.access import Access, redacted
from ..record.folder import Diverged
from ..termination import Stop

MAX_CALLS_PER_DAY = 5_000


class Replayed(Policy):
    """Plays a script, or the recorded calls of a player that cannot be run again, and then hands over to `successor`.

    It skips any calls that a log replay has already made for this seat.
    """

    def __init__(self, calls: Iterable[Call], seat: Seat, successor: Player | None) -> None:
        self._calls = calls
        self._made_before = len(seat.calls)
        self._successor = successor

    def play(self, seat: Seat) -> Play:
        yield from Script(islice(self._calls, len(seat.calls) - self._made_before, None)).play(seat)
        if self._successor is None:
            raise Diverged(f"The record holds no more calls by {seat.firm}, but goes on without them.")
        yield from self._successor.play(seat)


class Driver:
    """Runs one outside policy. A `slow` one computes its next call on a thread, as soon as it has its last result."""

    def __init__(self, actor: Actor, player: Player, slow: bool) -> None:
        self._actor = actor
        self._play = play_then_wait(player, actor.seat)
        self._slow = slow
        self._seen: Result | None = None
        self._calls_by_day: Counter[int] = Counter()
        self.pending_call: Future[Call] | None = None

    @property
    def unseen_result(self) -> Result | None:
        return None if self._actor.result is self._seen else self._actor.result

    def prefetch(self) -> None:
        if self._slow and self.pending_call is None and self._actor.party.active and not self._actor.sleep:
            self.pending_call = Future()
            Thread(target=self._decide_into, args=(self.pending_call, self._actor.result), daemon=True).start()

    def next_call(self, while_waiting: Callable[[], None]) -> Call:
        seat = self._actor.seat
        self._calls_by_day[seat.day] += 1
        if self._calls_by_day[seat.day] > MAX_CALLS_PER_DAY:
            raise Stop("turn_limit", f"{seat.firm} made {MAX_CALLS_PER_DAY:,} calls on day {seat.day}.", seat.firm)
        if self.pending_call is None:
            return self._decide(self._actor.result)
        while not wait([self.pending_call], timeout=0.1).done:
            while_waiting()
        pending, self.pending_call = self.pending_call, None
        return pending.result()

    def _decide_into(self, future: Future[Call], result: Result | None) -> None:
        try:
            future.set_result(self._decide(result))
        except BaseException as error:
            future.set_exception(error)

    def _decide(self, result: Result | None) -> Call:
        firm = self._actor.party.id
        try:
            started, self._seen = getgeneratorstate(self._play) != GEN_CREATED, result
            return _as_call(self._play.send(result) if started and result else next(self._play))
        except (Stop, Diverged, InputError):
            raise
        except (Exception, SystemExit) as error:
            where = traceback.extract_tb(error.__traceback__)[-1]
            reason = f"The policy of {firm} raised {error!r} in {where.name}, line {where.lineno}."
            raise Stop("agent_error", redacted(reason, Access().secrets({})), firm) from error


def _as_call(yielded: Any) -> Call:
    """A policy may also yield a line of a script, or a tool's name with its arguments."""
    match yielded:
        case Call(tokens=int() as tokens, messages=int() as messages) if 0 <= tokens < 10**9 and 0 <= messages < 10**9:
            return yielded
        case {"tool": str() as tool} if isinstance(yielded, Mapping):
            return Call(tool, yielded.get("arguments", {}))
        case (str() as tool, arguments):
            return Call(tool, arguments)
    raise TypeError(f"A policy must yield Call(tool, arguments), not {yielded!r:.100}")
