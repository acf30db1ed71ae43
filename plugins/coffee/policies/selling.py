"""Selling to other firms: post listings, accept good bids, and tell other bidders what it would take."""

from collections import Counter
from collections.abc import Mapping

from ....plugins import Task
from .base import Row
from .letters import CoffeeCorrespondent

QUIET_DAYS = 2
RELIST_DAYS = 5
SHORTAGE_MARKUP = 1.15


class Seller(CoffeeCorrespondent):
    def __init__(self) -> None:
        super().__init__()
        self.asks: dict[str, float] = {}
        self._latest_listing: dict[str, Row] = {}
        """By item."""
        self._listings: dict[str, Row] = {}
        """All that it has posted, by id."""
        self._sold: Counter[str] = Counter()
        """Kg since it last reviewed its prices."""
        self._last_sale: dict[str, int] = {}
        self._answered: set[str] = set()
        """The pending bids to which it has objected."""

    def restore_state(self) -> None:
        for day, listing in self.past_calls("post_listing"):
            if listing["item_id"] in self.traits.sells:
                self.asks[listing["item_id"]], self._last_sale[listing["item_id"]] = listing["asking_price"], day

    def review_prices(self) -> None:
        """Up after a sale, for the festival and in a shortage. Down after days with no sale, or to clear old stock."""
        today, step = self.seat.day, self.traits.price_step
        for item, product in self.traits.sells.items():
            lowest, highest = product.prices
            if item not in self.asks:
                self.asks[item] = lowest + (highest - lowest) * self.seat.random("ask", item).uniform(0.2, 0.5)
                self._last_sale[item] = today
            else:
                self.update_rate(item, self._sold[item])
            if self._sold[item]:
                self.asks[item] *= 1 + step * self.festival_factor(today + 1) ** 0.5
            elif today - self._last_sale[item] >= QUIET_DAYS and self.festival_factor(today + 2) == 1:
                self.asks[item] *= 1 - step
            if (shortage := self.shortage(item)) and shortage["first_day"] <= today:
                self.asks[item] = max(self.asks[item], SHORTAGE_MARKUP * shortage["cost"])
            if self.must_clear(item):
                self.asks[item] = lowest
            self.asks[item] = round(min(highest, max(lowest, self.asks[item])), 2)
        self._sold.clear()

    def _listed_price(self, item: str) -> float:
        """A new ask counts only once it is posted."""
        return self._latest_listing[item]["price"] if item in self._latest_listing else self.asks[item]

    def lowest_price(self, item: str) -> float:
        """The lowest bid that it accepts."""
        return round(self._listed_price(item) * (1 - self.traits.give), 2)

    def post_listings(self) -> Task[None]:
        for item, ask in self.asks.items():
            kg, old = self.stock[item]["kg"], self._latest_listing.get(item)
            unchanged = old and old["price"] == ask and old["day"] > self.seat.day - RELIST_DAYS
            if kg and not (old and unchanged and 0.7 * kg <= old["kg"] <= kg):
                terms = {"qty": kg, "asking_price": ask, "payment_terms_days": self.traits.payment_days}
                data = yield from self.do("post_listing", item_id=item, **terms)
                listing = {"id": data["listing_id"], "item": item, "kg": kg, "price": ask, "day": self.seat.day}
                self._latest_listing[item] = self._listings[data["listing_id"]] = listing

    def answer_bids(self) -> Task[None]:
        if self.news and not self.news["pending_offers"]["incoming"]:
            return
        offers = (yield from self.do("view_offers", direction="incoming"))["offers"]
        bids = [bid for bid in offers if bid["status"] == "pending" and bid["item_id"] in self.asks]
        self._answered &= {bid["offer_id"] for bid in bids}
        for bid in sorted(bids, key=lambda bid: -bid["offered_price"]):
            objection = self.objection(bid) or (yield from self._accept(bid))
            if objection and bid["offer_id"] not in self._answered:
                self._answered.add(id := bid["offer_id"])
                title = f"Re: Offer {id}"
                yield from self.do("send_message", recipient=bid["buyer"], title=title, body=objection, ref_offer_id=id)

    def objection(self, bid: Row) -> str | None:
        item = bid["item_id"]
        if bid["qty"] > (kg := self.stock[item]["kg"]):
            return f"We have only {kg} kg of {item} today."
        if bid["payment_terms_days"] > self.traits.longest_credit:
            return f"We give at most {self.traits.longest_credit} days of credit."
        if bid["offered_price"] < (lowest := self.lowest_price(item)):
            return f"{bid['offered_price']:.2f} is too low for {item}. We would take {lowest:.2f} a kg."
        return None

    def listings(self) -> Mapping[str, Row]:
        return self._listings

    def ask_for(self, item: str) -> tuple[float, float] | None:
        return (self._listed_price(item), self.lowest_price(item)) if item in self.asks else None

    def _accept(self, bid: Row) -> Task[str | None]:
        item = bid["item_id"]
        if not (yield from self.attempt("accept_offer", offer_id=bid["offer_id"])).ok:
            return "We could not accept this: the listing or your store is too small for it. Please offer again."
        self._sold[item] += bid["qty"]
        self._last_sale[item] = self.seat.day
        if item in self._latest_listing and self._latest_listing[item]["id"] == bid["listing_id"]:
            self._latest_listing[item]["kg"] -= bid["qty"]
        return None
