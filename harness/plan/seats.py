"""Parsing `--seat` values, and finding the policies that they name."""

import sys
from importlib import import_module
from pathlib import Path

from ...agents import Policy
from ...agents.policy import FullInformation
from ...agents.shipped import OUTSIDERS, is_shipped, policy_named, seat_names
from ...market.errors import InputError, nearest, unknown
from ...market.seat import Player
from ...scenarios import Scenario
from ..models.access import Access, redacted
from ..outside.remote import Remote

type SeatChoice = str | Policy | type[Policy]


def label(choice: SeatChoice) -> str:
    """How a policy is named in the record."""
    if isinstance(choice, str):
        name = choice.strip().encode(errors="replace").decode()
        kind, colon, rest = name.partition(":")
        lower = name.casefold()
        if kind.casefold() in ("script", "py", "cmd") or lower in OUTSIDERS or is_shipped(lower):
            # A command line may hold a key. A file or class is opened by this name, which must stay as it is.
            shown = redacted(rest, Access().secrets({})) if kind.casefold() == "cmd" else rest
            return kind.casefold() + colon + shown
        return name
    if isinstance(choice, Remote):
        return choice.label
    kind = choice if isinstance(choice, type) else type(choice)
    return f"py:{kind.__module__}:{kind.__qualname__}"


def is_model(name: str) -> bool:
    return not (is_scripted(name) or is_user_played(name))


def is_scripted(name: str) -> bool:
    return is_shipped(name) or name.startswith("script:")


def is_user_played(name: str) -> bool:
    """Whether the user's code, an external agent or a person plays it. A replay takes its calls from the log."""
    return name in OUTSIDERS or name.startswith(("py:", "cmd:"))


def shipped_policy(scenario: Scenario, firm: str, name: str) -> type[Policy]:
    """The shipped policy that `name` stands for in this firm's seat."""
    seat = scenario.seat(firm)
    available = {"reference": seat.reference, "idle": "idle"} | seat.policies
    if name not in available:
        raise InputError(f"--seat: {scenario.name} has no {name} for {firm}. It has: {', '.join(available)}.")
    policy = policy_named(available[name], scenario)
    assert policy, "a scenario's policies are checked when it is loaded"
    return policy


def shipped_player(scenario: Scenario, firm: str, name: str) -> Player:
    player = shipped_policy(scenario, firm, name)()
    if isinstance(player, FullInformation):
        player.rules = scenario
    return player


def not_a_policy(name: str, providers: list[str]) -> InputError:
    provider, slash, model = name.partition("/")
    close = nearest(provider, providers) if slash else nearest(name, seat_names())
    hint = f" Did you mean {f'{close}{slash}{model}'!r}?" if close else ""
    return InputError(
        f"--seat: {name[:100]!r} is neither a policy nor a model that litellm knows.{hint} "
        "Use reference, idle, another shipped policy, script:FILE, py:module:Class, cmd:COMMAND or PROVIDER/MODEL."
    )


def import_policy(source: str) -> type[Policy]:
    module, _, name = source.partition(":")
    if not (module and name):
        raise InputError(f"--seat py:{source}: Write it as py:module:Class.")
    # An installed command does not search the working folder, which is where users keep their policy.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        found = import_module(module)
    except Exception as error:
        raise InputError(f"--seat py:{source}: It could not be imported: {error}") from None
    if not hasattr(found, name):
        classes = [key for key, value in vars(found).items() if isinstance(value, type)]
        raise InputError(f"--seat py:{source}: {unknown('class', name, classes)}")
    return getattr(found, name)
