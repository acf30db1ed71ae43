"""Building blocks for everything that is validated, and readable words for what fails."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any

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
    if isinstance(value, str) and ":" in value:
        hours, _, minutes = value.partition(":")
        if not (hours.strip().isdecimal() and minutes.strip().isdecimal() and int(minutes) < 60):
            raise ValueError("Input should be a time such as '08:30'")
        return int(hours) * 60 + int(minutes)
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

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True, use_attribute_docstrings=True
    )


class Extension(Section):
    """A table that takes names from the rest of the world."""

    def references(self, rules: Any) -> Iterable[Reference]:
        return ()


def validated[T: BaseModel](model: type[T], data: Mapping[str, Any], source: str, at: str = "") -> T:
    """`data` as a `model`, or an InputError that names `source`, the key (under `at`) and the cause."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise InputError(f"{source}: {explain(error, model, at)}") from None


def explain(error: ValidationError, model: type[BaseModel], at: str = "") -> str:
    """One sentence on the first thing wrong. A misspelt key goes first, since it also makes one go missing."""
    problem = min(error.errors(include_url=False), key=lambda problem: problem["type"] != "extra_forbidden")
    path = problem["loc"]
    if path[:1] == ("demand",):
        path = path[:1] + path[2:]  # pydantic puts the name of the chosen model in between.
    key = ".".join(str(part)[:60] for part in (at, *path) if part not in ("", "[key]"))
    cause = _cause(problem, model)
    return f"{key}: {cause}" if key else cause


def _cause(problem: ErrorDetails, model: type[BaseModel]) -> str:
    given, message = problem["input"], problem["msg"].removeprefix("Value error, ").rstrip(".")
    match problem["type"]:
        case "missing":
            return "This is required."
        case "extra_forbidden":
            close = nearest(str(problem["loc"][-1]), _all_keys(model))
            known = close and close != problem["loc"][-1]
            return "There is no such key here." + (f" Did you mean {close!r}?" if known else "")
        case "string_pattern_mismatch":
            return f"{brief(given)} is not allowed here; it must match {problem.get('ctx', {}).get('pattern')}."
        case "float_parsing" | "int_parsing" if "," in given:
            return f"{brief(given)} has a comma. Write numbers with a decimal point and no separators, as in 1250.50."
    if isinstance(given, dict | list):
        return message if message.endswith("?") else f"{message}."
    return f"{message}, not {brief(given)}."


def _all_keys(model: type[BaseModel]) -> list[str]:
    schema = model.model_json_schema()
    return [key for table in (schema, *schema.get("$defs", {}).values()) for key in table.get("properties", ())]
