"""Finding settings that no part of a world reads, so that none is accepted and then does nothing."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from pydantic import BaseModel

from ..market.builtin import ALWAYS_READ
from ..market.config.changes import paths_of
from ..market.config.rules import Rules
from ..market.config.schema import pattern_of
from ..market.registry import parts_of
from ..market.turns import Turns


class Setting(NamedTuple):
    key: str
    required: bool
    """Whether a file has to give it, used or not."""


def declared_settings(rules: Rules) -> set[str]:
    """The keys that the engine and this world's steps, tool sets and plug-ins say that they read."""
    parts, role = parts_of(rules), rules.firms[rules.evaluated].role
    declared = {*ALWAYS_READ, *Turns.reads(rules), *rules.demand.reads}
    declared.update(*(parts.steps[name].reads for _, names in rules.steps for name in names))
    declared.update(*(plugin.reads for plugin in parts.plugins.values()))
    # Any other firm only waits, such as a supplier that a step stands in for, so its tools read nothing.
    firms = [f for f in rules.firms.values() if f.reference != "idle" or f.role == role or rules.every_firm_plays]
    for seat in (*firms, *rules.adversaries.values()):
        toolset = parts.toolset_of(seat)
        declared.update(toolset.reads, (f"tools.minutes.{tool.tool_name}" for tool in toolset.tools))
        declared.update("tools.disable" for tool in toolset.tools if tool.tool_name in rules.tools.disable)
    return declared


def unused_settings(rules: Rules) -> Iterator[Setting]:
    """Those that are not at their default, and that no part declares."""
    # A scenario's own keys, such as `llm`, are not the market's to declare.
    declared = pattern_of(declared_settings(rules) | (type(rules).model_fields.keys() - Rules.model_fields.keys()))
    for setting in _not_at_default(rules):
        if not declared.match(setting.key):
            yield setting


def unused_shocks(rules: Rules) -> Iterator[tuple[str, str]]:
    """Each shock's name with any key of it that no part declares."""
    declared = pattern_of(declared_settings(rules)) if rules.shocks else None
    for name, shock in rules.shocks.items():
        for key in (*shock.set, *shock.scale):
            if declared and not any(declared.match(".".join(path)) for path in paths_of(rules, key)):
                yield name, key


def why_unused(key: str, rules: Rules) -> str:
    steps = [repr(name) for name, step in parts_of(rules).steps.items() if pattern_of(step.reads).match(key)]
    remedy = f", or add a step that does to `steps`: {' or '.join(steps)}" if steps else ""
    return f"No step or tool in {rules.name} uses this setting, so it would change nothing. Leave it out{remedy}."


def _not_at_default(table: Any, prefix: str = "", required: bool = True) -> Iterator[Setting]:
    for name, value in dict(table).items():
        field = type(table).model_fields.get(name) if isinstance(table, BaseModel) else None
        must_be_given = required and (not field or field.is_required())
        if isinstance(value, BaseModel | dict):
            yield from _not_at_default(value, f"{prefix}{name}.", must_be_given)
        elif not field or value != field.default:
            yield Setting(prefix + name, must_be_given)
