"""A tool call as a person types it."""

import json
import shlex
from collections.abc import Collection
from typing import Any

from ...market.errors import InvalidArguments
from ...market.tools.base import ToolSpec

type Schema = dict[str, Any]


def usage(tool: ToolSpec) -> str:
    def shape(name: str, schema: Schema) -> str:
        if inner := schema.get("items", {}).get("properties"):
            return f"{' '.join(inner).upper()}, ..."
        if schema.get("type") in ("array", "object"):
            return f"{name.upper()}, ..." if schema["type"] == "array" else "NAME NUMBER, ..."
        return "|".join(schema.get("enum", [name.upper()]))

    required = tool.parameters.get("required", ())
    parts = [
        shape(name, each) if name in required else f"[{name}=...]"
        for name, each in tool.parameters["properties"].items()
    ]
    return " ".join((tool.name, *parts))


def arguments_in(text: str, tool: ToolSpec) -> dict[str, Any]:
    """Values in order or as NAME=VALUE, or one JSON object. Words left over join the last text."""
    try:
        if text.lstrip().startswith("{"):
            return json.loads(text)
        reader = shlex.shlex(text, posix=True)
        # An apostrophe is part of a word, as in "can't".
        reader.whitespace_split, reader.quotes, reader.commenters = True, '"', ""
        words = list(reader)
    except (ValueError, RecursionError) as error:
        raise InvalidArguments(f"That cannot be read: {error}.") from None
    properties: dict[str, Schema] = tool.parameters["properties"]
    named, loose = {}, []
    for word in words:
        name, equals, value = word.partition("=")
        if equals and name in properties:
            named[name] = value
        else:
            loose.append(word)
    free = _places_for(len(loose), tool, named)
    if loose and not free:
        raise InvalidArguments(f"Too many values. Write it as: {usage(tool)}")
    given = dict(zip(free, _spread(loose, len(free)), strict=False)) | named
    return {name: _value(value, properties[name]) for name, value in given.items()}


def _places_for(count: int, tool: ToolSpec, named: Collection[str]) -> list[str]:
    """The parameters that so many loose words fill: the required ones and an optional list, or else all in order."""
    left = {name: each for name, each in tool.parameters["properties"].items() if name not in named}
    required = [name for name in tool.parameters.get("required", ()) if name in left]
    if not 0 < len(required) <= count:
        return list(left)
    lists = [name for name, each in left.items() if each.get("type") == "array" and name not in required]
    return required + lists[:1]


def _spread(words: list[str], places: int) -> list[str]:
    return words if len(words) <= places else [*words[: places - 1], " ".join(words[places - 1 :])]


def _value(text: str, schema: Schema) -> Any:
    """Numbers stay text, which the tool's own schema reads and judges."""
    if schema.get("type") not in ("array", "object"):
        return text
    parts = [part.split() for part in text.split(",") if part.strip()]
    if schema["type"] == "object":
        return {name: " ".join(rest) for name, *rest in parts}
    if inner := list(schema["items"].get("properties", ())):
        return [dict(zip(inner, _spread(part, len(inner)), strict=False)) for part in parts]
    return [" ".join(part) for part in parts]
