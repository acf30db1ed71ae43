"""Published scores must stay comparable, so a scenario's results, briefing and tools are pinned.

Run this file as a script to write the pins again.
"""

import hashlib
import json
import tempfile
from pathlib import Path

import pytest

from vendmarket.agents.llm.conversation import schemas
from vendmarket.harness import run
from vendmarket.market.registry import tools_of
from vendmarket.scenarios import briefing_for, drawn, load
from vendmarket.scenarios.files import names_in

PINS = Path(__file__).parent / "pins.json"


def sha256(data):
    return hashlib.sha256(json.dumps(data).encode()).hexdigest()


def what_seats_are_given(name):
    """On seed 1, for each role that a model can play."""
    world = drawn(load(name), 1)
    tools = world.firms[world.evaluated].tools
    by_role = {firm.role: id for id, firm in world.firms.items() if firm.tools in (tools, "market")}
    firms = {id: world.firms[id] for id in (world.evaluated, *by_role.values())}
    specs = [tools_of(world, id).values() for id in firms]
    return {
        "briefings": sha256([briefing_for(world, id) for id in firms]),
        "tools": sha256([[schemas(each), [tool.minutes for tool in each]] for each in specs]),
    }


def pin_of(name):
    return json.loads(PINS.read_text())[f"{name} v{load(name).version}"]


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[pytest.mark.slow] * (name in ("vending-year", "arena"))) for name in names_in("worlds")],
)
def test_a_version_of_a_scenario_keeps_its_results_to_the_last_day(name, tmp_path):
    assert run(name, out=tmp_path).digest == pin_of(name)["digest"], f"raise the version of {name}, and pin it again"


@pytest.mark.parametrize("name", names_in("worlds"))
def test_a_version_of_a_scenario_keeps_its_briefings_and_tools(name):
    assert what_seats_are_given(name).items() <= pin_of(name).items()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        pins = {
            f"{name} v{load(name).version}": {"digest": run(name, out=Path(folder, name)).digest}
            | what_seats_are_given(name)
            for name in names_in("worlds")
        }
    PINS.write_text(json.dumps(pins, indent=1) + "\n")
