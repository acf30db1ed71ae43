"""Building blocks for everything that is validated, and readable words for what fails."""

import datetime
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, TypeAliasType, get_args, get_origin

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from .errors import InputError, brief, nearest

MAX_MONEY = 1_000_000_000
MAX_UNITS = 10_000_000
MAX_DAYS = 3_650


def _not_a_truth_value(value: Any) -> Any:
    if value is True or value is False:
        raise ValueError("Input should be a number")
    return value


def _minutes_since_midnight(value: Any) -> Any:
    """A record holds times as minutes, but whoever writes a number up to 24 means an hour."""
    if isinstance(value, str | datetime.time):
        time = re.fullmatch(r"([0-9]{1,2}):([0-5][0-9])(:00)?", str(value).strip())
        value = time and int(time[1]) * 60 + int(time[2])
    if type(value) is not int or 0 < value <= 24:
        raise ValueError("Input should be a time such as '08:30'")
    return value


def _ascending[T: (int, float)](span: tuple[T, T]) -> tuple[T, T]:
    if span[0] > span[1]:
        raise ValueError("Input should have the lower bound first")
    return span


# pydantic would read `true` as 1.
Numeric = BeforeValidator(_not_a_truth_value)

Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_:-]*$", max_length=60)]
Money = Annotated[float, Field(ge=0, le=MAX_MONEY), Numeric]
Price = Annotated[float, Field(ge=0.01, le=MAX_MONEY), Numeric]
Share = Annotated[float, Field(ge=0, le=1), Numeric]
Factor = Annotated[float, Field(ge=0, le=1_000), Numeric]
Units = Annotated[int, Field(ge=0, le=MAX_UNITS), Numeric]
Count = Annotated[int, Field(ge=1, le=MAX_UNITS), Numeric]
Days = Annotated[int, Field(ge=0, le=MAX_DAYS), Numeric]
SomeDays = Annotated[int, Field(ge=1, le=MAX_DAYS), Numeric]
Minutes = Annotated[int, Field(ge=1, le=1440), Numeric]
TimeOfDay = Annotated[int, Field(ge=0, le=1440), BeforeValidator(_minutes_since_midnight)]
DaySpan = Annotated[tuple[SomeDays, SomeDays], AfterValidator(_ascending)]
ShareSpan = Annotated[tuple[Share, Share], AfterValidator(_ascending)]
PriceSpan = Annotated[tuple[Price, Price], AfterValidator(_ascending)]

type Reference = tuple[str, str, Iterable[str], Iterable[str]]
"""A key, what kind of thing it names, the names that it uses, and the names that exist."""


class Section(BaseModel):
    """A table of settings. An unknown key is a mistake, never ignored."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class Extension(Section):
    """A table that takes names from the rest of the world."""

    def references(self, rules: Any) -> Iterable[Reference]:
        return ()


def validated[T: BaseModel](model: type[T], data: Mapping[str, Any], source: str, at: str = "") -> T:
    """`data` as a `model`, or an InputError that names `source`, the key (under `at`) and the cause."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        problem = _first(error)
        raise InputError(f"{source}: {described(problem, model, at)}{_advice(problem, model, data, at)}") from None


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
    path = [part for part in problem["loc"] if part not in ("str", "[key]")]
    return path[:1] + path[2:] if path[:1] == ["demand"] else path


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
            return f"{brief(given)} is not allowed here; it must match {problem.get('ctx', {}).get('pattern')}."
        case "float_parsing" | "int_parsing" if "," in given:
            return f"{brief(given)} has a comma. Write numbers with a decimal point and no separators, as in 1250.50."
    if isinstance(given, dict | list):
        return message if message.endswith("?") else f"{message}."
    return f"{message}, not {brief(given)}."


def _advice(problem: ErrorDetails, model: type[BaseModel], data: Any, at: str) -> str:
    """What may help someone who wrote a file or an option."""
    path, given, context = _path(problem), problem["input"], problem.get("ctx", {})
    match problem["type"]:
        case "list_type" | "tuple_type" if isinstance(given, str):
            return ' Write a list as ["a", "b"] or [1, 2], and on a command line put single quotes around it.'
        case "literal_error" | "union_tag_invalid":
            choices = re.findall("'([^']+)'", context.get("expected") or context["expected_tags"])
            close = nearest(str(context.get("tag", given)), choices)
            return f" Did you mean {close!r}?" if close else ""
        case "extra_forbidden" if not at and path[-1] in model.model_fields:
            return f" The top-level {path[-1]!r} goes above a file's first [table]."
        case "missing" if len(path) > 2 and not _keys_at(model, path[:-2]):
            # A misspelt firm or product is a new one that lacks its other keys.
            for part in path[:-2]:
                data = data.get(part) if isinstance(data, dict) else None
            others = [name for name in data if name != path[-2]] if isinstance(data, dict) else []
            close = nearest(str(path[-2]), others)
            return f" Or did you mean {close!r} for {brief(path[-2])}?" if close else ""
    return ""


def _keys_at(kind: Any, path: Sequence[str | int]) -> list[str]:
    """The keys that the table at `path` inside a type can have."""
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        if not path:
            return list(kind.model_fields)
        field = kind.model_fields.get(str(path[0]))
        return _keys_at(field.annotation, path[1:]) if field else []
    if get_origin(kind) in (dict, list):
        return _keys_at(get_args(kind)[-1], path[1:]) if path else []
    inner = (kind.__value__,) if isinstance(kind, TypeAliasType) else get_args(kind)
    return [key for each in inner for key in _keys_at(each, path)]
