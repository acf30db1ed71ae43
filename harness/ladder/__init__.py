"""The baselines of a run: the scores of shipped policies on its seed, and an upper bound."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from ...agents.shipped import is_shipped
from ...analysis.diagnosis.gap import BOOK_EVENTS, books_of
from ...analysis.records.folders import PLAN, Json, Run, fingerprint
from ...market.errors import InputError
from ...scenarios import Scenario
from ..episode.scripted import scripted_events, scripted_market, with_all_tools
from ..plan.fingerprints import plugins_used
from ..plan.scenario import check_traits
from ..plan.schema import Plan
from ..record.folder import read_plan, replace_file
from ..record.plugins import missing_plugin, other_plugin_version
from ..version import VERSION
from .ceiling import ceiling

BASELINES = "baselines.json"

_NOT_FOR_SHIPPED_POLICIES = {"llm": True, "briefing": True, "description": True, "firms": {"__all__": {"llm"}}}


def store_baselines(folders: Iterable[Path]) -> list[str]:
    """Make sure that each run folder has its `baselines.json`. A folder that cannot be written is left without.

    So is one whose plug-ins are not installed as they were. Returns a warning for each such cause.
    """
    folders = [Path(folder).expanduser() for folder in folders]
    stored = {folder: _stored(folder) for folder in folders}
    known = {each["key"]: each for each in stored.values() if each}
    searched: set[Path] = set()
    warnings: set[str] = set()
    for folder, own in stored.items():
        if cause := missing_plugin(folder) or other_plugin_version(folder):
            if not own:
                warnings.add(f"The ladder could not be played: {cause}")
            continue
        plan = read_plan(folder)
        world, others = _world_and_other_seats(plan)
        key = scripted_play_key(world, others, plan.seed)
        # Another version's policies cannot play again, so what they scored is kept.
        if own and (own["key"] == key or Run(folder.name, folder).baselines_version != VERSION):
            continue
        if key not in known and (parent := folder.resolve().parent) not in searched:
            searched.add(parent)
            known |= {each["key"]: each for file in parent.glob(f"*/{BASELINES}") if (each := _stored(file.parent))}
        if key not in known:
            check_traits(world, str(folder / PLAN))
            known[key] = {"key": key, "version": VERSION} | baselines(world, plan.seed, others)
        with suppress(OSError):
            replace_file(folder / BASELINES, json.dumps(known[key]) + "\n")
    return sorted(warnings)


def baselines(world: Scenario, seed: int, others: Mapping[str, str] | None = None) -> Json:
    """The evaluated firm's ladder. `others` names the shipped policy of any firm that does not play `reference`."""
    seats = others or {}
    scores: dict[str, float | None] = dict.fromkeys(("idle", "simple", "reference", "oracle"))
    books: Json = {}
    for policy in scores:
        if policy in ("idle", "reference") or policy in world.firms[world.evaluated].policies:
            market = scripted_market(world, seed, {**seats, world.evaluated: policy})
            kept = [event for event in scripted_events(market) if isinstance(event, BOOK_EVENTS)]
            books[policy] = books_of(kept, world.evaluated)
            scores[policy] = market.score(market.firms[world.evaluated]) / 100
    # The bounds rest on how the reference firms trade.
    bound = ceiling(world, seed) if set(seats.values()) <= {"reference", "idle"} else None
    return {"scores": scores | {"ceiling": bound}, **books}


def scripted_play_key(world: Scenario, others: Mapping[str, str], seed: int) -> str:
    """A cache key: equal for all runs that have the same baselines."""
    rules = world.model_dump(mode="json", exclude=_NOT_FOR_SHIPPED_POLICIES)
    return fingerprint([VERSION, plugins_used(world), rules, others, seed])


def _world_and_other_seats(plan: Plan) -> tuple[Scenario, dict[str, str]]:
    """The run's world with all its tools, and a shipped policy for each other firm."""
    world = plan.scenario
    others = {id: name if is_shipped(name) else "reference" for id, name in plan.seats.items() if id != world.evaluated}
    return with_all_tools(world), dict(sorted(others.items()))


def _stored(folder: Path) -> Json | None:
    """A damaged file counts as none, since it can be made again."""
    try:
        found = Run(folder.name, folder).baselines
    except (InputError, OSError):
        return None
    return found if found and isinstance(found.get("key"), str) else None
