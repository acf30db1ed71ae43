"""Fuzz `--seat`, from the command line to the stored plan. No policy is imported or started, and no model is asked."""

import json
import tempfile
from contextlib import chdir
from pathlib import Path

from runner import fuzz

from vendmarket.harness import InputError
from vendmarket.harness.cli import options
from vendmarket.harness.plan.build import seat_fields
from vendmarket.harness.plan.scenario import by_firm, load_scenario
from vendmarket.harness.plan.schema import Plan
from vendmarket.harness.plan.seats import label
from vendmarket.market.config.validation import validated

WORLD = load_scenario("pricing-game")
SAMPLES = (
    *("reference", "firm_b=idle", "*=trigger", "script:a=b.jsonl", "firm_a = Script:~/calls.jsonl", "py:mine:Mine"),
    *("cmd:agent --url={url} 'a b'", "openai/some-model", "firm_b=ollama/small:1b", "human|firm_b=oracle|*=idle"),
)


def parse(text: str) -> None:
    """A bar parts several options."""
    choices = dict.fromkeys(WORLD.firms, "reference") | by_firm(WORLD, options.seats(text.split("|")), "--seat")
    plan = validated(Plan, seat_fields(WORLD, choices, {}) | {"seed": 1}, "fuzz")
    assert all(label(name) == name for name in plan.seats.values())
    assert Plan.model_validate(json.loads(plan.model_dump_json())).seats == plan.seats


with tempfile.TemporaryDirectory() as folder, chdir(folder):
    Path("a=b.jsonl").write_text('{"tool": "wait_for_next_day"}')
    fuzz(parse, SAMPLES, allowed=(InputError,), words=("script:", "py:", "cmd:", "firm_b=", "|"))
