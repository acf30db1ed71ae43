"""What decides a run but is not in its scenario, recorded so that unlike runs are never pooled."""

import ast
import inspect
import re
import sys
import textwrap
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from ..agents.llm.seat import LlmSeat
from ..agents.shipped import REFERENCES
from ..market.errors import InputError
from ..scenarios import Scenario
from . import seats
from .plan import fingerprint

_ACCESS_OPTION = re.compile(
    r"key|token$|secret|password|credential|auth|header|base|url|endpoint|version|timeout|^(aws|azure|vertex)_",
    re.IGNORECASE,
)


def policy_versions() -> dict[str, int]:
    return {name: policy.version for name, policy in (REFERENCES | {"llm": LlmSeat}).items() if policy.version > 1}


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
    """Where a run goes on with something else than it began with, it is like neither."""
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
