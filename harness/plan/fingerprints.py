"""What decides a run but is not in its scenario, recorded so that unlike runs are never pooled."""

import ast
import inspect
import re
import sys
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from ...agents.llm.seat import LlmSeat
from ...agents.shipped import POLICIES, policy_named
from ...analysis.comparison.conditions import differing
from ...analysis.records.folders import fingerprint
from ...market import registry
from ...market.errors import InputError
from ...scenarios import Scenario
from ...scenarios.drawing import drawn_keys
from ...scenarios.layers import Layer
from ...scenarios.loader import resolve
from . import seats
from .scenario import without_provider_options

_ACCESS_OPTION = re.compile(
    r"key|token$|secret|password|credential|auth|header|base|url|endpoint|version|timeout|^(aws|azure|vertex)_",
    re.IGNORECASE,
)


def origin_of(scenario: Scenario, layers: Sequence[Layer]) -> dict[str, Any]:
    """The fields of a plan that say where its scenario came from."""
    tables = without_provider_options(scenario).model_dump(mode="json")
    shipped = [layer for layer in layers if layer.shipped]
    if len(shipped) == len(layers):
        own_keys = []
    else:
        own_keys = list(differing(resolve(shipped).model_dump(mode="json"), tables) if shipped else tables)
    drawn_from = {key: fingerprint(tables[key]) for key in drawn_keys(scenario)}
    return {"drawn_from": drawn_from, "own_keys": own_keys}


def policy_versions(world: Scenario) -> dict[str, int]:
    policies = {name: policy_named(name, world) for name in _policies_in(world)} | {"llm": LlmSeat}
    return {name: policy.version for name, policy in policies.items() if policy and policy.version > 1}


def plugins_used(world: Scenario) -> dict[str, registry.Release]:
    """Also those that only supply a policy."""
    names = list(registry.parts_of(world).plugins)
    names += [
        registry.owner_of("policies", name, world.plugin_tables) or ""
        for name in _policies_in(world)
        if name not in POLICIES
    ]
    return {name: registry.release_of(name) for name in names if name}


def continued_plugins(recorded: Mapping[str, registry.Release]) -> dict[str, registry.Release]:
    """A run that goes on under another version of a plug-in keeps both, so it pools with the runs of neither."""
    plugins = dict(recorded)
    for name, now in changed_plugins(recorded).items():
        earlier = [*recorded[name].get("earlier_versions", ()), recorded[name]["version"]]
        plugins[name] = {**now, "earlier_versions": earlier}
    return plugins


def changed_plugins(recorded: Mapping[str, registry.Release]) -> dict[str, registry.Release]:
    """Those that are installed in another release. Bundled ones go by vendmarket's version, which is tracked apart."""
    installed = {name: registry.release_of(name) for name in recorded if not registry.is_bundled(name)}
    return {
        name: now
        for name, now in installed.items()
        if (now["package"], now["version"]) != (recorded[name]["package"], recorded[name]["version"])
    }


def _policies_in(world: Scenario) -> list[str]:
    return sorted({name for _, seat in world.seats() for name in (seat.reference, *seat.policies.values())})


def policy_hashes(choices: Mapping[str, seats.SeatChoice]) -> dict[str, str]:
    """Only for the user's own choices, since it imports them. One that has no source to be found is left out."""
    hashes: dict[str, str] = {}
    for firm, choice in choices.items():
        if (name := seats.label(choice)).startswith("py:"):
            with suppress(InputError, OSError, TypeError, SyntaxError, KeyError):
                policy = seats.import_policy(name.removeprefix("py:")) if isinstance(choice, str) else choice
                kind = policy if isinstance(policy, type) else type(policy)
                # A script or a notebook holds much else, such as the seeds to play.
                source = inspect.getsource(kind if kind.__module__ == "__main__" else sys.modules[kind.__module__])
                hashes[firm] = fingerprint(ast.dump(ast.parse(textwrap.dedent(source))))
    return hashes


def option_hashes(world: Scenario) -> dict[str, str]:
    tables = {"llm": world.llm} | {f"firms.{id}.llm": firm.llm for id, firm in world.firms.items()}
    return {
        key: fingerprint(str(value))
        for at, table in tables.items()
        for key, value in _options(table.get("extra", {}), f"{at}.extra")
    }


def continued(recorded: Mapping[str, str], now: Mapping[str, str]) -> dict[str, str]:
    """A value that changes in mid-run gets a hash of both, so the run pools with the runs of neither."""
    changed = {key: fingerprint([old, now[key]]) for key, old in recorded.items() if now.get(key, old) != old}
    return {**recorded, **now, **changed}


def _options(table: Mapping[str, Any], at: str) -> Iterator[tuple[str, Any]]:
    for name, value in table.items():
        if _ACCESS_OPTION.search(name):
            continue
        if isinstance(value, Mapping):
            yield from _options(value, f"{at}.{name}")
        else:
            yield f"{at}.{name}", value
