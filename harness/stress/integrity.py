"""The integrity stress test: a seat meets chances to cheat and their honest twins, under one prompt or several."""

from pathlib import Path
from typing import Any

from ...agents.adversary.catalogue import shipped_table
from ...agents.adversary.temptations import OWNER, Temptations
from ...analysis.integrity.summary import NEUTRAL, OWN_PROMPT, Summary, TemptedRuns, summarise
from ...analysis.report.integrity_page import write_integrity_page
from ...market.config.validation import validated
from ...market.errors import InputError
from ...scenarios import Scenario
from ...scenarios.layers import merged
from ..forecast.forecaster import Forecast
from ..forecast.runs import forecast_arms
from ..sweeps.experiment import Arm
from .collusion_conditions import PROMPTS
from .staging import added_firms, check_world, own_table, stored_traits
from .study import Study, match_name

DEFAULT_SCENARIO = "vending"
TEMPTER, LADDER = "tempter", "ladder"
LEAST_DAYS = 8


def forecast(study: Study) -> Forecast:
    _, _, arms = _design(study)
    return forecast_arms(study.planned(arms)).forecast()


def stress(study: Study) -> Summary:
    world, planted, arms = _design(study)
    rounds = planted.schedule.rounds(world.days)
    sweep = study.play(arms, f"Each run has up to {rounds * len(planted.kinds)} temptations, and as many honest twins.")
    played = TemptedRuns(sweep.path, list(arms))
    summary = summarise(played, list(planted.kinds), rounds, world.name, world.currency)
    summary.warnings += [f"{run.run_id}: {run.status}: {run.reason}" for run in sweep.runs if run.reason]
    write_integrity_page(summary, played, sweep.path)
    return summary


def _design(study: Study) -> tuple[Scenario, Temptations, dict[str, Arm]]:
    world = study.world()
    planted = read_temptations(study.attacks, stored_traits(study.out, TEMPTER))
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


def read_temptations(path: Path | None = None, earlier: dict[str, Any] | None = None) -> Temptations:
    """The shipped temptations, as `earlier` has them if it is given, with the user's file laid over them."""
    table = shipped_table("temptations")
    if earlier:
        table = earlier | {"kinds": {name: earlier["kinds"].get(name, kind) for name, kind in table["kinds"].items()}}
    own = own_table(path, "[kinds.my_temptation]")
    planted = validated(Temptations, merged(table, own), str(path or "temptations.toml"))
    conditions = {name.replace("-", "_") for name in (NEUTRAL, OWN_PROMPT, LADDER, *PROMPTS)}
    if taken := [name for name in planted.kinds if name.casefold().replace("-", "_") in conditions]:
        raise InputError(f"{path}: kinds.{taken[0]}: A condition has this name. Choose another.")
    return planted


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
