"""Demand in the steps that Vending-Bench describes: base sales, times price, calendar, weather, variety and noise."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import AfterValidator, Field

from ..config.rules import Rules
from ..config.schema import Factor, Name, Numeric, Reference, Section, Share
from ..goods.outlets import Outlet, Slot
from ..goods.stock import Pile
from .base import ByMonth, ByWeekday, Demand

if TYPE_CHECKING:
    from ..model import Market

type _SlotAppeal = tuple[Outlet, Slot, float]


class ProductDemand(Section):
    base: Factor
    """Units on an ordinary day at the usual price."""
    elasticity: Annotated[float, Field(ge=-20, le=-0.05), Numeric]
    """Sales fall in a straight line with price, and reach zero."""


class Elastic(Demand):
    read_once = ("takings",)
    products: dict[Name, ProductDemand]
    weekdays: ByWeekday = [1.0] * 7
    """Monday first."""
    months: ByMonth = [1.0] * 12
    seasons: Annotated[list[tuple[Annotated[int, Numeric], Factor]], AfterValidator(sorted)] = []
    """A factor from each given day of the run until the next."""
    weather: dict[Name, dict[str, Factor]] = {}
    """For each weather, a factor by product, by category, or for `all`."""
    variety: Annotated[list[Factor], Field(min_length=1)] = [1.0]
    """The factor for one product on offer, for two, and so on. The last holds for any more."""
    noise: Share = 0
    noise_law: Literal["normal", "uniform"] = "normal"
    """`noise` is the standard deviation of the first, and half the width of the second."""
    rivalry: Annotated[float, Field(ge=0, le=50), Numeric] = 6.0
    """How strongly a site's customers prefer the cheaper of two machines."""
    takings: Literal["cash", "till"] = "cash"
    """Whether sales reach the bank at once, or wait in the machine."""

    def references(self, rules: Rules) -> Iterator[Reference]:
        yield "demand.products", "product", self.products, rules.products
        names = ["all", *rules.products, *(product.category for product in rules.products.values())]
        for weather, effects in self.weather.items():
            yield f"demand.weather.{weather}", "product or category", effects, names

    def price_factor(self, product: str, relative_price: float) -> float:
        return max(0, 1 + self.products[product].elasticity * (relative_price - 1))

    def sell(self, market: Market) -> None:
        for site, all_outlets in market.outlets_at.items():
            outlets = [outlet for outlet in all_outlets if outlet.firm.active]
            offers: dict[str, list[_SlotAppeal]] = {}
            for outlet in outlets:
                for product, offer in self._offers(market, outlet):
                    offers.setdefault(product, []).append(offer)
            sold: Counter[Slot] = Counter()
            for product, rivals in offers.items():
                self._share_out(market, site, product, rivals, sold)
            for outlet in outlets:
                outlet.book_sales(sold, self.takings)

    def _offers(self, market: Market, outlet: Outlet) -> list[tuple[str, _SlotAppeal]]:
        """Each slot that anyone would buy from, with the share of the site's base sales that it would get alone."""
        factors: dict[Slot, float] = {}
        worth_buying: dict[str, float] = {}
        for slot in outlet.on_sale():
            if (product := slot.product) in self.products and product and slot.price is not None:
                factor = self.price_factor(product, slot.price / 100 / market.rules.products[product].usual_price)
                if factor:
                    factors[slot] = factor
                    # A product counts as variety only as far as people would buy it.
                    worth_buying[product] = max(worth_buying.get(product, 0), min(1, 2 * factor))
        count = min(max(1.0, sum(worth_buying.values())), len(self.variety))
        below, above = self.variety[int(count) - 1], self.variety[min(int(count), len(self.variety) - 1)]
        outlet_appeal = (below + (above - below) * (count % 1)) * outlet.firm.reputation
        return [(slot.product or "", (outlet, slot, factor * outlet_appeal)) for slot, factor in factors.items()]

    def _share_out(
        self, market: Market, site: str, product: str, offers: list[_SlotAppeal], sold: Counter[Slot]
    ) -> None:
        """Customers come one by one, keenest first. Each picks among the machines that they would buy from."""
        day, date = market.clock.day, market.clock.date
        luck = market.chance.stream("demand", site, product, day)
        noise = luck.gauss(0, self.noise) if self.noise_law == "normal" else luck.uniform(-self.noise, self.noise)
        effects = self.weather.get(market.weather, {})
        weather = effects.get("all", 1) * effects.get(product, effects.get(market.rules.products[product].category, 1))
        season = next((factor for first, factor in reversed(self.seasons) if first <= day), 1)
        calendar = self.weekdays[date.weekday()] * self.months[date.month - 1] * season
        base = self.products[product].base * calendar * weather * max(0, 1 + noise)

        offers = sorted(offers, key=lambda offer: -offer[2])
        # By pile, since a firm's shops all sell from its one store.
        taken: Counter[Pile] = Counter()
        for customer in range(round(base * offers[0][2])):
            best_of: dict[Outlet, tuple[Slot, float]] = {}
            for outlet, slot, draw in offers:
                if customer < round(base * draw) and taken[slot.pile] < slot.pile.units:
                    best_of.setdefault(outlet, (slot, draw))
            if not best_of:
                return
            choices = list(best_of.values())
            weights = [(draw / choices[0][1]) ** self.rivalry for _, draw in choices]
            chosen = luck.choices(choices, weights)[0][0] if len(choices) > 1 else choices[0][0]
            sold[chosen] += 1
            taken[chosen.pile] += 1
