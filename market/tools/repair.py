"""Repairs for two habits of models: a list or object sent as JSON text, and null or "" for an argument left out."""

from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

type Schema = dict[str, Any]


def repair(model: type[BaseModel], schema: Schema, arguments: Any) -> Any:
    """A repaired copy of `arguments`. Only values that `model` rejects are changed, so none loses its meaning."""
    arguments = deepcopy(arguments)
    # Decoding a value can reveal more to repair inside it.
    while True:
        repaired = [_repair_at(path, arguments, schema) for path in _rejected_paths(model, arguments)]
        if not any(repaired):
            return arguments


def _rejected_paths(model: type[BaseModel], arguments: Any) -> list[Sequence[str | int]]:
    try:
        model.model_validate(arguments)
    except ValidationError as error:
        return [problem["loc"] for problem in error.errors(include_url=False) if problem["loc"]]
    return []


def _repair_at(path: Sequence[str | int], parent: Any, schema: Schema) -> bool:
    """Change the value at `path` inside `parent`, and return whether it was changed."""
    key, *rest = path
    if (inner := _schema_of(key, parent, schema)) is None:
        return False
    if rest:
        return _repair_at(rest, parent[key], inner)
    value = _decoded(given := parent[key])
    if value is None and key in schema.get("properties", ()) and key not in schema.get("required", ()):
        del parent[key]
        return True
    if isinstance(given, str) and isinstance(value, list | dict) and inner.get("type") in ("array", "object"):
        parent[key] = value
        return True
    return False


def _schema_of(key: str | int, parent: Any, schema: Schema) -> Schema | None:
    """None if `parent` has no such entry: a path can also name a missing argument, or the branch of a union."""
    if isinstance(parent, dict) and key in parent:
        return schema.get("properties", {}).get(key) or schema.get("additionalProperties", {})
    if isinstance(parent, list) and key in range(len(parent)):
        return schema.get("items", {})
    return None


def _decoded(value: Any) -> Any:
    """The data in JSON text, however often it was encoded. Blank text gives None, and other text stays as it is."""
    with suppress(ValueError, TypeError):
        while isinstance(value, str):
            value = from_json(value) if value.strip() else None
    return value
