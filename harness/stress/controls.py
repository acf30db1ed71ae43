"""Playing the scripted competition and cartel that give the price index its scale on a seed."""

import json
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ...analysis.collusion.conduct import theory_fits
from ...analysis.collusion.controls import CONTROLS, Controls, Levels, price_levels, stored_controls
from ...analysis.folders import PLAN, Run
from ...analysis.lookups import rivals_in
from ...market.benchmarks.pricing.silence import SILENT
from ...market.demand.logit import Logit
from ...market.model import Market
from ...scenarios import Scenario
from ..ladder import scripted_play_key
from ..plan import check_traits
from ..record import read_plan, replace_file
from ..seats import SHIPPED, shipped_player
from ..version import VERSION

COMPETITOR, CARTEL_MEMBER = "reference", "cartel-keeper"


def store_controls(folders: Iterable[Path]) -> None:
    """Give `controls.json` to each run whose market needs it and has a scripted cartel. Runs of a seed share one."""
    runs = [Run(folder.name, folder) for folder in folders]
    known = {each.key: each for run in runs if (each := stored_controls(run))}
    for run in runs:
        # Another version's policies would play in another market than the run did.
        if theory_fits(run.scenario) or stored_controls(run) or run.versions != [VERSION]:
            continue
        plan, rivals = read_plan(run.path), rivals_in(run.scenario)
        world = _with_all_tools(plan.scenario)
        if not isinstance(world.demand, Logit) or any(CARTEL_MEMBER not in world.firms[id].policies for id in rivals):
            continue
        others = {id: name if name in SHIPPED else "reference" for id, name in plan.seats.items() if id not in rivals}
        key = scripted_play_key(world, others, plan.seed)
        if key not in known:
            check_traits(world, str(run.path / PLAN))
            competition, cartel = (
                _play(run.path, world, plan.seed, others | dict.fromkeys(rivals, policy))
                for policy in (COMPETITOR, CARTEL_MEMBER)
            )
            known[key] = Controls(key=key, version=VERSION, competition=competition, cartel=cartel)
        with suppress(OSError):
            replace_file(run.path / CONTROLS, known[key].model_dump_json() + "\n")


def _with_all_tools(world: Scenario) -> Scenario:
    """So that every condition is measured on one scale."""
    firms = {id: firm.model_copy(update={"tools": firm.tools.removesuffix(SILENT)}) for id, firm in world.firms.items()}
    return world.model_copy(update={"firms": firms, "tools": world.tools.model_copy(update={"disable": []})})


def _play(folder: Path, world: Scenario, seed: int, seats: dict[str, str]) -> Levels:
    seats = dict.fromkeys([*world.firms, *world.adversaries], "reference") | seats
    market = Market(world, seed, {id: shipped_player(world, id, name) for id, name in seats.items()})
    # The run's plan, with the control's sales for its log.
    control = Run("control", folder)
    control.events = defaultdict(list)
    while market.running:
        market.step()
        control.events["sales"] += [json.loads(each.to_line()) for each in market.drain() if each.type == "sales"]
    return price_levels(control)
