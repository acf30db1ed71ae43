"""Checking a run's record in full. That is slow, so it is done only after a reader has failed."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from ...market.errors import InputError, short_repr
from ...market.events import DealChanged, DealStruck, Event
from ...market.registry import Release
from .events import KERNEL_EVENTS
from .folders import CALLS, EVENTS, PLAN, RESULT, Json, Run, damaged, find_runs, invalid, numbered, typed_event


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
    plugins: dict[str, Release]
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


class FirmResult(BaseModel):
    """One firm's figures in `result.json`. The harness writes them through this model too."""

    policy: str
    score: float | None
    cash: float
    net_income: float
    net_worth: float
    revenue: float
    units_sold: int
    tool_calls: int
    refused_calls: int
    messages_sent: int
    deals: int
    idle_days: int
    """Days on which it chose to do no business."""
    forced_days: list[int]
    """Days that were ended for its model, which had refused or stopped calling tools."""
    refusals: int
    """Replies that its provider refused to give."""
    bankrupt_on: int | None
    opened_on: int | None = 1
    """None for a firm that had not opened when the run ended. It has no score."""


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
    scores: dict[Literal["idle", "simple", "reference", "oracle", "ceiling"], float | None]
    idle: _Books | None = None
    simple: _Books | None = None
    reference: _Books
    oracle: _Books | None = None


_ID_FIELDS = ("message", "offer", "deal", "invoice")
"""Fields that hold an id. Each id is introduced by an event whose type has the field's name."""
_FIRM_FIELDS = ("buyer", "seller", "debtor", "creditor", "payer", "victim", "landlord", "tenant")
_MODEL_TEXT = ("tool", "arguments", "error", "added", "reply")
"""Fields that a model or its provider wrote, where broken Unicode is not damage."""
_BROKEN_UNICODE = re.compile("[\ud800-\udfff]")


@contextmanager
def explaining_damage(path: str | Path) -> Iterator[None]:
    """If reading the runs below `path` fails, validate them to name the damage. If there is none, it is a bug."""
    try:
        yield
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError):
        for run in find_runs(path, required=False):
            validate(run)
        raise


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
    for number, call in numbered(run.path / CALLS, {"outcome": str}):
        _check(_ModelCall, call, run.path / CALLS, number)
    run.check_digest()


def _check_plan(run: Run) -> None:
    _check(_Plan, run.plan, run.path / PLAN)
    # Only the last scenario is checked: a fork rewrites its past, so the hashes there do not hold.
    run.check_scenario()
    for setup in (*run.plan["past"], run.plan):
        firms = setup["scenario"].get("firms")
        adversaries = {*setup["scenario"].get("adversaries", ())}
        named, seated = {*setup["briefings"], *setup["prompts"]} - adversaries, {*setup["seats"]} - adversaries
        if not isinstance(firms, dict) or not named <= {*firms} == seated:
            raise damaged(run.path / PLAN, "its seats are not the scenario's firms.")


def _check_events(run: Run) -> None:
    log, scenario = run.path / EVENTS, run.scenario
    known = {type: set[str]() for type in _ID_FIELDS} | {
        "firm": {*scenario["firms"], *scenario["adversaries"]},
        "product": {*scenario["products"]},
        "site": {*scenario["sites"]},
    }
    last_day = max(setup["scenario"].get("days", 0) for setup in (*run.plan["past"], run.plan))
    line_counts: dict[str, int] = {}
    for id, (number, stored) in enumerate(numbered(log, {"type": str, "day": int}), start=1):
        _check_values(stored, log, number)
        event = typed_event(KERNEL_EVENTS.get(stored["type"], Event), stored, log, number)
        if event.id != id:
            raise damaged(log, f"event {event.id} stands where event {id} should.", number)
        if not 1 <= event.day <= last_day:
            raise damaged(log, f"the run has no day {event.day}.", number)
        if stored["type"] in _ID_FIELDS:
            known[event.type].add(getattr(event, event.type))
        for kind, name in _names_in(event):
            if name not in known[kind]:
                raise damaged(log, f"it names the unknown {kind} {short_repr(name)}.", number)
        match event:
            case DealStruck():
                line_counts[event.deal] = len(event.lines)
            case DealChanged(delivered=[_, *_] as delivered) if len(delivered) != line_counts.get(event.deal):
                raise damaged(log, "'delivered' does not match the lines of its deal.", number)


def _names_in(event: Event) -> Iterator[tuple[str, str]]:
    """What an event refers to, each with its kind."""
    for field in fields(event):
        name, value = field.name, getattr(event, field.name)
        if name in _FIRM_FIELDS:
            yield "firm", value
        elif name in ("firm", "product", "site", *_ID_FIELDS) and value:
            yield name, value
        elif name in ("lines", "rows"):
            yield from (("product", row.product) for row in value)
        elif name == "postings":
            yield from (("firm", posting.firm) for posting in value)


def _check(model: type[BaseModel], data: Json, path: Path, line: int | None = None) -> None:
    _check_values(data, path, line)
    try:
        model.model_validate_json(json.dumps(data, ensure_ascii=False).encode(errors="replace"), strict=True)
    except ValidationError as error:
        raise invalid(path, error, line) from None


def _check_values(data: Json, path: Path, line: int | None) -> None:
    for key in data:
        if key not in _MODEL_TEXT and not _fits_in_a_frame(data[key]):
            raise damaged(path, f"{short_repr(key)} holds broken Unicode or too large a number.", line)


def _fits_in_a_frame(value: Any) -> bool:
    if isinstance(value, dict | list):
        return all(map(_fits_in_a_frame, value.values() if isinstance(value, dict) else value))
    if isinstance(value, str):
        return not _BROKEN_UNICODE.search(value)
    return not isinstance(value, int) or abs(value) < 2**63
