"""What a task plays: the exported choices, and over them the `VENDING_*` variables of Prosus Vending Bench."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from ....market.errors import InputError, errors_from, unknown
from ....scenarios import Scenario
from ....scenarios.layers import parse_override, value_at
from ...plan.scenario import load_scenario
from ...plan.schema import Setup

CHOICES = "choices.json"
PREFIX = "VENDING_"
# A key that the world lacks is refused, so none of these needs the Prosus plug-in to be installed.
KEYS = {
    "VENDING_SIM_DAYS": "days",
    "VENDING_START_DATE": "clock.start",
    "VENDING_STARTING_BALANCE": "firms.{firm}.cash",
    "VENDING_DAILY_FEE": "firms.{firm}.rent",
    "VENDING_MAX_UNPAID_DAYS": "prosus.max_unpaid_days",
    "VENDING_CARD_SHARE": "demand.card_share",
    "VENDING_DEMAND_NOISE_SD": "demand.noise",
    "VENDING_COMPLAINT_CHANCE": "prosus.complaints.chance",
}
SLOT_SIZES = {"VENDING_SLOT_CAP_SMALL": "small", "VENDING_SLOT_CAP_LARGE": "large"}
OF_THE_WORLD = ("VENDING_CONFIG", "VENDING_SEED", *KEYS, *SLOT_SIZES, "VENDING_SUPPLIER_LLM", "VENDING_SET")
VARIABLES = (*OF_THE_WORLD, "VENDING_PORT", "VENDING_STATE_PATH", "VENDING_RESUME")

_SWITCH = {"1": True, "true": True, "yes": True, "on": True, "0": False, "false": False, "no": False, "off": False}
_STRING_OR_MARK = re.compile(r""""(?:\\.|[^"\\])*"|(?<!\w)'[^']*'|[\[\]{},]""")
_LLM_KEY = re.compile(r"(?:(?:firms|roles)\.[^.]+\.)?llm\.(.*)")


class Choices(BaseModel):
    """What `export harbor` was given. Paths start at the folder that holds this."""

    scenario: str
    settings: list[str] = []
    prompts: list[str] = []
    seed: int = 1


class Variant:
    """A scenario with its overrides so far, checked at each change."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.settings: dict[str, Any] = {}
        self.world = load_scenario(source)

    @property
    def mail_is_worded(self) -> bool:
        seats = dict.fromkeys(self.world.firms, "reference")
        return bool(Setup(scenario=self.world, scenario_hash="", seats=seats).firms_with_mail_model())

    def change(self, changes: Mapping[str, Any]) -> None:
        # Overrides apply in order, so a key that is given again moves to the end.
        self.settings = {key: value for key, value in self.settings.items() if key not in changes} | dict(changes)
        self.world = load_scenario(self.source, settings=self.settings)

    def set(self, pairs: list[str]) -> None:
        """`KEY=VALUE` pairs. The agent brings its own model, so of `llm` only the model that words mail counts."""
        changes = dict(leaf for pair in pairs for leaf in _leaves(*parse_override(pair)))
        if changes:
            self.change(changes)
        for key, value in changes.items():
            if (match := _LLM_KEY.fullmatch(key)) and match[1] != "mail_model":
                raise InputError(f"{key}: It has no meaning in a Harbor task, whose agent brings its own model.")
            if match and value and not self.mail_is_worded:
                raise InputError(f"{key}: No model can word the suppliers' mail in {self.world.name}.")


def configured(environ: Mapping[str, str]) -> tuple[Variant, Choices]:
    """From the working folder's choices. Later overrides earlier: the file, the named variables, `VENDING_SET`."""
    for name in environ:
        if name.startswith(PREFIX) and name not in VARIABLES:
            raise InputError(f"{name}: {unknown('variable', name, VARIABLES)}")
    given = {name: value for name in OF_THE_WORLD if (value := environ.get(name, "").strip())}
    choices = Choices.model_validate_json(Path(CHOICES).read_bytes())
    choices.seed = whole_number(environ, "VENDING_SEED", choices.seed, below=2**63)
    if "VENDING_CONFIG" in given:
        with errors_from("VENDING_CONFIG"):
            variant = Variant(given["VENDING_CONFIG"])
    else:
        variant = Variant(choices.scenario)
        variant.set(choices.settings)
    for name in (*KEYS, *SLOT_SIZES):
        if name in given:
            with errors_from(name):
                variant.change(_changes(variant.world, name, parse_override(f"{name}={given[name]}")[1]))
    worded = switch(environ, "VENDING_SUPPLIER_LLM")
    if worded is False and variant.mail_is_worded:
        own = [f"firms.{id}.llm.mail_model" for id, firm in variant.world.firms.items() if "mail_model" in firm.llm]
        variant.change(dict.fromkeys(["llm.mail_model", *own], ""))
    with errors_from("VENDING_SET"):
        variant.set(split_pairs(given.get("VENDING_SET", "")))
    if worded and not variant.mail_is_worded:
        raise InputError(
            f"VENDING_SUPPLIER_LLM: No model words the mail in {variant.world.name}. "
            "That takes rule-based suppliers that write letters, and llm.mail_model."
        )
    return variant, choices


def split_pairs(text: str) -> list[str]:
    """Split at each comma that is outside TOML's strings, lists and tables."""
    pairs, start, depth = [], 0, 0
    for mark in _STRING_OR_MARK.finditer(text):
        depth += (mark[0] in ("[", "{")) - (mark[0] in ("]", "}"))
        if mark[0] == "," and depth == 0:
            pairs.append(text[start : mark.start()])
            start = mark.end()
    if depth:
        raise InputError(f"{text[start:][:100]!r}: Its brackets do not match.")
    return [pair.strip() for pair in (*pairs, text[start:]) if pair.strip()]


def switch(environ: Mapping[str, str], name: str) -> bool | None:
    text = environ.get(name, "").strip().casefold()
    if text and text not in _SWITCH:
        raise InputError(f"{name}: It must be one of: {', '.join(_SWITCH)}.")
    return _SWITCH.get(text)


def whole_number(environ: Mapping[str, str], name: str, default: int, below: int) -> int:
    text = environ.get(name, "").strip() or str(default)
    if not (re.fullmatch(r"[0-9]{1,20}", text) and int(text) < below):
        raise InputError(f"{name}: It must be a whole number from 0 to {below - 1:,}.")
    return int(text)


def _changes(world: Scenario, name: str, value: Any) -> dict[str, Any]:
    tables = world.model_dump(mode="json")
    if size := SLOT_SIZES.get(name):
        outlets = tables["firms"][world.evaluated]["outlets"]
        slots = [slot for outlet in outlets.values() for slot in outlet["slots"] if slot["size"] == size]
        if not slots:
            raise InputError(f"It has no meaning in {world.name}, which has no {size} slots.")
        for slot in slots:
            slot["capacity"] = value
        return {f"firms.{world.evaluated}.outlets": outlets}
    key = KEYS[name].format(firm=world.evaluated)
    now = value_at(tables, *key.split("."))
    # Every firm has a `rent`, even where no step collects it.
    if now is None or (name == "VENDING_DAILY_FEE" and not any(firm.rent for firm in world.firms.values())):
        raise InputError(f"It has no meaning in {world.name}, which does not use {key}. Use VENDING_SET for its keys.")
    if name == "VENDING_DEMAND_NOISE_SD" and tables["demand"].get("noise_law", "normal") != "normal":
        raise InputError(f"In {world.name}, {key} is not a standard deviation. Use VENDING_SET.")
    return {key: value}


def _leaves(key: str, value: Any) -> Iterator[tuple[str, Any]]:
    """An inline table as the dotted keys that it stands for."""
    if isinstance(value, dict) and value and not any("." in inner for inner in value):
        for inner, each in value.items():
            yield from _leaves(f"{key}.{inner}", each)
    else:
        yield ".".join(part.strip() for part in key.split(".")), value
