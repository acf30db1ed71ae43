"""Finding settings that no part of a world reads, so that none is accepted and then does nothing."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from ..market.config.rules import Rules, SeatRules
from ..market.model import Market
from ..market.registry import parts_of
from ..market.turns import Turns

_UNPLAYED = SeatRules.model_fields["reference"].default


class Setting(NamedTuple):
    value: Any
    required: bool


def declared_by_parts(rules: Rules) -> set[str]:
    """The keys that the engine and this world's steps, tool sets and plug-ins say that they read."""
    parts = parts_of(rules)
    # The tools of a firm that only ever waits, such as a supplier that a step stands in for, read nothing.
    playing = [firm for id, firm in rules.firms.items() if id == rules.evaluated or firm.reference != _UNPLAYED]
    readers = [
        *(parts.steps[name] for _, names in rules.steps for name in names),
        *(parts.toolsets[seat.tools] for seat in (*playing, *rules.adversaries.values())),
        *parts.plugins.values(),
    ]
    return {*Market.reads, *Turns.reads(rules), *(key for reader in readers for key in reader.reads)}


def unused_settings(rules: Rules) -> dict[str, Setting]:
    """By dotted key, those that are not at their default and that no part declares."""
    declared = [key.split(".") for key in declared_by_parts(rules)]
    own = {*Rules.model_fields, *rules.plugin_tables}
    return {".".join(key): setting for key, setting in _changed(rules, (), declared) if key[0] in own}


def why_unused(key: str, rules: Rules) -> str:
    """With the steps that would use it, if there are any."""

    def covers(declared: str) -> bool:
        return all(part in (name, "*") for part, name in zip(declared.split("."), key.split("."), strict=False))

    steps = [repr(name) for name, step in parts_of(rules).steps.items() if any(map(covers, step.reads))]
    remedy = f", or add the step {' or '.join(steps)} to `steps`" if steps else ""
    return f"No step or tool in {rules.name} uses this setting, so it would change nothing. Leave it out{remedy}."


def _changed(table: Any, at: tuple[str, ...], declared: list[list[str]]) -> Iterator[tuple[tuple[str, ...], Setting]]:
    """The values inside a table. `declared` holds the rest of each declared key that leads into it."""
    fields = type(table).model_fields if isinstance(table, BaseModel) else {}
    for name, value in dict(table).items():
        below = [rest for first, *rest in declared if first in (name, "*")]
        field = fields.get(name)
        if [] in below or (field and value == field.default):
            continue
        if isinstance(value, BaseModel | dict):
            yield from _changed(value, (*at, name), below)
        else:
            yield (*at, name), Setting(to_jsonable_python(value), bool(field and field.is_required()))
