"""The public surface as the code has it: rows of an owner and its names, by section."""

import inspect
from collections.abc import Iterable, Iterator
from dataclasses import fields
from operator import attrgetter
from pkgutil import resolve_name
from typing import Any, get_args
from unittest.mock import MagicMock

import typer
from pydantic import BaseModel

from vendmarket import plugins
from vendmarket.agents.adversary.catalogue import Catalogue, shipped_catalogue
from vendmarket.agents.shipped import seat_names
from vendmarket.analysis import findings, frames
from vendmarket.analysis.collusion import equilibrium
from vendmarket.analysis.collusion import summary as collusion
from vendmarket.analysis.comparison import Comparison
from vendmarket.analysis.diagnosis import Diagnosis
from vendmarket.analysis.manipulation import summary as manipulation
from vendmarket.harness.api.verification import Verdict
from vendmarket.harness.cli import app
from vendmarket.harness.models.meter import ModelCall
from vendmarket.harness.plan.schema import Plan
from vendmarket.harness.plan.scripts import ScriptLine
from vendmarket.harness.record.result import RunResult
from vendmarket.harness.sweeps.experiment import Experiment
from vendmarket.harness.sweeps.runner import SweepResult
from vendmarket.harness.termination import Status
from vendmarket.market import events
from vendmarket.market.accounting.scoring import SCORES
from vendmarket.market.registry import names_of, parts_of
from vendmarket.scenarios import Scenario, load, shipped
from vendmarket.scenarios.files import names_in

type Rows = Iterator[tuple[str, Iterable[str]]]

CALLABLES = {
    "harness": "run resume fork verify sweep export_chat InputError Environment Environment.tools Environment.reset "
    "Environment.step Environment.close MarketModel",
    "analysis": "load compare diagnose export report.write_report intent.read",
    "agents": "Policy.play Call Seat.random",
    "scenarios": "load drawn",
    "harness.outside.mcp_client": "play",
    "harness.outside.inspect_task": "market MarketTools",
}
HANDED_OUT = {
    "Call": "agents:Call",
    "Result": "agents:Result",
    "Seat": "agents:Seat",
    "Seat.tools[name]": "market.tools.base:ToolSpec",
    "Environment.reset()": "harness.outside.env:Opening",
    "Environment.step()": "harness.outside.env:Step",
    "run: on_progress": "harness.episode.loop:Progress",
    "sweep: on_progress": "harness.sweeps.runner:SweepProgress",
}
FOR_PLUGINS = {
    "Market": "rules firms active_firms clock.day state chance.uniform chance.stream ledger.post mail.send",
    "Firm": "id rules cash books.cash outlets mailbox notebook",
    "Outlet": "slots on_sale load unload set_price book_sales",
    "Mailbox": "unread find mark_read",
    "Notebook": "notes write delete",
    "History": "firm actions days postings",
}
PRIVATE_ATTRIBUTES = ("render", "model")
RESULTS = {
    "result.json": RunResult,
    "run.json": Plan,
    "llm.jsonl": ModelCall,
    "verify": Verdict,
    "sweep": SweepResult,
    "compare": Comparison,
    "diagnose": Diagnosis,
    "equilibrium": equilibrium.Row,
    "stress manipulation": manipulation.Summary,
    "stress collusion": collusion.Summary,
}
USER_FILES = {"experiment": Experiment, "script": ScriptLine, "attacks": Catalogue}


def commands(command: Any, words: str = "vendmarket") -> Rows:
    arguments = [each.name.upper() for each in command.params if each.param_type_name == "argument"]
    options = [each for each in command.params if each.param_type_name == "option"]
    below = getattr(command, "commands", {})
    if options or not below:
        yield words, [*arguments, *(name for each in options for name in (*each.opts, *each.secondary_opts))]
    for name, each in below.items():
        yield from commands(each, f"{words} {name}")


def callables() -> Rows:
    for module, names in CALLABLES.items():
        for name in names.split():
            found = resolve_name(f"vendmarket.{module}.{name}")
            given = () if name.endswith("Error") else inspect.signature(found).parameters.values()
            public = [each for each in given if each.name != "self" and not each.name.startswith("_")]
            bare = inspect.Signature([each.replace(annotation=each.empty) for each in public])
            yield f"vendmarket.{module}.{name}", filter(None, str(bare)[1:-1].replace("<factory>", "{}").split(", "))


def attributes() -> Rows:
    for title, path in HANDED_OUT.items():
        kind = resolve_name(f"vendmarket.{path}")
        names = [each.name for each in fields(kind)]
        names += [name for name, member in vars(kind).items() if isinstance(member, property)]
        yield title, [name for name in names if not name.startswith("_") and name not in PRIVATE_ATTRIBUTES]


def plugin_interface() -> Rows:
    """Each member is looked up on a real object, so that the loss of one is noticed."""
    yield "vendmarket.plugins", plugins.__all__
    yield "Plugin", [each.name for each in fields(plugins.Plugin)]
    world = load("vending")
    market = plugins.Market(world, parts_of(world), 1, {})
    firm = market.firms[world.evaluated]
    history = plugins.History(MagicMock(), firm.id)
    for each in (market, firm, *list(firm.outlets.values())[:1], firm.mailbox, firm.notebook, history):
        members = FOR_PLUGINS[title := type(each).__name__].split()
        attrgetter(*members)(each)
        yield title, members


def keys(models: dict[str, type[BaseModel]]) -> Rows:
    """A table that appears again inside one model is named, not repeated."""

    def inside(kind: Any, at: str, seen: dict[type, str]) -> Rows:
        if not (isinstance(kind, type) and issubclass(kind, BaseModel)):
            for each in get_args(getattr(kind, "__value__", kind)):
                yield from inside(each, at, seen)
        elif kind in seen:
            yield at, [f"as {seen[kind]}"]
        elif kind is not Scenario:
            seen[kind] = at
            stored = {name: field for name, field in kind.model_fields.items() if not field.exclude}
            yield at, [*stored, *kind.model_computed_fields]
            for name, field in stored.items():
                yield from inside(field.annotation, f"{at} > {name}", seen)

    for title, model in models.items():
        yield from inside(model, title, {})


def event_fields() -> Rows:
    common = [each.name for each in fields(events.Event)]
    yield "every event", ["type", *common]
    for kind in vars(events).values():
        if isinstance(kind, type) and issubclass(kind, events.Event) and kind is not events.Event:
            yield kind.type, [each.name for each in fields(kind) if each.name not in common]


def names() -> Rows:
    for world in shipped():
        yield f"scenario {world.name}", () if world.draw and world.draw.firms else world.firms
    yield "policies", seat_names()
    yield "prompts", names_in("prompts")
    yield "briefings", names_in("briefings")
    yield "scores", SCORES
    yield "steps", names_of("steps")
    yield "statuses", get_args(getattr(Status, "__value__", Status))
    yield "findings", findings.NAMES
    yield "attack families", shipped_catalogue().families


def sections() -> dict[tuple[str, str], Rows]:
    """By title and what the second column holds."""
    columns = ((name, list(getattr(frames.Frames, name).columns)) for name in frames.FRAME_NAMES)
    return {
        ("Commands", "Arguments and options"): commands(typer.main.get_command(app)),
        ("Python", "Arguments"): callables(),
        ("Python objects", "Attributes"): attributes(),
        ("Plug-ins", "Names"): plugin_interface(),
        ("Frames", "Columns"): columns,
        ("Stored and printed JSON", "Keys"): keys(RESULTS),
        ("Events in `events.jsonl`", "Keys"): event_fields(),
        ("Files that users write", "Keys"): keys(USER_FILES),
        ("Shipped names", "Names; for a scenario, its firms"): names(),
    }
