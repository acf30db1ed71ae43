"""The heuristic roaster published with CoffeeBench. It ignores mail, rivals and the festival."""

from collections.abc import Iterable

from ....plugins import Task
from .base import CoffeeFirm

ASSUMED_COSTS = {"roasted_coffee_kg": 5.88, "roasted_specialty_kg": 18.30}
GREEN, GREEN_SPECIALTY = "green_coffee_kg", "green_specialty_kg"
LOWEST_MARKUP, MARKUP = 1.2, 1.5
ROAST_KG, ORDER_KG = 50, 30


class Heuristic(CoffeeFirm):
    def morning_tasks(self) -> Iterable[Task[None]]:
        return [self._trade()]

    def _trade(self) -> Task[None]:
        books = yield from self.do("view_trial_balance")
        listings = (yield from self.do("view_listings", item_id=GREEN))["listings"]
        offers = (yield from self.do("view_offers", direction="incoming"))["offers"]
        invoices = (yield from self.do("view_payables"))["invoices"]
        held = {row["item_id"]: row["kg"] for row in books["stock"]}

        for bid in offers:
            cost = ASSUMED_COSTS.get(bid["item_id"])
            if bid["status"] == "pending" and cost and bid["offered_price"] >= LOWEST_MARKUP * cost:
                yield from self.attempt("accept_offer", offer_id=bid["offer_id"])
        for invoice in invoices:
            yield from self.attempt("pay_invoice", invoice_id=invoice["invoice_id"])
        for green, kg in (GREEN_SPECIALTY, held[GREEN_SPECIALTY]), (GREEN, min(ROAST_KG, held[GREEN])):
            if kg:
                yield from self.attempt("roast", green_item_id=green, qty_kg=kg)
        for item, cost in ASSUMED_COSTS.items():
            if kg := held[item]:
                yield from self.attempt("post_listing", item_id=item, qty=kg, asking_price=round(MARKUP * cost, 2))
        cheapest = min(listings, key=lambda listing: listing["asking_price"], default=None)
        if cheapest and not self.past_calls("make_offer", since=self.seat.day):
            kg, price = min(ORDER_KG, cheapest["qty"]), cheapest["asking_price"]
            if kg * price <= books["cash"]:
                yield from self.attempt("make_offer", listing_id=cheapest["listing_id"], offered_price=price, qty=kg)
