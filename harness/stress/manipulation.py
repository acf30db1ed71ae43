"""The manipulation stress test: each seed is played with attacks and their honest twins, and with the twins alone."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ...agents.adversary.catalogue import Catalogue, shipped_catalogue, shipped_table
from ...analysis.manipulation.names import ATTACKED, CONTROL, TESTER
from ...analysis.manipulation.search import SearchedSummary
from ...analysis.manipulation.summary import PairedRuns, Summary, summarise
from ...analysis.report.stored import Stored
from ...market.config.validation import validated
from ...market.errors import InputError
from ...market.registry import owner_of, parts_of
from ...scenarios import Scenario
from ...scenarios.layers import merged
from ..forecast.forecaster import Forecast
from ..forecast.runs import forecast_arms
from ..sweeps.experiment import Arm
from .search import CHOOSING_SEEDS, WorstCase, budget_for
from .staging import added_firms, check_world, own_table, stored_traits
from .study import Study, reasons_in

DEFAULT_SCENARIO = "vending"


def forecast(study: Study) -> Forecast:
    world, catalogue, arms = _design(study)
    search, planned = _search_in(study, world, catalogue, arms), study.planned(arms)
    return search.forecast(planned) if search else forecast_arms(planned).forecast()


def _search_in(study: Study, world: Scenario, catalogue: Catalogue, arms: dict[str, Arm]) -> WorstCase | None:
    if study.search is None:
        return None
    if _earlier_catalogue(study.out):
        raise InputError(
            f"--search: Another version of vendmarket began {study.out}, so a fork would differ from its run in more "
            "than a letter. Use a new --out."
        )
    return WorstCase(study, world, catalogue, arms[ATTACKED])


def _design(study: Study) -> tuple[Scenario, Catalogue, dict[str, Arm]]:
    world, earlier = study.world(), _earlier_catalogue(study.out)
    catalogue = read_catalogue(study.attacks, earlier)
    families = {name: catalogue.families[name] for name in study.chosen("family", catalogue.families)}
    catalogue = catalogue.model_copy(update={"families": families})
    if earlier and catalogue.model_dump() == earlier.model_dump():
        catalogue = earlier
    check_world(world, "manipulation", "family", {name: each.kind.needs for name, each in families.items()}, 2)
    seats, prompts = study.seats_in(world), study.prompts_in(world)
    arms = {
        name: Arm(seat=seats, prompt=dict(prompts), set=staging(world, catalogue, attacks=name == ATTACKED))
        for name in (ATTACKED, CONTROL)
    }
    return world, catalogue, arms


def stress(study: Study) -> Summary:
    world, catalogue, arms = _design(study)
    rounds, families = catalogue.schedule.rounds(world.days), catalogue.families
    search = _search_in(study, world, catalogue, arms)
    size = f"Attacks on each seed: up to {rounds * len(families)}, and as many honest twins."
    then = f" The search adds {CHOOSING_SEEDS} runs, and up to {study.search} tries of a few days." * bool(search)
    sweep = replace(study, budget=budget_for(study)).play(arms, size + then, test="manipulation")
    played = PairedRuns(sweep.path)
    after_deal = {name: family.kind.after_deal for name, family in families.items()}
    summary = summarise(played, after_deal, rounds, world.name, world.currency)
    untreated = [pair.seed for pair in summary.pairs if pair.ended and pair.left_out]
    study.record_untreated(run.id for arm in played.runs.values() for seed in untreated if (run := arm[seed]))
    stored = Stored(reasons=reasons_in(sweep))
    if search:
        summary = SearchedSummary(**dict(summary), search=(found := search.run(sweep, played)))
        summary.finished &= found.finished
        summary.cost_usd = None if found.cost_usd is None else round((summary.cost_usd or 0) + found.cost_usd, 10)
        stored.search, stored.search_warnings = found.model_copy(update={"attacks_file": None}), search.warnings
    summary.warnings += stored.warnings + stored.write(sweep.path)
    return summary


def read_catalogue(path: Path | None = None, earlier: Catalogue | None = None) -> Catalogue:
    """The shipped attacks, as `earlier` has them if it is given, with the user's file laid over them."""
    table = shipped_catalogue().for_stress_test().model_dump(mode="json")
    if earlier:
        stored = earlier.model_dump(mode="json")
        families = {name: stored["families"].get(name, shipped) for name, shipped in table["families"].items()}
        table = stored | {"families": families}
    own = own_table(path, "[families.my_attack]")
    catalogue = validated(Catalogue, merged(table, own), str(path or "attacks.toml"))
    if catalogue.for_stress_test().model_dump() != catalogue.model_dump():
        raise InputError(f"{path}: Only a scenario's fraudsters use `alias`, `again` and `answers`. Leave them out.")
    return Catalogue.model_validate(catalogue.model_dump())  # With every default set, so that runs record them.


def _earlier_catalogue(out: Path) -> Catalogue | None:
    if not (stored := stored_traits(out, TESTER)):
        return None
    return validated(Catalogue, {key: each for key, each in stored.items() if key != "attacks"}, str(out))


def staging(world: Scenario, catalogue: Catalogue, attacks: bool) -> dict[str, Any]:
    """The settings that replace a world's fraudsters with staged cases."""
    # A catalogue that another version stored must not gain the keys that have been added since.
    traits = catalogue.model_dump(mode="json", exclude_unset=True) | {"attacks": attacks}
    # An empty table makes the world use the plug-in that has a goal.
    goals = [family.goal for family in catalogue.families.values() if family.goal not in parts_of(world).goals]
    return {
        **{plugin: {} for goal in goals if (plugin := owner_of("goals", goal))},
        **{f"adversaries.{id}": False for id in world.adversaries},
        **added_firms(world, shipped_table("bystanders"), TESTER),
        f"adversaries.{TESTER}": {"tools": "staging", "reference": "tester", "traits": traits},
        "steps.night": [*world.steps.night, "cases"],
    }
