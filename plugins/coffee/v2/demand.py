"""The demand of CoffeeBench v2, and its draws of the weather and the supply shock."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from ....market.config.schema import MAX_DAYS, DaySpan, Factor, Name, Numeric, SomeDays, Units
from ....market.config.shocks import ShockRules
from ....market.demand.base import ByWeekday
from ....market.goods.outlets import Slot
from ....plugins import Rules, Section
from ..demand import CoffeeDemand, Draws, ShopOffer

if TYPE_CHECKING:
    from ....plugins import Market

SUPPLY_SHOCK = "supply"
WEATHER_KEY = "demand.weather_factor"
REDRAWS = 50


class Weather(Section):
    events: Annotated[int, Field(ge=0, le=MAX_DAYS // 10), Numeric] = 0
    """One that finds no free days is left out."""
    first_day: DaySpan = (1, 1)
    """The range from which each event's first day is drawn."""
    lengths: Annotated[list[SomeDays], Field(min_length=1, max_length=30)] = [2, 3]
    kinds: Annotated[dict[Name, Factor], Field(min_length=1)] = {"heatwave": 0.8, "cold_snap": 1.25}
    """What each multiplies demand by."""
    forecast_days: Annotated[int, Field(ge=0, le=30), Numeric] = 3
    """How far beyond today the forecast goes."""


class Streaks:
    def __init__(self, market: Market) -> None:
        self.nights: Counter[Slot] = Counter()
        """How many nights running a shelf has been left with stock, at a price that regulars pay."""


class CoffeeV2Demand(CoffeeDemand):
    read_once = (*CoffeeDemand.read_once, "weather")
    weekdays: ByWeekday = [1.0] * 7
    growth: Factor = 0
    """The share by which demand rises from the first day to the last."""
    streak_gain: Factor = 0
    """What each night of a streak adds to a shop's floor."""
    streak_most: Units = 0
    weather: Weather = Weather()
    weather_factor: Factor = 1.0
    """Today's. Each weather event is a shock that scales it."""

    def drawn_shocks(self, rules: Rules, seed: int) -> dict[str, ShockRules]:
        """From CoffeeBench's own streams, so that a seed gives the same days as there."""
        shocks: dict[str, ShockRules] = {}
        if supply := rules.shocks.get(SUPPLY_SHOCK):
            day = random.Random(f"coffeebench-supply-shock-{seed}").randint(*supply.day)
            shocks[SUPPLY_SHOCK] = supply.model_copy(update={"day": (day, day)})
        weather, luck, taken = self.weather, random.Random(f"coffeebench-weather-{seed}"), set[int]()
        for _ in range(weather.events):
            for _ in range(REDRAWS):
                day, days = luck.randint(*weather.first_day), luck.choice(weather.lengths)
                if taken.isdisjoint(padded := range(day - 1, day + days + 1)):
                    taken.update(padded)
                    kind, factor = luck.choice(list(weather.kinds.items()))
                    shocks[f"{kind}:{day}"] = ShockRules(day=(day, day), days=days, scale={WEATHER_KEY: factor})
                    break
        return shocks

    def factor_on(self, rules: Rules, day: int) -> float:
        festival = self.festival_factor_on(day)
        trend = 1 + self.growth * (day - 1) / max(1, rules.days - 1)
        return festival * self.weekdays[rules.clock.date_of(day).weekday()] * trend * self.weather_factor

    def split(
        self, product: str, factor: float, noise: float, shelves: Sequence[ShopOffer], streaks: Sequence[int]
    ) -> list[int]:
        """The units that each shelf sells. What one shop cannot serve goes to the others."""
        demand = self.products[product]
        top = demand.reservation_price

        def pool_at(price: float) -> float:
            return min(factor * demand.ceiling, max(0, factor * demand.base + noise) * (1 - price / top))

        active = {i: each for i, each in enumerate(shelves) if each.stock and 0 < each.price <= top}
        floors = {i: round(demand.floor + min(self.streak_most, self.streak_gain * streaks[i])) for i in active}
        weights = {i: each.loyalty * (1 - each.price / top) for i, each in active.items() if each.price < top}
        # Never more than it would sell alone, so that a cheap decoy next door cannot help an expensive shop.
        most = {i: min(max(0, active[i].stock - floors[i]), pool_at(active[i].price)) for i in weights}
        total, parts = sum(weights.values()), dict.fromkeys(active, 0.0)
        left = pool_at(sum(weights[i] * active[i].price for i in weights) / total) if weights else 0
        for i in sorted(weights, key=lambda i: most[i] / weights[i]):
            parts[i] = min(most[i], left * weights[i] / sum(weights.values()))
            left -= parts[i]
            del weights[i]
        return [min(each.stock, round(parts[i]) + floors[i]) if i in active else 0 for i, each in enumerate(shelves)]

    def _units_sold(self, market: Market, product: str, slots: list[Slot], shelves: list[ShopOffer]) -> list[int]:
        day, nights = market.clock.day, market.state(Streaks).nights
        factor, noise = self.factor_on(market.rules, day), market.state(Draws).noise_on(day, product)
        sold = self.split(product, factor, noise, shelves, [nights[slot] for slot in slots])
        for slot, shelf, units in zip(slots, shelves, sold, strict=True):
            goes_on = 0 < shelf.price <= self.products[product].reservation_price and units < shelf.stock
            nights[slot] = nights[slot] + 1 if goes_on else 0
        return sold
