"""Playing a fork of one of a study's runs."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...analysis.comparison.conditions import ADJUSTABLE
from ...analysis.records.folders import PLAN
from ...scenarios import Scenario, drawn
from ..api.forks import fork
from ..api.runs import final_result, play
from ..episode.loop import RunHooks
from ..plan.build import amended_scenario, model_uses, resources_for
from ..plan.seats import is_user_played, label
from ..record.folder import Record, discard_cut_off_copy, read_plan
from .study import Study


def play_fork(
    study: Study,
    world: Scenario,
    seats: Mapping[str, str],
    parent: Path,
    day: int,
    folder: Path,
    hooks: RunHooks,
    *,
    force: Mapping[str, Any] | None = None,
    traits: Mapping[str, Any] | None = None,
) -> None:
    """Start the fork in `folder`, or go on with it. `force` and `traits` are what it changes: see `fork`.

    `world` and `seats` are as the user gave them, since a record leaves out provider options and a command's keys.
    """
    stored = read_plan(parent)
    access = study.access().only({use.model for use in model_uses(stored, stored.scenario)})
    options = _access_settings(drawn(world, stored.seed))
    own = {firm: seat for firm, seat in seats.items() if is_user_played(label(seat))}
    if not (folder / PLAN).exists():
        discard_cut_off_copy(folder)
        fork(
            parent,
            day,
            own,
            out=folder,
            set=options,
            api_base=access.api_base,
            api_key_env=access.api_key_env,
            timeout=study.timeout,
            _force=force,
            _traits=traits,
            _hooks=hooks,
        )
    elif not final_result(folder):
        with Record(folder, writable=True) as record:
            plan = read_plan(folder)
            plan.caps = plan.caps.model_copy(update={"timeout": study.timeout})
            plan.set_scenario(amended := amended_scenario(plan, options, ["llm"]))
            play(plan, record, resources_for(plan, amended, own, access), hooks)


def _access_settings(world: Scenario) -> dict[str, Any]:
    """The provider options, and the prices and limits, which may have changed since the run was played."""
    tables = {"llm": world.llm} | {f"firms.{id}.llm": firm.llm for id, firm in world.firms.items()}
    return {f"{at}.{key}": llm[key] for at, llm in tables.items() for key in ("extra", *ADJUSTABLE) if key in llm}
