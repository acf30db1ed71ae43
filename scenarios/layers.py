"""A scenario before it is resolved: the files that extend each other, and the overrides on top of them."""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from ..market.errors import InputError, short_repr
from .files import MAX_DEPTH, check_values, parse_toml
from .templates import read_template

type TomlTable = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Layer:
    source: str
    """The file or option that it came from."""
    table: TomlTable
    shipped: bool = False
    stored: bool = False
    """Whether runs with it exist already. They must open and finish, so none of its settings is refused as unused."""


def override_layers(overrides: Mapping[str, Any] | None, source: str) -> list[Layer]:
    """A layer for each dotted key and its value."""
    layers: list[Layer] = []
    for key, value in (overrides or {}).items():
        change: Any = read_template(str(value)) if key == "briefing" else value
        for part in reversed(key.split(".", MAX_DEPTH)):
            change = {part.strip(): change}
        check_values(change, source)
        layers.append(Layer(source, change))
    return layers


def with_short_run(layers: Sequence[Layer]) -> list[Layer]:
    """In a run of at most `short_run.days_at_most` days, the rest of that table overrides the layer that has it."""
    days = limit = None
    for layer in layers:
        days, short = layer.table.get("days", days), layer.table.get("short_run", {})
        if short is not False and not isinstance(short, dict):
            raise InputError(f"{layer.source}: short_run: It must be a table, or false.")
        limit = 0 if short is False else short.get("days_at_most", limit)
        if short and type(limit) is not int:
            raise InputError(f"{layer.source}: short_run.days_at_most: It must be a whole number of days.")
        if fixed := [key for key in ("days", "briefing", "extends", "short_run") if short and key in short]:
            raise InputError(f"{layer.source}: short_run.{fixed[0]}: This cannot depend on the length of the run.")
    is_short = type(days) is int and days <= (limit or 0)
    result: list[Layer] = []
    for layer in layers:
        result.append(replace(layer, table={key: each for key, each in layer.table.items() if key != "short_run"}))
        if is_short and (short := layer.table.get("short_run")):
            result.append(replace(layer, table={key: each for key, each in short.items() if key != "days_at_most"}))
    return result


def parse_override(text: str) -> tuple[str, Any]:
    """KEY=VALUE, where the value is TOML or else plain text."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not (equals and key):
        raise InputError(f"--set {short_repr(text)}: Write it as KEY=VALUE, such as llm.context_tokens=30000.")
    try:
        table = parse_toml(f"value = {value}", f"--set: {key[:100]}")
    except tomllib.TOMLDecodeError:
        return key, value
    return key, table["value"] if len(table) == 1 else value


def merged(base: TomlTable, changes: TomlTable) -> TomlTable:
    """Tables merge key by key. Anything else, lists included, is replaced."""
    result = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        result[key] = merged(base[key], value) if both_tables else value
    return result


def dotted_keys(table: Any, prefix: str) -> list[str]:
    """Of every value in it that is not a table."""
    if not isinstance(table, dict):
        return [prefix]
    return [key for name, value in table.items() for key in dotted_keys(value, f"{prefix}.{name}")]


def value_at(table: Any, *keys: str) -> Any:
    """The value at a path of keys, or None."""
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table


@contextmanager
def errors_traced_to(layers: Sequence[Layer]) -> Iterator[str]:
    """Yields a source name for errors of the form "source: key: cause", and swaps in the layer that set the key."""
    last_source = layers[-1].source
    try:
        yield last_source
    except InputError as error:
        key, _, cause = str(error).removeprefix(f"{last_source}: ").partition(": ")
        if not (cause and (origin := _origin(layers, key.split(".")))):
            raise
        raise InputError(f"{origin}: {cause}") from None


def _origin(layers: Sequence[Layer], keys: list[str]) -> str | None:
    """The source of the last layer that has the longest prefix of the key, and the key as that layer spells it."""
    spellings = [keys]
    if keys[0] == "firms" and len(keys) > 2:
        roles = [role for layer in layers if (role := value_at(layer.table, *keys[:2], "role"))]
        spellings += [["roles", str(role), *keys[2:]] for role in roles[-1:]]
    for length in range(len(keys), 0, -1):
        for spelling in spellings:
            for layer in reversed(layers):
                if value_at(layer.table, *spelling[:length]) is not None:
                    return f"{layer.source}: {'.'.join(spelling)}"
    return None
