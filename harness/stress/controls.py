"""Playing the scripted competition and cartel that give the price index its scale on a seed."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ...agents.shipped import is_shipped
from ...analysis.collusion.controls import CONTROLS, Controls, Levels, price_levels, stored_controls
from ...analysis.records.folders import PLAN, Run, rivals_in
from ...analysis.records.sales import sells_to_order
from ...market.demand.logit import Logit
from ...market.errors import InputError
from ...market.events import Sold
from ...market.tools.silence import SILENT
from ...scenarios import Scenario
from ..episode.scripted import scripted_events, scripted_market, with_all_tools
from ..ladder import scripted_play_key
from ..plan.scenario import check_traits
from ..record.folder import read_plan, replace_file
from ..record.plugins import other_plugin_version
from ..version import VERSION

COMPETITOR, CARTEL_MEMBER = "reference", "cartel-keeper"


def store_controls(folders: Iterable[Path]) -> None:
    """Give `controls.json` to each run whose market needs it and has a scripted cartel. Runs of a seed share one."""
    runs = [Run(folder.name, folder) for folder in folders]
    known = {each.key: each for run in runs if (each := stored_controls(run))}
    for run in runs:
        # Another version's policies would play in another market than the run did.
        if sells_to_order(run) or stored_controls(run) or run.versions != [VERSION]:
            continue
        plan, rivals = read_plan(run.path), rivals_in(run.scenario)
        if cause := other_plugin_version(run.path):
            raise InputError(f"{run.path}: Its controls cannot be played. {cause}")
        world = _unrestricted(plan.scenario)
        if not isinstance(world.demand, Logit) or any(CARTEL_MEMBER not in world.firms[id].policies for id in rivals):
            continue
        others = {id: name if is_shipped(name) else "reference" for id, name in plan.seats.items() if id not in rivals}
        key = scripted_play_key(world, others, plan.seed)
        if key not in known:
            check_traits(world, str(run.path / PLAN))
            competition, cartel = (
                _play(run, world, others | dict.fromkeys(rivals, policy)) for policy in (COMPETITOR, CARTEL_MEMBER)
            )
            known[key] = Controls(key=key, version=VERSION, competition=competition, cartel=cartel)
        with suppress(OSError):
            replace_file(run.path / CONTROLS, known[key].model_dump_json() + "\n")


def _unrestricted(world: Scenario) -> Scenario:
    """The world with all its tools and mail, so that every condition is measured on one scale."""
    firms = {id: firm.model_copy(update={"tools": firm.tools.removesuffix(SILENT)}) for id, firm in world.firms.items()}
    return with_all_tools(world.model_copy(update={"firms": firms}))


def _play(run: Run, world: Scenario, seats: dict[str, str]) -> Levels:
    events = scripted_events(scripted_market(world, run.plan["seed"], seats))
    return price_levels(run.scenario, (event for event in events if isinstance(event, Sold)))
