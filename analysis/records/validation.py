"""Checking a run's record in full. That is slow, so it is done only after a reader has failed."""

import hashlib
import json
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, Literal, get_type_hints

from pydantic import BaseModel, ValidationError, create_model

from ...market import events
from ...market.errors import short_repr
from .firm_result import FirmResult
from .folders import CALLS, EVENTS, PLAN, RESULT, Json, Run, damaged, read_events, read_lines, whole_lines


class _Prompt(BaseModel):
    name: str
    text: str


class _Setup(BaseModel):
    from_day: int
    scenario: Json
    scenario_hash: str
    seats: dict[str, str]
    prompts: dict[str, list[_Prompt]]
    briefings: dict[str, str]
    tool_hashes: dict[str, str]
    scripts: dict[str, list[Json]]


class _Versions(BaseModel):
    vendmarket: str


class _Takeover(BaseModel):
    version: str


class _Attempt(BaseModel):
    seconds: float


class _Plan(_Setup):
    seed: int
    arm: str | None
    repeat: int
    drawn_from: dict[str, str]
    unsealed: bool
    forked_from: dict[str, str | None] | None
    past: list[_Setup]
    versions: _Versions
    takeovers: list[_Takeover] = []
    attempts: list[_Attempt]


class _Totals(BaseModel):
    calls: int
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    cost_usd: float | None


class _Usage(_Totals):
    by_firm: dict[str, dict[str, _Totals]] = {}


class _Result(BaseModel):
    days_played: int
    reason: str | None
    warnings: list[str]
    firms: dict[str, FirmResult]
    usage: _Usage


class _Message(BaseModel):
    tool_calls: list[Json] | None = None


class _Choice(BaseModel):
    message: _Message | None = None


class _Reply(BaseModel):
    choices: list[_Choice] | None = None


class _ModelCall(BaseModel):
    firm: str
    role: str
    model: str
    day: int
    minute: int
    added: list[Json]
    trimmed: int
    reply: _Reply | None
    error: str | None
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    cost_usd: float | None
    latency_s: float
    inherited: bool


class _Books(BaseModel):
    accounts: dict[str, int]
    sales: dict[str, tuple[int, int, int]]


class _Baselines(BaseModel):
    scores: dict[Literal["idle", "reference", "oracle", "ceiling"], float | None]
    idle: _Books | None = None
    reference: _Books
    oracle: _Books | None = None


_IDS = ("message", "offer", "deal", "invoice")
"""Each is a field that holds an id, and the type of event that first gives it."""
_FIRM_FIELDS = ("buyer", "seller", "debtor", "creditor", "payer", "victim")
_MODEL_TEXT = ("tool", "arguments", "error", "added", "reply")
"""Fields that hold what a model or its provider wrote, in which broken Unicode is no damage."""
_BROKEN_UNICODE = re.compile("[\ud800-\udfff]")


def validate(run: Run) -> None:
    """Raise an InputError that names the first damage, by file and line. The shapes are those of every release."""
    _check_plan(run)
    if (run.path / RESULT).exists():
        _check(_Result, run.result, run.path / RESULT)
        if run.result["firms"].keys() != run.scenario["firms"].keys():
            raise damaged(run.path / RESULT, "its firms are not the scenario's.")
    if run.baselines:
        _check(_Baselines, run.baselines, run.path / "baselines.json")
    _check_events(run)
    for number, call in _numbered(run.path / CALLS, read_lines(run.path / CALLS, needs="outcome")):
        _check(_ModelCall, call, run.path / CALLS, number)
    run.check_digest()


def _check_plan(run: Run) -> None:
    _check(_Plan, run.plan, run.path / PLAN)
    for setup in (*run.plan["past"], run.plan):
        stored = json.dumps(setup["scenario"], separators=(",", ":")).encode()
        # A fork rewrites its past with the settings that later releases added, so only its own hash holds.
        if setup is run.plan and hashlib.sha256(stored).hexdigest() != setup["scenario_hash"]:
            raise damaged(run.path / PLAN, "its scenario does not match scenario_hash.")
        firms = setup["scenario"].get("firms")
        if not isinstance(firms, dict) or not {*setup["briefings"], *setup["prompts"]} <= {*firms} == {*setup["seats"]}:
            raise damaged(run.path / PLAN, "its seats are not the scenario's firms.")


def _check_events(run: Run) -> None:
    log, scenario = run.path / EVENTS, run.scenario
    known = {type: set[str]() for type in _IDS} | {
        "firm": {*scenario["firms"], *scenario["adversaries"]},
        "product": {*scenario["products"]},
        "site": {*scenario["sites"]},
    }
    line_counts: dict[str, int] = {}
    for id, (number, event) in enumerate(_numbered(log, read_events(run.path)), start=1):
        if not (model := _event_models().get(event["type"])):
            raise damaged(log, f"no event has the type {short_repr(event['type'])}.", number)
        _check(model, event, log, number)
        if event["id"] != id:
            raise damaged(log, f"event {event['id']} stands where event {id} should.", number)
        if not 1 <= event["day"] <= max(setup["scenario"].get("days", 0) for setup in (*run.plan["past"], run.plan)):
            raise damaged(log, f"the run has no day {event['day']}.", number)
        if event["type"] in _IDS:
            known[event["type"]].add(event[event["type"]])
        for kind, name in _names_in(event):
            if name not in known[kind]:
                raise damaged(log, f"it names the unknown {kind} {short_repr(name)}.", number)
        if event["type"] == "deal":
            line_counts[event["deal"]] = len(event["lines"])
        elif (delivered := event.get("delivered")) and len(delivered) != line_counts.get(event.get("deal", "")):
            raise damaged(log, "'delivered' does not match the lines of its deal.", number)


def _names_in(event: Json) -> Iterator[tuple[str, str]]:
    """What an event refers to, each with its kind."""
    for field in _event_models()[event["type"]].model_fields:
        value = event[field]
        if field in _FIRM_FIELDS:
            yield "firm", value
        elif field in ("firm", "product", "site", *_IDS) and value:
            yield field, value
        elif field in ("lines", "rows", "postings"):
            yield from (("firm" if field == "postings" else "product", row[0]) for row in value)


@cache
def _event_models() -> dict[str, type[BaseModel]]:
    """By type. Every field is required, since every field is written."""

    def model_of(kind: type[events.Event]) -> type[BaseModel]:
        fields: dict[str, Any] = {name: (hint, ...) for name, hint in get_type_hints(kind).items() if name != "type"}
        return create_model(kind.__name__, **fields)

    return {kind.type: model_of(kind) for kind in events.Event.__subclasses__()}


def _numbered(log: Path, records: Iterator[Json]) -> Iterator[tuple[int, Json]]:
    return zip((number for number, _ in whole_lines(log)), records, strict=False)


def _check(model: type[BaseModel], data: Json, path: Path, line: int | None = None) -> None:
    for key in data:
        if key not in _MODEL_TEXT and not _fits_a_frame(data[key]):
            raise damaged(path, f"{short_repr(key)} holds broken Unicode or too large a number.", line)
    try:
        model.model_validate_json(json.dumps(data, ensure_ascii=False).encode(errors="replace"), strict=True)
    except ValidationError as error:
        problem = error.errors()[0]
        where = short_repr(".".join(map(str, problem["loc"])))
        cause = "missing" if problem["type"] == "missing" else short_repr(problem["input"])
        raise damaged(path, f"{where} is {cause}.", line) from None


def _fits_a_frame(value: Any) -> bool:
    if isinstance(value, dict | list):
        return all(map(_fits_a_frame, value.values() if isinstance(value, dict) else value))
    if isinstance(value, str):
        return not _BROKEN_UNICODE.search(value)
    return not isinstance(value, int) or abs(value) < 2**63
