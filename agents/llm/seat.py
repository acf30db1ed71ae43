"""The policy that asks a model for each move."""

from collections.abc import Collection

from ...market.errors import unknown
from ...market.seat import Call, Play, Result, Seat
from ..policy import Policy
from ..routine import Task
from . import replies
from .conversation import Conversation, Line
from .gateway import Gateway, Reply, Role
from .settings import LlmSettings
from .worker import DELEGATION, Worker, managers_tools

OPENING = "The business is yours. Run it with the tools."
FRESH_DAYS = "Each day starts a fresh conversation. Keep what you will need in notes, and read them each morning."
NUDGE = "No tool was called, so nothing happened. Carry on by calling a tool."
DAY_OVER = "Skipped: the day ended before this call. Send it again if you still want it."
ONE_CALL = "Skipped: only the first call in a reply is run. Send it again if you still want it."


class LlmSeat(Policy):
    def __init__(self, model: str, settings: LlmSettings, gateway: Gateway, billed_roles: Collection[Role]) -> None:
        self._model = model
        self._settings = settings
        self._gateway = gateway
        self._billed_roles = billed_roles
        self._tokens = self._messages = 0
        """Since the last call that the market saw."""
        self._morning = ""

    def play(self, seat: Seat) -> Play:
        self._seat = seat
        settings = self._settings
        line = Line(seat, self._model, settings, self._gateway, self._count)
        self._tools = managers_tools(dict(seat.tools), settings.worker)
        self._worker = Worker(line, self._act)
        opening = f"{OPENING} {FRESH_DAYS}" if settings.memory == "notes" else OPENING
        talk = Conversation(line, "seat", seat.briefing, opening, self._tools.values())
        silences = 0
        while True:
            day = seat.day
            reply, asked = talk.next_reply()
            self._messages += 1
            silences = 0 if any(not call.fault for call in asked) else silences + 1
            for position, call in enumerate(asked):
                self._messages += 1
                talk.answer(call, (yield from self._result_of(call, position, day)))
            if silences > (max(2, settings.nudges) if asked else settings.nudges):
                silences = 0
                self._messages += 1
                result = yield from self._act(replies.Asked("", seat.end_day.tool, {}, None))
                talk.tell(f"You made no usable tool call, so your day was ended.\n{result.text}")
            elif not asked:
                self._messages += 1
                talk.tell(f"{replies.CUT_OFF}. {NUDGE}" if reply.outcome == "cut_off" else NUDGE)
            if settings.memory == "notes" and seat.day != day:
                talk.start_afresh(f"{FRESH_DAYS}\n{self._morning}")

    def _result_of(self, call: replies.Asked, position: int, day: int) -> Task[str]:
        if position and self._settings.one_call_a_reply:
            return ONE_CALL
        if call.fault:
            return call.fault
        if self._seat.day != day and not self._settings.calls_cross_nights:
            return DAY_OVER
        if self._tools.get(call.tool) is DELEGATION.get(call.tool, False):
            return (yield from self._worker.handle(call))
        if call.tool in self._seat.tools and call.tool not in self._tools:
            return f"Refused: {unknown('tool', call.tool, ())} Your sub-agent has it: use run_sub_agent."
        return (yield from self._act(call)).text

    def _act(self, asked: replies.Asked) -> Task[Result]:
        call, day = Call(asked.tool, asked.arguments, self._tokens, self._messages), self._seat.day
        self._tokens = self._messages = 0
        result = yield call
        if self._seat.day != day:
            self._morning = result.text
        return result

    def _count(self, role: Role, reply: Reply) -> None:
        self._tokens += reply.output_tokens if role in self._billed_roles else 0
