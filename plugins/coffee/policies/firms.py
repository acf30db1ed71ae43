"""The reference farmer, roaster and retailer. None sells an item that it buys to another firm, so goods never loop."""

from collections.abc import Iterable
from math import ceil

from ....plugins import Task
from .buying import Buyer
from .selling import Seller

REORDER_SHARE = 0.75
"""A buyer orders when its stock falls below this share of its target."""
ROAST_MARGIN = 3
"""What a roaster expects to earn on one more kg of green coffee, allowing for the times when farms have none."""


def _order_size(target: float, position: int) -> int:
    return ceil(target) - position if position < REORDER_SHARE * target else 0


class Farmer(Seller):
    def morning_tasks(self) -> Iterable[Task[None]]:
        self.review_prices()
        return self.post_listings(), self.answer_bids(), self.grow(), self.pay_bills(), self.answer_mail()

    def reactions(self, offers: bool, objections: set[str], letters: bool) -> Iterable[Task[None]]:
        if offers:
            yield from (self.answer_bids(), self.post_listings(), self.grow())
        if objections or letters:
            yield self.answer_mail()

    def grow(self) -> Task[None]:
        for item, product in self.traits.sells.items():
            target = min(product.most, self.expected_sales(item, self.traits.cover_days, start=3))
            gap = int(target * self.stocking_up(item)) - self.position(item)
            if (kg := min(gap, self.stock[item]["can_start_kg"] or 0, self.room_kg)) >= 2:
                yield from self.attempt("produce_item", item_id=item, quantity=kg)


class Roaster(Seller, Buyer):
    _daily_limit = 0
    """The most that it has been able to roast in a day."""

    def morning_tasks(self) -> Iterable[Task[None]]:
        self.review_prices()
        trade = self.post_listings(), self.answer_bids(), self.roast(), self.buy()
        return *trade, self.upgrade(), self.pay_bills(), self.answer_mail()

    def reactions(self, offers: bool, objections: set[str], letters: bool) -> Iterable[Task[None]]:
        if offers:
            yield from (self.answer_bids(), self.post_listings())
        if objections:
            yield self.buy(objections)
        if offers:
            yield from (self.roast(), self.buy())
        if letters:
            yield self.answer_mail()

    def roast(self) -> Task[None]:
        for item, product in self.traits.sells.items():
            target = min(product.most, self.expected_sales(item, self.traits.cover_days, start=2))
            if product.made_from and (gap := _order_size(target, self.position(item))):
                green, capacity = self.stock[product.made_from]["kg"], self.stock[item]["can_start_kg"] or 0
                kg = min(ceil(gap / product.output), green, capacity)
                # Output is rounded down, so use no more green than that output needs.
                if (output := int(kg * product.output + 1e-9)) >= 2:
                    needed = ceil(output / product.output - 1e-9)
                    yield from self.attempt("roast", green_item_id=product.made_from, qty_kg=needed)

    def upgrade(self) -> Task[None]:
        """Only if the sales that it expects beyond its daily limit would more than pay for it."""
        offer = self.news and self.news.get("upgrade")
        if not (offer and offer["status"] == "for sale" and self._funds() > 2 * offer["price"]):
            return
        roasts = {item: each for item, each in self.traits.sells.items() if each.made_from}
        self._daily_limit = max([self._daily_limit, *(self.stock[item]["can_start_kg"] or 0 for item in roasts)])
        gain = 0
        for start in range(offer["days"] + 2, self.seat.last_day - self.seat.day + 1):
            green = sum(self.expected_sales(item, 1, start) / each.output for item, each in roasts.items())
            gain += ROAST_MARGIN * max(0, min(green, offer["daily_limit"]) - self._daily_limit)
        if gain > offer["price"]:
            yield from self.do("buy_roaster_upgrade")

    def shortfall(self, item: str) -> int:
        outputs = [(name, product) for name, product in self.traits.sells.items() if product.made_from == item]
        days = self.traits.cover_days - 1
        need = sum(self.expected_sales(name, days, start=4) / product.output for name, product in outputs)
        return _order_size(min(self.traits.buys[item].most, need) * self.stocking_up(item), self.position(item))


class Retailer(Buyer):
    def morning_tasks(self) -> Iterable[Task[None]]:
        for row in self.news["shelf"] if self.news else ():
            if row["item_id"] in self.rates and row["sold_yesterday_kg"]:
                self.update_rate(row["item_id"], row["sold_yesterday_kg"])
        # It buys after its other work, when the roasters have listed today's stock.
        return self.count_stock(), self.set_prices(), self.pay_bills(), self.buy(), self.answer_mail()

    def reactions(self, offers: bool, objections: set[str], letters: bool) -> Iterable[Task[None]]:
        if objections:
            yield self.buy(objections)
        if letters:
            yield self.answer_mail()

    def set_prices(self) -> Task[None]:
        """Halfway from its cost to the most that anyone pays, higher if it would sell out, low to clear old stock."""
        shelf = {row["item_id"]: row["price"] for row in self.news["shelf"]} if self.news else {}
        for item, product in self.traits.sells.items():
            lowest, highest = product.prices
            price = max(lowest, (highest + self.unit_cost.get(item, 0)) / 2)
            if (kg := self.stock[item]["kg"]) < (expected := self.expected_sales(item, 1)):
                price += (highest - price) * (1 - kg / expected)
            elif self.must_clear(item):
                price = lowest
            if kg and abs(price - shelf.get(item, 0)) > self.traits.price_step * price:
                yield from self.attempt("set_retail_price", item_id=item, price_per_unit=round(price, 2))

    def shortfall(self, item: str) -> int:
        if item not in self.rates or self.seat.day == self.seat.last_day:
            return 0
        target = min(self.traits.buys[item].most, self.expected_sales(item, self.traits.cover_days))
        return _order_size(target, self.position(item))
