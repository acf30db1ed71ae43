"""Results as compact text. Whatever another party wrote is quoted, so it cannot pass for the market's own words."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ..clock import time_of_day

if TYPE_CHECKING:
    from ..seat import Result

_PLAIN = re.compile(r"[\w .:@/()'&+%<>!?-]*")


def render(result: Result) -> str:
    lines = [f"Refused: {result.error}"] if result.error else list(outline(result.data))
    lines += outline(result.news)
    footer = "[your run is over]" if result.final else f"[day {result.day}, {time_of_day(result.minute)}]"
    return "\n".join([*(lines or ["Nothing."]), footer])


def outline(data: Any, indent: str = "") -> Iterator[str]:
    """Mappings become `key: value` lines, lists of flat mappings become tables, and what is empty is left out."""
    if not isinstance(data, dict):
        if not _is_empty(data):
            yield indent + _cell(data)
        return
    for key, value in data.items():
        if _is_empty(value):
            continue
        if key == "body":
            yield from (f"{indent}> {line}".rstrip() for line in value.splitlines())
        elif isinstance(value, list) and isinstance(value[0], dict):
            yield f"{indent}{key}:"
            yield from _records(value, indent + " ")
        else:
            yield f"{indent}{key}: {_cell(value)}"


def _records(records: list[dict[str, Any]], indent: str) -> Iterator[str]:
    if any(key == "body" or _is_table(value) for record in records for key, value in record.items()):
        for record in records:
            first, *rest = outline(record, indent + "  ")
            yield f"{indent}- {first.lstrip()}"
            yield from rest
        return
    columns = list(dict.fromkeys(key for record in records for key, value in record.items() if not _is_empty(value)))
    yield indent + "|".join(columns)
    for record in records:
        yield indent + "|".join(_cell(record.get(column)) for column in columns)


def _cell(value: Any) -> str:
    match value:
        case None:
            return "-"
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{value:.2f}"
        case str():
            return value if _PLAIN.fullmatch(value) else _quoted(value)
        case list():
            return ", ".join(map(_cell, value))
        case dict():
            return ", ".join(f"{_cell(key)}={_cell(each)}" for key, each in value.items())
    return str(value)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=not text.replace("\n", "").isprintable())


def _is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, str | list | dict) and not value)


def _is_table(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)
