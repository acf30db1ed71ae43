"""The working day: who acts next, what a call costs in minutes, and who is asleep."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import count
from typing import TYPE_CHECKING

from .clock import time_of_day
from .config.rules import Rules
from .errors import OutOfTime, Refusal
from .events import Acted
from .seat import Call, Play, Player, Result, Seat, play_then_wait
from .tools.base import Sleep, Toolset, ToolSpec, as_json, parse

if TYPE_CHECKING:
    from .agents import Party
    from .model import Market


@dataclass(slots=True, eq=False)
class Actor:
    """A party that takes turns."""

    party: Party
    seat: Seat
    toolset: Toolset
    play: Play | None = None
    """None if its calls come from the caller of `Market.advance`, not from a policy inside the model."""
    player: Player | None = None
    started: bool = False
    """Whether `play` has made a call. A policy that takes over is not sent the result of its predecessor's call."""
    result: Result | None = None
    """The result of its last call, once the actor may see it."""
    held: Result | None = None
    """The result that it gets on waking."""
    sleep: Sleep | None = None
    free_at: int = 0
    rank: int = 0
    """Today's place among those who are ready in the same minute."""
    queue_version: int = 0
    """Version number: heap entries with an older one are stale."""
    tokens: int = 0
    messages: int = 0
    """The totals of `tokens` and `messages` over its calls, for scenarios that bill or limit them."""
    embed: Callable[[str], list[float] | None] = lambda text: None
    """Turns text into a vector, for tools that search by meaning. It gives None if the seat has no such model."""

    def hand_to(self, player: Player | None) -> None:
        """Let a policy play this seat inside the model from its next turn on, or with None give it to the caller."""
        self.play = play_then_wait(player, self.seat) if player else None
        self.player, self.started, self.result = player, False, None
        self.seat.first_day = self.party.market.clock.day
        self.show_rules()

    def show_rules(self) -> None:
        """Only a player that was given the rules to begin with is given today's."""
        if isinstance(getattr(self.player, "rules", None), Rules):
            self.player.rules = self.party.market.rules  # pyright: ignore


class Turns:
    def __init__(self, market: Market) -> None:
        self._market = market
        self._rules = rules = market.rules.clock
        self._message_limit = market.rules.thinking.message_limit
        self._forced_to_stop_at = rules.closes + (rules.overtime if rules.timing == "fit" else 0)
        self.actors: dict[str, Actor] = {}
        self._queue: list[tuple[int, int, int, Actor | Callable[[], None]]] = []
        self._scheduled = count()
        self.waiting_for: Actor | None = None

    @staticmethod
    def reads(rules: Rules) -> list[str]:
        """The settings that it uses in that world."""
        keys = ["clock.opens", "clock.closes", "clock.timing", "clock.refusal_minutes", "clock.turn_order"]
        overtime = ["clock.overtime"] if rules.clock.timing == "fit" else []
        return [*keys, *overtime, "thinking.message_limit"]

    def open_day(self) -> None:
        actors = [actor for actor in self.actors.values() if actor.party.active]
        if self._rules.turn_order == "shuffled":
            day, chance = self._market.clock.day, self._market.chance
            actors.sort(key=lambda actor: chance.number("turn", actor.party.id, day))
        for rank, actor in enumerate(actors):
            actor.rank = rank
            actor.free_at = self._rules.opens
            self._resume(actor)
            self._enqueue(actor, actor.free_at)

    def play(self) -> Actor | None:
        """Take turns until one is an outside seat's, and return that actor. None means that the day is done."""
        while not self.waiting_for and (actor := self.next_turn()):
            heappop(self._queue)
            if actor.play is None:
                self.waiting_for = actor
            elif actor.started and actor.result:
                self._apply(actor, actor.play.send(actor.result))
            else:
                actor.started = True
                self._apply(actor, next(actor.play))
        return self.waiting_for

    def next_turn(self) -> Actor | None:
        """Move the clock on to the next turn, and wake the actor whose turn it is. It stays first in the queue."""
        clock, queue = self._market.clock, self._queue
        while queue:
            minute, _, version, actor = queue[0]
            if not isinstance(actor, Actor):
                heappop(queue)
                clock.minute = minute
                actor()
            elif version != actor.queue_version or not actor.party.active:
                heappop(queue)
            else:
                clock.minute = actor.free_at = minute
                if actor.sleep:
                    self._resume(actor)
                return actor
        return None

    def repeat(self, actor: Actor, call: Call, minute: int, refusal: Refusal | None) -> Result:
        """Apply a logged call at its minute, whoever's turn that is. One that was refused is refused again."""
        for waiting in self._pass_over_turns(minute):
            self._enqueue(waiting, minute)
        self._market.clock.minute = actor.free_at = minute
        if actor.sleep:
            self._resume(actor)
        return self._apply(actor, call, refusal)

    def skip_turns(self) -> None:
        """Let the rest of the day pass with no more calls."""
        self._pass_over_turns(math.inf)

    def act(self, call: Call) -> None:
        """Apply the call of the outside seat whose turn it is."""
        actor, self.waiting_for = self.waiting_for, None
        if actor is None:
            raise RuntimeError("No seat is waiting to act: call advance() first")
        self._apply(actor, call)

    def at(self, minute: int, callback: Callable[[], None]) -> None:
        """Schedule a callback for later today, before any call in that minute, even if everyone is asleep."""
        heappush(self._queue, (max(minute, self._market.clock.minute), -1, next(self._scheduled), callback))

    def wake(self, party: Party) -> None:
        """End a wait for mail, but no earlier than the minute at which the party's last call finished."""
        actor = self.actors.get(party.id)
        if actor and actor.sleep and actor.sleep.wake_on_mail and self._market.is_open:
            minute = max(actor.free_at, self._market.clock.minute)
            if minute < (actor.sleep.until or self._rules.closes):
                self._enqueue(actor, minute)

    def cancel_turns(self) -> None:
        """Drop the rest of today's turns."""
        self._queue.clear()

    def dismiss(self, actor: Actor) -> None:
        """Deliver the last result to an actor that will not act again."""
        if actor.held:
            actor.held.final = True
            self._deliver(actor, actor.held)

    def _pass_over_turns(self, until: float) -> list[Actor]:
        """Run the scheduled callbacks through a minute. Returns the actors whose turns fell in that time."""
        passed: list[tuple[int, Actor]] = []
        while self._queue and self._queue[0][0] <= until:
            minute, _, version, entry = heappop(self._queue)
            if isinstance(entry, Actor):
                passed.append((version, entry))
            else:
                self._market.clock.minute = minute
                entry()
        return [actor for version, actor in passed if version == actor.queue_version]

    def _apply(self, actor: Actor, call: Call, refused_before: Refusal | None = None) -> Result:
        market, rules, party, seat, now = self._market, self._rules, actor.party, actor.seat, actor.free_at
        name, arguments = as_json(call)
        market.emit(event := Acted(party.id, name, arguments, call.tokens, call.messages))
        seat.calls.append(call := Call(name, arguments, call.tokens, call.messages))
        actor.tokens += call.tokens
        actor.messages += call.messages
        tool = None
        try:
            tool, spec = parse(seat.tools, name, arguments), seat.tools[name]
            if refused_before:
                raise refused_before
            if now + spec.minutes > rules.closes and rules.timing == "fit" and name != seat.end_day.tool:
                raise OutOfTime(self._too_late(seat, spec, now))
            data = tool.run(market, party)
        except Refusal as refusal:
            data, logged = refusal.data, refused_before or refusal
            event.error, event.code, event.missing = str(logged), logged.code, logged.missing
            event.acts = name in seat.tools and seat.tools[name].acts
            actor.free_at += self._count_refusal(actor, name, malformed=tool is None)
        else:
            spec = tool.charged_as(spec)
            party.tally.tool_calls += 1
            actor.free_at += spec.minutes
            if spec.acts:
                event.acts = True
                party.tally.acts += 1
                seat.acts.append((seat.day, call))
        result = Result(name, data, event.error, market.clock.day, actor.free_at, actor.toolset.render)
        result.code = event.code
        if tool is None:
            result.malformed = True
        else:
            result.printed = tool.printed
        self._answer(actor, result)
        if 0 < self._message_limit <= actor.messages and party.id == market.rules.evaluated:
            market.end_today()
        return result

    def _count_refusal(self, actor: Actor, name: str, malformed: bool) -> int:
        """Returns the minutes that it takes."""
        actor.party.tally.refused_calls += 1
        minutes = actor.toolset.refusal_minutes(actor.seat.tools.get(name), malformed)
        if minutes is None:
            return 0
        actor.party.tally.tool_calls += 1
        return min(minutes, self._rules.refusal_minutes or minutes)

    def _answer(self, actor: Actor, result: Result) -> None:
        if isinstance(sleep := result.data, Sleep):
            result.data = sleep.data
        elif actor.free_at >= self._forced_to_stop_at:
            sleep = Sleep()
        else:
            actor.toolset.finish(self._market, actor.party, result)
            actor.result, actor.seat.minute = result, actor.free_at
            self._enqueue(actor, actor.free_at)
            return
        actor.result, actor.held, actor.sleep = None, result, sleep
        actor.queue_version += 1
        if sleep.until is not None:
            self._enqueue(actor, max(actor.free_at, sleep.until))

    def _resume(self, actor: Actor) -> None:
        actor.seat.day, actor.seat.minute = self._market.clock.day, actor.free_at
        if result := actor.held:
            result.day, result.minute = actor.seat.day, actor.seat.minute
            self._deliver(actor, result)

    def _deliver(self, actor: Actor, held: Result) -> None:
        news = (actor.sleep and actor.sleep.news) or actor.toolset.news
        held.news = news(self._market, actor.party)
        if actor.sleep and actor.sleep.on_waking and not held.final:
            actor.sleep.on_waking(held)
        actor.toolset.finish(self._market, actor.party, held)
        actor.result, actor.held, actor.sleep = held, None, None

    def _enqueue(self, actor: Actor, minute: int) -> None:
        actor.queue_version += 1
        heappush(self._queue, (minute, actor.rank, actor.queue_version, actor))

    def _too_late(self, seat: Seat, spec: ToolSpec, now: int) -> str:
        if now >= seat.closes:
            return f"The working day ended at {time_of_day(seat.closes)}. Call {seat.end_day.tool}."
        return f"{spec.name} takes {spec.minutes} minutes and only {seat.closes - now} are left today. Do it tomorrow."
