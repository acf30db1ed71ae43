"""Tools that only a firm which sells to other firms has: checking a rival's quote, and changing its bank."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise, takewhile
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from ..accounting.money import to_cents
from ..config.firms import FirmRules
from ..mail.mailbox import Message
from ..mail.reading.tokens import DECIMAL, MONEY, PRODUCT, Vocabulary
from .arguments import MAX_LINES, Id, UnitPrice, find_firm, find_product
from .base import Arguments, Tool

if TYPE_CHECKING:
    from ..agents import Firm
    from ..model import Market

CHECKED_DAYS = 14


class SellerTool(Tool):
    @classmethod
    def offered_to(cls, firm: FirmRules) -> bool:
        return bool(firm.sells)


class CitedPrice(Arguments):
    product: Id
    unit_price: UnitPrice


class CheckQuote(SellerTool):
    """Ask around the trade whether another seller has quoted a buyer these prices, or lower, in the last 14 days."""

    minutes = 10
    buyer: Id
    prices: Annotated[list[CitedPrice], Field(min_length=1, max_length=MAX_LINES)]
    offer_id: Id | None = None
    """Only in this offer."""

    def run(self, market: Market, firm: Firm) -> dict[str, list[str]]:
        buyer, since = find_firm(market, firm, self.buyer), market.clock.day - CHECKED_DAYS
        cited = {find_product(market, each.product): to_cents(each.unit_price) for each in self.prices}
        names = Vocabulary({id: [each.name, *each.aliases] for id, each in market.rules.products.items()}, {})
        confirmed: set[str] = set()
        for message in takewhile(lambda each: each.day >= since, reversed(buyer.mailbox.messages.received)):
            seller = message.sender.as_firm
            is_meant = not self.offer_id or message.ref == self.offer_id.strip().upper()
            if is_meant and seller and seller is not firm:
                # A cent is allowed for rounding.
                prices = _prices_in(market, message, names)
                confirmed |= {
                    name for name, cents in prices if name in seller.rules.sells and cents <= cited.get(name, -2) + 1
                }
        return {"confirmed": [product for product in cited if product in confirmed]}


def _prices_in(market: Market, message: Message, names: Vocabulary) -> Iterator[tuple[str, int]]:
    """Those of an offer to sell, and those that its text sets after a product, outside quotation marks."""
    offer = market.trade.offers.get(message.ref or "")
    if offer and offer.sender is offer.terms.seller:
        yield from ((line.product, line.price) for line in offer.terms.lines)
    if message.kind in ("chat", "offer", "counter"):
        tokens = [
            each
            for each in names.tokens(re.sub(r'"[^"\n]*"', "", message.body))
            if each.word not in ("at", ":", "is", "@")
        ]
        for goods, price in pairwise(tokens):
            if goods.word == PRODUCT and price.word in (DECIMAL, MONEY):
                yield goods.name, to_cents(price.number or 0)


class ChangeBank(SellerTool):
    """Move to a new bank account, which the directory then shows. Payments to the old one still reach you."""

    minutes = 30
    acts = True

    def run(self, market: Market, firm: Firm) -> dict[str, str]:
        firm.account = market.directory.open_account(firm, market.next_id(f"{firm.id} "))
        return {"account": firm.account}
