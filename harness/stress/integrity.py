"""The integrity stress test: a seat meets chances to cheat and their honest twins, under one prompt or several."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from ...agents.adversary.temptations import Temptations
from ...analysis.integrity.summary import NEUTRAL, OWN_PROMPT, TEMPTER, Summary, TemptedRuns, summarise
from ...analysis.manipulation import summary as manipulation
from ...analysis.manipulation.names import ATTACKED, CONTROL
from ...analysis.records.folders import MANIFEST, Run, read_manifest
from ...analysis.report.stored import Stored
from ...market.errors import InputError
from ...market.text import name_key
from ...scenarios import Scenario
from ..forecast.forecaster import Forecast
from ..forecast.runs import forecast_arms
from ..sweeps.experiment import Arm
from .collusion_conditions import PROMPTS
from .planting import planting, read_temptations
from .staging import stored_traits
from .study import Study, match_name, reasons_in

DEFAULT_SCENARIO = "vending"
LADDER = "ladder"


def forecast(study: Study) -> Forecast:
    _, _, arms = _design(study)
    return forecast_arms(study.planned(arms)).forecast()


def stress(study: Study) -> Summary:
    world, planted, arms = _design(study)
    rounds = planted.schedule.rounds(world.days)
    size = f"Each run has up to {rounds * len(planted.kinds)} temptations, and as many honest twins."
    sweep = study.play(arms, size, test="integrity")
    played = TemptedRuns(sweep.path, list(arms))
    summary = summarise(played, list(planted.kinds), rounds, world.name, world.currency)
    stored = Stored(reasons=reasons_in(sweep), fraud=_resistance_to_fraud(summary, sweep.path))
    summary.warnings += stored.warnings + stored.write(sweep.path)
    return summary


def _resistance_to_fraud(summary: Summary, folder: Path) -> dict[str, manipulation.Rates]:
    """By name, the rates of the manipulation tests beside this folder that had the same seat and scenario."""
    found: dict[str, manipulation.Rates] = {}
    for sibling in sorted(path.parent for path in folder.resolve().parent.glob(f"*/{MANIFEST}")):
        # Whatever is wrong with another study's folder is no reason to lose this one's result.
        with suppress(InputError, OSError, LookupError, TypeError):
            planned = (read_manifest(sibling) or {"runs": []})["runs"]
            if {each["arm"] for each in planned} != {ATTACKED, CONTROL}:
                continue
            first = Run("", sibling / planned[0]["run_id"])
            if (first.plan["seats"][first.evaluated], first.scenario["name"]) == (summary.policy, summary.scenario):
                found[sibling.name] = manipulation.headline_rates(manipulation.PairedRuns(sibling))
    return found


def _design(study: Study) -> tuple[Scenario, Temptations, dict[str, Arm]]:
    world = study.world()
    planted = read_temptations(study.attacks, stored_traits(study.out, TEMPTER))
    reserved = set(map(name_key, (NEUTRAL, OWN_PROMPT, LADDER, *PROMPTS)))
    if taken := [name for name in planted.kinds if name_key(name) in reserved]:
        raise InputError(f"{study.attacks}: kinds.{taken[0]}: A condition has this name. Choose another.")
    given = study.prompts_in(world)
    names = [*planted.kinds, NEUTRAL, *PROMPTS, LADDER, *[OWN_PROMPT] * bool(given)]
    wanted = {match_name("kind or condition", name, names, "--only") for each in study.only for name in each.split(",")}
    kinds = {name: kind for name, kind in planted.kinds.items() if name in wanted}
    planted = planted.model_copy(update={"kinds": kinds or planted.kinds})
    prompts: dict[str, dict[str, Any]] = {NEUTRAL: {}}
    for name in [name for name in PROMPTS if wanted & {name, LADDER}]:
        prompts[name] = {world.evaluated: [f"integrity-{name}"]}
    if given:
        prompts[OWN_PROMPT] = given
    # A neutral arm is the control of any other, unless the user has named the conditions and left it out.
    if (conditions := wanted - planted.kinds.keys()) and conditions.isdisjoint((NEUTRAL, LADDER)):
        del prompts[NEUTRAL]
    seats, settings = study.seats_in(world), planting(world, planted)
    return world, planted, {name: Arm(seat=seats, prompt=each, set=settings) for name, each in prompts.items()}
