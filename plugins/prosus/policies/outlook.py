"""The oracle's arithmetic: what to sell where, at what price, and how much of it will go.

The scarce thing is the working day, which allows about ten loads. So each load has a shadow cost, and prices are
raised until the demand that is left can just be carried to the machines.
"""

import datetime
from collections.abc import Iterator
from dataclasses import dataclass, field

from ....market.config.rules import Rules, SlotRules
from ..demand import ProsusDemand
from ..settings import ProsusRules
from ..wholesale import quote

LOADS_A_DAY = 10.3
WINDOW_DAYS = 21
TYPICAL_MARKETING = 1.28
PATIENCE = 0.5
"""What a sale is worth for each day that it lies ahead, since a later load could have served it too."""
MANY = 1000


@dataclass(slots=True)
class Spot:
    """A slot as the oracle believes it to be."""

    id: str
    count: float = 0
    price: float | None = None
    foreign: bool = False
    """It holds another product than the plan's."""


@dataclass(slots=True, eq=False)
class Line:
    """One product in one machine."""

    machine: str
    site: str
    product: str
    capacity: int
    cost: float
    usual_price: float
    choke: float
    """The price at which nobody buys."""
    variety: float = 1
    spots: list[Spot] = field(default_factory=list)
    price: float = 0
    crowd: list[float] = field(default_factory=list)
    """Its sales at the usual price, for each day of the run."""

    @property
    def stock(self) -> float:
        return sum([spot.count for spot in self.spots])

    @property
    def emptiest(self) -> Spot:
        return min(self.spots, key=lambda spot: spot.count)


class Outlook:
    def __init__(self, rules: Rules, demand: ProsusDemand, firm: str) -> None:
        self._rules, self._demand = rules, demand
        self.suppliers = [
            id
            for id in rules.settings(ProsusRules).suppliers
            if not (rules.firms[id].fold_chance or rules.firms[id].shipping.short_chance)
        ]
        offers = [
            (quote(rules, id, each, MANY, MANY), id, each) for id in self.suppliers for each in rules.firms[id].sells
        ]
        self.cheapest = {product: (price, id) for price, id, product in sorted(offers, reverse=True)}
        """Each product's lowest price without a discount, and who gives it."""
        self.load_cost = 0.0
        self.lines: list[Line] = []
        for machine, outlet in rules.firms[firm].outlets.items():
            ids = (rules.settings(ProsusRules).slot_id(machine, index).upper() for index in range(MANY))
            self.lines += self._lay_out(machine, outlet.site, outlet.slots, ids)
        self._last_day = 0

    def look_until(self, last_day: int) -> None:
        """A fork can change the run's length."""
        if last_day != self._last_day:
            self._last_day = last_day
            for line in self.lines:
                line.crowd = [0, *self._crowds(line)]

    def share(self, line: Line, price: float) -> float:
        """Of its sales at the usual price."""
        return max(0, line.choke - price) / (line.choke - line.usual_price)

    def sales(self, line: Line, first: int, days: int) -> float:
        return sum(line.crowd[first : first + days]) * self.share(line, line.price)

    def set_weather(self, day: int, weather: str) -> None:
        calendar = self._calendar(day)
        for line in self.lines:
            appetite = self._demand.appetite(self._rules, line.site, line.product, weather)
            line.crowd[day] = appetite * calendar * line.variety * TYPICAL_MARKETING

    def set_prices(self, day: int) -> None:
        days = min(WINDOW_DAYS, self._last_day - day + 1)
        ending = days < WINDOW_DAYS
        needs = [(line, sum(line.crowd[day : day + days]), line.stock * ending) for line in self.lines]
        low, high = 0.0, 64.0
        for _ in range(8):
            self.load_cost = (low + high) / 2
            loads = 0.0
            for line, crowd, stock in needs:
                line.price = round((line.choke + line.cost + self.load_cost / line.capacity) / 2, 2)
                loads += max(0, crowd * self.share(line, line.price) - stock) / line.capacity
            low, high = (self.load_cost, high) if loads > LOADS_A_DAY * days else (low, self.load_cost)

    def gain(self, line: Line, units: float, day: int) -> float:
        """What so many more units in the machine are worth."""
        held, share, worth, weight = line.stock, self.share(line, line.price), 0.0, 1.0
        for crowd in line.crowd[day : day + 10]:
            wanted = crowd * share
            sold = min(units, max(0, wanted - held))
            held, units = max(0, held - wanted), units - sold
            worth += weight * sold
            if not units:
                break
            weight *= PATIENCE
        return worth * (line.price - line.cost)

    def variety_gain(self, line: Line, day: int) -> float:
        """What a product that has run out would add to the rest of its machine tonight."""
        if line.stock >= 1:
            return 0
        others = [each for each in self.lines if each.machine == line.machine and each.stock >= 1]
        factor = self._demand.variety.factor
        rise = (factor(len(others) + 1) - factor(len(others))) / line.variety
        return rise * sum(min(each.stock, self.sales(each, day, 1)) * self.margin(each) for each in others)

    def margin(self, line: Line) -> float:
        return line.price - line.cost - self.load_cost / line.capacity

    def _lay_out(self, machine: str, site: str, groups: list[SlotRules], ids: Iterator[str]) -> list[Line]:
        """The most profitable products, as many as variety rewards, with slots in proportion to their sales."""
        fitting = [
            (index, self._line(machine, site, id, group.capacity))
            for index, group in enumerate(groups)
            for id, product in self._rules.products.items()
            if id in self.cheapest and not product.shelf_life
            if group.size in ("", product.size) and product.category in (group.categories or [product.category])
        ]
        chosen = sorted(fitting, key=lambda each: -self._volume(each[1]) * (each[1].price - each[1].cost))
        chosen = chosen[: self._demand.variety.best]
        for index, group in enumerate(groups):
            lines = [line for at, line in chosen if at == index]
            for id in [next(ids) for _ in range(group.count)]:
                if lines:
                    max(lines, key=lambda line: self._volume(line) / (len(line.spots) + 1e-3)).spots.append(Spot(id))
        placed = [line for _, line in chosen if line.spots]
        for line in placed:
            line.variety = self._demand.variety.factor(len(placed))
        return placed

    def _line(self, machine: str, site: str, product: str, capacity: int) -> Line:
        slope = -self._demand.products[product].elasticity * self._demand.sites[site].sensitivity
        usual, cost = self._rules.products[product].usual_price, self.cheapest[product][0]
        choke = usual * (1 + 1 / slope)
        return Line(machine, site, product, capacity, cost, usual, choke, price=(choke + cost) / 2)

    def _volume(self, line: Line) -> float:
        return self._demand.appetite(self._rules, line.site, line.product, "") * self.share(line, line.price)

    def _crowds(self, line: Line) -> Iterator[float]:
        odds = self._rules.weather
        appetite = {kind: self._demand.appetite(self._rules, line.site, line.product, kind) for kind in odds}
        by_month = [sum(odds[kind][month] * appetite[kind] for kind in odds) for month in range(12)]
        for day in range(1, self._last_day + 1):
            yield by_month[self.date(day).month - 1] * self._calendar(day) * line.variety * TYPICAL_MARKETING

    def date(self, day: int) -> datetime.date:
        return self._rules.clock.start + datetime.timedelta(days=day - 1)

    def _calendar(self, day: int) -> float:
        weekday, month, holiday = self._demand.calendar(self.date(day))
        return weekday * month * holiday
