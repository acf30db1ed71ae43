"""A run folder. Events that it already holds are checked against the replay, and only new ones are written."""

import hashlib
import json
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import datetime
from io import FileIO
from itertools import count, takewhile
from pathlib import Path
from threading import Lock
from typing import Any, Self

from filelock import FileLock, Timeout

from ...analysis.records.atomic_write import replacing
from ...analysis.records.folders import (
    CALLS,
    EVENTS,
    LOCK,
    LOCK_TIMEOUT,
    PLAN,
    RESULT,
    Run,
    damaged,
    read_events,
    repaired_last_line,
    whole_lines,
)
from ...market.config.validation import validated
from ...market.errors import InputError, short_repr
from ...market.events import Acted, Event
from ...market.seat import Call
from ..models.meter import ModelCall
from ..models.parsing import is_replayable
from ..plan.scenario import check_traits
from ..plan.schema import Plan
from ..termination import Stop
from ..version import VERSION
from .differences import difference_in_event
from .plugins import missing_plugin
from .result import RunResult


class Diverged(Exception):
    """The replay differs from the record."""


def read_plan(folder: str | Path) -> Plan:
    path = Path(folder).expanduser()
    if not (path / PLAN).is_file():
        raise InputError(f"{folder}: This is not a run folder: it has no {PLAN}.")
    stored = Run(path.name, path).plan
    if missing := missing_plugin(path):
        raise InputError(f"{folder}: {missing}")
    try:
        plan = validated(Plan, stored, str(path / PLAN))
    except InputError as error:
        versions = stored.get("versions")
        made_by = versions.get("vendmarket") if isinstance(versions, dict) else None
        if made_by in (None, VERSION):
            raise
        raise InputError(f"{error} The run was made by vendmarket {short_repr(made_by)}, which can read it.") from None
    # Traits are for policies, which take no part in replaying another version's run.
    for setup in plan.setups if plan.played_by[-1] == VERSION else ():
        check_traits(setup.scenario, str(path / PLAN))
    return plan


def model_calls(folder: Path) -> Iterator[ModelCall]:
    for number, line in enumerate(Run(folder.name, folder).each_model_call(), start=1):
        call = validated(ModelCall, line, f"{folder / CALLS}, line {number}")
        if not is_replayable(call):
            raise damaged(folder / CALLS, "its reply cannot be read.", number)
        yield call


class Record(ExitStack):
    def __init__(self, folder: Path, writable: bool) -> None:
        super().__init__()
        self.folder = folder
        self.writable = writable
        self.events_matched = 0
        self.events_added = 0
        self.has_grown = False
        self.facts_only = False
        """While set, the replay's events may differ from the recorded ones in the engine's wording."""
        self._arguments: Any = None
        self.on_call_line: Callable[[bytes], None] | None = None
        self._digest = hashlib.sha256()
        self._logs: dict[str, FileIO] = {}
        self._appending = Lock()
        self._failure: Stop | None = None
        try:
            if writable:
                self._open_logs()
            self._recorded = self.enter_context(closing(whole_lines(folder / EVENTS)))
            self._expected = next(self._recorded, None)
        except BaseException:
            self.close()
            raise

    @classmethod
    def create(
        cls, out: str | Path | None, plan: Plan, events: Iterable[bytes] = (), calls: Iterable[ModelCall] = ()
    ) -> Self:
        """A new folder, with a fork's events and calls. `run.json` marks it as a run, so it is written last."""
        with explained(out or "runs"):
            folder = _new_folder(plan) if out is None else Path(out).expanduser()
            folder.mkdir(parents=True, exist_ok=True)
            with FileLock(folder / LOCK, timeout=0):
                _check_unused(folder)
                try:
                    for name, lines in ((EVENTS, events), (CALLS, map(line_of, calls))):
                        (folder / name).unlink(missing_ok=True)
                        with (folder / name).open("xb") as file:
                            file.writelines(lines)
                    replace_file(folder / PLAN, plan.model_dump_json(indent=1))
                except BaseException:
                    discard(folder)
                    raise
        return cls(folder, writable=True)

    @property
    def digest(self) -> str:
        return self._digest.hexdigest()

    @property
    def caught_up(self) -> bool:
        return self._expected is None

    def tool_calls(self, firm: str, days: range) -> Iterator[Call]:
        for event in takewhile(lambda event: event["day"] < days.stop, read_events(self.folder)):
            if event["type"] == "action" and event.get("firm") == firm and event["day"] in days:
                counts = [value if isinstance(value := event.get(key), int) else 0 for key in ("tokens", "messages")]
                yield Call(event.get("tool", ""), event.get("arguments"), *counts)

    def write_events(self, events: list[Event]) -> None:
        lines = [event.to_line() for event in events]
        known = 0
        while self._expected is not None and known < len(lines):
            number, recorded = self._expected
            event, line = events[known], lines[known]
            if self.facts_only and isinstance(event, Acted):
                self._arguments = event.arguments
            if line != recorded and (how := difference_in_event(recorded, line, self.facts_only, self._arguments)):
                raise Diverged(f"{EVENTS}, line {number} (day {event.day}, {event.type}): {how}.")
            self._digest.update(recorded)
            self._expected = next(self._recorded, None)
            self.events_matched += 1
            known += 1
        if new := b"".join(lines[known:]):
            if not self.writable:
                raise Diverged(f"{EVENTS} ends after event {self.events_matched}, but the replay goes on.")
            self._append(EVENTS, new)
            self._digest.update(new)
            self.events_added += len(lines) - known

    def write_call(self, call: ModelCall) -> None:
        """A reply has been paid for, so it is on the disk before anything is done with it."""
        self._append(CALLS, line := line_of(call))
        with self._stopping_on_failure():
            os.fsync(self._logs[CALLS].fileno())
        if self.on_call_line:
            self.on_call_line(line)

    def write_plan(self, plan: Plan) -> None:
        with self._stopping_on_failure():
            replace_file(self.folder / PLAN, plan.model_dump_json(indent=1))

    def write_result(self, plan: Plan, result: RunResult) -> None:
        """The result marks the record as complete, so it is written last, and never after a failed write."""
        if self._failure:
            raise self._failure
        self.write_plan(plan)
        with self._stopping_on_failure():
            os.fsync(self._logs[EVENTS].fileno())
            replace_file(self.folder / RESULT, result.model_dump_json(indent=1))

    def drop_result(self) -> None:
        """Delete the stored result, before the run continues."""
        with self._stopping_on_failure():
            (self.folder / RESULT).unlink(missing_ok=True)

    def _open_logs(self) -> None:
        with explained(self.folder):
            self.enter_context(FileLock(self.folder / LOCK, timeout=LOCK_TIMEOUT, thread_local=False))
            for name in (EVENTS, CALLS):
                self._logs[name] = self.enter_context(open_log(self.folder / name))

    def _append(self, name: str, data: bytes) -> None:
        log, left = self._logs[name], data
        with self._appending, self._stopping_on_failure():
            try:
                if not self.has_grown:
                    (self.folder / RESULT).unlink(missing_ok=True)
                    self.has_grown = True
                while left:
                    left = left[log.write(left) :]
            except OSError:
                # Another seat's reply may still find room, and must not be joined to half a line.
                with suppress(OSError):
                    log.truncate(log.seek(0, os.SEEK_END) - len(data) + len(left))
                raise

    @contextmanager
    def _stopping_on_failure(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            reason = f"{self.folder}: {error.strerror}. Nothing that was recorded is lost."
            self._failure = Stop("interrupted", f"{reason} Once it can be written, go on with `vendmarket resume`.")
            raise self._failure from None


def discard(folder: Path) -> None:
    """Delete a new run that has recorded nothing yet, so that the same command can be given again."""
    for name in (PLAN, EVENTS, CALLS):
        (folder / name).unlink(missing_ok=True)


def discard_cut_off_copy(fork: Path) -> None:
    """A kill while a fork's past was being copied leaves logs with no plan, which hold nothing of their own."""
    if not any((fork / name).exists() for name in (PLAN, RESULT)):
        discard(fork)


def replace_file(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode())


@contextmanager
def explained(folder: str | Path) -> Iterator[None]:
    try:
        yield
    except Timeout:
        raise InputError(f"{folder}: Another process is writing this folder.") from None
    except OSError as error:
        raise InputError(f"{error.filename or folder}: {error.strerror}. Nothing that was recorded is lost.") from None


def line_of(call: ModelCall) -> bytes:
    # The standard library, unlike pydantic, can write broken Unicode.
    return json.dumps(dict(call), separators=(",", ":")).encode() + b"\n"


def open_log(log: Path, create: bool = False) -> FileIO:
    """For appending, after its last whole line."""
    if log.is_symlink():
        raise InputError(f"{log}: This is a link to another file, so it is not written to.")
    if create and not log.exists():
        log.touch()
    with log.open("r+b") as file:
        # A crash can leave half a line at the end.
        for last in deque(file, maxlen=1):
            if not last.endswith(b"\n"):
                file.seek(-len(last), os.SEEK_END)
                file.write(repaired_last_line(last))
                file.truncate()
    return log.open("ab", buffering=0)


def _check_unused(folder: Path) -> None:
    if (folder / PLAN).exists():
        raise InputError(f"--out {folder}: That folder already holds a run. Choose another, or resume it.")
    if any((file := folder / name).exists() and file.stat().st_size for name in (EVENTS, CALLS, RESULT)):
        raise InputError(f"--out {folder}: That folder already holds a run, whose {PLAN} is missing. Choose another.")


def _new_folder(plan: Plan) -> Path:
    stem = f"{plan.scenario.name.replace(':', '-')}-seed{plan.seed}-{datetime.now():%Y%m%d-%H%M%S}"
    for attempt in count(1):
        folder = Path("runs", stem if attempt == 1 else f"{stem}-{attempt}")
        with suppress(FileExistsError):
            folder.mkdir(parents=True)
            return folder
    raise AssertionError
