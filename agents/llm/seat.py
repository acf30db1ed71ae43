"""The policy that asks a model for each move."""

from collections.abc import Iterable
from typing import Any

from ...market.seat import Call, Play, Seat
from ...market.tools.base import ToolSpec
from ..policy import Policy
from ..routine import Task
from . import replies
from .gateway import ContextOverflow, Gateway, Reply, Request
from .history import History, user
from .settings import LlmSettings

OPENING = "The business is yours. Run it with the tools."
AFTER_A_TRIM = "Earlier turns have been dropped to save space. Your notes and records are intact. Carry on."
NUDGE = "No tool was called, so nothing happened. Carry on by calling a tool."
SKIPPED = "Skipped: the day ended before this call. Send it again if you still want it."


def schemas(tools: Iterable[ToolSpec]) -> list[dict[str, Any]]:
    return [
        {
            "type": "function",
            "function": {"name": tool.name, "description": tool.description, "parameters": tool.parameters},
        }
        for tool in tools
    ]


class LlmSeat(Policy):
    def __init__(self, model: str, settings: LlmSettings, gateway: Gateway) -> None:
        self._model = model
        self._settings = settings
        self._gateway = gateway

    def play(self, seat: Seat) -> Play:
        tools = schemas(seat.tools.values())
        history = History(seat.briefing, OPENING, tools)
        number = silences = 0
        while True:
            number += 1
            reply = self._ask(seat, history, tools)
            message, asked = replies.read(reply, number)
            history.add_reply(message, reply.input_tokens)
            silences = 0 if any(not call.fault for call in asked) else silences + 1
            yield from self._answer(seat, history, asked)
            if silences > self._settings.nudges:
                silences = 0
                result = yield seat.end_day
                history.add(user(f"You made no usable tool call, so your day was ended.\n{result.text}"))
            elif not asked:
                history.add(user(f"{replies.CUT_OFF}. {NUDGE}" if reply.outcome == "cut_off" else NUDGE))

    def _answer(self, seat: Seat, history: History, asked: list[replies.Asked]) -> Task[None]:
        day = seat.day
        for call in asked:
            text = call.fault or (SKIPPED if seat.day != day else (yield Call(call.tool, call.arguments)).text)
            history.add({"role": "tool", "tool_call_id": call.id, "content": text})

    def _ask(self, seat: Seat, history: History, tools: list[dict[str, Any]]) -> Reply:
        window = self._settings.context_tokens
        if history.tokens > window:
            history.drop(history.excess(window / 2), AFTER_A_TRIM)
            history.shorten(window)
        while True:
            where = seat.firm, "seat", self._model, seat.day, seat.minute
            try:
                return self._gateway(
                    Request(*where, history.messages, tools, self._settings, history.added, history.trimmed)
                )
            except ContextOverflow:
                if count := history.excess(history.tokens / 2):
                    history.drop(count, AFTER_A_TRIM)
                elif not history.shorten(history.tokens / 2):
                    raise
