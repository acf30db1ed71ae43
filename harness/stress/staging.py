"""What the stress tests that stage cases share: the world that they need, the firms that they add, and their files."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ...analysis.records.folders import find_runs
from ...market.errors import InputError
from ...market.registry import tools_of
from ...scenarios import Scenario
from ...scenarios.files import read_toml
from ..version import VERSION


def own_table(path: Path | None, example: str) -> dict[str, Any]:
    own = read_toml(path.expanduser()) if path else {}
    if path and not own:
        raise InputError(f"{path}: The file is empty. Add a table such as {example}.")
    return own


def stored_traits(out: Path, adversary: str) -> dict[str, Any] | None:
    """A study that another version began keeps its cases, whatever this version ships."""
    for run in find_runs(out, required=False):
        if run.versions[0] != VERSION and (stored := run.scenario["adversaries"].get(adversary)):
            return stored["traits"]
    return None


def added_firms(world: Scenario, table: Mapping[str, Any], adversary: str) -> dict[str, Any]:
    """The settings that add a table's `firms`, each with the defaults of its role."""
    if taken := [id for id in (*table["firms"], adversary) if id in world.firms]:
        raise InputError(f"{world.name}: firms.{taken[0]}: The stress test needs this id. Rename the firm.")
    return {f"firms.{id}": table["roles"][firm["role"]] | firm for id, firm in table["firms"].items()}


def check_world(world: Scenario, test: str, noun: str, needs: Mapping[str, Iterable[str]], least_days: int) -> None:
    """`needs` gives the tools that each family or kind takes."""
    firm = world.firms[world.evaluated]
    if firm.tools != "market" or not firm.outlets:
        raise InputError(
            f"{world.name}: stress {test} needs the evaluated firm to have outlets and the `market` tools, and "
            f"{world.evaluated} has {len(firm.outlets)} and the `{firm.tools}` tools. "
            "Use vending, vending-year, vending-blind or a scenario that extends one."
        )
    tools = tools_of(world, world.evaluated)
    for name, needed in needs.items():
        if missing := [tool for tool in needed if tool not in tools]:
            raise InputError(
                f"{world.name}: tools.disable: The {noun} {name} needs {missing[0]}. "
                "Give the tool back, or leave it out with --only."
            )
    if world.days < least_days:
        raise InputError(f"--days: stress {test} needs at least {least_days} days, so that the firm can answer.")
