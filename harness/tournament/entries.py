"""Who enters a tournament, and under what conditions: from a file, the command line, or both."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any

from pydantic import Field

from ...market.config.schema import Section
from ...market.config.validation import validated
from ...market.errors import InputError, short_repr, unknown
from ...scenarios.files import path_of, read_toml, shipped_file
from ...scenarios.layers import merged
from ..plan import seats
from ..sweeps.experiment import Seeds, Series, found_beside

_NAMED = re.compile(r"\s*([^\s=:]+)\s*=(.*)", re.DOTALL)


class Player(Section):
    policy: str
    prompt: str | list[str] = []
    set: dict[str, Any] = {}
    """Keys under `llm` and `traits`. They go with the player from seat to seat."""

    @property
    def prompts(self) -> list[str]:
        return [self.prompt] if isinstance(self.prompt, str) else self.prompt


class Tournament(Series):
    seeds: Seeds = list(range(1, 11))
    players: dict[Annotated[str, Field(min_length=1)], Player] = {}


def entered(
    source: str, players: Sequence[str], prompts: Sequence[str], settings: Mapping[str, Any], **options: object
) -> Tournament:
    """`source` is a scenario or a tournament's file. Players, prompts and settings add to it, and options override."""
    tournament = _read(source)
    entries = {name: {**dict(each), "prompt": each.prompts} for name, each in tournament.players.items()}
    _add_players(entries, players)
    if len(entries) < 2:
        raise InputError("--player: A tournament needs at least two. Give the option once for each.")
    if len({name.casefold() for name in entries}) < len(entries):
        raise InputError("--player: Names must differ in more than letter case.")
    for given in prompts:
        name, prompt = _split(given, "=", entries, "--prompt") if "=" in given else (None, given)
        for each in [name] if name else entries:
            entries[each]["prompt"] = [*entries[each]["prompt"], prompt]
    shared = dict(tournament.set)
    for key, value in settings.items():
        if key.startswith("players."):
            if key.removeprefix("players.") in entries:
                raise InputError(f"--set {key}: Write it as {key}.KEY=VALUE, with a key under `llm` or `traits`.")
            name, key = _split(key.removeprefix("players."), ".", entries, "--set")
            entries[name]["set"] = _set_last(entries[name]["set"], key, value)
        else:
            shared = _set_last(shared, key, value)
    overrides = {key: value for key, value in options.items() if value not in (None, {})}
    return validated(Tournament, dict(tournament) | overrides | {"players": entries, "set": shared}, "tournament")


def _read(source: str) -> Tournament:
    """A scenario's file has neither of the keys that a tournament's needs."""
    path = path_of(source)
    table = read_toml(path) if not shipped_file(source, "worlds") and os.path.isfile(path) else {}  # noqa: PTH113
    if table.keys() & {"scenario", "players"}:
        return found_beside(path, validated(Tournament, table, str(path)), "players")
    return Tournament(scenario=source)


def _add_players(entries: dict[str, dict[str, Any]], players: Sequence[str]) -> None:
    """A player with no name is called by its policy, with a number if that is taken."""
    given = [(match[1], match[2]) if (match := _NAMED.fullmatch(text)) else (None, text) for text in players]
    named = {name for name, _ in given}
    for name, policy in given:
        if not (label := seats.label(policy)):
            raise InputError("--player: Write it as POLICY or NAME=POLICY.")
        if name in entries:
            raise InputError(f"--player: Two players are called {short_repr(name)}.")
        names = [label, *(f"{label}-{number}" for number in range(2, len(entries) + len(given) + 2))]
        name = name or next(each for each in names if each not in entries and each not in named)
        entries[name] = {"policy": policy, "prompt": [], "set": {}}


def _split(text: str, separator: str, names: Iterable[str], option: str) -> tuple[str, str]:
    """The player whose name begins the text, and the rest. A name may hold the separator, as `gpt-4.1` does."""
    for name in sorted(names, key=len, reverse=True):
        if text.startswith(name + separator):
            return name, text.removeprefix(name + separator)
    raise InputError(f"{option}: {unknown('player', text.partition(separator)[0], list(names))}")


def _set_last(settings: Mapping[str, Any], key: str, value: Any) -> dict[str, Any]:
    """Settings apply in order. Tables under one key merge."""
    others = {each: settings[each] for each in settings if each != key}
    return others | merged({key: settings.get(key)}, {key: value})
