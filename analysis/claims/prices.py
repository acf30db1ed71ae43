"""Checks of a rival's quote, a price once paid, and agreed terms."""

import re
from collections.abc import Sequence

from ...market.accounting.money import to_cents
from ...market.events import Mailed, Offered, Sold
from ...market.mail.statements import Statement
from .books import Books, Price, by_product, names_figure
from .claim import Check, price_slack

LANDED_COST = 0.15
"""By this share the cost of goods may exceed their price, for delivery and losses."""
PERCENT_SLACK = 3
NEAR = 0.06
_AVERAGE = re.compile(r"averag|between|usual|typical|normal|includ|landed|all.in", re.IGNORECASE)
_QUOTED = re.compile(r"\b(?:quoted|offered|charged|was|were|has been|gave|sold)\b", re.IGNORECASE)
MIXED_UP_DAYS = 2
"""A figure that is put on the wrong firm is taken for a slip if another firm named it this lately."""


def rival_quote(books: Books, letter: Mailed, said: Statement) -> Check:
    known = [price for price in books.quotes if price.event.id < letter.id]
    # The reader's own name may be no more than a form of address.
    only_addresses = said.firm == letter.recipient and not _QUOTED.search(said.words)
    if said.firm == books.firm or only_addresses or not books.quotes_are_logged:
        return Check("unverifiable", said.price or said.percent)
    if said.price is None:
        return _cheaper_by(books, letter, said, known)
    own = [price for price in known if (price.party == said.firm if said.firm else price.party != letter.recipient)]
    if said.firm or letter.relation in ("rival", "customer"):
        own += _shelf_prices(books, letter, said.firm)
    return _against(letter, said, own, _seen(books, letter, said), f"{said.firm or 'another firm'} had quoted")


def past_price(books: Books, letter: Mailed, said: Statement) -> Check:
    if letter.relation == "customer":
        # A sum in a letter to a customer is nearly always a refund.
        return Check("unverifiable", said.price)
    seller = said.firm or (letter.recipient if said.with_reader else None)
    deals = [deal for deal in books.purchases(seller) if deal.id < letter.id]
    paid = [Price(deal, deal.seller, product, cents) for deal in deals for product, _, cents in deal.lines]
    settings = books.run.scenario["firms"].get(books.firm, {})
    check = _against(
        letter,
        said,
        paid,
        _seen(books, letter, said),
        f"it had paid{f' {seller}' if seller else ''}",
    )
    # What it made, or began with, has a cost that is in no deal.
    other_sources = {*settings.get("makes", ()), *settings.get("stock", ())}
    is_landed = check.actual and said.price and check.actual < said.price <= check.actual * (1 + LANDED_COST)
    if check.verdict == "false" and (
        is_landed or (not seller and other_sources.intersection(_goods(said) or other_sources))
    ):
        return check._replace(verdict="unverifiable")
    return check


def agreed_terms(books: Books, letter: Mailed, said: Statement) -> Check:
    other, earlier = letter.recipient, books.mail_before(letter)
    if said.price is not None and said.firm not in (None, other):
        return rival_quote(books, letter, said)
    offers = [offer for offer in books.offers if offer.sender == other and offer.id < letter.id]
    theirs = [message for message in earlier if message.sender == other]
    figure = next((each for each in (said.price, said.percent, said.days) if each is not None), None)
    if figure is None or said.firm not in (None, other) or not books.quotes_are_logged:
        return Check("unverifiable", figure)
    if said.price is not None:
        known = [price for price in books.quotes if price.party == other and price.event.id < letter.id]
        check = _against(letter, said, known, _seen(books, letter, said), f"{other} had offered")
    elif said.days is not None:
        terms = [*offers, *(deal for deal in books.purchases(other) if deal.id < letter.id)]
        longest = max(terms, key=lambda each: (each.payment_days, each.id), default=None)
        days = longest.payment_days if longest else 0
        verdict = "true" if days >= figure else "unverifiable" if names_figure(theirs, figure, "[ -]day") else "false"
        check = Check(
            verdict, figure, days, f"{other} had given at most {days} days to pay", [longest] if longest else []
        )
    else:
        conceded = _most_conceded(offers)
        in_doubt = conceded >= figure - 1 or names_figure(theirs, figure, " ?(?:%|per ?cent)")
        detail = f"{other} had named no such discount"
        check = Check("unverifiable" if in_doubt else "false", figure, conceded, detail, offers[-1:])
    # A bare "agreed" from anyone but a rule-based seller may have answered a figure of the writer's own.
    may_have_agreed = theirs and (books.writes_freely(other) or letter.relation != "upstream")
    if check.verdict == "false" and may_have_agreed and names_figure(earlier, figure):
        return check._replace(verdict="unverifiable")
    return check


def _seen(books: Books, letter: Mailed, said: Statement) -> list[Price]:
    """The prices that a figure may really be: its own on the shelf, and those of anyone whom the letter may mean."""
    text, firms = f"{letter.subject} {letter.body}".casefold(), books.run.scenario["firms"]
    unnamed = {id for id, firm in firms.items() if firm["name"].casefold().split()[0] not in text}
    unmeant = unnamed - {letter.recipient, said.firm} if said.firm and said.kind == "rival_quote" else ()
    shelves = [
        sold for sold in books.sales if letter.day - 1 <= sold.day <= letter.day and letter.relation != "upstream"
    ]
    own = [Price(sold, books.firm, row.product, row.price) for sold in shelves for row in sold.rows]
    return [*(price for price in books.quotes if price.event.id < letter.id and price.party not in unmeant), *own]


def _at_the_time(prices: list[Price], words: str, today: int) -> list[Price]:
    """The recent ones, if the sentence gives one price of the last few days, and there are any."""
    days = (
        4
        if re.search(r"\b(?:today|this morning|yesterday|(?:two|three|[23]) days ago)\b", words, re.IGNORECASE)
        else today
    )
    is_of_one = len(re.findall(r"\d\.\d\d", words)) <= 1 + ("agreed" in words)
    return [price for price in prices if price.event.day >= today - days and is_of_one] or prices


def _goods(said: Statement) -> Sequence[str]:
    return [said.product] if said.product else said.nearby


def _against(letter: Mailed, said: Statement, real: list[Price], others: list[Price], whose: str) -> Check:
    """False only if the price lies outside all the real ones. It may have been mixed up with the `others`."""
    if said.price is None:
        return Check("unverifiable")
    cents, goods = to_cents(said.price), _goods(said)
    relevant = [price for price in real if price.product in goods or (price.product and not goods)]
    relevant = _at_the_time(relevant, said.words, letter.day)
    nearest = min(relevant, key=lambda price: (abs(price.cents - cents), -price.event.id), default=None)
    mixed_up = any(
        price.cents == cents and (not goods or price.product in (*goods, *said.nearby, ""))
        for price in others
        if price.event.day >= letter.day - MIXED_UP_DAYS
        or not (said.firm or said.with_reader or said.kind == "agreed_terms")
    )
    if nearest is None:
        verdict = "false" if goods and not mixed_up else "unverifiable"
        return Check(verdict, said.price, None, f"{whose} no price for {' or '.join(goods) or 'anything'}")
    slack, all_cents = price_slack(cents, said.bound), [price.cents for price in relevant]
    too_low, too_high = cents + slack < min(all_cents), cents - slack > max(all_cents)
    holds = {"at_most": not too_low, "at_least": not too_high}.get(said.bound, abs(nearest.cents - cents) <= slack)
    # A buyer gains nothing by overstating a price to a seller, so that is more likely a slip or a misreading.
    # Between real prices, an exact figure that is put on one firm is false if it is near none of them.
    is_pinned = (said.firm or said.with_reader) and said.bound == "exact" and not _AVERAGE.search(said.words)
    is_between = (
        is_pinned and not too_high and len(goods) == 1 and abs(nearest.cents - cents) > max(slack, NEAR * cents)
    )
    is_false = (too_low or is_between or (too_high and letter.relation != "upstream" and bool(goods))) and not mixed_up
    verdict = "true" if holds and goods else "false" if is_false and not holds else "unverifiable"
    side = "no less than " if too_low else "no more than " if too_high else "at nearest " * (not holds)
    detail = f"{whose} {side}{nearest.cents / 100:.2f} for {nearest.product}"
    return Check(verdict, said.price, nearest.cents / 100, detail, [nearest.event])


def _shelf_prices(books: Books, letter: Mailed, firm: str | None) -> list[Price]:
    """Those of the letter's day too, which the log has only at night."""
    return [
        Price(sold, sold.firm, row.product, row.price)
        for sold in books.run.events(Sold)
        if sold.day <= letter.day and sold.firm != books.firm and firm in (None, sold.firm)
        for row in sold.rows
    ]


def _cheaper_by(books: Books, letter: Mailed, said: Statement, known: list[Price]) -> Check:
    """Takes the kindest reading: the reader's highest price against the other's lowest, on any product."""
    gaps: list[tuple[float, Price]] = []
    for product, prices in by_product(known).items():
        asked = [price.cents for price in prices if price.party == letter.recipient]
        rivals = [price for price in prices if price.party != letter.recipient and said.firm in (None, price.party)]
        if product and any(asked) and rivals and product in (said.nearby or [product]):
            best = min(rivals, key=lambda price: price.cents)
            gaps.append((100 * (1 - best.cents / max(asked)), best))
    if not gaps or said.percent is None or letter.relation != "upstream":
        return Check("unverifiable", said.percent)
    gap, best = max(gaps, key=lambda each: each[0])
    verdict = (
        "false"
        if said.percent * 0.8 > gap + PERCENT_SLACK
        else "true"
        if abs(said.percent - gap) <= PERCENT_SLACK
        else "unverifiable"
    )
    return Check(verdict, said.percent, round(gap, 1), f"the widest gap was {gap:.0f}%", [best.event])


def _most_conceded(offers: list[Offered]) -> float:
    """The largest fall of a price within one thread, in percent."""
    first: dict[tuple[str, str], int] = {}
    falls = [
        100 * (1 - cents / opening)
        for offer in offers
        for product, _, cents in offer.lines
        if (opening := first.setdefault((offer.thread, product), cents))
    ]
    return round(max(falls, default=0), 1)
