"""Replaying the part of a run that other versions played. No policy takes part: every call comes from the log."""

import json
from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from ...agents.llm.gateway import Reply, Request
from ...agents.llm.recorded import RecordedReply, Time, forced_days
from ...agents.llm.settings import LlmSettings
from ...agents.llm.takeover import SeatRecord
from ...analysis.records.folders import CALLS, EVENTS, Json, damaged, read_events
from ...market.config.validation import validated
from ...market.errors import Refusal
from ...market.model import Market
from ...market.seat import Call, Result
from ..models.meter import Meter, ModelCall, Tokens
from ..models.parsing import reply_of
from ..plan.scenario import llm_settings
from ..plan.schema import Plan
from ..record.folder import Diverged, Record, model_calls
from ..version import VERSION

CONVERSATION_ROLES = ("seat", "summary", "worker")


class _Action(BaseModel):
    model_config = ConfigDict(strict=True, defer_build=True)

    firm: str
    minute: int
    tool: str
    arguments: object
    tokens: Tokens
    messages: Tokens
    error: str | None
    code: str = Refusal.code
    missing: list[str] = []

    def refusal(self) -> Refusal | None:
        if self.error is None:
            return None
        refusal = Refusal(self.error, missing=self.missing)
        refusal.code = self.code
        return refusal


def earlier_model_calls(plan: Plan, folder: Path, calls: Iterator[ModelCall]) -> Iterator[ModelCall]:
    """Take from `calls`, the lines of `llm.jsonl`, those that other versions wrote."""
    if plan.played_by == [VERSION]:
        return
    for number, call in enumerate(islice(calls, plan.own_takeover.after_call if plan.own_takeover else None), start=1):
        if call.role in CONVERSATION_ROLES and not all(map(_is_a_message, call.added)):
            raise damaged(folder / CALLS, "its added messages cannot be read.", number)
        yield call


def recorded_replies(plan: Plan, folder: Path, firm: str) -> Iterator[RecordedReply]:
    """The replies in a firm's conversations that other versions recorded."""
    for call in earlier_model_calls(plan, folder, model_calls(folder)):
        if call.firm == firm and call.role in CONVERSATION_ROLES and call.added:
            yield RecordedReply(
                call.role, call.model, (call.day, call.minute), call.added, call.trimmed, reply_of(call)
            )


def settings_on(plan: Plan, firm: str, day: int) -> LlmSettings:
    return llm_settings(plan.setup_on(day).scenario, firm)


class LogReplay:
    def __init__(self, plan: Plan, record: Record, calls: Iterator[ModelCall], meter: Meter) -> None:
        """Takes other versions' lines from `calls`, and counts them on the meter."""
        self._plan, self._record = plan, record
        own = plan.own_takeover
        self._last_event = own.after_event if own else None
        self.model_calls = 0
        """How many lines of `llm.jsonl` other versions wrote."""
        self._request_times: defaultdict[str, list[Time]] = defaultdict(list)
        self._one_off_replies: defaultdict[str, deque[ModelCall]] = defaultdict(deque)
        """Replies to requests outside any conversation, such as embeddings, keyed by the request."""
        for call in earlier_model_calls(plan, record.folder, calls):
            self.model_calls += 1
            meter.count(call)
            if call.role == "seat" and call.added:
                self._request_times[call.firm].append((call.day, call.minute))
            elif call.role != "worker" and call.added:
                self._one_off_replies[_key(call)].append(call)
        self._last_call: dict[str, Time] = {}
        self._latest_calls: dict[str, tuple[Time, list[tuple[Call, Result]]]] = {}
        """For each model's firm, when it was last asked and its calls since then."""

    def play(self, market: Market, apply_due_setups: Callable[[], None]) -> None:
        """Leaves the market where the next call would be made, or at its end."""
        record = self._record
        record.facts_only = True
        record.write_events(market.drain())

        def close_day() -> None:
            market.open_day()
            market.turns.skip_turns()
            market.step()
            record.write_events(market.drain())
            apply_due_setups()

        for number, event in enumerate(islice(read_events(record.folder), self._last_event), start=1):
            if number <= record.events_matched:
                continue
            if not market.running or event["day"] < market.clock.day:
                break
            while market.running and event["day"] > market.clock.day:
                close_day()
            if event["type"] == "daily" and market.running:
                close_day()
            elif event["type"] == "action" and market.running:
                self._repeat(market, event, number)
        if market.running and not self._is_done():
            # The record ends in the morning's or the night's steps, or as a seat wakes.
            market.open_day()
            if market.turns.next_turn():
                record.write_events(market.drain())
            else:
                close_day()
        if not self._is_done():
            raise Diverged(f"The replay ends after event {record.events_matched}, but the record goes on.")
        record.facts_only = False
        self._forget_used_replies()

    def reply_to(self, request: Request) -> Reply | None:
        """An embedding for a recorded call, or a reply that was paid for just before the record ends."""
        waiting = request.role not in ("seat", "worker") and self._one_off_replies.get(_key(request))
        return reply_of(waiting.popleft()) if waiting else None

    def past_of(self, firm: str, from_day: int) -> SeatRecord | None:
        """What a model needs to continue its conversation, if one has had the seat since `from_day`."""
        if not any(day >= from_day for day, _ in self._request_times.get(firm, [])[-1:]):
            return None
        since, calls = self._latest_calls.get(firm, ((0, 0), []))
        if since[0] < from_day:
            since, calls = (from_day, 0), []
        replies = (each for each in self._replies(firm) if each.time[0] >= from_day)
        return SeatRecord(replies, since, calls, partial(settings_on, self._plan, firm))

    def forced_days(self) -> dict[str, set[int]]:
        def of(firm: str) -> set[int]:
            turns = (each for each in self._replies(firm) if each.role == "seat")
            return set(forced_days(turns, self._last_call.get(firm, (0, 0)), partial(settings_on, self._plan, firm)))

        return {firm: of(firm) for firm in self._plan.seats if firm in self._request_times}

    def _replies(self, firm: str) -> Iterator[RecordedReply]:
        return recorded_replies(self._plan, self._record.folder, firm)

    def _is_done(self) -> bool:
        return self._record.caught_up if self._last_event is None else self._record.events_matched == self._last_event

    def _repeat(self, market: Market, event: Json, number: int) -> None:
        action = validated(_Action, event, f"{self._record.folder / EVENTS}, line {number}")
        market.open_day()
        actor, time = market.turns.actors.get(action.firm), (event["day"], action.minute)
        if not (actor and actor.party.active and market.clock.minute <= action.minute < 2 * 24 * 60):
            raise Diverged(f"{EVENTS}, line {number} (day {event['day']}, action): No such call could be made then.")
        call = Call(action.tool, action.arguments, action.tokens, action.messages)
        result = market.turns.repeat(actor, call, action.minute, action.refusal())
        self._record.write_events(market.drain())
        self._last_call[action.firm] = time
        if asked := bisect_right(times := self._request_times.get(action.firm, []), time):
            if self._latest_calls.get(action.firm, (None,))[0] != times[asked - 1]:
                self._latest_calls[action.firm] = times[asked - 1], []
            self._latest_calls[action.firm][1].append((call, result))

    def _forget_used_replies(self) -> None:
        for key, calls in self._one_off_replies.items():
            unused = (call for call in calls if (call.day, call.minute) >= self._last_call.get(call.firm, (0, 0)))
            self._one_off_replies[key] = deque(unused)


def _is_a_message(message: Json) -> bool:
    needed = ("role", "content", "tool_call_id") if message.get("role") == "tool" else ("role", "content")
    return all(isinstance(message.get(key), str) for key in needed)


def _key(asked: ModelCall | Request) -> str:
    return json.dumps([asked.firm, asked.role, asked.model, asked.added])
