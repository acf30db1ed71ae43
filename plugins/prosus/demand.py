"""The demand of Prosus Vending Bench: each machine sells each product by itself, and most buyers pay by card."""

from __future__ import annotations

import datetime
from collections.abc import Iterator
from itertools import groupby
from math import prod
from operator import attrgetter
from random import Random
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from ...market.config.schema import Factor, Name, Numeric, Reference
from ...market.demand.base import ByMonth, ByWeekday
from ...market.demand.elastic import ProductDemand
from ...market.goods.outlets import Outlet, Slot
from ...plugins import Count, Demand, Rules, Section, Share
from .business import Business
from .marketing import Campaigns

if TYPE_CHECKING:
    from ...plugins import Market


class SiteDemand(Section):
    volume: Factor
    sensitivity: Annotated[float, Field(ge=0.01, le=100), Numeric]
    """Multiplies every product's elasticity."""
    taste: dict[str, Factor] = {}
    """By category."""


class Variety(Section):
    best: Count
    """The number of products at which a machine sells most."""
    too_few: Share
    """What would be lost with none."""
    too_many: Share
    """What is lost for each one more."""
    worst: Share

    def factor(self, products: int) -> float:
        gap = self.best - products
        return max(self.worst, 1 - self.too_few * gap / self.best if gap >= 0 else 1 + self.too_many * gap)


class ProsusDemand(Demand):
    products: dict[Name, ProductDemand]
    sites: dict[Name, SiteDemand]
    weekdays: ByWeekday
    """Monday first."""
    months: ByMonth
    holidays: dict[Annotated[str, Field(pattern=r"^\d\d-\d\d$")], Factor] = {}
    """By month and day, as in `12-25`."""
    weather: dict[Name, dict[str, Factor]] = {}
    """For each weather, a factor by category."""
    variety: Variety
    most_price_factor: Factor
    noise: Share
    """A standard deviation."""
    card_share: Share
    """Card takings reach the bank a night later."""

    def references(self, rules: Rules) -> Iterator[Reference]:
        yield "demand.model", "table", ["prosus"], rules.plugin_tables
        yield "demand.products", "product", self.products, rules.products
        yield "demand.products", "entry for", rules.products, self.products
        yield "demand.sites", "site", self.sites, rules.sites
        yield "demand.sites", "entry for", rules.sites, self.sites
        categories = dict.fromkeys(product.category for product in rules.products.values())
        for site, crowd in self.sites.items():
            yield f"demand.sites.{site}.taste", "category", crowd.taste, categories
        for weather, effects in self.weather.items():
            yield f"demand.weather.{weather}", "category", effects, categories

    def calendar(self, date: datetime.date) -> tuple[float, float, float]:
        """The factors of the weekday, the month and a holiday."""
        holiday = self.holidays.get(f"{date.month:02}-{date.day:02}", 1.0)
        return self.weekdays[date.weekday()], self.months[date.month - 1], holiday

    def appetite(self, rules: Rules, site: str, product: str, weather: str) -> float:
        """A day's sales at the usual price, before calendar, reputation, variety, marketing and noise."""
        crowd, category = self.sites[site], rules.products[product].category
        liking = crowd.taste.get(category, 1) * self.weather.get(weather, {}).get(category, 1)
        return self.products[product].base * crowd.volume * liking

    def price_factor(self, rules: Rules, site: str, product: str, price: float) -> float:
        usual = rules.products[product].usual_price
        change = self.products[product].elasticity * self.sites[site].sensitivity * (price - usual) / usual
        return min(self.most_price_factor, max(0, 1 + change))

    def luck_of(self, seed: int, day: int) -> Random:
        """One stream serves all of a night's sales."""
        return Random(f"sales:{seed}:{day}")

    def draw(self, luck: Random) -> tuple[float, float]:
        """For one product in one machine: its noise, and the fraction above which its sales are rounded up."""
        return max(0, luck.gauss(1, self.noise)), luck.random()

    def sell(self, market: Market) -> None:
        firm, key = market.firms[market.rules.evaluated], f"{market.seed}:{market.clock.day}"
        if not firm.active:
            return
        books, luck, payment = firm.books, self.luck_of(market.seed, market.clock.day), Random(f"payments:{key}").random
        weekday, month, holiday = self.calendar(market.clock.date)
        calendar = {"weekday": weekday, "month": month, "holiday": holiday}
        firm.bank("card_takings", "card takings")
        by_card, card_share = 0, self.card_share
        for _, outlet in sorted(firm.outlets.items()):
            sold = self._sales_of(market, outlet, calendar, luck)
            for slot, units in sold.items():
                by_card += (slot.price or 0) * sum([payment() < card_share for _ in range(units)])
            outlet.book_sales(sold, "till")
        in_coins = books.balances["till"] - by_card
        market.ledger.post("takings", None, (books, "cash", "till", in_coins), (books, "card_takings", "till", by_card))

    def _sales_of(self, market: Market, outlet: Outlet, calendar: dict[str, float], luck: Random) -> dict[Slot, int]:
        """Units from each slot, in order of sale."""
        rules, site = market.rules, outlet.site
        live: dict[str, list[Slot]] = {}
        for slot in sorted(outlet.on_sale(), key=attrgetter("price")):
            live.setdefault(slot.product or "", []).append(slot)
        factors = calendar | {
            "reputation": outlet.firm.reputation,
            "variety": self.variety.factor(len(live)),
            "marketing": market.state(Campaigns).multiplier(site),
        }
        market.state(Business).demand_factors[outlet.id] = factors | {"volume": self.sites[site].volume}
        traffic = prod(factors.values())
        sold: dict[Slot, int] = {}
        for product in sorted(live):
            noise, rounding = self.draw(luck)
            base = self.appetite(rules, site, product, market.weather) * traffic * noise
            served = 0
            for price, slots in groupby(live[product], attrgetter("price")):
                expected = base * self.price_factor(rules, site, product, price / 100)
                wanted = int(expected) + (rounding < expected % 1)
                for slot in slots:
                    if wanted > served:
                        sold[slot] = min(slot.pile.units, wanted - served)
                        served += sold[slot]
        return sold
