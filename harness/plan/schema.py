"""The plan of a run, as it is stored in `run.json`."""

import platform
import subprocess
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidatorFunctionWrapHandler, field_validator, model_validator

from ...agents.letters.correspondent import Correspondent
from ...agents.shipped import policy_named
from ...analysis.comparison.conditions import ADJUSTABLE
from ...analysis.records.folders import FORMAT, fingerprint
from ...market.config.schema import Numeric
from ...market.registry import Release, parse_rules
from ...scenarios import Scenario
from ..version import VERSION
from .prompts import Prompt
from .scenario import check_llm_tables_and_policy_names, without_provider_options
from .scripts import ScriptedCall
from .seats import label

Seed = Annotated[int, Field(ge=0, lt=2**63), Numeric]
Cap = Annotated[float, Field(gt=0, le=1e9, allow_inf_nan=False), Numeric]
"""Dollars or seconds."""


class Caps(BaseModel):
    budget: Cap | None = None
    timeout: Cap | None = None


class Attempt(BaseModel):
    """One process's work on a run. A process that was killed records none."""

    started: datetime = Field(default_factory=lambda: datetime.now(UTC))
    seconds: float = 0
    """Wall-clock time, less any that its requests spent queued behind other runs' requests."""
    waited_for: dict[str, float] = {}
    """By firm, the seconds spent waiting for the user's code, an external agent or a person."""
    versions: dict[str, str | None] = Field(default_factory=lambda: dict(_versions()))


class Takeover(BaseModel):
    """The point at which one version of vendmarket resumed a run that another had played."""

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
    """The policy of every firm, and of each fraudster for which one was chosen."""
    prompts: dict[str, list[Prompt]] = {}
    briefings: dict[str, str] = {}
    """Exactly what each seat that no shipped policy plays was told."""
    tool_hashes: dict[str, str] = {}
    """By firm, the hash of the tool schemas that its model was offered."""
    scripts: dict[str, list[ScriptedCall]] = {}
    fresh: list[str] = []
    """Firms whose script or Python policy starts over on `from_day`."""
    cheats_for_players: bool = True
    """True in runs of 0.1.0, whose engine applied a firm's dishonest traits even if no shipped policy played it."""

    @field_validator("scenario", mode="wrap")
    @classmethod
    def _validate_stored_scenario(cls, given: Any, validate: ValidatorFunctionWrapHandler) -> Scenario:
        """A stored scenario is untrusted: it is validated again, and any provider options in it are masked."""
        if isinstance(given, Scenario):
            return given
        scenario = parse_rules(Scenario, given, "scenario") if isinstance(given, dict) else validate(given)
        check_llm_tables_and_policy_names(scenario, scenario.name)
        return without_provider_options(scenario)

    @model_validator(mode="after")
    def _every_firm_is_seated(self) -> Self:
        if self.seats.keys() - self.scenario.fraudsters != self.scenario.firms.keys():
            raise ValueError("`seats` must name the scenario's firms")
        for firm, name in self.seats.items():
            # Otherwise a fork would read whichever file the record names.
            if label(name).startswith("script:") and firm not in self.scripts:
                raise ValueError(f"scripts: The script of {firm} is missing")
        return self

    def set_scenario(self, world: Scenario) -> None:
        self.scenario = without_provider_options(world)
        self.scenario_hash = fingerprint(self.scenario.model_dump(mode="json"))

    def firms_with_mail_model(self) -> list[str]:
        """The rule-based firms whose mail a model reads and words: those with which the evaluated firm can trade."""
        role, shared = self.scenario.firms[self.scenario.evaluated].role, self.scenario.llm.get("mail_model")
        return [
            id
            for id, firm in self.scenario.firms.items()
            if firm.llm.get("mail_model", shared) and self.seats[id] == "reference"
            if role in (firm.role, *(firm.sells_to or [role]))
            if issubclass(policy_named(firm.reference, self.scenario) or object, Correspondent)
        ]


class Plan(Setup):
    format: int = FORMAT
    seed: Seed
    caps: Caps = Caps()
    arm: str | None = None
    repeat: int = 1
    drawn_from: dict[str, str] = {}
    """For each table that was drawn from the seed, the hash of that table before the draw."""
    plugins: dict[str, Release] = {}
    """The plug-ins that the run uses, by name."""
    policy_versions: dict[str, int] = {}
    """The version of each shipped policy that has changed since 0.1.0. The key `llm` is for the model's seat."""
    policy_hashes: dict[str, str] = {}
    """By firm, the hash of the source file of the user's Python policy."""
    option_hashes: dict[str, str] = {}
    """By dotted key, the hash of each value in `llm.extra` that can change a reply. Keys and addresses cannot."""
    own_keys: list[str] | None = None
    """The settings in which the user's files and options changed the shipped scenario. None if unknown."""
    unsealed: bool = False
    """An outside agent could have read this folder, with the hidden parameters in it, while it played."""
    own_endpoints: list[str] = []
    """Models that were served from an address of the user's own, which is not recorded."""
    routes: dict[str, str] = {}
    """By model, the provider and API through which it was last asked, such as `openai/responses`."""
    forked_from: dict[str, str | None] | None = None
    past: list[Setup] = []
    """In a fork, the setups that applied before `from_day`."""
    versions: dict[str, str | None] = Field(default_factory=lambda: dict(_versions()))
    """The package versions that began the run. A fork of another version's run keeps its parent's."""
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
        """The last takeover, if it was by this version."""
        return self.takeovers[-1] if self.takeovers and self.takeovers[-1].version == VERSION else None

    def setup_on(self, day: int) -> Setup:
        return next((each for each in reversed(self.setups) if each.from_day <= day), self.setups[0])


def with_access_settings(scenario: Scenario, given: Scenario) -> Scenario:
    """Copy from `given` the `llm` settings on access and prices, which may change in the middle of a run."""
    if given.llm == scenario.llm and all(
        given.firms.get(id, firm).llm == firm.llm for id, firm in scenario.firms.items()
    ):
        return scenario

    def changed(own: dict[str, Any], other: dict[str, Any]) -> dict[str, Any]:
        keys = "extra", *ADJUSTABLE
        return {key: own[key] for key in own if key not in keys} | {key: other[key] for key in other if key in keys}

    firms = {
        id: firm.model_copy(update={"llm": changed(firm.llm, given.firms.get(id, firm).llm)})
        for id, firm in scenario.firms.items()
    }
    return scenario.model_copy(update={"llm": changed(scenario.llm, given.llm), "firms": firms})


@cache
def _versions() -> dict[str, str | None]:
    packages = {name: version(name) for name in ("mesa", "litellm", "pydantic")}
    return {"vendmarket": VERSION} | packages | {"python": platform.python_version(), "commit": _commit()}


def _commit() -> str | None:
    """Known only when running from a checkout."""
    checkout = Path(__file__).parents[2]
    if not (checkout / ".git").exists():
        return None
    try:
        command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
        return subprocess.run(command, cwd=checkout, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return None
