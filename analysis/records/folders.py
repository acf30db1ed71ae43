"""Finding run folders and reading their files."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from threading import Lock
from typing import Any, BinaryIO

from filelock import FileLock, Timeout
from pydantic_core import ValidationError, from_json

from ...market.config.rules import Rules
from ...market.errors import InputError, short_repr, unknown
from ...market.events import Event
from ...market.registry import parse_rules, usable
from .events import validator_of
from .migrations import migrated_event, migrated_plan

FORMAT = 1
PLAN, EVENTS, CALLS, RESULT = "run.json", "events.jsonl", "llm.jsonl", "result.json"
MANIFEST = "sweep.json"
FINISHED = ("completed", "bankrupt")
"""The statuses of a run that ended by itself."""
LOCK = ".lock"
LOCK_TIMEOUT = 0.5
"""Seconds that a writer waits for the lock, since a reader briefly takes it to see whether the run is being written."""

type Json = dict[str, Any]
type Needs = Mapping[str, Any]
"""The keys that a record must have, with their types."""

_EVENT: Needs = {"type": str, "day": int}
_ONE_READER = Lock()
"""Threads that tried a run's lock at once would take each other for its writer."""
_TYPE_KEY = b'{"type":"'
_REMEDY = f"To use what is left, move {RESULT} away."


@dataclass
class Run:
    """One run folder. Its logs are read when first needed, and checked against its result."""

    id: str
    path: Path
    _parsed: dict[type[Event], list[Any]] = field(default_factory=dict, repr=False, compare=False)

    def reopened(self) -> "Run":
        """A copy that has read nothing yet. What it reads is freed with it, so many runs' logs never fill memory."""
        return Run(self.id, self.path)

    @cached_property
    def plan(self) -> Json:
        return migrated_plan(self.stored_plan)

    @cached_property
    def stored_plan(self) -> Json:
        return _read_json(self.path / PLAN, {"format": int, "scenario": dict, "seed": int, "seats": dict})

    @property
    def scenario(self) -> Json:
        return self.plan["scenario"]

    @cached_property
    def rules(self) -> Rules | None:
        """Its world as the engine reads it, with today's defaults. None if one of its plug-ins is missing."""
        return rules_of(self.plan)

    @property
    def evaluated(self) -> str:
        return self.scenario["evaluated"]

    def firm_named(self, name: str | None, where: str) -> str:
        """The id of the firm that a user means, in any letter case. With no name it is the evaluated firm."""
        firms = {id.casefold(): id for id in self.scenario["firms"]}
        if not (firm := firms.get((name or self.evaluated).strip().casefold())):
            raise InputError(f"{where}: {unknown('firm', name or '', firms.values())}")
        return firm

    @property
    def arm(self) -> str:
        """Its arm in a sweep, or else its seat and prompts."""
        prompts = [prompt["name"] for prompt in self.plan["prompts"].get(self.evaluated, ())]
        return self.plan.get("arm") or " + ".join([self.plan["seats"][self.evaluated], *prompts])

    @property
    def versions(self) -> list[str]:
        """The versions of vendmarket that played it, in order."""
        return [self.plan["versions"]["vendmarket"], *(each["version"] for each in self.plan.get("takeovers", ()))]

    @cached_property
    def result(self) -> Json:
        """A run that is still going has none yet. Nor has one that was killed, which counts as interrupted."""
        if not (self.path / RESULT).exists():
            status = "running" if _is_being_written(self.path) else "interrupted"
            return {"status": status, "score": None, "firms": {}, "usage": {}}
        needs = {"status": str, "score": float | int | None, "digest": str, "firms": dict, "usage": dict}
        return _read_json(self.path / RESULT, needs)

    @cached_property
    def baselines(self) -> Json | None:
        """What shipped policies score on this run's seed, if the harness has stored that."""
        path = self.path / "baselines.json"
        return _read_json(path, {"scores": dict, "reference": dict}) if path.exists() else None

    @property
    def baselines_version(self) -> str:
        """If `baselines.json` names no version, it was stored by the version that began the run."""
        return (self.baselines or {}).get("version", self.versions[0])

    def events[E: Event](self, *kinds: type[E]) -> list[E]:
        """All events of these kinds, in the order of the log. Each kind is parsed when it is first asked for."""
        for kind in kinds:
            if kind not in self._parsed:
                log, lines = self.path / EVENTS, self._lines_by_type[kind.type.encode()]
                self._parsed[kind] = [typed_event(kind, parse_record(line, {}, log, at), log, at) for at, line in lines]
        if len(kinds) == 1:
            return self._parsed[kinds[0]]
        return sorted((event for kind in kinds for event in self._parsed[kind]), key=attrgetter("id"))

    @cached_property
    def _lines_by_type(self) -> defaultdict[bytes, list[tuple[int, bytes]]]:
        self._check_format()
        log = self.path / EVENTS
        lines = list(whole_lines(log))
        # The digest shows that every line is as the engine wrote it. Without it, only parsing them all finds damage.
        if _digest_of(lines) == self.result.get("digest") and all(line.startswith(_TYPE_KEY) for _, line in lines):
            types = [line[len(_TYPE_KEY) : line.find(b'"', len(_TYPE_KEY))] for _, line in lines]
        else:
            types = [parse_record(line, _EVENT, log, number)["type"].encode(errors="replace") for number, line in lines]
            self.check_digest()
        by_type: defaultdict[bytes, list[tuple[int, bytes]]] = defaultdict(list)
        for type, numbered_line in zip(types, lines, strict=True):
            by_type[type].append(numbered_line)
        return by_type

    @cached_property
    def model_calls(self) -> list[Json]:
        self._check_format()
        return list(self.each_model_call())

    def each_model_call(self) -> Iterator[Json]:
        counted, found = self.result["usage"].get("calls"), 0
        for call in read_lines(self.path / CALLS, needs="outcome"):
            found += call.get("reply") is not None
            yield call
        if isinstance(counted, int) and found < counted:
            raise damaged(self.path / CALLS, f"it holds {found} replies, but {RESULT} counts {counted}. {_REMEDY}")

    def cost_of(self, firm: str) -> float | None:
        """What a firm's models cost in all roles. None if that is unknown, or if it had none."""
        if "by_firm" in self.result["usage"]:
            costs = [totals["cost_usd"] for totals in self.result["usage"]["by_firm"].get(firm, {}).values()]
        else:
            replies = (call for call in self.model_calls if call["reply"] is not None)
            costs = [call["cost_usd"] for call in replies if call["firm"] == firm]
        return sum(costs) if costs and None not in costs else None

    def check_scenario(self) -> None:
        """The hash is of the scenario as it is stored, so neither a migration nor a later setting moves it."""
        if fingerprint(self.stored_plan["scenario"]) != self.stored_plan["scenario_hash"]:
            raise damaged(self.path / PLAN, "its scenario does not match scenario_hash.")

    def check_digest(self) -> None:
        if "digest" not in self.result:
            return
        log = self.path / EVENTS
        # The result is read again, since the run may have been resumed meanwhile.
        if _digest_of(whole_lines(log)) != self.result["digest"] and self.reopened().result == self.result:
            raise damaged(log, f"it lacks the digest in {RESULT}. `vendmarket verify` says where. {_REMEDY}")

    def _check_format(self) -> None:
        """The logs do not state their format, so read the plan, which refuses a format that is too new."""
        _ = self.plan


def fingerprint(data: Any) -> str:
    """The SHA-256 of JSON data. The order of keys counts, since that of firms and products can move a result."""
    return hashlib.sha256(json.dumps(data, separators=(",", ":")).encode()).hexdigest()


def rules_of(plan: Json) -> Rules | None:
    if usable(plan["plugins"]).keys() != plan["plugins"].keys():
        return None
    keys = (*Rules.model_fields, *plan["plugins"])
    return parse_rules(Rules, {key: value for key, value in plan["scenario"].items() if key in keys}, PLAN)


def total_cost(runs: Iterable[Run]) -> float | None:
    """What the models of these runs cost. None if there are no runs, or if any one's cost is unknown."""
    costs = [run.result["usage"].get("cost_usd") for run in runs]
    return sum(costs) if costs and None not in costs else None


def rivals_in(scenario: Json) -> list[str]:
    """The firms in the evaluated firm's role, that one first."""
    firms, first = scenario["firms"], scenario["evaluated"]
    return [first, *(id for id, firm in firms.items() if firm["role"] == firms[first]["role"] and id != first)]


def is_scripted(plan: Json, firm: str) -> bool:
    """Whether a shipped policy or a file of calls played it. Only shipped policies are given no briefing."""
    return firm not in plan["briefings"] or plan["seats"][firm].startswith("script:")


def message_of(call: Json) -> Json:
    """What a model answered. It is empty if there was no reply."""
    return ((call["reply"] or {}).get("choices") or [{}])[0].get("message") or {}


def read_manifest(path: str | Path) -> Json | None:
    """The runs that a sweep planned, in the order of its arms."""
    file = Path(path).expanduser() / MANIFEST
    return _read_json(file, {"runs": list}) if file.exists() else None


def find_runs(path: str | Path, required: bool = True) -> list[Run]:
    root = Path(path).expanduser()
    if (root / PLAN).is_file():
        return [Run(root.resolve().name, root)]
    # A folder that has lost its plan is found by its result, so that it is never quietly left out.
    ended = (file for file in root.rglob(RESULT) if file.with_name(EVENTS).exists())
    found = {file.parent for file in (*root.rglob(PLAN), *ended)}
    # What lies inside a run folder belongs to that run, as the forks of a punishment test do.
    folders = sorted(folder for folder in found if found.isdisjoint(folder.parents))
    if required and not folders:
        raise InputError(f"{path}: {'No run folder was found here.' if root.is_dir() else 'There is no such folder.'}")
    return [Run(folder.relative_to(root).as_posix(), folder) for folder in folders]


def read_events(folder: Path) -> Iterator[Json]:
    return (event for _, event in numbered(folder / EVENTS, _EVENT))


def typed_event[E: Event](kind: type[E], stored: Json, log: Path, line: int) -> E:
    try:
        return validator_of(kind).validate_python(migrated_event(stored))
    except ValidationError as error:
        raise invalid(log, error, line) from None


def read_lines(path: Path, needs: str) -> Iterator[Json]:
    """The records of a log, each of which has text under the key `needs`."""
    return (record for _, record in numbered(path, {needs: str}))


def numbered(log: Path, needs: Needs) -> Iterator[tuple[int, Json]]:
    """Each record of a log, after the number of its line."""
    return ((number, parse_record(line, needs, log, number)) for number, line in whole_lines(log))


def whole_lines(log: Path) -> Generator[tuple[int, bytes]]:
    """Numbered lines, with any line endings that git or an editor has changed put back."""
    with opened(log) as file:
        for number, line in enumerate(file, start=1):
            if line.endswith(b"}\n"):
                yield number, line
            elif not line.endswith(b"\n"):
                if last := repaired_last_line(line):
                    yield number, last
                return
            elif not line.isspace():
                yield number, line.rstrip() + b"\n"


def repaired_last_line(last: bytes) -> bytes:
    """Add the missing newline if the line is complete JSON. Otherwise a crash cut it short, and it is dropped."""
    line = last.rstrip(b"\0\r ")
    try:
        return line + b"\n" if isinstance(json.loads(line), dict) else b""
    except (ValueError, RecursionError):
        return b""


def damaged(path: Path, cause: str, line: int | None = None) -> InputError:
    return InputError(f"{path}{f', line {line}' if line else ''}: The file is damaged: {cause}")


def invalid(path: Path, error: ValidationError, line: int | None = None) -> InputError:
    problem = error.errors()[0]
    found = "missing" if problem["type"] == "missing" else short_repr(problem["input"])
    return damaged(path, f"{short_repr('.'.join(map(str, problem['loc'])))} is {found}.", line)


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    try:
        if path.is_symlink() and path.exists() and not path.resolve().is_relative_to(path.parent.resolve()):
            raise InputError(f"{path}: This is a link that leads out of its folder, so it is not read.")
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: This is not a regular file.")
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None


def _digest_of(lines: Iterable[tuple[int, bytes]]) -> str:
    digest = hashlib.sha256()
    for _, line in lines:
        digest.update(line)
    return digest.hexdigest()


def _is_being_written(folder: Path) -> bool:
    lock = folder / LOCK
    try:
        if lock.is_file() and not lock.is_symlink():
            with _ONE_READER, FileLock(lock, timeout=0):
                pass
    except Timeout:
        return True
    except OSError:
        pass
    return False


def _read_json(path: Path, needs: Needs) -> Json:
    with opened(path) as file:
        data = parse_record(file.read(), {}, path)
    # The format comes first, since a later one may have other keys.
    if (format := data.get("format", FORMAT)) != FORMAT:
        raise InputError(f"{path}: This file has format {short_repr(format)}. Upgrade vendmarket to read it.")
    return _checked(data, needs, path)


def parse_record(text: bytes, needs: Needs, path: Path, line: int | None = None) -> Json:
    try:
        data = from_json(text)
    except ValueError as error:
        try:
            # Only the standard library takes broken Unicode, or a byte-order mark.
            data = json.loads(text)
        except (ValueError, RecursionError):
            cause = str(error).replace("line 1 ", "") if line else error
            raise damaged(path, f"it is not JSON ({cause})." if text.strip() else "it is empty.", line) from None
    if not isinstance(data, dict):
        raise damaged(path, "it is not a JSON object.", line)
    return _checked(data, needs, path, line)


def _checked(data: Json, needs: Needs, path: Path, line: int | None = None) -> Json:
    for key, kind in needs.items():
        if not isinstance(data.get(key, ...), kind):
            raise damaged(path, f"{key!r} is {short_repr(data[key]) if key in data else 'missing'}.", line)
    return data
