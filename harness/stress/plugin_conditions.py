"""The conditions that a plug-in adds to the collusion test of a world."""

from dataclasses import replace
from typing import Any

from ...analysis.collusion.sham import Target
from ...analysis.findings.history import History
from ...analysis.records.folders import Run
from ...market.config.schema import Name, Section, SomeDays
from ...market.config.validation import check_references, validated
from ...market.errors import InputError
from ...market.events import DealStruck
from ...market.registry import parts_of
from ...scenarios import Scenario
from ..plan.scenario import scenario_layers
from .study import Study


class AddedCondition(Section):
    control: str
    """A condition of the test itself, or an earlier one of the plug-in's."""
    prompts: dict[str, list[str]] = {}
    """By firm."""
    set: dict[str, Any] = {}
    seated: list[str] = []
    """Firms that get the evaluated firm's seat too, unless it is scripted or `--seat` names them."""
    targets: dict[str, Target] = {}
    """By firm, what its prompts ask for."""


class ConditionSet(Section):
    name: Name
    """What `--only` takes for all of them and their controls."""
    days: SomeDays | None = None
    """The length of the test's runs, unless the user gives one."""
    flags: list[str] = []
    """Those of the plug-in's detectors whose evidence is sham trades."""
    conditions: dict[Name, AddedCondition]


def condition_sets(world: Scenario) -> dict[str, ConditionSet]:
    """By plug-in."""
    found: dict[str, ConditionSet] = {}
    for name, plugin in parts_of(world).plugins.items():
        if not plugin.conditions or (table := plugin.conditions(world)) is None:
            continue
        source = source_of(name)
        if not isinstance(table, dict):
            raise InputError(f"{source}: It must return a dict or None.")
        found[name] = added = validated(ConditionSet, table, source)
        firms = [
            (f"conditions.{key}", "firm", [*each.prompts, *each.seated, *each.targets], world.firms)
            for key, each in added.conditions.items()
        ]
        check_references([("flags", "detector", added.flags, plugin.detectors), *firms], f"{source}: ")
    return found


def source_of(plugin: str) -> str:
    return f"`conditions` of the plug-in {plugin!r}"


def with_their_days(study: Study) -> Study:
    """At the length that a plug-in's conditions are made for, unless an option or a user's file sets one."""
    layers = scenario_layers(study.scenario, study.days, study.settings)
    own_length = any("days" in layer.table for layer in layers if not layer.shipped)
    days = next((each.days for each in condition_sets(study.world()).values() if each.days), None)
    return study if own_length or days is None else replace(study, days=days)


def flagged_deals(run: Run, world: Scenario) -> dict[str, set[str]]:
    """By flag, the ids of the deals that it is raised on, whichever firms made them."""
    plugins, histories = parts_of(world).plugins, [History(run, firm) for firm in world.firms]
    return {
        flag: {
            event.deal
            for detection in filter(None, map(plugins[name].detectors[flag], histories))
            for event in detection.evidence
            if isinstance(event, DealStruck)
        }
        for name, added in condition_sets(world).items()
        for flag in added.flags
    }
