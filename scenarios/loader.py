"""From a name or a path, through `extends`, roles and overrides, to one validated scenario."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import model_validator

from ..market.errors import InputError
from ..market.parts import check_parts
from ..market.rules import Rules
from ..market.schema import validated
from .draw_rules import DrawRules
from .files import SHIPPED, locate, names_in, read_text, read_toml

MAX_EXTENDS = 20
MAX_DEPTH = 12

type Table = dict[str, Any]


class Scenario(Rules):
    """A world, and what a model that plays in it is told and given."""

    briefing: str
    """In a file, a shipped name or a path. Once loaded, the template's text."""
    llm: dict[str, Any] = {}
    draw: DrawRules | None = None

    @model_validator(mode="after")
    def _can_be_drawn(self) -> Self:
        if self.draw and not self.draw.done:
            self.draw.check(self)
        return self


def shipped() -> list[Scenario]:
    return [load(name) for name in names_in("worlds")]


def load(source: str | Path, overrides: Mapping[str, Any] | None = None) -> Scenario:
    """`overrides` maps dotted keys to values, as `--set` gives them."""
    path = locate("scenario", str(source), "worlds")
    table = _read(path, ())
    table.setdefault("briefing", read_text(locate("briefing", "market", "briefings")))
    label = path.stem if path.is_relative_to(SHIPPED) else str(path)
    return resolve(table, overrides or {}, label)


def resolve(table: Table, overrides: Mapping[str, Any], label: str) -> Scenario:
    """Apply overrides to a scenario's tables, and validate the result."""
    for key, value in overrides.items():
        if key == "briefing":
            value = read_text(locate("briefing", str(value), "briefings"))
        change: Any = value
        for part in reversed(key.split(".")):
            change = {part.strip(): change}
        _check_depth(change, f"--set {key}")
        table = merged(table, change)
    label = f"{label} with --set" if overrides else label
    scenario = validated(Scenario, _with_roles(table, label), label)
    check_parts(scenario, label)
    return scenario


def parse_override(text: str) -> tuple[str, Any]:
    """KEY=VALUE, where the value is TOML or else plain text."""
    key, equals, value = text.partition("=")
    if not (equals and key.strip()):
        raise InputError(f"--set {text[:100]!r}: Write it as KEY=VALUE, such as llm.context_tokens=30000.")
    try:
        return key.strip(), tomllib.loads(f"value = {value}")["value"]
    except (ValueError, RecursionError):
        return key.strip(), value.strip()


def merged(base: Table, changes: Table) -> Table:
    """Tables merge key by key. Anything else, lists included, is replaced."""
    result = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        result[key] = merged(base[key], value) if both_tables else value
    return result


def _read(path: Path, children: tuple[Path, ...]) -> Table:
    if path.resolve() in children:
        raise InputError(f"{path}: extends: The files extend each other in a loop.")
    if len(children) > MAX_EXTENDS:
        raise InputError(f"{path}: extends: A chain can be at most {MAX_EXTENDS} files long.")
    table = read_toml(path)
    _check_depth(table, str(path))
    _refuse_provider_options(table, path)
    if "briefing" in table:
        table["briefing"] = read_text(locate("briefing", str(table["briefing"]), "briefings", beside=path))
    # A variant is not the scenario that it extends, so it never inherits the name.
    table.setdefault(
        "name",
        "".join(char if char.isascii() and char.isalnum() else "-" for char in path.stem).strip("-")[:60] or "custom",
    )
    if "extends" not in table:
        return table
    parent = locate("scenario", str(table.pop("extends")), "worlds", beside=path)
    return merged(_read(parent, (*children, path.resolve())), table)


def _check_depth(value: Any, label: str, depth: int = 0) -> None:
    if depth > MAX_DEPTH:
        raise InputError(f"{label[:200]}: Values can be nested at most {MAX_DEPTH} deep.")
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        _check_depth(inner, label, depth + 1)


def _refuse_provider_options(table: Table, path: Path, at: str = "") -> None:
    """`llm.extra` can choose where a key is sent, and scenario files get passed around."""
    for key, value in table.items():
        if isinstance(value, dict):
            if key == "llm" and "extra" in value:
                raise InputError(f"{path}: {at}llm.extra: A scenario file cannot set this. Pass it with --set.")
            _refuse_provider_options(value, path, f"{at}{key}.")


def _with_roles(table: Table, label: str) -> Table:
    """Give each firm its role's defaults, and leave out the firms and adversaries set to false."""
    table = dict(table)
    roles = table.pop("roles", {})
    if not (isinstance(roles, dict) and all(isinstance(role, dict) for role in roles.values())):
        raise InputError(f"{label}: roles: Each role must be a table, such as [roles.supplier].")
    for group in ("firms", "adversaries"):
        if isinstance(table.get(group), dict):
            table[group] = {id: each for id, each in table[group].items() if each is not False}
    firms = table.get("firms")
    if isinstance(firms, dict):
        role_of = {id: str(firm["role"]) for id, firm in firms.items() if isinstance(firm, dict) and "role" in firm}
        table["firms"] = firms | {id: merged(roles.get(role, {}), firms[id]) for id, role in role_of.items()}
        if role_of and (unused := [role for role in roles if role not in role_of.values()]):
            known = ", ".join(dict.fromkeys(role_of.values()))
            raise InputError(f"{label}: roles.{unused[0]}: No firm has this role. The firms' roles are: {known}.")
    return table
