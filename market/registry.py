"""Finding the installed plug-ins, and the parts that a world names. A plug-in is imported when it is first needed."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from traceback import walk_tb
from typing import Any, Literal, NotRequired, TypedDict

from .builtin import KERNEL
from .config.changes import extremes_of
from .config.rules import Rules
from .config.schema import Reference
from .config.validation import check_references, validated
from .errors import InputError, errors_from, short_repr, unknown
from .plugin import Parts, Plugin
from .plugin_checks import NotJsonError, mistakes_in, with_checked_results
from .tools.base import ToolSpec

GROUP = "vendmarket.plugins"

type Kind = Literal["steps", "toolsets", "demand", "policies", "goals"]
"""A field of `Plugin` that holds parts by name."""


class Release(TypedDict):
    """The package that a plug-in came in."""

    package: str
    version: str
    earlier_versions: NotRequired[list[str]]
    """In a run that went on under `version`, those that had played it until then."""


def plugin_names() -> list[str]:
    """Those that come with vendmarket are first, so that no other package can hide a scenario of theirs."""
    return sorted({each.name for each in _entry_points()}, key=lambda name: (not is_bundled(name), name))


def is_bundled(name: str) -> bool:
    """Whether the plug-in comes with vendmarket."""
    return any(each.name == name and _is_own(each) for each in _entry_points())


def release_of(name: str) -> Release:
    package = _entry_point(name).dist
    assert package, "an entry point that was found comes from a package"
    return Release(package=package.name, version=package.version)


def load_plugin(name: str) -> Plugin:
    if isinstance(loaded := _import(name), str):
        raise InputError(loaded)
    return loaded


def installed() -> dict[str, Plugin]:
    return usable(plugin_names())


def usable(names: Iterable[str]) -> dict[str, Plugin]:
    """One that is missing or broken is left out, and does not stop the others."""
    return {name: loaded for name in names if isinstance(loaded := _import(name), Plugin)}


def load_errors() -> str:
    """What to add to the message for a name that was not found, since a broken plug-in may have it."""
    return "".join(f" {loaded}" for name in plugin_names() if isinstance(loaded := _import(name), str))


def plugin_fault(error: Exception) -> str | None:
    """If the exception came from a plug-in's code, a sentence that names the plug-in and the line."""
    if isinstance(error, NotJsonError):
        return f"The plug-in {_owner_of_module(error.module)!r} is broken: {error}."
    for frame, line in reversed(list(walk_tb(error.__traceback__))):
        if name := _owner_of_module(frame.f_globals.get("__name__", "")):
            code = frame.f_code
            return f"The plug-in {name!r} raised {error!r} in {code.co_name} ({Path(code.co_filename).name}:{line})."
    return None


def owner_of(kind: Kind, name: str, in_use: Iterable[str] = ()) -> str | None:
    """The plug-in that has a part: one of those `in_use`, or else a bundled one, or else any."""
    owners = [plugin for plugin in in_use if name in getattr(load_plugin(plugin), kind)]
    if not owners:
        owners = [plugin for plugin, loaded in installed().items() if name in getattr(loaded, kind)]
        owners = list(filter(is_bundled, owners)) or owners
    if len(owners) > 1:
        raise InputError(
            f"The plug-ins {' and '.join(owners)} each have a part called {short_repr(name)}. "
            f"Give the scenario a table for just one of them, such as [{owners[0]}]."
        )
    return next(iter(owners), None)


def find(kind: Kind, name: str, in_use: Iterable[str] = ()) -> Any:
    """The kernel's part with that name, or else a plug-in's, or else None."""
    if name in getattr(KERNEL, kind):
        return getattr(KERNEL, kind)[name]
    owner = owner_of(kind, name, in_use)
    return owner and getattr(load_plugin(owner), kind)[name]


def names_of(kind: Kind) -> list[str]:
    return [name for plugin in (KERNEL, *installed().values()) for name in getattr(plugin, kind)]


def parts_of(rules: Rules) -> Parts:
    tables = list(rules.plugin_tables)
    owners = [
        owner_of(kind, name, tables) for _, kind, name in _parts_named(rules) if name not in getattr(KERNEL, kind)
    ]
    return Parts(KERNEL, {name: load_plugin(name) for name in (*tables, *owners) if name})


def tools_of(rules: Rules, firm: str) -> dict[str, ToolSpec]:
    """As a model or a user in that firm's or fraudster's seat has them."""
    return parts_of(rules).toolset_of(rules.seat(firm)).specs(rules, rules.firms.get(firm))


def parse_rules[T: Rules](schema: type[T], table: Mapping[str, Any], source: str) -> T:
    """Validate a world, whose demand model and plug-ins bring the schemas of their own tables."""
    table, own_keys = dict(table), schema.model_fields
    plugins = [key for key in table if key not in own_keys]
    for name in plugins:
        with errors_from(f"{source}: {name[:60]}"):
            settings = load_plugin(name).settings
        table[name] = validated(settings, table[name], source, name, top_level=own_keys)
    if isinstance(demand := table.get("demand"), dict):
        model = str(demand.get("model", ""))
        if not (settings := find("demand", model, plugins)):
            cause = unknown("demand model", model, names_of("demand")) if model else "This is required."
            raise InputError(f"{source}: demand.model: {cause}{load_errors()}")
        table["demand"] = validated(settings, demand, source, "demand", top_level=own_keys)
    rules = validated(schema, table, source)
    _check_parts(rules, source)
    with errors_from(source):
        # Making them is the check.
        list(extremes_of(rules))
    return rules


def _parts_named(rules: Rules) -> Iterator[tuple[str, Kind, str]]:
    """The key that names each, its kind, and its name."""
    yield "demand.model", "demand", rules.demand.model
    for when, names in rules.steps:
        for name in names:
            yield f"steps.{when}", "steps", name
    for key, seat in rules.seats():
        yield f"{key}.tools", "toolsets", seat.tools


def _check_parts(rules: Rules, source: str) -> None:
    parts = parts_of(rules)
    for key, kind, name in _parts_named(rules):
        if kind == "demand":
            continue
        if not (part := getattr(parts, kind).get(name)):
            cause = unknown("step" if kind == "steps" else "tool set", name, names_of(kind))
            raise InputError(f"{source}: {key}: {cause}{load_errors()}")
        for table in (setting.partition(".")[0] for setting in part.reads):
            if table in parts.plugins and table not in rules.plugin_tables:
                raise InputError(f"{source}: {table}: This table is required by {name!r}.")
    toolsets = [parts.toolset_of(firm) for firm in {firm.tools: firm for firm in rules.firms.values()}.values()]
    tools = dict.fromkeys(tool.tool_name for toolset in toolsets for tool in toolset.tools)
    references: list[Reference] = [
        ("tools.minutes", "tool", rules.tools.minutes, tools),
        ("tools.disable", "tool", rules.tools.disable, tools),
    ]
    check_references(references, f"{source}: ")
    for toolset in toolsets:
        names = [tool.tool_name for tool in toolset.tools]
        for name, plugin in parts.plugins.items():
            if taken := [tool.tool_name for tool in plugin.tools if names.count(tool.tool_name) > 1]:
                raise InputError(f"{source}: The plug-in {name!r} adds the tool {taken[0]}, whose name is taken.")
        if toolset.end_day in rules.tools.disable:
            raise InputError(f"{source}: tools.disable: Without {toolset.end_day} no firm could end its day.")


@cache
def _entry_points() -> tuple[EntryPoint, ...]:
    return tuple(entry_points(group=GROUP))


def _is_own(entry_point: EntryPoint) -> bool:
    return entry_point.module.startswith(f"{GROUP}.")


def _owner_of_module(module: str) -> str | None:
    for each in _entry_points():
        package = each.module if _is_own(each) else each.module.partition(".")[0]
        if f"{module}.".startswith(f"{package}."):
            return each.name
    return None


def _entry_point(name: str) -> EntryPoint:
    found = [each for each in _entry_points() if each.name == name]
    found = list(filter(_is_own, found)) or found
    if not found:
        raise InputError(f"The plug-in {short_repr(name)} is not installed.")
    if len(found) > 1:
        packages = " and ".join(sorted(each.dist.name for each in found if each.dist))
        raise InputError(f"The packages {packages} each have a plug-in called {name!r}. Uninstall all but one.")
    return found[0]


@cache
def _import(name: str) -> Plugin | str:
    """The plug-in, or why it cannot be used."""
    try:
        entry_point = _entry_point(name)
    except InputError as error:
        return str(error)
    try:
        loaded = entry_point.load()
    except Exception as error:
        return f"The plug-in {name!r} could not be imported from {entry_point.value}: {error!r}."
    if not isinstance(loaded, Plugin):
        return f"The plug-in {name!r} is broken: {entry_point.value} is not a vendmarket.plugins.Plugin."
    if _is_own(entry_point):
        return loaded
    if mistake := next(mistakes_in(name, loaded), None):
        return f"The plug-in {name!r} is broken: {mistake}"
    return with_checked_results(loaded)
