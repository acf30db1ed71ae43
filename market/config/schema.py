"""The building blocks of settings: bounded numbers, and tables that refuse unknown keys."""

import datetime
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

MAX_MONEY = 1_000_000_000
MAX_UNITS = 10_000_000
MAX_DAYS = 3_650


def _not_a_boolean(value: Any) -> Any:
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


def _day_or_span(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else (value, value)


def _ascending[T: (int, float)](span: tuple[T, T]) -> tuple[T, T]:
    if span[0] > span[1]:
        raise ValueError("Input should have the lower bound first")
    return span


# pydantic would read `true` as 1.
Numeric = BeforeValidator(_not_a_boolean)

# TOML has no null, so a file switches off a table that it inherits with `false`.
OrOff = BeforeValidator(lambda value: None if value is False else value)
OrEmpty = BeforeValidator(lambda value: {} if value is False else value)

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
DrawnDay = Annotated[DaySpan, BeforeValidator(_day_or_span)]
"""A day, or a range from which the seed draws one."""
ShareSpan = Annotated[tuple[Share, Share], AfterValidator(_ascending)]
PriceSpan = Annotated[tuple[Price, Price], AfterValidator(_ascending)]

type Reference = tuple[str, str, Iterable[str], Iterable[str]]
"""A key, what kind of thing it names, the names that it uses, and the names that exist."""


def pattern_of(keys: Iterable[str]) -> re.Pattern[str]:
    """Matches these dotted keys and those inside them, with any id for `*`."""
    return re.compile(rf"({'|'.join(map(re.escape, sorted(keys)))})(\.|$)".replace(r"\*", "[^.]+"))


class Section(BaseModel):
    """A table of settings. An unknown key is a mistake, never ignored."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)
    read_once: ClassVar[Sequence[str]] = ()
    """For a demand model or `traits`: the keys that count only at the start, so that a shock to one is refused."""
    changeable: ClassVar[Sequence[str]] = ()
    """For a plug-in's table: the keys that are read afresh each day, so that a shock can change them."""

    def references(self, rules: Any) -> Iterable[Reference]:
        """For a top-level or `traits` table: the ids that it refers to, so that a misspelt one is refused."""
        return ()

    def drawn_shocks(self, rules: Any, seed: int) -> Mapping[str, Any]:
        """For a top-level table: `ShockRules` by name, which join or replace the scenario's on this seed."""
        return {}
