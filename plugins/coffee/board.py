"""Public listings, and the bids on them. A bid is an ordinary offer to buy."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from ...market.errors import InvalidArguments, LimitReached, NotEnoughStock, Unavailable
from ...market.events import LineItem
from ...market.goods.stock import Pile
from ...market.trade import deals, offers
from ...market.trade.records import Deal, Offer, Terms
from ...plugins import Refusal
from .observation import room
from .settings import CoffeeRules

if TYPE_CHECKING:
    from ...plugins import Firm, Market


@dataclass(slots=True, eq=False)
class Listing:
    id: str
    seller: Firm
    product: str
    units: int
    """Still unsold. It reserves nothing."""
    price: int
    payment_days: int
    day: int
    expiry: dict[str, int]
    """The first and last expiry days of the lots behind it when it was posted, if the item has any."""


@dataclass(slots=True, eq=False)
class Bid:
    offer: Offer
    listing: Listing
    row: dict[str, Any]
    """As `view_offers` shows it while it is pending. Only the status ever changes."""


def _expiry(pile: Pile, units: int) -> dict[str, int]:
    totals = accumulate(lot.units for lot in pile.lots)
    last = next(lot for lot, total in zip(pile.lots, totals, strict=True) if total >= units)
    return {"earliest_expiry": pile.lots[0].expires, "latest_expiry": last.expires}


class Board:
    def __init__(self, market: Market) -> None:
        self._market = market
        self.listings: dict[str, Listing] = {}
        """The open ones, oldest first."""
        self.posted: set[str] = set()
        """The id of every listing there has been."""
        self.bids: dict[str, Bid] = {}
        self.history: defaultdict[tuple[str, str], list[Bid]] = defaultdict(list)
        """By firm and direction: `incoming`, `outgoing` or `all`."""

    def post(self, seller: Firm, product: str, units: int, price: int, payment_days: int) -> Listing:
        market = self._market
        self._check_terms(payment_days)
        if units > (held := seller.storage[product].units):
            raise NotEnoughStock(f"You hold only {held} kg of {product}. List less.", missing=[product])
        own = [each for each in self.listings.values() if each.seller is seller and each.product == product]
        if len(own) >= market.rules.settings(CoffeeRules).listings_per_item:
            self.close(own[0])
        expiry = _expiry(seller.storage[product], units) if market.rules.products[product].shelf_life else {}
        listing = Listing(market.next_id("L"), seller, product, units, price, payment_days, market.clock.day, expiry)
        self.listings[listing.id] = listing
        self.posted.add(listing.id)
        return listing

    def bid(self, buyer: Firm, listing: Listing, units: int, price: int, payment_days: int, note: str) -> Offer:
        market, seller = self._market, listing.seller
        self._check_terms(payment_days)
        if seller is buyer:
            raise Refusal(f"Listing {listing.id} is your own. Bid on another firm's.")
        if units > listing.units:
            raise Unavailable(f"Listing {listing.id} has only {listing.units} kg left. Bid for less.")
        most = market.rules.settings(CoffeeRules).open_bids
        if sum([offer.sender is buyer for offer in buyer.offers.values()]) >= most:
            raise LimitReached(f"You already have {most} pending offers. Withdraw one first.")
        lines, day = [LineItem(listing.product, units, price)], offers.earliest_delivery(market, seller)
        expires = min(market.rules.days, market.clock.day + market.rules.trade.offer_days)
        terms = Terms(buyer, seller, lines, day, payment_days, invoiced=True)
        offer = offers.send(market, buyer, terms, note, expires_day=expires)
        row = {
            "offer_id": offer.id,
            "listing_id": listing.id,
            "day": market.clock.day,
            "buyer": buyer.id,
            "seller": seller.id,
            "item_id": listing.product,
            "qty": units,
            "offered_price": price / 100,
            "payment_terms_days": payment_days,
            "status": "pending",
            "message": note,
        }
        bid = self.bids[offer.id] = Bid(offer, listing, row)
        for key in (buyer.id, "outgoing"), (buyer.id, "all"), (seller.id, "incoming"), (seller.id, "all"):
            self.history[key].append(bid)
        return offer

    def accept(self, offer: Offer) -> Deal:
        market, listing = self._market, self.bids[offer.id].listing
        terms = replace(offer.terms, delivery_day=offers.earliest_delivery(market, listing.seller))
        units = terms.lines[0].quantity
        if units > listing.units:
            raise Unavailable(f"Listing {listing.id} has only {listing.units} kg left. Ask the buyer for a new offer.")
        deals.check_can_keep(market, terms, terms.seller)
        if units > room(market, terms.buyer, terms.buyer.incoming()):
            raise Unavailable(
                f"{terms.buyer.id} has no room for {units} kg now. Try later, or ask for a smaller offer."
            )
        deal = offers.conclude(market, offer, terms)
        listing.units -= units
        if not listing.units:
            self.close(listing)
        return deal

    def close(self, listing: Listing) -> None:
        del self.listings[listing.id]
        for offer in list(listing.seller.offers.values()):
            if offer.id in self.bids and self.bids[offer.id].listing is listing:
                offers.close(self._market, offer, "rejected")

    def _check_terms(self, payment_days: int) -> None:
        if payment_days > (most := self._market.rules.trade.max_payment_days):
            raise InvalidArguments(f"payment_terms_days can be at most {most}.")
