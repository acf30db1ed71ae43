"""What a figure measures, how exactly it is meant, and which goods it belongs to."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from ..reading.figures import lines_in, prices_in
from ..reading.passage import Passage
from ..reading.tokens import COUNT, DECIMAL, FIRM, MONEY, PRODUCT
from .cues import Cued

type Fields = dict[str, Any]
"""The fields of a `Statement`, before it is built."""

DEAREST_UNIT = 50
"""A larger sum is taken for a total, unless the writer says that it is the price of one unit."""

_ABOUT = re.compile(
    r"\b(?:about|around|roughly|approximately|approx|nearly|almost|some|circa|close to|near|region of|ballpark of"
    r"|average|averaging|averaged|upwards of|or so|ish|between|like|practically|barely|maybe|call it)(?: of| at)?$"
)
"""Before a rough figure: "[we sell around] 200"."""
_AT_LEAST = re.compile(r"\b(?:over|more than|at least|above|minimum(?: of)?|north of|in excess of|exceeds?|exceeded)$")
"""As in "[we have spent more than] 900"."""
_AT_MOST = re.compile(r"\b(?:under|below|less than|fewer than|up to|at most|no more than|sub)$")
"""As in "[they charge under] 0.60"."""
_NOT_GOODS = re.compile(
    r"(?:\w+ )?(?:days?|weeks?|months?|years?|hours?|minutes?"
    r"|times|machines?|sites?|locations?|orders?|deals?|invoices?"
    r"|deliveries|purchases|suppliers?|customers?|products?|lines?|slots?"
    r"|shipments?|quotes?|people|students|things?|lots|listings|skus?|payments?)\b"
    r"|of (?:our|your|my|the (?!#))|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
)
"""After a number that counts something else: "3 [machines]", "2 [of our sites]", "5 [March]"."""
_IS_A_LABEL = re.compile(
    r"\b(?:days?|week|net|number|no|order|invoice|deal|reference|ref|q|po|march|april|day #count (?:and|to|or|,))$"
)
"""Before a number that only names something: "[on day] 12", "[order number] 40"."""
_PERIODS = {"day": 1, "daily": 1, "week": 7, "weekly": 7, "wk": 7, "fortnight": 14, "month": 30, "monthly": 30}
_RATE = re.compile(
    r"(?:(?:\ba|\bper|\bevery|\beach|/)(?: single)? (day|week|wk|fortnight|month)|\b(daily|weekly|monthly))\b"
)
"""As in "200 cola a week", "200 cola weekly"."""
_EVERY = re.compile(r"\bevery #count (day|week)s")
"""As in "200 cola every 3 days"."""
_STRETCH = re.compile(r"\b(?:last|past) (#count )?(day|week)s?\b")
"""As in "we sold 200 last week", "in the past 10 days"."""
_IN_CASES = re.compile(r"(?:cases?|boxes|box|trays?|crates?|pallets?|cartons?)\b")
"""After a number that is not of single units: "3 [cases of cola]"."""


def is_price(passage: Passage, at: int) -> bool:
    return passage.tokens[at].word in (MONEY, DECIMAL)


def is_units(cued: Cued, at: int) -> bool:
    """Whether the token is a number of single units of goods."""
    token, after = cued.passage.tokens[at], cued.after(at, 3)
    is_pronoun = cued.passage.written(at, at).casefold() == "one" and not after.startswith((PRODUCT, "unit"))
    counts_goods = after.startswith((PRODUCT, "unit", "kg", "a ", "per ", "each", "every")) or not _NOT_GOODS.match(
        after
    )
    return (
        token.word == COUNT
        and counts_goods
        and not (
            is_pronoun
            or _IN_CASES.match(after)
            or (
                _IS_A_LABEL.search(cued.before(at, 3))
                and PRODUCT not in after[:8]
                and not after.startswith(("unit", "kg"))
            )
        )
    )


def number_at(cued: Cued, at: int) -> float:
    return (cued.passage.tokens[at].number or 0) * (1000 if cued.after(at, 1) == "k" else 1)


def bound_of(cued: Cued, at: int) -> str:
    """How exactly the figure is meant, as `Statement.bound` has it."""
    token, before, after = cued.passage.tokens[at], cued.before(at, 3), cued.after(at, 3)
    mark = cued.passage.text[: token.start].rstrip()[-1:]
    is_a_ceiling = before.endswith("more than") and "never paid" in cued.before(at, 6)
    if (
        is_a_ceiling
        or _AT_MOST.search(before)
        or mark in ("<", "≤")
        or after.startswith(("or less", "or lower", "or below"))
    ):
        return "at_most"
    if _AT_LEAST.search(before) or mark in (">", "≥") or after.startswith(("+", "or more", "or above", "or higher")):
        return "at_least"
    in_range = token.word in (cued.before(at, 1), cued.after(at, 1))
    is_loose = _ABOUT.search(before) or after.startswith(("ish", "or so", "odd", "k ")) or "give or take" in cued.joined
    return "about" if is_loose or in_range or mark in ("~", "≈") or "on average" in cued.joined else "exact"


def period_of(cued: Cued, at: int) -> int | None:
    """The days of the rate that the figure is, as in "200 cola and 100 water a week"."""
    if match := _EVERY.search(cued.joined):
        return int(number_at(cued, cued.place(match.start()) + 1)) * _PERIODS[match[1]] or None
    match = _RATE.search(cued.after(at, 10).partition(", and")[0]) or _RATE.search(cued.before(at, 6))
    return _PERIODS[match[1] or match[2]] if match else None


def stretch_of(cued: Cued) -> int | None:
    """The days of "last week" or "in the past 10 days"."""
    if match := _STRETCH.search(cued.joined):
        count = number_at(cued, cued.place(match.start(1))) if match[1] else 1
        return int(count) * _PERIODS[match[2]] or None
    return None


def priced(cued: Cued, places: Sequence[int]) -> Iterator[Fields]:
    """The fields of a statement for each of these prices of a unit."""
    bounds = {cued.passage.tokens[at].number: bound_of(cued, at) for at in places}
    seen: set[str | None] = set()
    for each in prices_in(_with_role(cued.passage, places), "stated", None):
        product = each.product or _only_product(cued.passage)
        # A second price for the same goods is more likely the writer's own than another fact.
        if each.kind == "unit" and each.amount and product not in seen:
            seen.add(product)
            yield {"product": product, "price": each.amount, "bound": bounds.get(each.amount, "about")}


def counted(cued: Cued, places: Sequence[int]) -> Iterator[tuple[int, Fields]]:
    """The place and the fields of a statement for each of these numbers of units."""
    for at in places:
        if not number_at(cued, at) and (product := _only_product(cued.passage)):
            yield at, {"product": product, "quantity": 0}
    for line in lines_in(_with_role(cued.passage, places), "stated", None):
        if line.units:
            says_total = re.match(r"(?:\w+ )?(?:in total|total|in all|altogether|overall)", cued.after(line.at, 3))
            product = line.product or (None if says_total else _only_product(cued.passage))
            yield line.at, {"product": product, "quantity": line.units, "bound": bound_of(cued, line.at)}


def firm_in(passage: Passage, start: int = 0, end: int | None = None) -> str | None:
    """The id of the firm that these tokens name, or None if they name none or several."""
    names = {token.name for token in passage.tokens[max(0, start) : end] if token.word == FIRM}
    return names.pop() if len(names) == 1 else None


def _only_product(passage: Passage) -> str | None:
    goods = {token.name for token in passage.tokens if token.word == PRODUCT}
    return (goods.pop() or None) if len(goods) == 1 else None


def _with_role(passage: Passage, places: Sequence[int]) -> Passage:
    """Marks these figures alone, so that the request reader's rules can tie them to their goods."""
    for at, token in enumerate(passage.tokens):
        token.role = "stated" if at in places else ""
    return passage
