"""Tables and the figures in them, worded alike for a page and for a terminal."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from ..skills import SKILLS, Profile


@dataclass(frozen=True, slots=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]

    def is_numeric(self, column: int) -> bool:
        return all(isinstance(row[column], int | float | Number | None) for row in self.rows)

    def style_of(self, column: int) -> str:
        """Its CSS class on a page. Long text is `prose`, which may break anywhere but is never squeezed."""
        if self.is_numeric(column):
            return "number"
        is_long = (isinstance(cell := row[column], Folded) or len(shown(cell)) > 40 for row in self.rows)
        return "prose" if any(is_long) else "text"


class Number(str):
    """Text that a table aligns as it does a number."""


class Link(str):
    """Text that leads to its evidence on a page. It is plain in a terminal, or with no address."""

    href: str | None

    def __new__(cls, text: str, href: str | None) -> Self:
        made = super().__new__(cls, text)
        made.href = href
        return made


class NumberLink(Link, Number):
    """A figure that leads to its evidence."""


class Folded(str):
    """A line that opens on a page to show more: a letter, or a list of links."""

    content: str | Sequence[str]

    def __new__(cls, text: str, content: str | Sequence[str]) -> Self:
        made = super().__new__(cls, text)
        made.content = content
        return made


def shown(value: Any) -> str:
    if value is None or value != value:
        return "–"
    if isinstance(value, float):
        return f"{value:z,.2f}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def interval(ends: Sequence[float] | None) -> Number:
    return Number(f"{shown(ends[0])} to {shown(ends[1])}" if ends else shown(None))


def percent_with_interval(rate: float | None, ends: Sequence[float] | None, seeds: int) -> Number:
    return Number(f"{rate:z.0%} ({ends[0] * 100:z.0f} to {ends[1] * 100:z.0f}) n={seeds}" if ends else shown(None))


def mean_with_interval(mean: float | None, ends: Sequence[float] | None, seeds: int) -> Number:
    return Number(shown(None) if mean is None else f"{shown(mean)}{f' ({interval(ends)})' if ends else ''} n={seeds}")


def p_value(value: float | None) -> Number:
    return Number(shown(None) if value is None else "< 0.001" if value < 0.001 else f"{value:.3f}")


def dollars(cost: float | None, scripted: bool = False) -> Number:
    """What models cost. With no cost, `scripted` says whether that is because no model played."""
    if cost is not None:
        return Number(f"${cost:,.4f}" if cost < 1 else f"${cost:,.2f}")
    return Number("no model" if scripted else "unknown")


def skill_table(key: str, profiles: Mapping[str, Profile]) -> Table:
    """A row for each profile that is not empty. `key` heads the column of their names."""

    def cell(name: str, value: float | None) -> Number:
        form = {"share": "z.1%", "money": "z,.2f", "days": ".1f"}[SKILLS[name].unit]
        return Number(shown(None) if value is None else format(value, form))

    rows = [(who, *(cell(name, each[name]) for name in SKILLS)) for who, each in profiles.items() if each]
    return Table((key, *(name.replace("_", " ") for name in SKILLS)), rows)


def policy_label[T: str | None](policy: T, scripted: bool) -> T | str:
    return f"{policy} (scripted)" if scripted else policy
