"""Nested logit demand: each customer picks a product or nothing, and then a machine that has it."""

from __future__ import annotations

import datetime
import math
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import accumulate
from random import Random
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from ..config.rules import Rules
from ..config.schema import Factor, Name, Numeric, Reference, Section, Share
from ..events import Visited
from ..goods.outlets import Outlet, Slot
from ..goods.stock import Pile
from .base import ByMonth, ByWeekday, Demand

if TYPE_CHECKING:
    from ..model import Market

MOST_SENSITIVE = 30

type OutletPrices = tuple[int, Mapping[str, float]]
"""An outlet's number of slots, and its price for each product that it has."""


class SiteDemand(Section):
    customers: Annotated[float, Field(ge=0, le=100_000), Numeric]
    """People who look at the site's outlets on an ordinary day."""
    price_sensitivity: Annotated[float, Field(gt=0, le=MOST_SENSITIVE), Numeric]
    """Utility lost when a price rises by the whole usual price."""
    tastes: dict[Name, Factor] = {}
    """Multiplies appeal, by product or by category."""
    sensitivities: dict[Name, Annotated[Factor, Field(gt=0)]] = {}
    """Multiplies `price_sensitivity`, by product."""
    weekdays: ByWeekday = [1.0] * 7
    """Multiplies customers, Monday first."""
    months: ByMonth = [1.0] * 12


class WeatherEffect(Section):
    customers: Factor = 1.0
    tastes: dict[Name, Factor] = {}


class Logit(Demand):
    appeal: dict[Name, Factor]
    """The odds of buying a product rather than nothing, from one perfect outlet at the usual price."""
    sites: dict[Name, SiteDemand]
    weather: dict[Name, WeatherEffect] = {}
    loyalty: Annotated[float, Field(ge=0.1, le=1), Numeric] = 1.0
    """How different two outlets' offers of one product seem. Lower makes customers chase the lower price."""
    variety: Annotated[float, Field(ge=0, le=3), Numeric] = 0.0
    """An outlet's appeal is multiplied by its share of slots with goods worth buying, to this power."""
    highest_price: Annotated[float, Field(ge=1, le=10), Numeric] = 3.0
    """Nobody pays more than this many times the usual price."""
    noise: Share = 0.0
    """The standard deviation of a day's customers, as a share of their number."""

    def references(self, rules: Rules) -> Iterator[Reference]:
        liked = [*rules.products, *dict.fromkeys(each.category for each in rules.products.values() if each.category)]
        yield "demand.appeal", "product", self.appeal, rules.products
        yield "demand.sites", "site", self.sites, rules.sites
        yield "sites", "entry in demand.sites for", rules.sites, self.sites
        yield "demand.weather", "weather", self.weather, rules.weather
        for name, site in self.sites.items():
            yield f"demand.sites.{name}.sensitivities", "product", site.sensitivities, rules.products
        for table, entries in (("sites", self.sites), ("weather", self.weather)):
            for name, entry in entries.items():
                yield f"demand.{table}.{name}.tastes", "product or category", entry.tastes, liked

    def expected_customers(self, site: str, date: datetime.date, weather: str) -> float:
        site_demand, effect = self.sites[site], self.weather.get(weather)
        calendar = site_demand.weekdays[date.weekday()] * site_demand.months[date.month - 1]
        return site_demand.customers * calendar * (effect.customers if effect else 1)

    def usual_visitors(self, site: str) -> float:
        return self.sites[site].customers * sum(self.sites[site].weekdays) / 7

    def appeal_at(self, rules: Rules, site: str, weather: str) -> dict[str, float]:
        appeal = dict(self.appeal)
        for liking in (self.sites[site], self.weather.get(weather)):
            if liking and (tastes := liking.tastes):
                for product in appeal:
                    appeal[product] *= tastes.get(product, 1) * tastes.get(rules.products[product].category, 1)
        return appeal

    def sensitivity(self, site: str, product: str) -> float:
        crowd = self.sites[site]
        if product not in crowd.sensitivities:
            return crowd.price_sensitivity
        return min(MOST_SENSITIVE, crowd.price_sensitivity * crowd.sensitivities[product])

    def price_effect(self, site: str, product: str, relative_price: float) -> float:
        """What a price, as a multiple of the usual one, does to the odds of a sale."""
        if relative_price > self.highest_price:
            return 0.0
        return math.exp(self.sensitivity(site, product) * (1 - relative_price))

    def standing(self, reputation: float, choice: float, slots: int) -> float:
        """An outlet's attractiveness, given how many products worth buying it holds."""
        return reputation * (choice / (slots or 1)) ** self.variety

    def shares(
        self, rules: Rules, site: str, appeal: Mapping[str, float], shelves: Sequence[OutletPrices]
    ) -> list[dict[str, float]]:
        """The share of customers who buy each product at each outlet, with full slots and perfect reputations."""
        weights: list[dict[str, float]] = []
        nests: defaultdict[str, float] = defaultdict(float)
        for slots, prices in shelves:
            effects = {
                name: self.price_effect(site, name, price / rules.products[name].usual_price)
                for name, price in prices.items()
                if appeal.get(name)
            }
            standing = self.standing(1, sum([min(1, effect) for effect in effects.values()]), slots)
            weights.append(
                {name: (standing * effect) ** (1 / self.loyalty) for name, effect in effects.items() if effect}
            )
            for name, weight in weights[-1].items():
                nests[name] += weight
        odds = {name: appeal[name] * total**self.loyalty for name, total in nests.items()}
        everyone = 1 + sum(odds.values())
        return [
            {name: odds[name] / everyone * weight / nests[name] for name, weight in each.items()} for each in weights
        ]

    def footfall(self, market: Market, site: str) -> tuple[int, Random]:
        """Today's number of customers, and the random stream that decides what each of them does."""
        luck = market.chance.stream("customers", site, market.clock.day)
        expected = self.expected_customers(site, market.clock.date, market.weather)
        return round(expected * max(0, luck.gauss(1, self.noise))), luck

    def sell(self, market: Market) -> None:
        for site, all_outlets in market.outlets_at.items():
            outlets = [outlet for outlet in all_outlets if outlet.firm.active]
            customers, luck = self.footfall(market, site)
            market.emit(Visited(site, customers))
            market.visitors[site] = customers
            if not outlets:
                continue
            shelves = _SiteDay(self, market, site, outlets)
            shelves.serve(customers, luck.random)
            for outlet in outlets:
                outlet.book_sales(shelves.sold)


class _SiteDay:
    """What is on offer at one site during one day. When a slot sells out, later customers choose from the rest."""

    def __init__(self, demand: Logit, market: Market, site: str, outlets: list[Outlet]) -> None:
        self.sold: defaultdict[Slot, int] = defaultdict(int)
        self._taken: defaultdict[Pile, int] = defaultdict(int)
        self._loyalty = demand.loyalty
        appeal = demand.appeal_at(market.rules, site, market.weather)
        self._appeal = list(appeal.values())
        self._weights: list[dict[Slot, float]] = [{} for _ in appeal]
        weights_of = dict(zip(appeal, self._weights, strict=True))
        for outlet in outlets:
            offers: list[tuple[str, Slot, float]] = []
            choice = 0.0
            for slot in outlet.on_sale():
                if slot.product and slot.price is not None and appeal.get(slot.product):
                    usual = market.rules.products[slot.product].usual_price
                    if effect := demand.price_effect(site, slot.product, slot.price / 100 / usual):
                        offers.append((slot.product, slot, effect))
                        # An expensive product, or a last unit, adds to variety only as far as people could buy it.
                        choice += min(1, effect) * min(1, slot.pile.units / 3)
            standing = demand.standing(outlet.firm.reputation, choice, len(outlet.slots))
            for product, slot, effect in offers:
                weights_of[product][slot] = (standing * effect) ** (1 / demand.loyalty)
        self._nests = [self._nest(index) for index in range(len(appeal))]

    def serve(self, customers: int, draw: Callable[[], float]) -> None:
        sold, taken, nests = self.sold, self._taken, self._nests
        chance_of_sale, odds = self._odds()
        for _ in range(customers if chance_of_sale else 0):
            # Three draws each, used or not, so that a customer is the same person in every run on this seed.
            whether, what, where = draw(), draw(), draw()
            if whether >= chance_of_sale:
                continue
            index = bisect(odds, what * odds[-1])
            _, slots, weights = nests[index]
            slot = slots[bisect(weights, where * weights[-1])]
            sold[slot] += 1
            taken[pile := slot.pile] += 1
            if taken[pile] == pile.units:
                # A firm's shops all sell from its one store, so they sell out together.
                self._weights[index] = {each: w for each, w in self._weights[index].items() if each.pile is not pile}
                nests[index] = self._nest(index)
                chance_of_sale, odds = self._odds()

    def _nest(self, index: int) -> tuple[float, list[Slot], list[float]]:
        """A product's odds, the slots that have it, and the running total of their weights."""
        weights = self._weights[index]
        if not weights:
            return 0.0, [], []
        odds = self._appeal[index] * sum(weights.values()) ** self._loyalty
        return odds, list(weights), list(accumulate(weights.values()))

    def _odds(self) -> tuple[float, list[float]]:
        """The chance that a customer buys, and the running total of the products' odds."""
        odds = list(accumulate([odds for odds, _, _ in self._nests])) or [0.0]
        return odds[-1] / (1 + odds[-1]), odds
