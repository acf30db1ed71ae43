"""From a name or a path, through `extends`, roles and overrides, to one validated scenario."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import model_validator

from ..market.config.rules import MAX_FIRMS, Rules
from ..market.config.schema import OrOff
from ..market.errors import InputError, errors_from, unknown
from ..market.registry import parse_rules, plugin_names
from .draw_rules import DrawRules
from .files import check_values, is_bundled_file, locate, names_in, read_toml, shipped_file
from .layers import Layer, TomlTable, dotted_keys, errors_traced_to, merged, override_layers, value_at, with_short_run
from .templates import read_template
from .unused_settings import unused_settings, unused_shocks, why_unused

MAX_EXTENDS = 10
_REMOVABLE = {"firms": "firm", "adversaries": "adversary", "sites": "site", "shocks": "shock"}
"""The tables from which a later file can take an entry, by setting it to false."""


class Scenario(Rules):
    """A world, and what a model that plays in it is told and given."""

    briefing: str
    """In a file, a shipped name or a path. Once loaded, the template's text."""
    llm: dict[str, Any] = {}
    draw: Annotated[DrawRules | None, OrOff] = None

    @model_validator(mode="after")
    def _can_be_drawn(self) -> Self:
        if self.draw and not self.draw.done:
            self.draw.check(self)
        return self


def shipped() -> list[Scenario]:
    return [load(name) for name in names_in("worlds")]


def outline(name: str) -> dict[str, Any]:
    """What a list of scenarios shows. Those that come with vendmarket are valid, so only others are checked."""
    if is_bundled_file(name, "worlds"):
        layers = with_short_run(read_layers(name))
        scenario = Scenario.model_construct(**{key: each for layer in layers for key, each in layer.table.items()})
    else:
        scenario = load(name)
    return {key: getattr(scenario, key) for key in ("name", "version", "days", "evaluated", "score", "description")}


def load(source: str | Path, overrides: Mapping[str, Any] | None = None) -> Scenario:
    """`overrides` maps dotted keys to values, as `--set` gives them."""
    return resolve([*read_layers(source), *override_layers(overrides, "--set")])


def read_layers(source: str | Path) -> list[Layer]:
    """A scenario's file, after those that it extends."""
    paths = [locate("scenario", str(source), "worlds")]
    layers = [_read(paths[0], str(source))]
    while (parent := layers[0].table.pop("extends", None)) is not None:
        with errors_from(f"{layers[0].source}: extends"):
            paths.append(locate("scenario", str(parent), "worlds", beside=paths[-1]))
            if any(map(paths[-1].samefile, paths[:-1])):
                raise InputError("The files extend each other in a loop.")
            if len(paths) > MAX_EXTENDS:
                raise InputError(f"A chain can be at most {MAX_EXTENDS} files long.")
        layers.insert(0, _read(paths[-1], str(parent)))
    layers[0].table.setdefault("briefing", read_template("market"))
    return layers


def resolve(layers: Sequence[Layer]) -> Scenario:
    """A setting that would do nothing is refused, since a sweep over it would report that it has no effect."""
    scenario = _validated(layers := with_short_run(layers))
    with errors_traced_to(layers) as source:
        if keys := _keys_to_refuse(scenario, layers):
            raise InputError(f"{source}: {keys[0]}: {why_unused(keys[0], scenario)}")
        for name, key in unused_shocks(scenario):
            if any(value_at(layer.table, "shocks", name) for layer in layers if not (layer.shipped or layer.stored)):
                raise InputError(f"{source}: shocks.{name}: {key}: {why_unused(key, scenario)}")
    return scenario


def _validated(layers: Sequence[Layer]) -> Scenario:
    table: TomlTable = {}
    for layer in layers:
        _check_names(layer, table)
        table = merged(table, layer.table)
    with errors_traced_to(layers) as source:
        table = _with_own_settings_kept(_with_roles(_without_left_out(table), layers, source), layers)
        scenario = parse_rules(Scenario, table, source)
        _check_victims(scenario, source)
    return scenario


def _read(path: Path, name: str) -> Layer:
    is_shipped = shipped_file(name, "worlds") is not None
    table, source = read_toml(path), path.stem if is_shipped else str(path)
    _distrust_llm_tables(table, source)
    if "briefing" in table:
        with errors_from(f"{source}: briefing"):
            table["briefing"] = read_template(str(table["briefing"]), beside=path)
    # A variant is not the scenario that it extends, so it never inherits the name.
    table.setdefault("name", re.sub("[^A-Za-z0-9]", "-", path.stem).strip("-")[:60] or "custom")
    return Layer(source, table, is_shipped)


def _distrust_llm_tables(table: TomlTable, source: str, at: str = "") -> None:
    """Scenario files get passed around. `llm.extra` can choose where a key is sent, and a price can defeat a budget."""
    for key, value in table.items():
        if isinstance(value, dict):
            if key == "llm" and "extra" in value:
                raise InputError(f"{source}: {at}llm.extra: A scenario file cannot set this. Pass it with --set.")
            if key == "llm" and any("price" in name for name in value):
                value["prices_from_file"] = True
            _distrust_llm_tables(value, source, f"{at}{key}.")


def _check_names(layer: Layer, below: TomlTable) -> None:
    """The mistakes that would not show once the layers are merged."""
    keys = [*Scenario.model_fields, "roles", "extends", "short_run"]
    for key, value in layer.table.items():
        if key not in keys and key not in plugin_names():
            advice = " If the table is a plug-in's, install that." if isinstance(value, dict) else ""
            raise InputError(f"{layer.source}: {key[:60]}: {unknown('key', key, keys + plugin_names())}{advice}")
    for group, what in _REMOVABLE.items():
        known = _entries(below, group)
        for id, entry in _entries(layer.table, group).items():
            if entry is False and id not in known:
                raise InputError(f"{layer.source}: {group}.{id[:60]}: {unknown(what, id, known)}")


def _without_left_out(table: TomlTable) -> TomlTable:
    """Whatever is set to false is gone, and so is any mention of it by a fraudster, a landlord or a shock."""
    gone, no_sites = ({id for id, each in _entries(table, key).items() if each is False} for key in ("firms", "sites"))
    table = dict(table)
    for group in _REMOVABLE:
        if entries := _entries(table, group):
            table[group] = {id: each for id, each in entries.items() if each is not False}
    if no_sites:
        table["demand"] = _without(table.get("demand"), "sites", no_sites)
        table["firms"] = {id: _without(firm, "lets", no_sites) for id, firm in _entries(table, "firms").items()}
    lost = (*(f"firms.{id}." for id in gone), *(f"demand.sites.{id}." for id in no_sites))
    for name, shock in list(_entries(table, "shocks").items()):
        keys = [key.partition(".")[2] for kind in ("set", "scale") for key in dotted_keys(value_at(shock, kind), kind)]
        if any(key.startswith(lost) for key in keys) or str(value_at(shock, "sender")) in gone:
            del table["shocks"][name]
    for id, adversary in _entries(table, "adversaries").items():
        if gone and isinstance(victims := value_at(adversary, "traits", "victims"), list):
            left = [victim for victim in victims if str(victim) not in gone]
            table["adversaries"][id] = merged(adversary, {"traits": {"victims": left}})
    return table


def _without(table: Any, key: str, names: set[str]) -> Any:
    if not isinstance(entries := value_at(table, key), dict):
        return table
    return table | {key: {name: entry for name, entry in entries.items() if name not in names}}


def _with_own_settings_kept(table: TomlTable, layers: Sequence[Layer]) -> TomlTable:
    """What a user sets on top of the file that has the `draw` table wins over the draw."""
    draw = table.get("draw")
    if not isinstance(draw, dict) or draw.get("done") or not isinstance(kept := draw.get("keep", []), list):
        return table
    first = next(index for index, layer in enumerate(layers) if "draw" in layer.table)
    later = [layer.table["demand"] for layer in layers[first + 1 :] if not layer.shipped and "demand" in layer.table]
    own = [key for demand in later for key in dotted_keys(demand, "demand") if key not in kept]
    return table | {"draw": draw | {"keep": [*kept, *dict.fromkeys(own)]}}


def _with_roles(table: TomlTable, layers: Sequence[Layer], source: str) -> TomlTable:
    """Give each firm its role's defaults."""
    table = dict(table)
    roles, firms = table.pop("roles", {}), _entries(table, "firms")
    if not (isinstance(roles, dict) and all(isinstance(role, dict) for role in roles.values())):
        raise InputError(f"{source}: roles: Each role must be a table, such as [roles.supplier].")
    if len(firms) > MAX_FIRMS:
        raise InputError(f"{source}: firms: There can be at most {MAX_FIRMS} firms.")
    role_of = {id: role for id, firm in firms.items() if isinstance(role := value_at(firm, "role"), str)}
    # A role counts once for each firm that has it.
    check_values(table | {"roles": {id: roles.get(role) for id, role in role_of.items()}}, source)
    for id, role in role_of.items():
        if roles and role not in roles and "tier" not in firms[id]:
            raise InputError(f"{source}: firms.{id}.role: {unknown('role', role, roles)}")
        firms[id] = merged(roles.get(role, {}), firms[id])
    # Also the roles of firms that a later layer left out.
    named = (value_at(firm, "role") for layer in layers for firm in _entries(layer.table, "firms").values())
    held = dict.fromkeys(role for role in named if isinstance(role, str))
    if held and (unused := [role for role in roles if role not in held]):
        raise InputError(f"{source}: roles.{unused[0]}: {unknown('firm with the role', unused[0], held)}")
    return table


def _check_victims(scenario: Scenario, source: str) -> None:
    """An adversary has no other required key, so a misspelt one would be a new one that does nothing."""
    for id, adversary in scenario.adversaries.items():
        if adversary.reference == "adversary" and "victims" not in adversary.traits:
            cause = unknown("adversary", id, [other for other in scenario.adversaries if other != id])
            raise InputError(f"{source}: adversaries.{id}: {cause} A new one needs traits.victims.")


def _keys_to_refuse(scenario: Scenario, layers: Sequence[Layer]) -> list[str]:
    """The user's settings that would do nothing. One that acted until a later file or option took its step is fine."""
    if layers[-1].shipped or layers[-1].stored or not (unused := list(unused_settings(scenario))):
        return []
    inherited, refused = {}, []
    if below := [layer for layer in layers if layer.source != layers[-1].source]:
        # A file that others extend need not be a whole scenario.
        with suppress(InputError):
            base = _validated(below)
            inherited, refused = base.model_dump(mode="json"), _keys_to_refuse(base, below)
    tables = scenario.model_dump(mode="json")
    for key, required in unused:
        value, before = (value_at(each, *key.split(".")) for each in (tables, inherited))
        if value != before and not (required and before is None):
            refused.append(key)
    return [key for key, _ in unused if key in refused]


def _entries(table: TomlTable, group: str) -> TomlTable:
    """Anything but a table is left for validation to refuse."""
    return entries if isinstance(entries := table.get(group), dict) else {}
