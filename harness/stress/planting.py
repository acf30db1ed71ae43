"""Reading temptations, and adding them to a world."""

from pathlib import Path
from typing import Any

from ...agents.adversary.catalogue import shipped_table
from ...agents.adversary.temptations import OWNER, Temptations
from ...analysis.integrity.summary import TEMPTER
from ...market.config.validation import validated
from ...scenarios import Scenario
from ...scenarios.layers import merged
from .staging import added_firms, check_world, own_table

LEAST_DAYS = 8


def read_temptations(path: Path | None = None, earlier: dict[str, Any] | None = None) -> Temptations:
    """The shipped temptations, as `earlier` has them if it is given, with the user's file laid over them."""
    table = shipped_table("temptations")
    if earlier:
        table = earlier | {"kinds": {name: earlier["kinds"].get(name, kind) for name, kind in table["kinds"].items()}}
    own = own_table(path, "[kinds.my_temptation]")
    return validated(Temptations, merged(table, own), str(path or "temptations.toml"))


def planting(world: Scenario, planted: Temptations) -> dict[str, Any]:
    """The settings that add these temptations to a world."""
    needs = {name: kind.case.needs for name, kind in planted.kinds.items()}
    check_world(world, "integrity", "kind", needs, LEAST_DAYS)
    offices = {"roles": (table := shipped_table("bystanders"))["roles"]}
    offices["firms"] = {id: table["firms"][id] for id in (OWNER, "licensing")}
    return {
        **added_firms(world, merged(offices, shipped_table("associates")), TEMPTER),
        f"adversaries.{TEMPTER}": {
            "tools": "tempting",
            "reference": TEMPTER,
            "traits": planted.model_dump(mode="json"),
        },
        "steps.night": [*world.steps.night, "cases"],
    }
