"""Finding the likely mistakes of a plug-in's author, so that each gets a clear message."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args, get_origin

from pydantic import BaseModel

from .config.rules import DemandRules, Rules
from .config.schema import Section
from .errors import short_repr
from .plugin import Plugin, Step
from .tools.base import Sleep, Tool, Toolset


def mistakes_in(name: str, plugin: Plugin) -> Iterator[str]:
    """Take only the first: later checks rely on the earlier ones."""
    if name in Rules.model_fields:
        yield f"Its name is taken by the scenario's own key {name!r}."
    if not _is_subclass(plugin.settings, Section):
        yield "`settings` must be a subclass of Section."
    if not isinstance(plugin.scenarios, Path | None):
        yield "`scenarios` must be a pathlib.Path."
    if plugin.conditions is not None and not callable(plugin.conditions):
        yield "`conditions` must be a function of the world."
    for field in ("tools", "reads", "accounts"):
        if not isinstance(getattr(plugin, field), list | tuple):
            yield f"`{field}` must be a list."
    for field in ("toolsets", "steps", "demand", "policies", "goals", "detectors"):
        if not isinstance(getattr(plugin, field), dict):
            yield f"`{field}` must be a dict, by name."
    for key, step in plugin.steps.items():
        if not isinstance(step, Step):
            yield f"The step {key!r} needs the decorator @step(...), with the settings that it reads."
    for key, toolset in plugin.toolsets.items():
        if not isinstance(toolset, Toolset):
            yield f"The tool set {key!r} must be a Toolset."
    for key, demand in plugin.demand.items():
        if not _is_subclass(demand, DemandRules):
            yield f"The demand model {key!r} must be a subclass of Demand."
    for tool in (*plugin.tools, *(tool for toolset in plugin.toolsets.values() for tool in toolset.tools)):
        if not _is_subclass(tool, Tool):
            yield f"The tool {tool!r} must be a subclass of Tool."
    for reader in (plugin, *plugin.steps.values(), *plugin.toolsets.values()):
        for key in reader.reads:
            table, *rest = parts = str(key).split(".")
            if not (_has_key(plugin.settings, rest) if table == name else table == "demand" or _has_key(Rules, parts)):
                yield f"It declares that it reads {key!r}, but there is no such setting. Its own start with '{name}.'."


def with_checked_results(plugin: Plugin) -> Plugin:
    """A set or an object in a tool's result would be shown differently in each process, so the run would not replay."""
    toolsets = {name: replace(each, tools=tuple(map(_checked, each.tools))) for name, each in plugin.toolsets.items()}
    return replace(plugin, tools=list(map(_checked, plugin.tools)), toolsets=toolsets)


class NotJsonError(TypeError):
    def __init__(self, tool: type[Tool], data: object) -> None:
        super().__init__(f"The tool {tool.tool_name} must return JSON data, not {short_repr(data, 100)}")
        self.module = tool.__module__


def _checked(tool: type[Tool]) -> type[Tool]:
    if tool.__module__.startswith("vendmarket."):
        return tool

    def run(self: Tool, market: Any, firm: Any) -> Any:
        result = tool.run(self, market, firm)
        if not _is_json(data := result.data if isinstance(result, Sleep) else result):
            raise NotJsonError(tool, data)
        return result

    members = {"run": run, "tool_name": tool.tool_name, "__doc__": tool.__doc__, "__module__": __name__}
    return type(tool.__name__, (tool,), members)


def _is_json(data: object) -> bool:
    if isinstance(data, dict):
        return all(isinstance(key, str) and _is_json(value) for key, value in data.items())
    return all(map(_is_json, data)) if isinstance(data, list) else isinstance(data, str | int | float | None)


def _is_subclass(given: object, base: type) -> bool:
    return isinstance(given, type) and issubclass(given, base)


def _has_key(schema: Any, parts: list[str]) -> bool:
    if not parts or schema is Any:
        return True
    first, *rest = parts
    if _is_subclass(schema, BaseModel):
        return any(
            _has_key(field.annotation, rest) for key, field in schema.model_fields.items() if first in (key, "*")
        )
    if get_origin(schema) is dict:
        return _has_key(get_args(schema)[1], rest)
    return any(_has_key(each, parts) for each in get_args(schema))
