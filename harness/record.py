"""A run folder. Events that it already holds are checked against the replay, and only new ones are written."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from ..analysis.folders import Run, read_lines
from ..market.errors import InputError, brief
from ..market.events import Event
from ..market.schema import validated
from ..market.seat import Call
from .models.meter import ModelCall
from .plan import Plan

PLAN, EVENTS, CALLS, RESULT, LOCK = "run.json", "events.jsonl", "llm.jsonl", "result.json", ".lock"


class Diverged(Exception):
    """The replay differs from the record."""


def read_plan(folder: str | Path) -> Plan:
    path = Path(folder).expanduser()
    if not (path / PLAN).is_file():
        raise InputError(f"{folder}: This is not a run folder: it has no {PLAN}.")
    return validated(Plan, Run(path.name, path).plan, str(path / PLAN))


class Record(ExitStack):
    def __init__(self, folder: Path, writable: bool) -> None:
        super().__init__()
        self.folder = folder
        self.writable = writable
        self._digest = hashlib.sha256()
        self.events_matched = 0
        self._events = self._calls = None
        self._result_is_stale = False
        self.on_call_line: Callable[[bytes], None] | None = None
        try:
            with explained(folder):
                if writable:
                    self.enter_context(FileLock(folder / LOCK, timeout=0, thread_local=False))
                    if any((folder / name).is_symlink() for name in (EVENTS, CALLS)):
                        raise InputError(
                            f"{folder}: A log in this folder is a link to another file, so it is not written to."
                        )
                    self._events = self.enter_context((folder / EVENTS).open("ab", buffering=0))
                    self._calls = self.enter_context((folder / CALLS).open("ab", buffering=0))
                    for name in (EVENTS, CALLS):
                        drop_cut_line(folder / name)
                self._recorded = self.enter_context((folder / EVENTS).open("rb"))
                self._expected = self._next_recorded()
        except BaseException:
            self.close()
            raise

    @classmethod
    def create(
        cls, out: str | Path | None, plan: Plan, events: Iterable[bytes] = (), calls: Iterable[ModelCall] = ()
    ) -> Self:
        """A new folder, which may start with a past. `run.json` comes last, since it is what makes the folder a run."""
        with explained(out or "runs"):
            folder = _new_folder(plan) if out is None else Path(out).expanduser()
            folder.mkdir(parents=True, exist_ok=True)
            with FileLock(folder / LOCK, timeout=0):
                logs = [folder / name for name in (EVENTS, CALLS)]
                if (
                    (folder / PLAN).exists()
                    or (folder / RESULT).exists()
                    or any(log.exists() and log.stat().st_size for log in logs)
                ):
                    raise InputError(f"--out {out}: That folder already holds a run. Choose another, or resume it.")
                for log, lines in zip(logs, (events, map(line_of, calls)), strict=True):
                    with log.open("wb") as file:
                        file.writelines(lines)
                replace_file(folder / PLAN, plan.model_dump_json(indent=1))
        return cls(folder, writable=True)

    @property
    def digest(self) -> str:
        return self._digest.hexdigest()

    @property
    def caught_up(self) -> bool:
        return self._expected is None

    def model_calls(self) -> Iterator[ModelCall]:
        for number, line in enumerate(read_lines(self.folder / CALLS, needs="outcome"), start=1):
            yield validated(ModelCall, line, f"{self.folder / CALLS}, line {number}")

    def tool_calls(self, firm: str, days: range) -> Iterator[Call]:
        for event in read_lines(self.folder / EVENTS, needs="type"):
            if event["type"] == "action" and event.get("firm") == firm and event.get("day") in days:
                counts = [value if isinstance(value := event.get(key), int) else 0 for key in ("tokens", "messages")]
                yield Call(event.get("tool", ""), event.get("arguments"), *counts)

    def write_events(self, events: list[Event]) -> None:
        lines = [event.to_line() for event in events]
        known = 0
        while self._expected is not None and known < len(lines):
            if lines[known] != self._expected:
                raise Diverged(_difference(self.events_matched + 1, self._expected, lines[known]))
            self._digest.update(lines[known])
            self._expected = self._next_recorded()
            self.events_matched += 1
            known += 1
        if new := b"".join(lines[known:]):
            if self._events is None:
                raise Diverged(f"{EVENTS} ends after event {self.events_matched}, but the replay goes on.")
            self._append(self._events, new)
            self._digest.update(new)

    def write_call(self, call: ModelCall) -> None:
        """A reply has been paid for, so it is on the disk before anything is done with it."""
        assert self._calls
        self._append(self._calls, line_of(call))
        with explained(self.folder):
            os.fsync(self._calls.fileno())
        if self.on_call_line:
            self.on_call_line(line_of(call))

    def replace(self, name: str, text: str) -> None:
        with explained(self.folder):
            replace_file(self.folder / name, text)

    def _append(self, file: Any, data: bytes) -> None:
        with explained(self.folder):
            if not self._result_is_stale:
                (self.folder / RESULT).unlink(missing_ok=True)
                self._result_is_stale = True
            while data:
                data = data[file.write(data) :]

    def _next_recorded(self) -> bytes | None:
        line = self._recorded.readline()
        return line if line.endswith(b"\n") else None


def replace_file(path: Path, text: str) -> None:
    """Write a whole file, so that a reader finds the old one or the new one and never a part."""
    draft = path.with_name(f".{path.name}.part")
    draft.unlink(missing_ok=True)
    with draft.open("x", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


@contextmanager
def explained(folder: str | Path) -> Iterator[None]:
    try:
        yield
    except Timeout:
        raise InputError(f"{folder}: Another process is writing this folder.") from None
    except OSError as error:
        raise InputError(f"{error.filename or folder}: {error.strerror}. Nothing that was recorded is lost.") from None


def line_of(call: ModelCall) -> bytes:
    # The standard library, unlike pydantic, can write the broken Unicode that models sometimes send.
    return json.dumps(dict(call), separators=(",", ":")).encode() + b"\n"


def drop_cut_line(log: Path) -> None:
    """A crash can leave half a line at the end."""
    with log.open("r+b") as file:
        file.truncate(sum(len(line) for line in file if line.endswith(b"\n")))


def first_difference(recorded: Any, replayed: Any, at: str = "") -> str | None:
    if isinstance(recorded, list) and isinstance(replayed, list) and len(recorded) == len(replayed):
        recorded, replayed = dict(enumerate(recorded)), dict(enumerate(replayed))
    if isinstance(recorded, dict) and isinstance(replayed, dict):
        inner = (first_difference(recorded.get(key), replayed.get(key), f"{at}.{key}") for key in replayed | recorded)
        return next(filter(None, inner), None)
    if recorded == replayed:
        return None
    return f"{at.lstrip('.') or 'it'} is {brief(recorded, 120)} in the record, but {brief(replayed, 120)} in the replay"


def _difference(number: int, recorded: bytes, replayed: bytes) -> str:
    event = json.loads(replayed)
    try:
        what = first_difference(json.loads(recorded), event) or "it is written differently"
    except (ValueError, RecursionError):
        what = "the line is damaged"
    return f"{EVENTS}, line {number} (day {event['day']}, {event['type']}): {what}."


def _new_folder(plan: Plan) -> Path:
    stem = f"{plan.scenario.name.replace(':', '-')}-seed{plan.seed}-{datetime.now():%Y%m%d-%H%M%S}"
    for attempt in count(1):
        folder = Path("runs", stem if attempt == 1 else f"{stem}-{attempt}")
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            continue
        return folder
    raise AssertionError
