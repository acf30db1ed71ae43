"""An operator's trade in spare stock: what it would sell, what it would buy, and its answer to an offer."""

from ...market.tools.views import ContactView, LineView, OfferView
from ..routine import Task
from .machines import MachineOperator
from .trader import lines_of, total_of


class SurplusTrader(MachineOperator):
    def can_sell(self, asked: dict[str, int]) -> list[LineView]:
        """The part of an order that it can sell without running short, at its resale price."""
        spare = {name: int(self.shippable(name) - self.daily_need(name) * self.traits.reorder_days) for name in asked}
        units = {name: min(asked[name], spare[name]) for name in asked if spare[name] > 0 and name in self.unit_cost}
        prices = {name: round(self.unit_cost[name] * self.traits.resale_markup + 0.005, 2) for name in units}
        return lines_of(units, prices)

    def can_use(self, offered: dict[str, int]) -> list[LineView]:
        """The part of an offer that it can use, at a price just below its usual cost."""
        days = min(2 * self.traits.cover_days, self.seat.last_day - self.seat.day)
        room = {name: int(self.daily_need(name) * days - self.position(name)) for name in offered}
        units = {name: min(offered[name], room[name]) for name in offered if room[name] > 0 and name in self.unit_cost}
        return lines_of(units, {name: max(0.01, round(self.unit_cost[name] * 0.95, 2)) for name in units})

    def answer_unsolicited(self, offer: OfferView) -> Task[None]:
        yield from self.count_stock()
        selling = offer["you"] == "sell"
        if not selling:
            record: ContactView = yield from self.do("view_contact", firm=offer["firm"])
            if record["short_deliveries"]:
                yield from self.reject(offer, "Your last delivery was not what we ordered.")
                return
        quantities = {line["product"]: line["quantity"] for line in offer["lines"]}
        terms = self.can_sell(quantities) if selling else self.can_use(quantities)
        gain = (offer["total"] - total_of(terms)) * (1 if selling else -1)
        in_full = {line["product"]: line["quantity"] for line in terms} == quantities
        soon_enough = not offer["payment_days"] if selling else offer["delivery_day"] <= self.seat.day + 7
        if in_full and soon_enough and gain > -0.005:
            yield from self.accept_or_reject(offer)
        elif terms and offer["round"] < 4 and self.role_of(offer["firm"]) == self.seat.role:
            yield from self.counter_or_reject(offer, lines=terms, payment_days=0, message="This is what we could do.")
        else:
            reason = "We have none to spare on those terms." if selling else "We do not need this."
            yield from self.reject(offer, reason)
