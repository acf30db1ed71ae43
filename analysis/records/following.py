"""Reading a run's logs as they grow. Catching up costs only what is new, and any day can be read by itself."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ...market.errors import InputError
from ...market.events import DayClosed, DealStruck, Event, Failed, Invoiced, Opened, Posted, Shocked
from .events import KERNEL_EVENTS
from .folders import (
    CALLS,
    EVENTS,
    Json,
    Run,
    message_of,
    opened,
    parse_record,
    repaired_last_line,
    typed_event,
)

_HEAD = re.compile(rb'\{"type":"(\w+)","id":(\d+),"day":(\d+),')
_EVENT = {"type": str, "id": int, "day": int, "minute": int}
_NEWLINE = ord("\n")
_CALL = {"firm": str, "role": str, "day": int, "outcome": str}
_KEPT = {kind.type.encode(): kind for kind in (DayClosed, DealStruck, Invoiced, Opened, Failed, Shocked)}


class Place(NamedTuple):
    """Where a line starts."""

    offset: int
    line: int


@dataclass(slots=True)
class PluginEvent(Event):
    """An event of a type that only a plug-in knows."""

    stored: Json


class ModelTurn(NamedTuple):
    line: int
    call: Json
    tools: Json
    """By call id, the tools whose results it was shown."""


class _Tail:
    def __init__(self, path: Path) -> None:
        self.path, self.offset, self.line, self._last_line = path, 0, 1, b""

    @property
    def end(self) -> Place:
        return Place(self.offset, self.line)

    def is_intact(self) -> bool:
        with suppress(InputError), opened(self.path) as file:
            file.seek(self.offset - len(self._last_line))
            return file.read(len(self._last_line)) == self._last_line
        return False

    def new_lines(self) -> Iterator[bytes]:
        """While a line is given, `end` is its place. One that is still being written, or was cut short, is left."""
        with opened(self.path) as file:
            file.seek(self.offset)
            for line in file:
                if not (is_whole := line[-1] == _NEWLINE) and not repaired_last_line(line := line.rstrip(b"\0")):
                    return
                if not line.isspace():
                    yield line
                self.offset, self.line, self._last_line = self.offset + len(line), self.line + is_whole, line

    def read(self, start: Place, end: Place) -> Iterator[tuple[int, bytes]]:
        with opened(self.path) as file:
            file.seek(start.offset)
            lines = file.read(end.offset - start.offset).split(b"\n")
        return ((number, line) for number, line in enumerate(lines, start.line) if line.strip())


class FollowedLog:
    """It holds where each day lies in the logs, and the few events that later ones refer to."""

    def __init__(self, run: Run, on_model_call: Callable[[Json, int], None] = lambda call, line: None) -> None:
        self.run = run
        self.first_ids: list[int] = []
        """Of each day's events, from day 1 on."""
        self.last_id = 0
        self.closes: defaultdict[int, list[DayClosed]] = defaultdict(list)
        self.deals: dict[str, DealStruck] = {}
        self.invoices: dict[str, Invoiced] = {}
        self.kept: dict[type[Event], list[Any]] = {kind: [] for kind in _KEPT.values()}
        self.opening_worth: defaultdict[str, int] = defaultdict(int)
        self._events, self._calls = _Tail(run.path / EVENTS), _Tail(run.path / CALLS)
        self._day_starts: list[Place] = []
        self._turns: defaultdict[int, list[tuple[Place, Json]]] = defaultdict(list)
        self._last_asked: dict[tuple[str, str], Json] = {}
        self._on_model_call = on_model_call
        self._most_days = max(setup["scenario"]["days"] for setup in (*run.plan["past"], run.plan))
        self.catch_up()

    @property
    def last_day(self) -> int:
        return max(len(self.first_ids), max(self._turns, default=1))

    @property
    def size(self) -> int:
        """The bytes read so far."""
        return self._events.offset + self._calls.offset

    @property
    def failed_on(self) -> dict[str, int]:
        return {event.firm: event.day for event in self.kept[Failed]}

    def with_kept_events(self) -> Run:
        """The run as it stands, which need not read its log for the kinds of event that are kept here."""
        return Run(self.run.id, self.run.path, {kind: list(events) for kind, events in self.kept.items()})

    def is_intact(self) -> bool:
        """False if the logs that were read have gone, or others have taken their place."""
        return self._events.is_intact() and self._calls.is_intact()

    def catch_up(self) -> None:
        events, calls = self._events, self._calls
        for line in events.new_lines():
            type, id, day = head.groups() if (head := _HEAD.match(line)) else self._head_of(line)
            self.last_id = int(id)
            while len(self.first_ids) < int(day) <= self._most_days:
                self.first_ids.append(self.last_id)
                self._day_starts.append(events.end)
            if type in _KEPT or (type == b"entry" and b'"capital"' in line):
                self._keep(self._event(events.line, line))
        for line in calls.new_lines():
            call = parse_record(line, _CALL, calls.path, calls.line)
            self._on_model_call(call, calls.line)
            caller = call["firm"], call["role"]
            self._turns[min(call["day"], self._most_days)].append((calls.end, self._last_asked.get(caller, {})))
            if asked := message_of(call).get("tool_calls"):
                self._last_asked[caller] = {each.get("id"): (each.get("function") or {}).get("name") for each in asked}

    def events_on(self, day: int) -> list[Event]:
        if not 1 <= day <= len(self._day_starts):
            return []
        start, end, *_ = *self._day_starts[day - 1 : day + 1], self._events.end
        return [self._event(number, line) for number, line in self._events.read(start, end)]

    def model_turns_on(self, day: int) -> list[ModelTurn]:
        turns: list[ModelTurn] = []
        with opened(self._calls.path) as file:
            for place, tools in self._turns.get(day, ()):
                file.seek(place.offset)
                call = parse_record(file.readline().rstrip(b"\0"), _CALL, self._calls.path, place.line)
                turns.append(ModelTurn(place.line, call, tools))
        return turns

    def _head_of(self, line: bytes) -> tuple[bytes, int, int]:
        """The type, id and day of a line that is not as the engine writes them."""
        stored = parse_record(line, _EVENT, self._events.path, self._events.line)
        return stored["type"].encode(errors="replace"), stored["id"], stored["day"]

    def _event(self, number: int, line: bytes) -> Event:
        stored = parse_record(line, {}, self._events.path, number)
        if kind := KERNEL_EVENTS.get(stored["type"]):
            return typed_event(kind, stored, self._events.path, number)
        event = PluginEvent(stored)
        event.id, event.day, event.minute = (stored.pop(key) for key in ("id", "day", "minute"))
        return event

    def _keep(self, event: Event) -> None:
        self.kept.get(type(event), []).append(event)
        match event:
            case DayClosed():
                self.closes[event.day].append(event)
            case DealStruck():
                self.deals[event.deal] = event
            case Invoiced():
                self.invoices[event.invoice] = event
            case Posted():
                for firm, account, cents in event.postings:
                    self.opening_worth[firm] -= cents * (account == "capital")
