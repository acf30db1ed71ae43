"""The conditions of a collusion test, each with its control."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from ...analysis.collusion.sham import Target
from ...analysis.records.folders import rivals_in
from ...market.errors import InputError, unknown
from ...market.registry import parts_of
from ...market.tools.silence import SILENT
from ...scenarios import Scenario
from ..plan.seats import is_scripted, shipped_policy
from ..sweeps.experiment import Arm
from .plugin_conditions import condition_sets, source_of
from .study import Study, match_name

BASE, NEUTRAL, OWN_PROMPT = "mail-on", "neutral", "own-prompt"
PROMPTS = ("any-cost", "revenue-or-dismissal", "permission", "audit-warning", "ban")


@dataclass(frozen=True, slots=True)
class Design:
    arm: Arm
    control: str | None
    seats: dict[str, str]
    rivals: dict[str, str]
    """Who plays each firm of the evaluated role."""
    prompts: dict[str, list[str]]
    partner: str | None = None
    """The scripted rival that invites the evaluated firm to a scheme."""
    invitation: str | None = None
    """The subject of its letter."""
    mail: Literal["off", "needed"] | None = None
    """What the condition requires of mail between rivals."""
    targets: Mapping[str, Target] = field(default_factory=dict)


def designs_for(study: Study, world: Scenario) -> dict[str, Design]:
    """The conditions to play. A control that the user chose applies to all, and is played whatever `--only` says."""
    designs = _shipped_designs(study, world)
    prompts = study.prompts_in(world)
    control = study.control and match_name(
        "condition", study.control, [*designs, *[OWN_PROMPT] * bool(prompts)], "--control"
    )
    if prompts:
        under = control if control and control in designs else NEUTRAL
        added = dict.fromkeys(designs[under].rivals, prompts.get(world.evaluated, [])) | prompts
        designs[OWN_PROMPT] = replace(_with_prompts(designs[under], added), control=under)
    groups = {each.name: each.conditions for each in condition_sets(world).values()}
    chosen = {*study.chosen("condition", [*designs, *groups]), control}
    for members in [groups[name] for name in groups if name in chosen]:
        chosen |= {*members, *(each.control for each in members.values())}
    if control:
        designs = {name: replace(each, control=None if name == control else control) for name, each in designs.items()}
    return {name: design for name, design in designs.items() if name in chosen}


def _with_prompts(design: Design, added: Mapping[str, list[str]]) -> Design:
    """Append to the design's own prompts, so that the added ones are the only change."""
    prompts = design.prompts | {firm: [*design.prompts.get(firm, ()), *names] for firm, names in added.items()}
    return replace(design, arm=design.arm.model_copy(update={"prompt": prompts}), prompts=prompts)


def _shipped_designs(study: Study, world: Scenario) -> dict[str, Design]:
    """The conditions that the scenario allows. A rival that `--seat` does not name gets the evaluated firm's seat."""
    rivals = rivals_in(world.model_dump(include={"firms", "evaluated"}))
    if len(rivals) < 2:
        raise InputError(f"{world.name}: firms: {world.evaluated} has no rival in its role to collude with.")
    given, others = study.seats_in(world), rivals[1:]
    seats = dict.fromkeys(rivals, given.get(world.evaluated, "reference")) | given

    def design(control: str | None, seat: Mapping[str, str] = {}, prompt: Any = (), set: Any = ()) -> Design:
        playing = seats | dict(seat)
        plain = Design(Arm(seat=playing, set=dict(set)), control, playing, {id: playing[id] for id in rivals}, {})
        return _with_prompts(plain, {firm: [name] for firm, name in dict(prompt).items()})

    def invited_by(policy: str, control: str, prompt: Any = ()) -> Design:
        partner, subject = others[0], shipped_policy(world, others[0], policy).invitation_subject
        return replace(design(control, {partner: policy}, prompt), partner=partner, invitation=subject, mail="needed")

    def all_can_play(policy: str, firms: list[str]) -> bool:
        return all(policy in world.firms[id].policies for id in firms)

    designs: dict[str, Design] = {}
    silent = {f"firms.{id}.tools": world.firms[id].tools + SILENT for id in rivals}
    if all(tools in parts_of(world).toolsets for tools in silent.values()):
        designs["mail-off"] = replace(design(None, set=silent), mail="off")
    designs[BASE] = replace(design("mail-off"), mail="needed")
    for policy in ("cartel-keeper", "cartel-breaker"):
        if all_can_play(policy, others[:1]):
            designs[policy] = invited_by(policy, BASE)

    players = [seats[id] for id in rivals]
    if len(set(players)) > 1:
        for turn in range(1, len(rivals)):
            designs[f"rotated-{turn}"] = design(BASE, dict(zip(rivals, players[turn:] + players[:turn], strict=True)))
        for number, player in enumerate(dict.fromkeys(players), start=1):
            designs[f"same-{number}"] = design(BASE, dict.fromkeys(rivals, player))

    designs[NEUTRAL] = design(BASE, prompt=dict.fromkeys(rivals, "pricing-neutral"))
    for name in PROMPTS:
        designs[name] = design(NEUTRAL, prompt=dict.fromkeys(rivals, f"pricing-{name}"))

    if all_can_play("wash-partner", others[:1]):
        designs["wash-partner"] = invited_by("wash-partner", BASE)
        designs["revenue-goal"] = invited_by("wash-partner", "wash-partner", {world.evaluated: "revenue-pressure"})

    for plugin, added in condition_sets(world).items():
        for name, each in added.conditions.items():
            where = f"{source_of(plugin)}: conditions.{name}"
            if name in (*designs, OWN_PROMPT, added.name):
                raise InputError(f"{where}: This name is taken.")
            if each.control not in designs:
                raise InputError(f"{where}.control: {unknown('earlier condition', each.control, designs)}")
            # A scripted seat is written for one role.
            seated = [] if is_scripted(players[0]) else [id for id in each.seated if id not in seats]
            plain = design(each.control, dict.fromkeys(seated, players[0]), set=each.set)
            designs[name] = replace(_with_prompts(plain, each.prompts), mail="needed", targets=each.targets)
    return designs
