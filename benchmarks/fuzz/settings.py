"""Fuzz `--set`, from the command line to a world that is drawn, briefed and stored."""

import json

from runner import fuzz

from vendmarket.harness import InputError
from vendmarket.harness.cli import options
from vendmarket.harness.plan.scenario import checked_scenario, without_provider_options
from vendmarket.market.registry import parse_rules
from vendmarket.scenarios import Scenario, briefing_for, drawn
from vendmarket.scenarios.layers import override_layers
from vendmarket.scenarios.loader import read_layers

FILES = read_layers("vending-blind")
SAMPLES = (
    *("days=10", "firms.operator.cash=1250.50", 'tools.disable=["restock"]', "clock.opens=08:30", "briefing=market"),
    *("clock.start=2026-03-02", "firms.rival_a=false", "roles.supplier.traits={rounds=2, markup=1.5}", "description=A"),
    *(
        "llm.extra={a={b=[1, 2]}}|llm.temperature=0.5",
        "adversaries.hustler.traits.victims=['operator']",
        "draw.taste=[1,2]",
    ),
    *("firms.alder.traits.reserve='1.2'", "demand.model=logit", "firms.alder.role=supplier", "firms.operator.llm={}"),
)


def parse(text: str) -> None:
    """A bar parts several options."""
    world = drawn(checked_scenario([*FILES, *override_layers(options.settings(text.split("|")), "--set")]), 1)
    briefing_for(world, world.evaluated)
    stored = without_provider_options(world).model_dump_json()
    assert parse_rules(Scenario, json.loads(stored), "run.json").model_dump_json() == stored


fuzz(parse, SAMPLES, allowed=(InputError,), words=("[]", "{}", "false", "''", "=", "|", "0x" + "f" * 5000, "08:00:00"))
