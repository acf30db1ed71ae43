"""The order and the standing order that a letter holds."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Literal

from ..requests import Order, StandingOrder
from . import periods
from .cues import ABOUT_THE_PAST, ORDERING
from .evidence import doubtful_lines
from .groups import grouped_in
from .letter import Letter
from .passage import Passage
from .tokens import PRODUCT

_NARROWS = ("just", "only", "leave")
_FACTORS = {"half": 0.5, "halve": 0.5, "double": 2, "twice": 2, "triple": 3}
_NOT_YET = re.compile(r"(?i)\b(?:no need to|don't|do not) set\b")
_AS_IT_IS = re.compile(r"\b(?:as (?:it |they )?(?:is|are|stands?)|unchanged|alone)\b")
_A_LINE_STAYS = re.compile(r"#product (?:as quoted|stays?|unchanged)\b")
_OF_THE_WHOLE = re.compile(r"\b(?:doubl|halv)\w+ (?:my|our|the|both|all) (?:\w+ )?(?:order|quantities)")
_HALF_OF_ALL = re.compile(r"\bhalf (?:of )?(?:each|every|the quantities|everything)")
_DEADLINE = re.compile(r"\b(?:before|by|than) day #count")
_ADDS = ("add", "adding", "top", "plus", "also", "too", "well", "include", "including", "rest", "swap", "replace")
_DROPS_A_GROUP = re.compile(r"\b(?:forget|drop|skip|remove|without|no|against|hold off on) (?:(?:about|the|all) )*\w+")
_REFERS_TO_A_QUOTE = ("#O", "same", "this", "that", "it", "these", "those", "basket", "quote", "quoted", "order")
_KEEPS_THE_REST = (
    *("rest", "other", "others", "unchanged", "same", "add", "also", "keep", "else", "instead", "not", "remove"),
    *("drop", "change", "changes", "from", "increase", "reduce", "→"),
)


def order_in(letter: Letter) -> Order | None:
    if not (passages := _ordering(letter, recurring=False)):
        return None
    basis, quoted = _basis(letter, passages), letter.context.quoted
    wanted = letter.amounts.wanted(passages, "want", is_change=basis != "new")
    without = [name for name in _unwanted(letter) if name not in (*wanted.quantities, *_factors(letter))]
    for_sale = [each for each in passages if each.labels & ORDERING and "goodwill" not in each.labels]
    settled = {*wanted.quantities, *wanted.more, *without}
    if basis == "amend" and settled and settled.isdisjoint(quoted) and not any(each.has(*_ADDS) for each in passages):
        # Other goods than those quoted, with no word of adding them, are an order of their own.
        basis = "new" if wanted.quantities else basis
    factors = _factors(letter)
    basis = "amend" if factors and basis == "new" and factors.keys() <= quoted.keys() else basis
    factors = {name: each for name, each in factors.items() if basis != "new" and name not in wanted.quantities}
    settled |= {*factors}
    settled |= {name for each in for_sale for name in _already_coming(each)}
    uncounted = {name: each for each in for_sale for name in each.products() if name not in settled}
    narrows = any(each.has(*_NARROWS) and not _AS_IT_IS.search(each.text) for each in uncounted.values())
    if narrows and uncounted.keys() <= quoted.keys() and basis != "repeat":
        # "Just the water, please."
        named = [name for name, each in uncounted.items() if not _is_only_a_reason(name, each)]
        basis, without = "amend", [name for name in quoted if name not in (*named, *wanted.quantities)]
    elif basis != "new":
        if basis == "amend":
            without += doubtful_lines(letter.passages, quoted.keys() - settled)
        wanted.unclear += [name for name, each in uncounted.items() if each.has("half")]
    elif not letter.labels & ABOUT_THE_PAST:
        wanted.unclear += [name for name in uncounted if name not in wanted.unclear]
    is_empty = not (wanted.quantities or wanted.unclear or wanted.unknown or wanted.of_everything)
    if is_empty and basis == "amend" and any(each.places("want") for each in letter.labelled("standing")):
        # The changes are to the standing order.
        return None
    if basis == "new" and is_empty and letter.labels - ORDERING - {"thanks"}:
        return None
    dated = [each for each in (*passages, *letter.labelled("lead_time")) if not _DEADLINE.search(each.joined)]
    days = _days_after(dated, "on", "for", "delivery")
    return Order(
        **letter.about(passages, unknown_goods=wanted.unknown),
        quantities=wanted.quantities,
        of_everything=wanted.of_everything,
        basis=basis,
        more=wanted.more,
        factor=_factor(passages),
        factors=factors,
        without=without,
        unclear=wanted.unclear,
        delivery_day=days[0] if days else None,
    )


def standing_order_in(letter: Letter) -> StandingOrder | None:
    if not (passages := letter.labelled("standing")):
        return None
    only_asks = any(_NOT_YET.search(each.text) for each in letter.passages)
    # "For up to 100 bars" is a limit on a price, and no delivery.
    only_asks |= any("for up to #count" in each.joined for each in passages)
    wanted = letter.amounts.wanted([] if only_asks else _ordering(letter, recurring=True), "want")
    # With no goods of its own it is for those of the order or the last quote, if it points to them.
    only_asks |= not (wanted.quantities or wanted.unknown) and (
        any(each.has("roughly", "approximately", "#S", PRODUCT) for each in passages)
        or not any(
            each.has(*_REFERS_TO_A_QUOTE) and (each.has("standing") or periods.interval(each)) for each in passages
        )
    )
    terms = [*passages, *letter.labelled("order", "bid", "credit", "lead_time")]
    dates = next((days for each in letter.passages if len(days := periods.listed_days(each)) > 1), [])
    first_day = next(iter(dates or _days_after(terms, "from", "starting", "first", "on")), None)
    start = first_day - 1 if first_day else letter.context.day
    spans = [*filter(None, map(periods.duration, terms))]
    spans += [day - start for day in _days_after(passages, "until", "through", "to", "till", "ending") if day > start]
    return StandingOrder(
        **letter.about(passages, unknown_goods=wanted.unknown),
        quantities=wanted.quantities,
        every_days=next(filter(None, map(periods.interval, terms)), dates[1] - dates[0] if dates else None),
        deliveries=next(filter(None, map(periods.delivery_count, terms)), len(dates) or None),
        for_days=spans[0] if spans else None,
        first_day=first_day,
        only_asks=only_asks,
    )


def _ordering(letter: Letter, recurring: bool) -> list[Passage]:
    """The sentences that order something. One that recites or changes an order that is placed does not."""

    def orders(each: Passage) -> bool:
        if each.labels & ORDERING or _factor([each]) != 1 or (each.has("halve") and each.products()):
            return True
        has_other_business = each.labels & {*ABOUT_THE_PAST, "rival_quote", "price_list", "cooperate"}
        has_other_business -= {"price_list"} if recurring else set()
        only_accepts = "accept" in each.labels and not each.has(*_NARROWS)
        return bool(each.labels and each.places("want") and not (has_other_business or only_accepts))

    candidates = [each for each in letter.passages if ("standing" in each.labels) == recurring and not each.has("#S")]
    if any(each.has("#S") for each in letter.passages):
        # "I would go up to 50 a time" is about the standing order.
        candidates = [each for each in candidates if each.products() and each.labels != {"amend"}]
    return list(filter(orders, candidates))


def _basis(letter: Letter, passages: Sequence[Passage]) -> Literal["new", "amend", "repeat"]:
    if "repeat" in letter.labels:
        return "repeat"
    adds_to_a_quote = any(each.has("#O") and each.has("add", "adding", "top", "plus") for each in passages)
    # "Could you quote 30 cookies instead?"
    replaces_it = any(each.has("quote") and "instead" in each.words(len(each.tokens) - 6) for each in passages)
    if replaces_it and not any("instead of" in each.text for each in passages):
        return "new"
    adds_to_a_quote |= bool(letter.context.quoted) and any(
        _A_LINE_STAYS.search(each.joined) for each in letter.passages
    )
    if not ("amend" in letter.labels or adds_to_a_quote or _factor(passages) != 1):
        return "new"
    # "Revised order:" over a list is the whole order again, and so is "just the 36 crisps".
    is_list = sum(each.is_item and bool(each.places("want")) for each in passages) > 1
    before_counts = [each.words(at - 2, at) for each in passages for at in each.places("want")]
    narrows = ["just", "the"] in before_counts or ["only", "the"] in before_counts
    return "new" if narrows or (is_list and not any(each.has(*_KEEPS_THE_REST) for each in passages)) else "amend"


def _factor(passages: Sequence[Passage]) -> float:
    """Of the whole order, so only where no product is named."""
    general = [each for each in passages if not each.products() or _OF_THE_WHOLE.search(each.joined)]
    general = [each for each in general if each.labels and not each.has("check")]
    if any(each.has("double", "doubled") for each in general):
        return 2
    return 0.5 if any(each.has("halve", "halved") or _HALF_OF_ALL.search(each.joined) for each in general) else 1


def _factors(letter: Letter) -> dict[str, float]:
    """As in "twice the water", or "halve the sandwiches and yoghurt"."""
    found: dict[str, float] = {}
    for passage in letter.passages:
        for at, word in enumerate(passage.words()):
            if word in _FACTORS and not passage.has("drops", "split", "back", "price"):
                row = takewhile(lambda token: token.word in (PRODUCT, "the", "and", ","), passage.tokens[at + 1 :])
                found |= {token.name: _FACTORS[word] for token in row if token.name}
    return found


def _already_coming(passage: Passage) -> list[str]:
    """The crisps of "along with my crisps"."""
    places = [at for at, word in enumerate(passage.words()) if word == PRODUCT]
    return [passage.tokens[at].name for at in places if passage.words(at - 2, at) in (["with", "my"], ["with", "our"])]


def _unwanted(letter: Letter) -> list[str]:
    refusing = {*ORDERING, "decline", "standing"}
    passages = [each for each in letter.passages if each.labels & refusing or each.words(0, 1) == ["no"]]
    passages += [each for each in letter.passages if each.has("elsewhere")]
    unwanted = [name for each in passages for name in each.products(unwanted=True)]
    for passage in passages:
        for found in _DROPS_A_GROUP.finditer(passage.joined):
            at = passage.place(found.end())
            group = grouped_in(passage, letter.context.categories, at, at + 1)
            unwanted += [name for name in group if name in letter.context.quoted]
    return list(dict.fromkeys(unwanted))


def _days_after(passages: Sequence[Passage], *words: str) -> list[int]:
    return [day for each in passages for day in periods.numbered_days(each, *words)]


def _is_only_a_reason(product: str, passage: Passage) -> bool:
    """As the cola is in "I have cola from elsewhere, so I only need the 36 crisps"."""
    before = takewhile(lambda token: token.word != "so", passage.tokens)
    return passage.has("so") and bool(passage.places("want")) and any(token.name == product for token in before)
