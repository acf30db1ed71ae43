"""Validating what a user or a model wrote, and saying in plain words what is wrong with it."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, TypeAliasType, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from ..errors import InputError, nearest, short_repr, unknown
from .schema import Reference


def validated[T: BaseModel](
    model: type[T], data: Mapping[str, Any], source: str, at: str = "", top_level: Collection[str] = ()
) -> T:
    """`data` as a `model`, or an InputError that names `source`, the key (under `at`) and the cause.

    For a table inside a file, `top_level` has the file's own keys, which are easily written under it by mistake.
    """
    try:
        return model.model_validate(data)
    except ValidationError as error:
        problem = _first(error)
        advice = _advice(problem, model, data, top_level if at else model.model_fields)
        raise InputError(f"{source}: {described(problem, model, at)}{advice}") from None


def check_references(references: Iterable[Reference], prefix: str = "") -> None:
    """Refuse the first name that does not exist. `prefix` goes before its key."""
    for key, what, used, known in references:
        for name in used:
            if name not in known:
                raise InputError(f"{prefix}{key}: {unknown(what, name, known)}")


def explain(error: ValidationError, model: type[BaseModel]) -> str:
    """One sentence on the first thing wrong."""
    return described(_first(error), model)


def described(problem: ErrorDetails, model: type[BaseModel], at: str = "") -> str:
    key = ".".join(str(part)[:60] for part in (at, *_path(problem)) if part != "")
    cause = _cause(problem, model)
    return f"{key}: {cause}" if key else cause


def _first(error: ValidationError) -> ErrorDetails:
    """A misspelt key goes first, since it also makes one go missing."""
    return min(error.errors(include_url=False), key=lambda problem: problem["type"] != "extra_forbidden")


def _path(problem: ErrorDetails) -> list[str | int]:
    """The keys as they were written. Among them, pydantic puts the branch that it tried of each union."""
    return [part for part in problem["loc"] if part not in ("str", "[key]")]


def _cause(problem: ErrorDetails, model: type[BaseModel]) -> str:
    given, message = problem["input"], problem["msg"].removeprefix("Value error, ").rstrip(".")
    match problem["type"]:
        case "missing":
            return "This is required."
        case "extra_forbidden":
            key = str(problem["loc"][-1])
            close = nearest(key, [each for each in _keys_at(model, _path(problem)[:-1]) if each != key])
            return "There is no such key here." + (f" Did you mean {close!r}?" if close else "")
        case "string_pattern_mismatch":
            return f"{short_repr(given)} is not allowed here; it must match {problem.get('ctx', {}).get('pattern')}."
        case "float_parsing" | "int_parsing" if "," in given:
            return (
                f"{short_repr(given)} has a comma. Write numbers with a decimal point and no separators, as in 1250.50."
            )
    if isinstance(given, dict | list):
        return message if message.endswith("?") else f"{message}."
    return f"{message}, not {short_repr(given)}."


def _advice(problem: ErrorDetails, model: type[BaseModel], data: Any, top_level: Collection[str]) -> str:
    """What may help someone who wrote a file or an option."""
    path, given, context = _path(problem), problem["input"], problem.get("ctx", {})
    match problem["type"]:
        case "list_type" | "tuple_type" if isinstance(given, str):
            return ' Write a list as ["a", "b"] or [1, 2], and on a command line put single quotes around it.'
        case "literal_error":
            choices = re.findall("'([^']+)'", context["expected"])
            close = nearest(str(given), choices)
            return f" Did you mean {close!r}?" if close else ""
        case "extra_forbidden" if path[-1] in top_level:
            return f" The top-level {path[-1]!r} goes above a file's first [table]."
        case "missing" if len(path) > 2 and not _keys_at(model, path[:-2]):
            # A misspelt firm or product is a new one that lacks its other keys.
            for part in path[:-2]:
                data = data.get(part) if isinstance(data, dict) else None
            others = [name for name in data if name != path[-2]] if isinstance(data, dict) else []
            close = nearest(str(path[-2]), others)
            return f" Or did you mean {close!r} for {short_repr(path[-2])}?" if close else ""
    return ""


def _keys_at(kind: Any, path: Sequence[str | int]) -> list[str]:
    """The keys that the table at `path` inside a type can have."""
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        if not path:
            return [field.alias or name for name, field in kind.model_fields.items()]
        field = kind.model_fields.get(str(path[0]))
        return _keys_at(field.annotation, path[1:]) if field else []
    if get_origin(kind) in (dict, list):
        return _keys_at(get_args(kind)[-1], path[1:]) if path else []
    inner = (kind.__value__,) if isinstance(kind, TypeAliasType) else get_args(kind)
    return [key for each in inner for key in _keys_at(each, path)]
