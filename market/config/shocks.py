"""A shock as a scenario states it, and the days that a seed gives it."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, NamedTuple, Self

from pydantic import BeforeValidator, Field, model_validator

from ..chance import Chance
from .schema import Days, DrawnDay, Factor, Name, Section, Share, SomeDays

SHOCKS = "shocks"
"""The step that runs first each morning in every world."""
MAX_SHOCKS = 500
MAX_CHANGES = 2_000


def _dotted(table: Any) -> Any:
    """`--set` and TOML both turn an unquoted `a.b` into nested tables. Here it is one key either way."""

    def leaves(table: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
        for key, value in table.items():
            yield from leaves(value, f"{prefix}{key}.") if isinstance(value, dict) else [(f"{prefix}{key}", value)]

    return dict(leaves(table, "")) if isinstance(table, dict) else table


class ShockRules(Section):
    """A change to the market's settings, for some days or for good."""

    day: DrawnDay
    """Its first day, or a range that the seed draws from."""
    days: SomeDays | None = None
    """Unset, it is for good."""
    chance: Share = 1
    """That it happens at all."""
    news: Annotated[str, Field(max_length=4_000)] = ""
    """A letter to every firm, which can hold `$first_day`, `$last_day` and `$products`. Unset, it is unannounced."""
    notice_days: Days = 0
    """How long before its first day the news comes."""
    false_news: Share = 0
    """The chance that the news comes even if the shock does not."""
    sender: Name | None = None
    """The firm that sends the news. Unset, it comes from the trade press."""
    scale: Annotated[dict[str, Factor], Field(max_length=MAX_CHANGES), BeforeValidator(_dotted)] = {}
    """Factors, by dotted key. `*` stands for every id, and `roles.NAME` for every firm with that role."""
    set: Annotated[dict[str, Any], Field(max_length=MAX_CHANGES), BeforeValidator(_dotted)] = {}
    """New values, by dotted key."""

    @model_validator(mode="after")
    def _every_key_acts(self) -> Self:
        if not (self.scale or self.set or self.news):
            raise ValueError("A shock needs `scale`, `set` or `news`")
        if not self.news and (self.notice_days or self.false_news or self.sender):
            raise ValueError("`notice_days`, `false_news` and `sender` need `news`")
        return self


class ShockDays(NamedTuple):
    first_day: int
    last_day: int | None
    happens: bool
    news_day: int | None

    def includes(self, day: int) -> bool:
        return self.happens and self.first_day <= day <= (self.last_day or day)


def drawn_day(span: tuple[int, int], chance: Chance, *key: str) -> int:
    return span[0] + chance.number(*key) % (span[1] - span[0] + 1)


def days_of(name: str, shock: ShockRules, chance: Chance) -> ShockDays:
    """They depend on the seed and the shock's name alone, so adding one shock never moves another."""
    first = drawn_day(shock.day, chance, "shock day", name)
    happens = chance.uniform("shock", name) < shock.chance
    is_announced = shock.news and (happens or chance.uniform("false news", name) < shock.false_news)
    last = shock.days and first + shock.days - 1
    return ShockDays(first, last, happens, max(1, first - shock.notice_days) if is_announced else None)
