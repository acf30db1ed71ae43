"""A run folder, as it is written."""

import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import ExitStack
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Self

from ..market.errors import InputError
from ..market.events import Event
from .models.meter import ModelCall
from .plan import Plan

PLAN, EVENTS, CALLS, RESULT = "run.json", "events.jsonl", "llm.jsonl", "result.json"


class Record(ExitStack):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder = folder
        self._events = self.enter_context((folder / EVENTS).open("ab"))
        self._calls = self.enter_context((folder / CALLS).open("ab"))
        self._digest = hashlib.sha256()

    @classmethod
    def create(cls, out: str | Path | None, plan: Plan) -> Self:
        try:
            folder = _new_folder(plan) if out is None else Path(out).expanduser()
            folder.mkdir(parents=True, exist_ok=True)
            if any((folder / name).exists() for name in (EVENTS, CALLS, RESULT)):
                raise FileExistsError
            with (folder / PLAN).open("x", encoding="utf-8") as file:
                file.write(plan.model_dump_json(indent=1))
            return cls(folder)
        except FileExistsError:
            raise InputError(f"--out {out}: That place already holds a run or a file. Choose another folder.") from None
        except OSError as error:
            raise InputError(f"--out {out or 'runs'}: The folder cannot be written: {error.strerror}.") from None

    @property
    def digest(self) -> str:
        return self._digest.hexdigest()

    def write_events(self, events: Iterable[Event]) -> None:
        if lines := b"".join([event.to_line() for event in events]):
            self._events.write(lines)
            self._events.flush()
            self._digest.update(lines)

    def write_call(self, call: ModelCall) -> None:
        """A reply has been paid for, so it is on the disk before anything is done with it."""
        # The standard library, unlike pydantic, can write the broken Unicode that models sometimes send.
        self._calls.write(json.dumps(dict(call), separators=(",", ":")).encode() + b"\n")
        self._calls.flush()
        os.fsync(self._calls.fileno())

    def replace(self, name: str, text: str) -> None:
        """Write a whole file, so that a reader finds the old one or the new one and never a part."""
        draft = self.folder / f".{name}.part"
        with draft.open("w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self.folder / name)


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
