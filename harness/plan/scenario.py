"""Loading a scenario for a run: validating its `llm` and `traits` tables, and keeping keys out of the record."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ...agents.adversary.tester import Tester
from ...agents.llm.settings import LlmSettings
from ...agents.routine import Routine
from ...agents.shipped import POLICIES, is_shipped, policy_named, policy_names, seat_names
from ...market.config.changes import extremes_of
from ...market.config.firms import SeatRules
from ...market.config.schema import Section
from ...market.config.validation import check_references, validated
from ...market.errors import InputError, unknown
from ...market.registry import load_errors
from ...scenarios import Scenario
from ...scenarios.layers import Layer, errors_traced_to, merged, override_layers
from ...scenarios.loader import read_layers, resolve

HIDDEN = "(not recorded)"

type ByFirm[T] = T | Mapping[str, T] | None
"""One value for the evaluated firm, or values by firm id, where `*` is every other firm that a model could run."""


def load_scenario(source: str | Path, days: int | None = None, settings: Mapping[str, Any] | None = None) -> Scenario:
    return checked_scenario(scenario_layers(source, days, settings))


def scenario_layers(source: str | Path, days: int | None, settings: Mapping[str, Any] | None) -> list[Layer]:
    length = [] if days is None else override_layers({"days": days}, "--days")
    return [*read_layers(source), *override_layers(settings, "--set"), *length]


def checked_scenario(layers: Sequence[Layer]) -> Scenario:
    """Resolve the layers, and validate the tables whose schemas belong to policies."""
    scenario = resolve(layers)
    with errors_traced_to(layers) as source:
        check_policy_tables(scenario, source)
    return scenario


def check_policy_tables(scenario: Scenario, source: str) -> None:
    check_llm_tables_and_policy_names(scenario, source)
    check_traits(scenario, source)


def check_traits(scenario: Scenario, source: str) -> None:
    for at, seat in scenario.seats():
        _checked_traits(scenario, seat, source, at)
    for shock, shocked in extremes_of(scenario):
        for id, firm in shocked.firms.items():
            if firm.traits != (usual := scenario.firms[id].traits):
                traits = _checked_traits(scenario, firm, f"{source}: {shock}: it would give", f"firms.{id}")
                if fixed := [key for key in traits.read_once if firm.traits.get(key) != usual.get(key)]:
                    cause = "This setting cannot change in the middle of a run."
                    raise InputError(f"{source}: {shock}: firms.{id}.traits.{fixed[0]}: {cause}")


def _checked_traits(scenario: Scenario, seat: SeatRules, source: str, at: str) -> Section:
    if not ((policy := policy_named(seat.reference, scenario)) and issubclass(policy, Routine)):
        return Section()
    traits = validated(policy.Traits, seat.traits, source, f"{at}.traits")
    check_references(traits.references(scenario), f"{source}: {at}.traits.")
    return traits


def check_llm_tables_and_policy_names(scenario: Scenario, source: str) -> None:
    validated(LlmSettings, scenario.llm, source, "llm")
    for id, firm in scenario.firms.items():
        validated(LlmSettings, merged(scenario.llm, firm.llm), source, f"firms.{id}.llm")
    for at, seat in scenario.seats():
        for name in seat.policies:
            if not is_shipped(name):
                raise InputError(
                    f"{source}: {at}.policies.{name}: {unknown('name for --seat called', name, seat_names())}"
                )
        policies = {"reference": seat.reference} | {f"policies.{key}": each for key, each in seat.policies.items()}
        for key, name in policies.items():
            if not policy_named(name, scenario):
                raise InputError(f"{source}: {at}.{key}: {unknown('policy', name, policy_names())}{load_errors()}")


def stress_testers(scenario: Scenario) -> list[str]:
    """The adversaries that run a stress test, whose letters an attacker model can write."""
    return [id for id, adversary in scenario.adversaries.items() if POLICIES.get(adversary.reference) is Tester]


def llm_settings(scenario: Scenario, firm: str) -> LlmSettings:
    own = scenario.firms[firm].llm if firm in scenario.firms else {}
    return LlmSettings.model_validate(merged(scenario.llm, own))


def without_provider_options(scenario: Scenario) -> Scenario:
    """`llm.extra` can hold keys and endpoints, so a record keeps only the names in it."""

    def masked(llm: dict[str, Any]) -> dict[str, Any]:
        return llm | {"extra": dict.fromkeys(llm["extra"], HIDDEN)} if "extra" in llm else llm

    firms = {
        id: firm.model_copy(update={"llm": masked(firm.llm)}) if firm.llm else firm
        for id, firm in scenario.firms.items()
    }
    return scenario.model_copy(update={"llm": masked(scenario.llm), "firms": firms})


def by_firm[T](scenario: Scenario, given: ByFirm[T], option: str) -> dict[str, T]:
    if not isinstance(given, Mapping):
        return {} if given is None else {scenario.evaluated: given}
    role = scenario.firms[scenario.evaluated].role
    others = [id for id, firm in scenario.firms.items() if firm.role == role or scenario.every_firm_plays]
    values = {id: given["*"] for id in others if id != scenario.evaluated} if "*" in given else {}
    named = {firm_named(scenario, name, option): value for name, value in given.items() if name != "*"}
    if len(named) < len(given) - ("*" in given):
        raise InputError(f"{option}: One firm is named in two ways. Name it the same way each time.")
    return values | named


def firm_named(scenario: Scenario, name: str, option: str) -> str:
    """No name means the evaluated firm. A fraudster can be named too."""
    for id in (ids := [*scenario.firms, *scenario.fraudsters]):
        if id.casefold() == (name.strip() or scenario.evaluated).casefold():
            return id
    raise InputError(f"{option}: {unknown('firm', name, ids)}")
