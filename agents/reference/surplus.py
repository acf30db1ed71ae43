"""An operator's trade in spare stock: what it would sell, what it would buy, and the offers that it makes and gets."""

import math
from collections import Counter
from typing import Any, NamedTuple

from ...market.seat import Result
from ...market.tools.views import ContactView, LineView, MessageView, OfferView
from ..routine import Task
from .machines import MachineOperator
from .trader import lines_of, total_of

BID_SHARE = 0.95
"""Its bid for goods that it did not ask for, as a share of its usual cost."""
SMALLEST_LOT = 10
"""It offers no fewer units of a product unasked."""


class OwnOffer(NamedTuple):
    side: str
    lines: list[LineView]
    expires_day: int


class SurplusTrader(MachineOperator):
    def __init__(self) -> None:
        super().__init__()
        self._own_offers: dict[str, OwnOffer] = {}
        """By id. Another firm could accept them all, so it does not offer the same units twice."""
        self._offered_surplus_on = 0

    def restore_state(self) -> None:
        super().restore_state()
        self._offered_surplus_on = max((day for day, _ in self.past_calls("make_offer")), default=0)

    def send(self, tool: str, /, **arguments: Any) -> Task[Result]:
        sent = yield from super().send(tool, **arguments)
        if tool == "make_offer":
            self._remember(sent, arguments["side"], arguments["lines"])
        return sent

    def _remember(self, sent: Result, side: str, lines: list[LineView]) -> None:
        if sent.ok:
            live = {id: offer for id, offer in self._own_offers.items() if offer.expires_day >= self.seat.day}
            self._own_offers = live | {sent.data["offer_id"]: OwnOffer(side, lines, sent.data["expires_day"])}

    def on_message(self, message: MessageView) -> None:
        super().on_message(message)
        if message["kind"] in ("accept", "reject"):
            self._own_offers.pop(message["ref"] or "", None)

    def _promised(self, side: str) -> Counter[str]:
        units: Counter[str] = Counter()
        for offer in self._own_offers.values():
            if offer.side == side and offer.expires_day >= self.seat.day:
                units.update({line["product"]: line["quantity"] for line in offer.lines})
        return units

    # Its terms

    def can_sell(self, asked: dict[str, int]) -> list[LineView]:
        """The part of an order that it can sell without running short, at its resale price."""
        return self._asks(asked, self._promised("sell"))

    def can_use(self, offered: dict[str, int]) -> list[LineView]:
        """The part of an offer that it can use, at a price just below its usual cost."""
        return self._bids_for(offered, self._promised("buy"))

    def _asks(self, asked: dict[str, int], promised: Counter[str]) -> list[LineView]:
        lines: list[LineView] = []
        for product, wanted in asked.items():
            units = min(wanted, self._spare(product, self.traits.reorder_days) - promised[product])
            if units > 0 and product in self.unit_cost:
                unwanted = units <= self._excess(product) - promised[product]
                price = self.unit_cost[product] * (self.traits.clearance if unwanted else self.traits.resale_markup)
                lines += lines_of({product: units}, {product: math.ceil(price * 100) / 100})
        return lines

    def _bids_for(self, offered: dict[str, int], promised: Counter[str]) -> list[LineView]:
        lines: list[LineView] = []
        for product, available in offered.items():
            units = min(available, self.shortfall(product) - promised[product])
            if units > 0 and product in self.unit_cost:
                price = min(self.unit_cost[product] * BID_SHARE, self.highest_price(product))
                lines += lines_of({product: units}, {product: max(0.01, round(price, 2))})
        return lines

    def _spare(self, product: str, days: float) -> int:
        """The units beyond its needs for so many days."""
        return int(self.shippable(product) - self.daily_need(product) * days)

    def _excess(self, product: str) -> int:
        """The units beyond its target stock, as after it has dropped a product or overestimated its sales."""
        # In a shortage it buys for fewer days, but what it holds is worth no less.
        return self._spare(product, max(self.days_to_cover(product), super().days_to_cover(product)))

    # Other firms' offers

    def answer_unsolicited(self, offer: OfferView) -> Task[None]:
        selling = offer["you"] == "sell"
        if not selling:
            record: ContactView = yield from self.do("view_contact", firm=offer["firm"])
            if record["short_deliveries"]:
                yield from self.reject(offer, "Your last delivery was not what we ordered.")
                return
        yield from self.count_stock()
        quantities = {line["product"]: line["quantity"] for line in offer["lines"]}
        limits = (self._asks if selling else self._bids_for)(quantities, Counter())
        terms = self.can_sell(quantities) if selling else self.can_use(quantities)
        budget = (yield from self.budget()) if limits and not selling else math.inf
        if self._meets(offer, limits) and offer["total"] <= budget:
            yield from self.accept_or_reject(offer)
        elif not limits:
            yield from self.reject(offer, "We have none of that to spare." if selling else "We do not need this.")
        elif (terms := _within(terms, budget)) and offer["round"] < 4 and self.role_of(offer["firm"]) == self.seat.role:
            yield from self._counter(offer, terms)
        elif limits := _within(limits, budget):
            goods = ", ".join(f"{line['quantity']} {line['product']} at {line['unit_price']:.2f}" for line in limits)
            yield from self.reject(offer, f"The best that we can do is {goods}, paid on acceptance and delivered soon.")
        else:
            yield from self.reject(offer, "We cannot afford this at the moment.")

    def _meets(self, offer: OfferView, limits: list[LineView]) -> bool:
        """Whether every line is as good as its own terms. A fair total can hide an absurd line."""
        own, selling = {line["product"]: line for line in limits}, offer["you"] == "sell"
        for line in offer["lines"]:
            limit = own.get(line["product"])
            if limit is None or line["quantity"] > limit["quantity"]:
                return False
            if (line["unit_price"] - limit["unit_price"]) * (1 if selling else -1) < -0.005:
                return False
        return self.arrives_soon(offer) and not (selling and offer["payment_days"])

    def _counter(self, offer: OfferView, lines: list[LineView]) -> Task[None]:
        terms: dict[str, Any] = {"lines": lines, "payment_days": 0, "message": "This is what we could do."}
        if not self.arrives_soon(offer):
            seller = self.firms[self.seat.firm if offer["you"] == "sell" else offer["firm"]]
            terms["delivery_day"] = self.seat.day + seller["lead_days"]
        sent = yield from self.attempt("counter_offer", offer_id=offer["offer_id"], **terms)
        self._remember(sent, offer["you"], lines)
        if not sent.ok:
            yield from self.reject(offer, "We cannot make this one work.")

    # Its own offers

    def offer_surplus(self) -> Task[None]:
        """Once in each review period, offer its excess stock to a rival whose machines sell it."""
        today, period = self.seat.day, self.traits.review_days
        if today % period != self.seat.random("surplus").randrange(period) or self._offered_surplus_on == today:
            return
        if self.seat.last_day - today <= self.traits.reorder_days or not self._lots_for_rivals():
            return
        # Its last count was before it loaded its machines.
        yield from self.count_stock()
        if lots := self._lots_for_rivals():
            rival = self.seat.random("surplus", today).choice(list(lots))
            if lines := self.can_sell(lots[rival]):
                message = "We have more of this than we need, and would let it go cheaply. Counter if you want less."
                yield from self.send_to(rival, "make_offer", side="sell", lines=lines, message=message)

    def _lots_for_rivals(self) -> dict[str, dict[str, int]]:
        excess = {product: units for product in self.stock if (units := self._excess(product)) >= SMALLEST_LOT}
        lots: dict[str, dict[str, int]] = {}
        for shelf in self.rival_shelves:
            for product in (*shelf["prices"], *shelf["sold_out"]):
                if product in excess:
                    lots.setdefault(shelf["firm"], {})[product] = excess[product]
        return lots


def _within(lines: list[LineView], budget: float) -> list[LineView]:
    """The lines, scaled down to the budget."""
    share = min(1, budget / (total_of(lines) or 1))
    scaled = [LineView(**{**line, "quantity": int(line["quantity"] * share)}) for line in lines]
    return [line for line in scaled if line["quantity"] > 0]
