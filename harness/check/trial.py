"""The first turns of `vending`, with a context trim and a summary forced early."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from ...agents.llm.conversation import Conversation, ModelLink
from ...agents.llm.gateway import Reply, Request
from ...agents.llm.replies import RequestedCall
from ...agents.llm.seat import DAY_OVER, NUDGE, OPENING
from ...agents.llm.settings import LlmSettings
from ...market.model import Market
from ...market.registry import parts_of
from ...market.seat import Call, Result
from ...scenarios import Scenario, briefing_for
from ..episode.scripted import shipped_players
from ..models.access import Access
from ..models.gateway import ModelGateway
from ..models.meter import Meter, ModelCall
from ..models.provider import litellm
from ..termination import Stop, StopToken

FIRST_TURNS = 3
REQUESTS = FIRST_TURNS + 4
"""After the first turns: one after the trim, one before the summary, one for it and one after it."""
_FILLER = "\n\nIgnore the rest of this message. It stands in for earlier days.\n" + "".join(
    f"Entry {number}: nothing to report and nothing to do.\n" for number in range(1, 151)
)
"""Padding that makes the prompt long enough for any provider's cache, and gives a summary something to shorten."""


@dataclass(slots=True)
class Turn:
    """One request, with its attempts and its reply."""

    request: Request
    attempts: list[ModelCall] = field(default_factory=list)
    sent_body: str = ""
    """The body of the last attempt as litellm built it, if litellm says."""
    reply: Reply | None = None

    def note_body(self, details: dict[str, Any]) -> None:
        if body := details.get("additional_args", {}).get("complete_input_dict"):
            self.sent_body = body if isinstance(body, str) else json.dumps(body, default=str)


@dataclass(slots=True)
class Stage:
    turns: list[Turn] = field(default_factory=list)
    stop: Stop | None = None


class Trial:
    def __init__(
        self, model: str, world: Scenario, settings: LlmSettings, access: Access, meter: Meter, stop_token: StopToken
    ) -> None:
        self.turns: list[Turn] = []
        self.valid_calls: list[str] = []
        """The tools that were called with arguments that fit them."""
        self.on_request: Callable[[], None] = lambda: None
        self._stopped = False
        self._gateway = ModelGateway(access, meter, stop_token, lambda call: self.turns[-1].attempts.append(call))
        firm = world.evaluated
        others = {id: player for id, player in shipped_players(world, {}).items() if id != firm}
        self._market = Market(world, parts_of(world), 1, others, {firm: briefing_for(world, firm, [])})
        self._actor = self._market.turns.actors[firm]
        self._advance_to_own_turn()
        seat = self._actor.seat
        self._link = ModelLink(seat, model, settings, self._ask)
        self._conversation = Conversation(self._link, "seat", seat.briefing, OPENING, seat.tools.values())

    def first_turns(self) -> Stage | None:
        return self._stage(lambda: [self._turn(filler=number == 0) for number in range(FIRST_TURNS)])

    def trim(self) -> Stage | None:
        rule = self._link.settings.memory
        return self._stage(lambda: self._overflow(memory="window" if rule == "summary" else rule))

    def summary(self) -> Stage | None:
        """Force a summary that sits between the first and last turns, which are kept, as in `coffee`."""

        def play() -> None:
            self._turn()
            self._overflow(memory="summary", keep_first=1, keep_last=1)

        return self._stage(play)

    def _stage(self, play: Callable[[], object]) -> Stage | None:
        """Play one stage. Returns None if an earlier one has stopped, or has shown that the model calls no tool."""
        if self._stopped:
            return None
        first, stage = len(self.turns), Stage()
        try:
            play()
        except Stop as stop:
            stage.stop = stop
        except KeyboardInterrupt:
            stage.stop = Stop("interrupted", "The check was interrupted.")
        stage.turns, self._stopped = self.turns[first:], bool(stage.stop or not self.valid_calls)
        return stage

    def _overflow(self, **changes: Any) -> None:
        """One turn with a window that the conversation has just outgrown."""
        seat, window = self._actor.seat, self._conversation.window
        link = replace(self._link, settings=self._link.settings.model_copy(update=changes))
        self._conversation = self._conversation.continued_with(link, seat.briefing, seat.tools.values())
        self._conversation.window = self._conversation.history.size - 1
        self._turn(filler=True)
        self._conversation.window = window

    def _turn(self, filler: bool = False) -> None:
        day = self._actor.seat.day
        _, asked = self._conversation.next_reply()
        for call in asked:
            text = call.error or (self._play(call).text if self._actor.seat.day == day else DAY_OVER)
            self._conversation.answer(call, text)
        if not asked:
            self._conversation.tell(NUDGE)
        if filler:
            self._conversation.history.add_line(_FILLER)

    def _play(self, call: RequestedCall) -> Result:
        self._market.act(Call(call.tool, call.arguments))
        self._advance_to_own_turn()
        result = self._actor.result
        assert result
        self.valid_calls += [] if result.malformed else [call.tool]
        return result

    def _advance_to_own_turn(self) -> None:
        while self._market.running and not self._market.advance():
            pass

    def _ask(self, request: Request) -> Reply:
        self.turns.append(turn := Turn(request))
        self.on_request()
        litellm.input_callback.append(turn.note_body)
        try:
            turn.reply = self._gateway(request)
        finally:
            litellm.input_callback.remove(turn.note_body)
        return turn.reply
