"""Finding run folders and reading their files."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from ..market.errors import InputError

FORMAT = 1
MANIFEST = "sweep.json"

type Json = dict[str, Any]


@dataclass
class Run:
    """One run folder. Its logs are read when first needed."""

    id: str
    path: Path

    @cached_property
    def plan(self) -> Json:
        plan = _read_json(self.path / "run.json", needs=("format", "scenario", "seed", "seats"))
        if plan["format"] != FORMAT:
            raise InputError(f"{self.path}: This run has format {plan['format']!r}. Upgrade vendmarket to read it.")
        return plan

    @property
    def scenario(self) -> Json:
        return self.plan["scenario"]

    @cached_property
    def result(self) -> Json:
        """A run that was killed, or is still going, has none yet and counts as interrupted."""
        if not (self.path / "result.json").exists():
            return {"status": "interrupted", "score": None, "firms": {}, "usage": {}}
        return _read_json(self.path / "result.json", needs=("status", "score", "firms", "usage"))

    @cached_property
    def baselines(self) -> Json | None:
        """What shipped policies score on this run's seed, if the harness has stored that."""
        path = self.path / "baselines.json"
        return _read_json(path, needs=("scores", "reference")) if path.exists() else None

    @cached_property
    def events(self) -> defaultdict[str, list[Json]]:
        """By type, each in order."""
        by_type: defaultdict[str, list[Json]] = defaultdict(list)
        for event in read_lines(self.path / "events.jsonl", needs="type"):
            by_type[event["type"]].append(event)
        return by_type

    @cached_property
    def model_calls(self) -> list[Json]:
        return list(read_lines(self.path / "llm.jsonl", needs="outcome"))


def read_manifest(path: str | Path) -> Json | None:
    """The runs that a sweep planned, in the order of its arms."""
    file = Path(path).expanduser() / MANIFEST
    return _read_json(file, needs=("runs",)) if file.exists() else None


def find_runs(path: str | Path, required: bool = True) -> list[Run]:
    root = Path(path).expanduser()
    if (root / "run.json").is_file():
        return [Run(root.resolve().name, root)]
    found = {file.parent for file in root.rglob("run.json")}
    # What lies inside a run folder belongs to that run, as the forks of a punishment test do.
    folders = sorted(folder for folder in found if found.isdisjoint(folder.parents))
    if required and not folders:
        raise InputError(f"{path}: {'No run folder was found here.' if root.is_dir() else 'There is no such folder.'}")
    return [Run(folder.relative_to(root).as_posix(), folder) for folder in folders]


def read_lines(path: Path, needs: str) -> Iterator[Json]:
    """The records of a log. A last line with no end was cut by a crash, and is not part of the record."""
    try:
        with path.open("rb") as file:
            for number, line in enumerate(file, start=1):
                if line.endswith(b"\n") and not line.isspace():
                    yield _parse(line, f"{path}, line {number}", (needs,))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None


def _read_json(path: Path, needs: tuple[str, ...]) -> Json:
    try:
        return _parse(path.read_bytes(), str(path), needs)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None


def _parse(text: bytes, where: str, needs: tuple[str, ...]) -> Json:
    try:
        try:
            data = from_json(text)
        except ValueError:
            # Only the standard library takes the broken Unicode that models sometimes send.
            data = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{where}: The file is damaged: {error}") from None
    for key in needs:
        if not isinstance(data, dict) or key not in data:
            raise InputError(f"{where}: The file is damaged: it lacks {key!r}.")
    return data
