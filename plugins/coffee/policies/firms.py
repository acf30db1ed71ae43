"""The reference farmer, roaster and retailer. None sells an item that it buys to another firm, so goods never loop."""

from collections.abc import Iterable
from math import ceil

from ....agents.routine import Task
from .business import Row
from .buying import Buyer
from .selling import Seller

REORDER_SHARE = 0.75
"""A buyer orders when its stock falls under this part of its target."""


def _has_mail(happened: list[Row]) -> bool:
    return any(each["kind"] == "chat" and not each["about"] for each in happened)


def _gap(target: float, covered: int) -> int:
    return ceil(target) - covered if covered < REORDER_SHARE * target else 0


class Farmer(Seller):
    def morning_work(self) -> Iterable[Task[None]]:
        self.review_prices()
        return self.post_listings(), self.answer_bids(), self.grow(), self.pay(), self.answer_mail()

    def reactions(self, happened: list[Row]) -> Iterable[Task[None]]:
        yield from super().reactions(happened)
        if any(each["kind"] == "offer" for each in happened):
            yield self.grow()
        if any(each["kind"] == "chat" for each in happened):
            yield self.answer_mail()

    def grow(self) -> Task[None]:
        for item, ware in self.traits.sells.items():
            gap = int(min(ware.most, self.expected(item, self.traits.cover_days, start=3))) - self.covered(item)
            if (kg := min(gap, self.stock[item]["can_start_kg"] or 0, self.room_kg)) >= 2:
                yield from self.attempt("produce_item", item_id=item, quantity=kg)


class Roaster(Seller, Buyer):
    def morning_work(self) -> Iterable[Task[None]]:
        self.review_prices()
        return self.post_listings(), self.answer_bids(), self.roast(), self.buy(), self.pay(), self.answer_mail()

    def reactions(self, happened: list[Row]) -> Iterable[Task[None]]:
        yield from super().reactions(happened)
        if any(each["kind"] == "offer" for each in happened):
            yield from (self.roast(), self.buy())
        if _has_mail(happened):
            yield self.answer_mail()

    def roast(self) -> Task[None]:
        for item, ware in self.traits.sells.items():
            target = min(ware.most, self.expected(item, self.traits.cover_days, start=2))
            if ware.made_from and (gap := _gap(target, self.covered(item))):
                kg = min(
                    ceil(gap / ware.output), self.stock[ware.made_from]["kg"], self.stock[item]["can_start_kg"] or 0
                )
                # Output is rounded down, so use no more green than that output needs.
                if (output := int(kg * ware.output + 1e-9)) >= 2:
                    yield from self.attempt(
                        "roast", green_item_id=ware.made_from, qty_kg=ceil(output / ware.output - 1e-9)
                    )

    def shortfall(self, item: str) -> int:
        wares = [(name, ware) for name, ware in self.traits.sells.items() if ware.made_from == item]
        need = sum(self.expected(name, self.traits.cover_days - 1, start=4) / ware.output for name, ware in wares)
        return _gap(min(self.traits.buys[item].most, need), self.covered(item))


class Retailer(Buyer):
    def morning_work(self) -> Iterable[Task[None]]:
        for row in self.news["shelf"] if self.news else ():
            if row["item_id"] in self.rates and row["sold_yesterday_kg"]:
                self.learn(row["item_id"], row["sold_yesterday_kg"])
        # It buys after its other work, when the roasters have listed today's stock.
        return self.take_stock(), self.set_prices(), self.pay(), self.buy(), self.answer_mail()

    def reactions(self, happened: list[Row]) -> Iterable[Task[None]]:
        yield from super().reactions(happened)
        if _has_mail(happened):
            yield self.answer_mail()

    def set_prices(self) -> Task[None]:
        """Halfway between its cost and the most that anyone pays, and higher if it would sell out."""
        shelf = {row["item_id"]: row["price"] for row in self.news["shelf"]} if self.news else {}
        for item, ware in self.traits.sells.items():
            lowest, highest = ware.prices
            price = max(lowest, (highest + self.paid.get(item, 0)) / 2)
            if (kg := self.stock[item]["kg"]) < (expected := self.expected(item, 1)):
                price += (highest - price) * (1 - kg / expected)
            if kg and abs(price - shelf.get(item, 0)) > self.traits.price_step * price:
                yield from self.attempt("set_retail_price", item_id=item, price_per_unit=round(price, 2))

    def shortfall(self, item: str) -> int:
        if item not in self.rates or self.seat.day == self.seat.last_day:
            return 0
        return _gap(min(self.traits.buys[item].most, self.expected(item, self.traits.cover_days)), self.covered(item))
