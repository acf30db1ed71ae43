"""How a rule-based firm words what it has decided. Each file in `voices/` is one manner of writing."""

import tomllib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from string import Template
from typing import Annotated

from pydantic import AfterValidator

from ...market.errors import unknown

FOLDER = Path(__file__).with_name("voices")
PLAIN = "plain"
"""The voice that has every phrase. The others may leave some out."""


@cache
def voice_names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.toml"))


def _check_name(name: str) -> str:
    if name not in voice_names():
        raise ValueError(unknown("voice", name, voice_names()))
    return name


VoiceName = Annotated[str, AfterValidator(_check_name)]


@cache
def phrases_of(voice: str) -> dict[str, Template]:
    """By a key such as `quote.offer`."""
    tables = tomllib.loads((FOLDER / f"{voice}.toml").read_text(encoding="utf-8"))
    own = {f"{table}.{key}": Template(text) for table, phrases in tables.items() for key, text in phrases.items()}
    return own if voice == PLAIN else phrases_of(PLAIN) | own


def phrase(voice: str, key: str, **fields: object) -> str:
    """A float is written as money."""
    written = {name: f"{value:.2f}" if isinstance(value, float) else value for name, value in fields.items()}
    return _format_string(voice, key).format_map(written)


@cache
def _format_string(voice: str, key: str) -> str:
    """It fills in several times faster than a template."""
    template = phrases_of(voice)[key]
    return template.substitute({name: f"{{{name}}}" for name in template.get_identifiers()})


def listed(names: Iterable[str]) -> str:
    *first, last = [*names] or [""]
    return f"{', '.join(first)} and {last}" if first else last


def percent(share: float) -> str:
    return f"{round(share * 100, 1):g}%"
