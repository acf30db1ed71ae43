"""Getting calls from seats that are played from outside the model."""

import traceback
from collections.abc import Mapping
from concurrent.futures import Future
from threading import Thread
from typing import Any

from ..agents.llm.gateway import ContextOverflow
from ..market.seat import Call, Player, Result, to_the_end
from ..market.turns import Actor
from .stops import Stop


class Driver:
    """Runs one outside policy. A slow one thinks on its own thread, from the moment that its last result is known."""

    def __init__(self, actor: Actor, player: Player, slow: bool) -> None:
        self._actor = actor
        self._play = to_the_end(player, actor.seat)
        self._slow = slow
        self._started = False
        self.thinking: Future[Call] | None = None

    def think_ahead(self) -> None:
        if self._slow and self.thinking is None and self._actor.party.active and not self._actor.sleep:
            self.thinking = Future()
            Thread(target=self._think, args=(self.thinking, self._actor.result), daemon=True).start()

    def next_call(self) -> Call:
        thinking, self.thinking = self.thinking, None
        return thinking.result() if thinking else self._decide(self._actor.result)

    def _think(self, future: Future[Call], result: Result | None) -> None:
        try:
            future.set_result(self._decide(result))
        except BaseException as error:
            future.set_exception(error)

    def _decide(self, result: Result | None) -> Call:
        firm = self._actor.party.id
        try:
            started, self._started = self._started, True
            return _as_call(self._play.send(result) if started and result else next(self._play))
        except Stop:
            raise
        except ContextOverflow:
            raise Stop("provider_error", "The briefing and tools alone overflow the model's context.", firm) from None
        except (Exception, SystemExit) as error:
            where = traceback.extract_tb(error.__traceback__)[-1]
            reason = f"The policy of {firm} raised {error!r} in {where.name}, line {where.lineno}."
            raise Stop("agent_error", reason, firm) from error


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
