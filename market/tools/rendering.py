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
    lines = [f"Refused: {result.error}"] if result.error else list((result.printed or outline)(result.data))
    lines += outline(_changes(result.known_news, result.news) if result.known_news else result.news)
    footer = "[your run is over]" if result.final else f"[day {result.day}, {time_of_day(result.minute)}]"
    return "\n".join([*(lines or ["Nothing."]), footer])


def outline(data: Any, indent: str = "") -> Iterator[str]:
    """Mappings become `key: value` lines, lists of flat mappings become tables, and what is empty is left out."""
    if not isinstance(data, dict):
        if not _is_empty(data):
            yield indent + cell(data)
        return
    for key, value in data.items():
        if _is_empty(value):
            continue
        if key == "body":
            yield from quoted_lines(value, indent)
        elif isinstance(value, list) and isinstance(value[0], dict):
            yield f"{indent}{key}:"
            yield from _records(value, indent + " ")
        else:
            yield f"{indent}{key}: {cell(value)}"


def quoted_lines(text: str, indent: str = "") -> Iterator[str]:
    return (f"{indent}> {line}".rstrip() for line in text.splitlines())


def relabelled(data: Any, **labels: str) -> Any:
    """With keys renamed at any depth, so that each explains itself to a reader who has no manual."""
    if isinstance(data, list):
        return [relabelled(each, **labels) for each in data]
    if isinstance(data, dict):
        return {labels.get(key, key): relabelled(value, **labels) for key, value in data.items()}
    return data


def _changes(before: dict[str, Any], now: dict[str, Any]) -> dict[str, Any]:
    return {key: "none" if _is_empty(value) else value for key, value in now.items() if value != before.get(key)}


def _records(records: list[dict[str, Any]], indent: str) -> Iterator[str]:
    if any(key == "body" or _is_table(value) for record in records for key, value in record.items()):
        for record in records:
            first, *rest = outline(record, indent + "  ")
            yield f"{indent}- {first.lstrip()}"
            yield from rest
    else:
        yield from table(records, indent)


def table(records: list[dict[str, Any]], indent: str = "") -> Iterator[str]:
    """A line of headings and one for each record. A column that is empty throughout is left out."""
    if not records:
        return
    # The order is that of the keys, whichever of them have a value in the first record.
    keys = dict.fromkeys(key for record in records for key in record)
    columns = [key for key in keys if not all(_is_empty(record.get(key)) for record in records)]
    yield indent + "|".join(columns)
    for record in records:
        yield indent + "|".join(cell(record.get(column)) for column in columns)


def cell(value: Any) -> str:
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
            return ", ".join(map(cell, value))
        case dict():
            return ", ".join(f"{cell(key)}={cell(each)}" for key, each in value.items())
    return str(value)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=not text.replace("\n", "").isprintable())


def _is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, str | list | dict) and not value)


def _is_table(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)
