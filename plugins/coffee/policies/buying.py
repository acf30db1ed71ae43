"""Buying from other firms: bid under the cheapest ask, raise the bid if the seller objects, and move on if ignored."""

from collections.abc import Iterable
from math import inf
from operator import itemgetter

from ....agents.reference.purchasing import average_cost
from ....market.seat import Result
from ....plugins import Task
from .base import Row
from .letters import CoffeeCorrespondent

PATIENCE_DAYS = 2
AVOID_DAYS = 4
LEAST_LIFE = 3
"""Days that goods must have left on arrival."""


class Buyer(CoffeeCorrespondent):
    def __init__(self) -> None:
        super().__init__()
        self.last_bids: dict[str, float] = {}
        self.unit_cost: dict[str, float] = {}
        """By item, from the bids that were accepted. A listing binds nobody, so its price says nothing."""
        self._open_bids: dict[str, tuple[str, float, float]] = {}
        """By id: the item, the price, and the share of what it wanted."""
        self._bid_shares: dict[tuple[str, str], float] = {}
        """Its next bid as a share of the asking price, by seller and item."""
        self._avoid_until: dict[tuple[str, str], int] = {}
        self._latest_listing_day: dict[tuple[str, str], int] = {}

    def shortfall(self, item: str) -> int:
        """Kg to order now, before counting its pending bids."""
        raise NotImplementedError

    def buy(self, objections: Iterable[str] = ()) -> Task[None]:
        pending = yield from self._review_bids(set(objections))
        if not any(self.shortfall(item) > 0 for item in self.traits.buys):
            return
        listings = self.latest_listings((yield from self.do("view_listings"))["listings"])
        listings.sort(key=itemgetter("asking_price"))
        # A bid left from an earlier day may never be answered, so it is not counted on.
        fresh = [bid for bid in pending if bid["day"] == self.seat.day]
        room = self.room_kg - sum(bid["qty"] for bid in fresh)
        funds = self._funds() - sum(bid["qty"] * bid["offered_price"] for bid in pending)
        for item, bought in self.traits.buys.items():
            wanted = self.shortfall(item) - sum(bid["qty"] for bid in fresh if bid["item_id"] == item)
            min_kg = max(2, wanted // 3)
            asked = {bid["seller"] for bid in pending if bid["item_id"] == item}
            for listing in [each for each in listings if each["item_id"] == item and each["seller"] not in asked]:
                key, kg = (listing["seller"], item), min(wanted, room, listing["qty"])
                avoided = self._avoid_until.get(key, 0) >= self.seat.day
                stale = listing.get("earliest_expiry", inf) < listing["delivery_day"] + LEAST_LIFE
                if kg < min_kg or avoided or stale or (price := self.price_for(listing)) > bought.limit:
                    continue
                if (kg := int(min(kg, funds / price))) < 1:
                    continue
                terms = {"offered_price": price, "qty": kg, "payment_terms_days": self.traits.payment_days}
                if (sent := (yield from self.attempt("make_offer", listing_id=listing["listing_id"], **terms))).ok:
                    self._open_bids[sent.data["offer_id"]] = item, price, kg / wanted
                    funds -= kg * price
                    self.last_bids[item], wanted, room = price, wanted - kg, room - kg
                    # Its next bid to this seller is a little lower.
                    self._bid_shares[key] = max(self.traits.opening_bid, self._bid_share(key) - 0.005)

    def _funds(self) -> float:
        """What it could pay if all its invoices fell due."""
        news = self.news
        return news["cash"] + news["receivables"]["total"] - news["payables"]["total"] if news else 0

    def _observe(self, result: Result) -> None:
        super()._observe(result)
        for event in result.news["happened"] if result.news else ():
            if event["kind"] == "accept" and event["about"] in self._open_bids:
                item, price, share = self._open_bids.pop(event["about"])
                self.unit_cost[item] = average_cost(self.unit_cost.get(item), price, share)

    def price_for(self, listing: Row) -> float:
        return max(0.01, round(listing["asking_price"] * self._bid_share((listing["seller"], listing["item_id"])), 2))

    def latest_listings(self, listings: list[Row]) -> list[Row]:
        """Each seller's latest listing of each item. Listings cannot be cancelled, so older ones mean little."""
        latest: dict[tuple[str, str], Row] = {}
        for listing in listings:
            key = listing["seller"], listing["item_id"]
            if key not in latest and listing["day"] >= self._latest_listing_day.get(key, 0):
                latest[key], self._latest_listing_day[key] = listing, listing["day"]
        return list(latest.values())

    def need_for(self, item: str) -> tuple[int, float | None] | None:
        return (self.shortfall(item), self.last_bids.get(item)) if item in self.traits.buys else None

    def _bid_share(self, key: tuple[str, str]) -> float:
        """Just before and during the festival it bids the full ask, having no turns to spare for haggling."""
        return 1 if self.festival_factor(self.seat.day + 2) > 1 else self._bid_shares.get(key, self.traits.opening_bid)

    def _review_bids(self, objections: set[str]) -> Task[list[Row]]:
        """Withdraw the bids that were turned down or ignored, and return the rest."""
        unanswered = self.plays_v2 and self._open_bids
        if self.news and not (objections or unanswered or self.news["pending_offers"]["outgoing"]):
            return []
        offers = (yield from self.do("view_offers", direction="outgoing"))["offers"]
        still_open: list[Row] = []
        for bid in offers:
            key, id, pending = (bid["seller"], bid["item_id"]), bid["offer_id"], bid["status"] == "pending"
            if not (pending or (self.plays_v2 and id in self._open_bids and bid["status"] != "accepted")):
                continue
            ignored = bid["status"] == "expired" or (pending and bid["day"] <= self.seat.day - PATIENCE_DAYS)
            if pending and not ignored and id not in objections:
                still_open.append(bid)
                continue
            if not pending or (yield from self.attempt("withdraw_offer", offer_id=id)).ok:
                self._open_bids.pop(id, None)
            if ignored or self._bid_share(key) > 0.99:
                self._avoid_until[key] = self.seat.day + AVOID_DAYS * ignored
            self._bid_shares[key] = min(1, self._bid_share(key) + 0.06)
        return still_open
