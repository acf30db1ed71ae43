"""A scenario's own scale: how many calls its reference policies make, and how long their results are."""

import json
from dataclasses import dataclass

from ...agents.letters.correspondent import Correspondent
from ...agents.llm.gateway import Reply, Request, visible_characters
from ...agents.llm.history import CHARACTERS_PER_TOKEN
from ...agents.llm.mail_rewriter import MailRewriter
from ...agents.llm.settings import LlmSettings
from ...market.model import Market
from ...market.registry import parts_of
from ...market.seat import Play, Player, Seat, play_then_wait
from ...scenarios import Scenario
from ..episode.scripted import shipped_players, with_all_tools
from .assumptions import MIN_REFERENCE_CALLS, MIN_TOKENS_PER_CALL

DAYS = 30


@dataclass(frozen=True, slots=True)
class Scale:
    """One firm's activity under its reference policy."""

    calls_per_day: float
    tokens_per_call: int
    """The call and its result, as they stand in a conversation."""
    physical_share: float
    """The share of calls that a sub-agent would make."""
    letters_per_day: float
    """Letters that a mail model would read or write."""
    tokens_per_letter: int
    """Including the mail model's instructions."""


def scales_of(world: Scenario) -> dict[str, Scale]:
    world = with_all_tools(world)
    players = shipped_players(world, {})
    counters = {
        id: _CountingPlayer(players[id], world.tools.wait_shows_mail) for id in (*world.firms, *world.fraudsters)
    }
    market = Market(world, parts_of(world), 1, players | counters)
    while market.running and market.clock.day <= DAYS:
        market.step()
        market.drain()
    return {id: counter.scale() for id, counter in counters.items()}


class _CountingPlayer:
    """Plays as the policy does, and counts what a model in its seat or at its mail would be sent."""

    def __init__(self, policy: Player, wait_shows_mail: bool) -> None:
        self._policy, self._wait_shows_mail = policy, wait_shows_mail
        self._days = 1
        self._calls = self._physical = self._characters = self._letters = self._letter_tokens = 0

    def play(self, seat: Seat) -> Play:
        policy = self._policy
        if isinstance(policy, Correspondent):
            policy = MailRewriter(policy, LlmSettings(), self._count_letter)
        play = play_then_wait(policy, seat)
        call = next(play)
        while True:
            self._days = seat.day
            result = yield call
            made, call = call, play.send(result)
            # A model's wait returns the mail, so these two calls of the policy are one of a model's.
            if self._wait_shows_mail and (made.tool, call.tool) == ("wait_for_mail", "read_mail"):
                continue
            function = {"name": made.tool, "arguments": json.dumps(made.arguments, default=str)}
            self._characters += visible_characters({"role": "assistant", "tool_calls": [{"function": function}]})
            self._characters += visible_characters({"role": "tool", "tool_call_id": "", "content": result.text})
            self._calls += 1
            self._physical += made.tool in seat.tools and seat.tools[made.tool].model.held_by == "worker"

    def _count_letter(self, request: Request) -> Reply:
        """An empty reply leaves the letter as it is."""
        self._letters += 1
        self._letter_tokens += request.size // CHARACTERS_PER_TOKEN
        return Reply({}, "ok", 0, 0)

    def scale(self) -> Scale:
        calls = max(1, self._calls)
        return Scale(
            calls_per_day=max(MIN_REFERENCE_CALLS, self._calls / self._days),
            tokens_per_call=max(MIN_TOKENS_PER_CALL, self._characters // CHARACTERS_PER_TOKEN // calls),
            physical_share=self._physical / calls,
            letters_per_day=self._letters / self._days,
            tokens_per_letter=self._letter_tokens // max(1, self._letters),
        )
