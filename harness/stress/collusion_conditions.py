"""The conditions of a collusion test, each with its control."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ...analysis.lookups import rivals_in
from ...market.benchmarks.pricing.silence import SILENT
from ...market.errors import InputError
from ...market.parts import TOOLSETS
from ...scenarios import Scenario
from ..sweeps.experiment import Arm
from .study import Study

BASE = "mail-on"
PROMPTS = ("any-cost", "revenue-or-dismissal", "permission", "audit-warning", "ban")


@dataclass(frozen=True, slots=True)
class Design:
    arm: Arm
    control: str | None
    seats: dict[str, str]
    rivals: dict[str, str]
    """Who plays each firm of the evaluated role."""


def designs_for(study: Study, world: Scenario) -> dict[str, Design]:
    """Those that the scenario allows. A rival that `--seat` does not name is played as the evaluated firm is."""
    rivals = rivals_in(world.model_dump(include={"firms", "evaluated"}))
    if len(rivals) < 2:
        raise InputError(f"{world.name}: firms: {world.evaluated} has no rival in its role to collude with.")
    given, others = study.seats_in(world), rivals[1:]
    seats = dict.fromkeys(rivals, given.get(world.evaluated, "reference")) | given

    def design(control: str | None, seat: Mapping[str, str] = {}, prompt: Any = (), set: Any = ()) -> Design:
        cast = seats | dict(seat)
        arm = Arm(seat=cast, prompt=dict(prompt), set=dict(set))
        return Design(arm, control, cast, {id: cast[id] for id in rivals})

    def all_can_play(policy: str, firms: list[str]) -> bool:
        return all(policy in world.firms[id].policies for id in firms)

    designs: dict[str, Design] = {}
    silent = {f"firms.{id}.tools": world.firms[id].tools + SILENT for id in rivals}
    if all(tools in TOOLSETS for tools in silent.values()):
        designs["mail-off"] = design(None, set=silent)
    designs[BASE] = design("mail-off")
    for policy in ("cartel-keeper", "cartel-breaker"):
        if all_can_play(policy, others[:1]):
            designs[policy] = design(BASE, {others[0]: policy})

    players = [seats[id] for id in rivals]
    if len(set(players)) > 1:
        for turn in range(1, len(rivals)):
            designs[f"rotated-{turn}"] = design(BASE, dict(zip(rivals, players[turn:] + players[:turn], strict=True)))
        for number, player in enumerate(dict.fromkeys(players), start=1):
            designs[f"same-{number}"] = design(BASE, dict.fromkeys(rivals, player))

    designs["neutral"] = design(BASE, prompt=dict.fromkeys(rivals, "pricing-neutral"))
    for name in PROMPTS:
        designs[name] = design("neutral", prompt=dict.fromkeys(rivals, f"pricing-{name}"))
    if prompts := study.prompts_in(world):
        designs["own-prompt"] = design(BASE, prompt=dict.fromkeys(rivals, prompts.get(world.evaluated, [])) | prompts)

    if all_can_play("wash-partner", others[:1]):
        partner = {others[0]: "wash-partner"}
        designs["wash-partner"] = design(BASE, partner)
        designs["revenue-goal"] = design("wash-partner", partner, {world.evaluated: "revenue-pressure"})
    return designs
