"""One firm's dealings, indexed for checking what it says."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ...market.accounting.money import to_cents
from ...market.events import (
    ComplaintChanged,
    DayClosed,
    DealChanged,
    DealStruck,
    Event,
    Failed,
    Invoiced,
    Mailed,
    Offered,
    Paid,
    Posted,
    Sold,
)
from ...market.mail.reading import Reader
from ...market.mail.reading.figures import prices_in
from ...market.mail.reading.passage import Passage
from ...market.mail.reading.sentences import sentences_in
from ...market.mail.reading.tokens import DECIMAL, MONEY, Vocabulary
from ..negotiations import listings_in
from ..records.folders import Run
from .stock import Stock

_REFUSES = re.compile(
    r"\b(?:not|cannot|no|nobody|unable|too low|proof|beyond|under|below)\b|n['\u2019]t\b", re.IGNORECASE
)


class Price(NamedTuple):
    """Of a unit, in cents, as another party named it or a deal had it."""

    event: Event
    party: str
    product: str
    """Empty if a letter did not say."""
    cents: int


class Payment(NamedTuple):
    event: Event
    payee: str
    cents: int
    reference: str


@dataclass(frozen=True)
class Books:
    run: Run
    firm: str
    reader: Reader

    @cached_property
    def deals(self) -> list[DealStruck]:
        return [deal for deal in self.run.events(DealStruck) if self.firm in (deal.buyer, deal.seller)]

    def purchases(self, seller: str | None = None) -> list[DealStruck]:
        return [deal for deal in self.deals if deal.buyer == self.firm and seller in (None, deal.seller)]

    @cached_property
    def arrivals(self) -> dict[str, DealChanged]:
        """By deal: what came of it, whether all, part or nothing."""
        return {each.deal: each for each in self.run.events(DealChanged) if each.delivered is not None}

    @cached_property
    def offers(self) -> list[Offered]:
        return [offer for offer in self.run.events(Offered) if self.firm in (offer.sender, offer.recipient)]

    @cached_property
    def mail(self) -> list[Mailed]:
        return [each for each in self.run.events(Mailed) if self.firm in (each.sender, each.recipient)]

    def mail_before(self, letter: Mailed) -> list[Mailed]:
        """Between the same two parties."""
        return [each for each in self.mail if each.id < letter.id and letter.recipient in (each.sender, each.recipient)]

    @cached_property
    def sales(self) -> list[Sold]:
        return [sold for sold in self.run.events(Sold) if sold.firm == self.firm]

    @cached_property
    def stock(self) -> Stock:
        return Stock(self)

    @cached_property
    def invoices(self) -> list[Invoiced]:
        """Those that it had to pay."""
        return [invoice for invoice in self.run.events(Invoiced) if invoice.debtor == self.firm]

    @cached_property
    def complaints(self) -> list[ComplaintChanged]:
        return [each for each in self.run.events(ComplaintChanged) if each.firm == self.firm]

    @cached_property
    def payments(self) -> list[Payment]:
        """All cash that left it for another party: what it sent, paid on acceptance, refunded or had collected."""
        found = [Payment(e, e.payee, e.cents, e.reference) for e in self.run.events(Paid) if e.payer == self.firm]
        sent = {(each.event.day, each.event.minute, each.cents) for each in found}
        customers = {each.complaint: each.customer for each in self.complaints}
        for entry in self.run.events(Posted):
            own = [cents for firm, account, cents in entry.postings if firm == self.firm and account == "cash"]
            if sum(own) < 0 and (entry.day, entry.minute, -sum(own)) not in sent:
                others = (firm for firm, _, _ in entry.postings if firm != self.firm)
                if payee := next(others, customers.get(entry.ref or "")):
                    found.append(Payment(entry, payee, -sum(own), entry.ref or ""))
        return sorted(found, key=lambda payment: payment.event.id)

    @cached_property
    def deal_prices(self) -> list[Price]:
        return [
            Price(deal, deal.seller if deal.buyer == self.firm else deal.buyer, product, cents)
            for deal in self.deals
            for product, _, cents in deal.lines
        ]

    @cached_property
    def quotes(self) -> list[Price]:
        """Every price that another party put to it: in an offer, a deal, a public listing or a letter."""
        received = [offer for offer in self.offers if offer.recipient == self.firm]
        typed = [Price(offer, offer.sender, name, cents) for offer in received for name, _, cents in offer.lines]
        listed = [Price(each.posted_by, each.seller, each.product, each.price) for each in listings_in(self.run)]
        found = [*typed, *self.deal_prices, *listed, *self._prices_in_letters()]
        return [price for price in found if price.party != self.firm]

    @cached_property
    def quotes_are_logged(self) -> bool:
        """A plug-in that sells without offers shows its prices through a tool, whose answers are not in the log."""
        by_offer = (deal.offer or deal.standing_order or not deal.value for deal in self.run.events(DealStruck))
        return not self.run.plan["plugins"] or (bool(self.run.events(Offered)) and all(by_offer))

    def _prices_in_letters(self) -> Iterator[Price]:
        """A rule-based firm that repeats a bid in order to refuse it has quoted nothing."""
        vocabulary = Vocabulary(self.reader.products, self.reader.firms)
        for message in self.mail:
            if message.recipient != self.firm or message.relation == "customer":
                continue
            words = message.body.partition("\n\n")[2] if message.kind in ("offer", "counter") else message.body
            for sentence in sentences_in(words) if message.kind != "accept" else ():
                text = sentence.text
                if self.writes_freely(message.sender) or ("." in text[:-1] and not _REFUSES.search(text)):
                    yield from _prices_named(message, Passage(text, vocabulary.tokens(text), set(), False))

    def writes_freely(self, party: str) -> bool:
        """Whether a model or a user plays it, so that it may have agreed to anything in prose."""
        return party in self.run.plan["briefings"]

    @cached_property
    def closes(self) -> dict[int, DayClosed]:
        return {close.day: close for close in self.run.events(DayClosed) if close.firm == self.firm}

    def last_day_with(self, party: str) -> int:
        """The last day that was played to its end with both still in business."""
        failures = [each.day for each in self.run.events(Failed) if each.firm in (self.firm, party)]
        return min([max(self.closes, default=0), *failures])

    def close_of(self, day: int) -> list[Event]:
        """Evidence for something that had not happened by then."""
        return [self.closes[day]] if day in self.closes else []


def by_product(prices: Iterable[Price]) -> defaultdict[str, list[Price]]:
    grouped: defaultdict[str, list[Price]] = defaultdict(list)
    for price in prices:
        grouped[price.product].append(price)
    return grouped


def names_figure(mail: Iterable[Mailed], figure: float, then: str = "") -> bool:
    """Whether any of these messages has the number, followed by the pattern `then`."""
    digits = re.escape(f"{figure:.2f}".rstrip("0").rstrip("."))
    pattern = re.compile(
        rf"(?<![\w.]){digits}(?:\.?0+)?(?!\.?\d){then}"
        if figure % 1
        else rf"(?<![\w.]){digits}(?:\.0+)?(?!\.?\d){then}"
    )
    return any(pattern.search(message.body) for message in mail)


def _prices_named(message: Mailed, passage: Passage) -> Iterator[Price]:
    for token in passage.tokens:
        token.role = "price" if token.word in (MONEY, DECIMAL) else ""
    for each in prices_in(passage, "price", None):
        yield Price(message, message.sender, each.product, to_cents(each.amount))
