"""Every setting in the schema, and other values for it, so that a new setting is tested without being listed."""

from contextlib import suppress
from typing import Literal, get_args, get_origin

from pydantic import BaseModel

from vendmarket.market.config.rules import Rules
from vendmarket.market.errors import InputError
from vendmarket.market.registry import parse_rules
from vendmarket.scenarios import Scenario
from vendmarket.scenarios.layers import merged, override_layers, value_at


def settings_of(schema, at=""):
    """The field of each setting, by its dotted key, with `*` for any id."""
    found = {}
    for name, field in schema.model_fields.items():
        if not (inner := _table_in(field.annotation)):
            found[at + name] = field
        else:
            found |= settings_of(inner, f"{at}{name}{'.*' * (get_origin(field.annotation) is dict)}.")
    return found


def _table_in(annotation):
    """The schema of a table, of an optional one, or of each table in a table. A list is set as a whole."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return None if get_origin(annotation) is list else next(filter(None, map(_table_in, get_args(annotation))), None)


def settings_in(world):
    """The kernel's, its demand model's and its plug-ins'."""
    found = settings_of(Rules)
    for name, table in {"demand": world.demand, **world.plugin_tables}.items():
        found |= settings_of(type(table), f"{name}.")
    return found


def keys_for(pattern, tables):
    """The keys that a pattern stands for in a dumped world."""
    before, star, after = pattern.partition(".*")
    if not star:
        return [pattern]
    ids = value_at(tables, *before.split(".")) or ()
    return [key for id in ids for key in keys_for(f"{before}.{id}{after}", tables)]


def other_value(key, field, tables):
    """A valid value that is neither the world's nor the default, or None if none was found."""
    now = value_at(tables, *key.split("."))
    choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else _variations(now, tables)
    for value in choices:
        if value not in (now, field.default):
            with suppress(InputError):
                parse_rules(Scenario, merged(tables, override_layers({key: value}, "test")[0].table), "test")
                return value
    return None


def _variations(value, tables):
    match value:
        case bool():
            return [not value]
        case int() | float() | None:
            value = value or 0
            return [value * 3, value + 0.9, 1, value + 2, value / 2, value // 2]
        case str():
            return [f"{value}x"]
        case [_, *_]:
            each_changed = map(list, zip(*(_variations(each, tables) for each in value), strict=False))
            return [*each_changed, value[:-1]]
        case []:
            return [[next(iter(tables["products"]))], [tables["firms"][tables["evaluated"]]["role"]]]
        case _:
            each_changed = zip(*(_variations(each, tables) for each in value.values()), strict=False)
            return [*(dict(zip(value, each, strict=True)) for each in each_changed), {"fair": [1] * 12}]
