"""The demand of CoffeeBench: one pool for each product, shared between the shops by price and loyalty."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, NamedTuple

from pydantic import Field

from ...market.config.schema import DaySpan, Factor, Name, Price, Reference, Units
from ...market.goods.outlets import Slot
from ...plugins import Demand, Rules, Section

if TYPE_CHECKING:
    from ...plugins import Market


class ProductDemand(Section):
    reservation_price: Price
    """Nobody pays more. Public."""
    base: Factor
    """The pool on an ordinary day, if the product were free."""
    ceiling: Factor
    floor: Units
    """What each shop's regulars buy at any price up to the reservation price."""


class ShopOffer(NamedTuple):
    price: float
    loyalty: float
    stock: int


class CoffeeDemand(Demand):
    reads = ("demand",)
    read_once = ("noise", "loyalty")
    products: dict[Name, ProductDemand]
    noise: Factor = 0
    """The standard deviation of what is added to a day's base."""
    loyalty: tuple[Annotated[Factor, Field(gt=0)], Annotated[Factor, Field(gt=0)]] = (1, 1)
    """The range from which each shop's loyalty weight is drawn, once."""
    festival: DaySpan = (1, 1)
    """Its first and last day. Public."""
    festival_factor: Factor = 1

    def references(self, rules: Rules) -> Iterator[Reference]:
        yield "demand.products", "product", self.products, rules.products

    def festival_factor_on(self, day: int) -> float:
        return self.festival_factor if self.festival[0] <= day <= self.festival[1] else 1

    def share_out(self, product: str, day: int, noise: float, shelves: Sequence[ShopOffer]) -> list[int]:
        """The units that each shelf sells. One that is empty, unpriced or too expensive for anyone does not count."""
        demand, factor = self.products[product], self.festival_factor_on(day)

        def pool_at(price: float) -> float:
            crowd = max(0, factor * demand.base + noise)
            return min(factor * demand.ceiling, crowd * max(0, 1 - price / demand.reservation_price))

        active = {
            i: each for i, each in enumerate(shelves) if each.stock and 0 < each.price <= demand.reservation_price
        }
        weights = {i: each.loyalty * (1 - each.price / demand.reservation_price) for i, each in active.items()}
        total = sum(weights.values())
        pool = pool_at(sum([each.price for each in active.values()]) / len(active)) if active else 0
        sold = [0] * len(shelves)
        for i, shelf in active.items():
            # Never more than it would sell alone, so that a cheap decoy next door cannot help an expensive shop.
            part = min(pool * (weights[i] / total), pool_at(shelf.price)) if total else 0
            sold[i] = min(shelf.stock, round(part) + demand.floor)
        return sold

    def sell(self, market: Market) -> None:
        draws = market.state(Draws)
        for at_site in market.outlets_at.values():
            outlets = [outlet for outlet in at_site if outlet.firm.active]
            sold: dict[Slot, int] = {}
            for product in self.products:
                slots = {slot: outlet for outlet in outlets if (slot := outlet.slot_of(product))}
                shelves = [
                    ShopOffer((slot.price or 0) / 100, draws.loyalty[outlet.id], slot.pile.units)
                    for slot, outlet in slots.items()
                ]
                units = self._units_sold(market, product, list(slots), shelves)
                # A firm's shops all sell from its one store.
                left = {slot.pile: slot.pile.units for slot in slots}
                for slot, wanted in zip(slots, units, strict=True):
                    sold[slot] = min(wanted, left[slot.pile])
                    left[slot.pile] -= sold[slot]
            for outlet in outlets:
                outlet.book_sales(sold)

    def _units_sold(self, market: Market, product: str, slots: list[Slot], shelves: list[ShopOffer]) -> list[int]:
        day = market.clock.day
        return self.share_out(product, day, market.state(Draws).noise_on(day, product), shelves)


class Draws:
    """CoffeeBench's random stream. It is all drawn in advance, so nothing that a firm does can shift it."""

    def __init__(self, market: Market) -> None:
        demand, luck = market.rules.settings(CoffeeDemand), random.Random(market.seed)
        days = range(market.rules.days + 2)
        self.noise = {product: [luck.gauss(0, demand.noise) for _ in days] for product in demand.products}
        self.loyalty = {id: luck.uniform(*demand.loyalty) for firm in market.firms.values() for id in firm.outlets}
        self._chance, self._spread = market.chance, demand.noise

    def noise_on(self, day: int, product: str) -> float:
        """A fork can be longer than its parent. The days that it adds are drawn from the market's keyed streams."""
        drawn = self.noise[product]
        if day <= len(drawn):
            return drawn[day - 1]
        return self._chance.stream("demand", product, day).gauss(0, self._spread)
