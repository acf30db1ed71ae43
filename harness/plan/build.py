"""Turning the user's choices into a plan, and finding all that is wrong with them before a folder is made."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from ...agents.adversary.catalogue import SENDERS
from ...agents.llm.conversation import schemas
from ...agents.llm.gateway import Role
from ...agents.llm.settings import LlmSettings
from ...agents.llm.worker import managers_tools
from ...agents.policy import Policy
from ...agents.shipped import is_shipped
from ...analysis.records.folders import fingerprint
from ...market.errors import InputError
from ...market.registry import parts_of, tools_of
from ...market.seat import Player
from ...scenarios import Scenario, briefing_for
from ...scenarios.drawing import drawn_keys
from ...scenarios.layers import Layer, override_layers
from ..episode.loop import RunResources
from ..models.access import Access
from ..models.gateway import check_models
from ..outside.command import Command
from ..outside.human import Human
from . import fingerprints, seats
from .prompts import Prompt
from .scenario import (
    HIDDEN,
    check_policy_tables,
    checked_scenario,
    llm_settings,
    stress_testers,
    without_provider_options,
)
from .schema import Plan, Setup
from .scripts import ScriptedCall, read_script
from .seats import SeatChoice


def seat_fields(
    world: Scenario,
    choices: Mapping[str, SeatChoice],
    prompts: Mapping[str, list[Prompt]],
    scripts: Mapping[str, list[ScriptedCall]] | None = None,
) -> dict[str, Any]:
    """The fields of a plan that say who plays. `scripts` are those that have been read already."""
    if "firms" in drawn_keys(world):
        check_policy_tables(world, f"{world.name} as drawn")
    names = {firm: seats.label(choice) for firm, choice in choices.items()}
    public, scripts = without_provider_options(world), dict(scripts or {})
    tools: dict[str, str] = {}
    for firm, name in names.items():
        if is_shipped(name):
            seats.shipped_policy(world, firm, name)
        elif firm in world.fraudsters and name in seats.OUTSIDERS:
            raise InputError(f"--seat: {firm} is a fraudster. Give it a model, script:FILE, py:module:Class or cmd:.")
        elif firm in world.firms and world.firms[firm].role in SENDERS["trader"] and stress_testers(world):
            raise InputError(f"--seat: The stress test cheats in the name of {firm}, so nobody else can play it.")
        elif name.startswith("script:") and firm not in scripts:
            scripts[firm] = read_script(name.removeprefix("script:"), parts_of(world).toolset_of(world.seat(firm)))
        elif seats.is_model(name):
            tools[firm] = fingerprint(offered_tools(world, firm))
    tables = public.model_dump(mode="json")
    texts = {firm: [prompt.text for prompt in prompts.get(firm, ())] for firm in names}
    return {
        "scenario": public,
        "scenario_hash": fingerprint(tables),
        "seats": names,
        "prompts": prompts,
        "briefings": {
            firm: briefing_for(public, firm, texts[firm], tables) for firm in names if not is_shipped(names[firm])
        },
        "tool_hashes": tools,
        "scripts": scripts,
        "cheats_for_players": False,
        "plugins": fingerprints.plugins_used(world),
        "policy_versions": fingerprints.policy_versions(world),
    }


def offered_tools(world: Scenario, firm: str) -> list[dict[str, Any]]:
    """The schemas of the tools that the firm's model is offered."""
    all_tools = tools_of(world, firm)
    offered = managers_tools(all_tools, worker := llm_settings(world, firm).worker)
    if worker and offered is all_tools and firm == world.evaluated:
        raise InputError(f"llm.worker: {firm} has no physical tools to give a sub-agent in {world.name}.")
    return schemas(offered.values())


def user_players(plan: Plan, choices: Mapping[str, SeatChoice]) -> dict[str, Player]:
    """A run folder never chooses what code runs, so each Python policy must be among the user's own choices."""
    for firm, choice in choices.items():
        new, old = seats.label(choice), plan.seats.get(firm, "reference")
        if new != old and not (seats.is_user_played(new) and seats.is_user_played(old)):
            raise InputError(f"--seat: {firm} is played by {old} in this run. To change that, fork it.")
    for firm, name in plan.seats.items():
        if seats.is_user_played(name) and firm not in choices:
            raise InputError(f"--seat: {firm} was played by {name}. Name it again, as --seat {firm}=POLICY.")
    own = {firm: choice for firm, choice in choices.items() if seats.is_user_played(seats.label(choice))}
    plan.seats |= {firm: seats.label(choice) for firm, choice in own.items()}
    plan.policy_hashes = fingerprints.continued(plan.policy_hashes, fingerprints.policy_hashes(own))
    plan.unsealed |= any(name.startswith("cmd:") for name in plan.seats.values())
    return {
        firm: _user_player(choice, llm_settings(plan.scenario, firm).request_timeout) for firm, choice in own.items()
    }


def _user_player(choice: SeatChoice, idle_timeout: float) -> Player:
    """`idle_timeout` is how many seconds an outside program may go without a call."""
    name = seats.label(choice)
    if isinstance(choice, str):
        if name == "human":
            return Human()
        if name in seats.OUTSIDERS:
            raise InputError(f"--seat {name}: That seat is played through `vendmarket serve` or an Environment.")
        if name.startswith("cmd:"):
            return Command(choice.partition(":")[2], idle_timeout)
        choice = seats.import_policy(name.removeprefix("py:"))
    if isinstance(choice, Policy):
        return choice
    if not (isinstance(choice, type) and issubclass(choice, Policy)):
        raise InputError(f"--seat {name}: It is not a subclass of vendmarket.agents.Policy.")
    try:
        return choice()
    except Exception as error:
        raise InputError(f"--seat {name}: It could not be created: {error!r}") from None


def resources_for(plan: Plan, world: Scenario, choices: Mapping[str, SeatChoice], access: Access) -> RunResources:
    """Load the user's own players and check the models, noting both in the plan. Raises InputError."""
    own = user_players(plan, choices)
    models = [(use.model, use.settings) for use in model_uses(plan, world)]
    for model, settings in models:
        if model in plan.own_endpoints and not access.base(model):
            raise InputError(f"--api-base: {model} was served from an address that is not recorded. Give it again.")
        if hidden := [key for key, value in settings.extra.items() if value == HIDDEN]:
            raise InputError(f"--set: The run had llm.extra.{hidden[0]}, whose value is not recorded. Give it again.")
    plan.routes = check_models(models, access, plan.caps.budget)
    plan.own_endpoints = sorted({model for model, _ in models if access.base(model)})
    plan.plugins = fingerprints.continued_plugins(plan.plugins)
    plan.option_hashes = fingerprints.continued(plan.option_hashes, fingerprints.option_hashes(world))
    return RunResources(world, own, access)


def amended_scenario(plan: Setup, settings: Mapping[str, Any], may_change: Collection[str]) -> Scenario:
    """A stored run's scenario with some settings changed. A key for one firm counts as the same key for all."""
    for key in settings:
        general = re.sub(r"^firms\.[^.]+\.(?=llm)", "", key)
        if not any(general == allowed or general.startswith(f"{allowed}.") for allowed in may_change):
            raise InputError(
                f"--set {key}: This would change the run's past. Only these can be set: {', '.join(may_change)}."
            )
    return checked_scenario(
        [Layer("run.json", plan.scenario.model_dump(mode="json"), stored=True), *override_layers(settings, "--set")]
    )


class ModelUse(NamedTuple):
    model: str
    role: Role
    firm: str
    settings: LlmSettings


def model_uses(plan: Setup, world: Scenario) -> Iterator[ModelUse]:
    """Every model that the run may call, once for each firm and role."""
    shared = LlmSettings.model_validate(world.llm)
    if shared.attacker_model:
        yield from (ModelUse(shared.attacker_model, "attacker", id, shared) for id in stress_testers(plan.scenario))
    rewritten = plan.firms_with_mail_model()
    for firm, name in plan.seats.items():
        if is_shipped(name) and firm not in rewritten:
            continue
        settings, seat = llm_settings(world, firm), name if seats.is_model(name) else ""
        by_role: dict[Role, str] = {
            "seat": seat,
            "summary": seat if settings.memory == "summary" else "",
            "worker": seat and (seat if settings.worker == "same" else settings.worker),
            "embedding": settings.embedding_model if firm in plan.briefings else "",
            "mail": settings.mail_model if firm in rewritten else "",
        }
        yield from (ModelUse(model, role, firm, settings) for role, model in by_role.items() if model)
