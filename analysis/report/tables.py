"""Tables and the figures in them, worded alike for a page and for a terminal."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import urlencode

from ...market.text import escape_controls
from ..skills import SKILLS, Profile

MAX_ROWS = 5_000
"""Of a table of cases."""


@dataclass(frozen=True, slots=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    tags: Sequence[Mapping[str, str | Sequence[str]]] = ()
    """For each row, what a page can pick it by. `rows_of` gives the address of such a choice."""
    left_out: int = 0
    """Further rows that it has no room for."""

    def tags_of(self, row: int) -> dict[str, list[str]]:
        return _as_lists(self.tags[row])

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


class Mail(Folded):
    """A letter, which shows its subject or another `line` until it is opened. `link` leads to it in its run."""

    subject: str
    sender: str
    link: Link | None

    def __new__(cls, subject: str, sender: str, body: str, line: str = "", link: Link | None = None) -> Self:
        made = super().__new__(cls, line or subject.strip() or "(no subject)", body)
        made.subject, made.sender, made.link = subject, sender, link
        return made


def linked(figure: Number | float | None, href: str | None) -> NumberLink:
    """A dash leads nowhere."""
    return NumberLink(text := shown(figure), None if text == shown(None) else href)


def rows_of(section: str, /, **tags: str | Sequence[str]) -> str:
    """The address of those rows of a section's table that have these tags. Of a list, any one will do."""
    return f"#{section}?{urlencode(_as_lists(tags), doseq=True)}"


def _as_lists(tags: Mapping[str, str | Sequence[str]]) -> dict[str, list[str]]:
    return {name: list(map(escape_controls, [own] if isinstance(own, str) else own)) for name, own in tags.items()}


def words(name: str) -> str:
    return name.replace("_", " ")


def sentence_case(name: str) -> str:
    return name[:1].upper() + words(name[1:])


def status_text(status: str) -> str:
    return "not started" if status == "missing" else words(status)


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


def skill_table(key: str, profiles: Mapping[str, Profile], currency: str = "") -> Table:
    """A row for each profile that is not empty. `key` heads the column of their names."""

    def cell(name: str, value: float | None) -> Number:
        form = {"share": "z.1%", "money": "z,.2f", "days": ".1f"}[SKILLS[name].unit]
        return Number(shown(None) if value is None else format(value, form))

    rows = [(who, *(cell(name, each[name]) for name in SKILLS)) for who, each in profiles.items() if each]
    money = f" ({currency})" * bool(currency)
    return Table((key, *(sentence_case(name) + money * (each.unit == "money") for name, each in SKILLS.items())), rows)


def policy_label[T: str | None](policy: T, scripted: bool) -> T | str:
    return f"{policy} (scripted)" if scripted else policy
