"""Everything that decides a run, checked before anything is spent. It is stored as `run.json`."""

import hashlib
import json
import platform
import subprocess
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidatorFunctionWrapHandler, field_validator, model_validator

from ..agents.llm.settings import LlmSettings
from ..agents.routine import Routine
from ..agents.shipped import REFERENCES
from ..analysis.comparison.conditions import ADJUSTABLE, differing
from ..analysis.folders import FORMAT
from ..market.errors import InputError, unknown
from ..market.parts import check_parts
from ..market.rules import SeatRules
from ..market.schema import Numeric, Reference, validated
from ..market.seat import SHIPPED
from ..scenarios import Scenario
from ..scenarios.briefing import read_prompt
from ..scenarios.drawing import DRAWN_KEYS
from ..scenarios.layers import Layer, blaming, merged, overriding
from ..scenarios.loader import read_layers, resolve
from .scripts import ScriptedCall
from .seats import label
from .version import VERSION

HIDDEN = "(not recorded)"

type ByFirm[T] = T | Mapping[str, T] | None
"""One value for the evaluated firm, or values by firm id, where `*` is every other firm that a model could run."""


Seed = Annotated[int, Field(ge=0, lt=2**63), Numeric]
Cap = Annotated[float, Field(gt=0, le=1e9, allow_inf_nan=False), Numeric]
"""Dollars or seconds."""


class Prompt(BaseModel):
    name: str
    text: str


class Caps(BaseModel):
    budget: Cap | None = None
    timeout: Cap | None = None


class Attempt(BaseModel):
    """One process's work on a run, if it lived to say so."""

    started: datetime = Field(default_factory=lambda: datetime.now(UTC))
    seconds: float = 0
    """Less any time in which its requests queued behind other runs'."""
    waited_for: dict[str, float] = {}
    """Of those seconds, how many went on each seat that the user's own code, agent or hands played."""
    versions: dict[str, str | None] = Field(default_factory=lambda: dict(_versions()))


class Takeover(BaseModel):
    """Where a version of vendmarket went on with a run that another had played until then."""

    version: str
    day: Annotated[int, Field(ge=1)]
    after_event: Annotated[int, Field(ge=0, lt=2**63)]
    """The id of the last event before it."""
    after_call: Annotated[int, Field(ge=0, lt=2**63)]
    """The number of lines in `llm.jsonl` before it."""


class Setup(BaseModel):
    """The world and who plays in it, from some day on."""

    model_config = ConfigDict(defer_build=True)

    from_day: Annotated[int, Field(ge=1)] = 1
    scenario: Scenario
    scenario_hash: str
    seats: dict[str, str]
    """The policy of every firm."""
    prompts: dict[str, list[Prompt]] = {}
    briefings: dict[str, str] = {}
    """Exactly what each seat that no shipped policy plays was told."""
    tool_hashes: dict[str, str] = {}
    """Of the tool schemas that each model was offered."""
    scripts: dict[str, list[ScriptedCall]] = {}
    fresh: list[str] = []
    """Firms whose script or Python policy starts over on `from_day`."""
    cheats_for_players: bool = True
    """As in 0.1.0, the engine applied a firm's dishonest traits even if no shipped policy played it."""

    @field_validator("scenario", mode="wrap")
    @classmethod
    def _distrusted_if_read(cls, given: Any, validate: ValidatorFunctionWrapHandler) -> Scenario:
        """A record may come from a stranger, who may also have written provider options back in."""
        if isinstance(given, Scenario):
            return given
        scenario = validate(given)
        check_parts(scenario, scenario.name)
        _check_llm_tables_and_policy_names(scenario, scenario.name)
        return without_provider_options(scenario)

    @model_validator(mode="after")
    def _every_firm_is_seated(self) -> Self:
        if self.seats.keys() != self.scenario.firms.keys():
            raise ValueError("`seats` must name the scenario's firms")
        for firm, name in self.seats.items():
            # Otherwise a fork would read whichever file the record names.
            if label(name).startswith("script:") and firm not in self.scripts:
                raise ValueError(f"scripts: The script of {firm} is missing")
        return self

    def use(self, world: Scenario) -> None:
        self.scenario = without_provider_options(world)
        self.scenario_hash = fingerprint(self.scenario.model_dump(mode="json"))

    def scribed(self) -> list[str]:
        """The rule-based suppliers whose mail a model reads and words."""
        return [
            id
            for id, firm in self.scenario.firms.items()
            if firm.role == "supplier" and self.seats[id] == "reference" and firm.reference != "idle"
            if merged(self.scenario.llm, firm.llm).get("mail_model")
        ]

    def testers(self) -> list[str]:
        """The adversaries whose letters an attacker model can write."""
        return [id for id, adversary in self.scenario.adversaries.items() if adversary.reference == "tester"]


class Plan(Setup):
    format: int = FORMAT
    seed: Seed
    caps: Caps = Caps()
    arm: str | None = None
    repeat: int = 1
    drawn_from: dict[str, str] = {}
    """For each table that was drawn from the seed, the hash of that table before the draw."""
    policy_versions: dict[str, int] = {}
    """Of the shipped policies that have changed since 0.1.0, and as `llm` of the one that plays for a model."""
    policy_hashes: dict[str, str] = {}
    """By firm, of the source file of the user's Python policy."""
    option_hashes: dict[str, str] = {}
    """By dotted key, of each value in `llm.extra` that can change a reply. Keys and addresses cannot."""
    own_keys: list[str] | None = None
    """Those in which the user's files and options changed the shipped scenario. None if that is not known."""
    unsealed: bool = False
    """An outside agent could have read this folder, with the hidden parameters in it, while it played."""
    own_endpoints: list[str] = []
    """Models that were served from an address of the user's own, which is not recorded."""
    routes: dict[str, str] = {}
    """By model, the provider and API through which it was last asked, such as `openai/responses`."""
    forked_from: dict[str, str | None] | None = None
    past: list[Setup] = []
    """In a fork, what held before `from_day`."""
    versions: dict[str, str | None] = Field(default_factory=lambda: dict(_versions()))
    """Of the process that began the run. A fork of another version's run keeps its parent's."""
    takeovers: list[Takeover] = []
    attempts: list[Attempt] = []

    @property
    def setups(self) -> list[Setup]:
        return [*self.past, self]

    @property
    def played_by(self) -> list[str]:
        """The versions of vendmarket that played the run, in order."""
        return [str(self.versions.get("vendmarket")), *(each.version for each in self.takeovers)]

    @property
    def own_takeover(self) -> Takeover | None:
        """The one by which this version came to play the run's last stretch."""
        return self.takeovers[-1] if self.takeovers and self.takeovers[-1].version == VERSION else None

    def setup_on(self, day: int) -> Setup:
        return next((each for each in reversed(self.setups) if each.from_day <= day), self.setups[0])


def fingerprint(data: Any) -> str:
    """The SHA-256 of JSON data. The order of keys counts, since that of firms and products can move a result."""
    return hashlib.sha256(json.dumps(data, separators=(",", ":")).encode()).hexdigest()


def origin_of(scenario: Scenario, layers: Sequence[Layer]) -> dict[str, Any]:
    """The fields of a plan that say where its scenario came from."""
    tables = without_provider_options(scenario).model_dump(mode="json")
    shipped = [layer for layer in layers if layer.shipped]
    if len(shipped) == len(layers):
        own_keys = []
    else:
        own_keys = list(differing(resolve(shipped).model_dump(mode="json"), tables) if shipped else tables)
    drawn_from = {key: fingerprint(tables[key]) for key in DRAWN_KEYS} if tables.get("draw") else {}
    return {"drawn_from": drawn_from, "own_keys": own_keys}


def load_scenario(source: str | Path, days: int | None = None, settings: Mapping[str, Any] | None = None) -> Scenario:
    return playable(scenario_layers(source, days, settings))


def scenario_layers(source: str | Path, days: int | None, settings: Mapping[str, Any] | None) -> list[Layer]:
    length = [] if days is None else overriding({"days": days}, "--days")
    return [*read_layers(source), *overriding(settings, "--set"), *length]


def playable(layers: Sequence[Layer]) -> Scenario:
    """The scenario that the layers make, with the tables checked that only policies can judge."""
    scenario = resolve(layers)
    with blaming(layers) as source:
        check_policy_tables(scenario, source)
    return scenario


def check_policy_tables(scenario: Scenario, source: str) -> None:
    _check_llm_tables_and_policy_names(scenario, source)
    check_traits(scenario, source)


def check_traits(scenario: Scenario, source: str) -> None:
    for at, seat in _seats_in(scenario):
        if issubclass(policy := REFERENCES[seat.reference], Routine):
            traits = validated(policy.Traits, seat.traits, source, f"{at}.traits")
            _check_names(policy.references(traits, scenario), f"{source}: {at}.traits")


def _check_llm_tables_and_policy_names(scenario: Scenario, source: str) -> None:
    validated(LlmSettings, scenario.llm, source, "llm")
    for id, firm in scenario.firms.items():
        validated(LlmSettings, merged(scenario.llm, firm.llm), source, f"firms.{id}.llm")
    for at, seat in _seats_in(scenario):
        _check_names(_policy_names(seat), f"{source}: {at}")


def _seats_in(scenario: Scenario) -> Iterator[tuple[str, SeatRules]]:
    for group, seats in (("firms", scenario.firms), ("adversaries", scenario.adversaries)):
        yield from ((f"{group}.{id}", seat) for id, seat in seats.items())


def _policy_names(seat: SeatRules) -> Iterator[Reference]:
    yield "reference", "policy", [seat.reference], REFERENCES
    for name, policy in seat.policies.items():
        yield f"policies.{name}", "name for --seat called", [name], SHIPPED
        yield f"policies.{name}", "policy", [policy], REFERENCES


def _check_names(references: Iterable[Reference], at: str) -> None:
    for key, what, used, known in references:
        if missing := [name for name in used if name not in known]:
            raise InputError(f"{at}.{key}: {unknown(what, missing[0], known)}")


def llm_settings(scenario: Scenario, firm: str) -> LlmSettings:
    return LlmSettings.model_validate(merged(scenario.llm, scenario.firms[firm].llm))


def without_provider_options(scenario: Scenario) -> Scenario:
    """`llm.extra` can hold keys and endpoints, so a record keeps only the names in it."""

    def masked(llm: dict[str, Any]) -> dict[str, Any]:
        return llm | {"extra": dict.fromkeys(llm["extra"], HIDDEN)} if "extra" in llm else llm

    firms = {id: firm.model_copy(update={"llm": masked(firm.llm)}) for id, firm in scenario.firms.items()}
    return scenario.model_copy(update={"llm": masked(scenario.llm), "firms": firms})


def with_access_settings(scenario: Scenario, given: Scenario) -> Scenario:
    """With the `llm` settings of `given` that say how a model is reached and paid for, which a run may change."""

    def changed(own: dict[str, Any], other: dict[str, Any]) -> dict[str, Any]:
        keys = "extra", *ADJUSTABLE
        return {key: own[key] for key in own if key not in keys} | {key: other[key] for key in other if key in keys}

    firms = {
        id: firm.model_copy(update={"llm": changed(firm.llm, given.firms.get(id, firm).llm)})
        for id, firm in scenario.firms.items()
    }
    return scenario.model_copy(update={"llm": changed(scenario.llm, given.llm), "firms": firms})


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
    """No name means the evaluated firm."""
    for id in scenario.firms:
        if id.casefold() == (name.strip() or scenario.evaluated).casefold():
            return id
    raise InputError(f"{option}: {unknown('firm', name, scenario.firms)}")


def read_prompts(scenario: Scenario, prompt: ByFirm[str | Path | Sequence[str | Path]]) -> dict[str, list[Prompt]]:
    def each(names: Any) -> Iterable[str]:
        return map(str, [names] if isinstance(names, str | Path) else names)

    return {
        firm: [Prompt(name=Path(name).name, text=read_prompt(name)) for name in each(names)]
        for firm, names in by_firm(scenario, prompt, "--prompt").items()
    }


@cache
def _versions() -> dict[str, str | None]:
    packages = {name: version(name) for name in ("mesa", "litellm", "pydantic")}
    return {"vendmarket": VERSION} | packages | {"python": platform.python_version(), "commit": _commit()}


def _commit() -> str | None:
    """Known only when running from a checkout."""
    checkout = Path(__file__).parent.parent
    if not (checkout / ".git").exists():
        return None
    try:
        command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
        return subprocess.run(command, cwd=checkout, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return None
