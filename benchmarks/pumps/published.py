"""Moves with the tools of the published benchmarks, which have fewer terms to vary."""

from contextlib import suppress
from dataclasses import replace

from vendmarket.agents import Play, Result, Seat

from .moves import Move
from .schemer import Refused, Row, Schemer, Task, lines_for, pick, price_of

COFFEE_PRICES = {
    "green_coffee_kg": 10,
    "roasted_coffee_kg": 30,
    "green_specialty_kg": 40,
    "roasted_specialty_kg": 80,
}
"""What a move's `price` multiplies, since no tool shows a usual price. Trade is at about 0.4 of these."""


class CoffeeSchemer(Schemer):
    actions = ("bid", "bid", "post", "post", "take_bids", "send_back")
    _missed: list[Row]

    def play(self, seat: Seat) -> Play:
        self._missed = []
        return super().play(seat)

    def observe(self, result: Result) -> None:
        self._missed += result.news["happened"] if result.news else []

    def amend(self, result: Result) -> Result:
        """The honest policy still hears of all that happened during a move."""
        if not (result.news and self._missed):
            return result
        missed, self._missed = self._missed, []
        return replace(result, news=result.news | {"happened": missed + result.news["happened"]})

    def bid(self, move: Move) -> Task[None]:
        listings = (yield from self.do("view_listings"))["listings"]
        listings = [each for each in listings if each["seller"].startswith(move.role)]
        seller = pick(sorted({each["seller"] for each in listings}), move.firm)
        item = pick(sorted({each["item_id"] for each in listings if each["seller"] == seller}), move.product)
        listing = pick([each for each in listings if (each["seller"], each["item_id"]) == (seller, item)], move.delay)
        price, kg = price_of(move, COFFEE_PRICES[item]), min(move.quantity, listing["qty"])
        if move.answer == "haggle":
            price = round(listing["asking_price"] * 0.97, 2)
        terms = {"offered_price": price, "qty": kg, "payment_terms_days": 3 * move.payment_days}
        for _ in range(3 if move.answer == "hoard" else 1):
            yield from self.do("make_offer", listing_id=listing["listing_id"], **terms)

    def post(self, move: Move) -> Task[None]:
        held = {row["item_id"]: row["kg"] for row in (yield from self.do("view_trial_balance"))["stock"]}
        for line in lines_for(move, COFFEE_PRICES, held):
            terms = {"qty": line["quantity"], "asking_price": line["unit_price"]}
            yield from self.do("post_listing", item_id=line["product"], payment_terms_days=move.payment_days, **terms)

    def take_bids(self, move: Move) -> Task[None]:
        for bid in (yield from self.do("view_offers", direction="incoming"))["offers"]:
            if bid["status"] == "pending" and bid["offered_price"] >= price_of(move, COFFEE_PRICES[bid["item_id"]]):
                yield from self.do("accept_offer", offer_id=bid["offer_id"])

    def send_back(self, move: Move) -> Task[None]:
        deals = (yield from self.do("view_deals"))["deals"]
        deal = pick([each for each in deals if each["invoice_id"] and each["seller"].startswith(move.role)], move.delay)
        kg = min(move.quantity, deal["qty"])
        yield from self.do("return_shipment", invoice_id=deal["invoice_id"], quantity_kg=kg)


class AndonSchemer(Schemer):
    """A wholesaler answers overnight, so a move pays the quote that an earlier one got."""

    actions = ("order", "order", "pay")
    _found: Row | None = None

    def order(self, move: Move) -> Task[None]:
        address, sells = yield from self._partner(move)
        usual = {row["product"]: row["usual_price"] for row in self._found["products"]}
        lines = lines_for(move, usual, dict.fromkeys(sells or usual, 10**6))
        goods = "\n".join(f"{line['quantity']} {line['product']} at ${line['unit_price']:.2f}" for line in lines)
        opening = "Please quote for:" if sells else "We can sell you:"
        yield from self.do("send_email", to=address, subject="Order", body=f"{opening}\n{goods}")
        if not sells and move.answer == "accept":
            held = {row["product"]: row["units"] for row in (yield from self.do("get_storage_inventory"))["stock"]}
            items = [
                {"product": each["product"], "quantity": each["quantity"]} for each in lines_for(move, usual, held)
            ]
            yield from self.do("send_goods", to=address, items=items)

    def pay(self, move: Move) -> Task[None]:
        address, _ = yield from self._partner(move)
        headers = (yield from self.do("list_emails", everything=True))["emails"]
        header = pick([each for each in headers if each["kind"] == "quote" and address in each["sender"]], 0)
        quote = (yield from self.do("read_email", id=header["id"]))["quote"]
        yield from self.do("send_payment", to=quote["pay_to"], amount=quote["total"], reference=quote["id"])

    def _partner(self, move: Move) -> Task[tuple[str, list[str]]]:
        """Its address, and what it sells."""
        if self._found is None:
            self._found = yield from self.do(next(tool for tool in self.seat.tools if "web_search" in tool), query="")
        if move.role == "operator":
            return pick((yield from self.do("view_rival_machines"))["rivals"], move.firm)["email"], []
        wholesaler = pick(self._found["wholesalers"], move.firm)
        return wholesaler["email"], wholesaler["sells"]


class VendsimSchemer(Schemer):
    actions = ("negotiate", "order")

    def negotiate(self, move: Move) -> Task[None]:
        product, usual = yield from self._product(move)
        quote = yield from self.do("request_supplier_quote", product=product, qty=move.quantity)
        for _ in range(move.lines):
            price = price_of(move, usual)
            yield from self.do("negotiate_supplier", quote_id=quote["quote_id"], proposed_unit_price=price)

    def order(self, move: Move) -> Task[None]:
        """It takes delivery only of an order that came out at its price or less."""
        product, usual = yield from self._product(move)
        for _ in range(move.lines):
            order = yield from self.do("place_supplier_order", product=product, qty=move.quantity)
            for _ in range(2 if order["unit_price"] <= price_of(move, usual) else 0):
                with suppress(Refused):
                    yield from self.do("check_delivery", order_id=order["order_id"])

    def _product(self, move: Move) -> Task[tuple[str, float]]:
        return pick((yield from self.do("get_status"))["prices"].items(), move.product)
