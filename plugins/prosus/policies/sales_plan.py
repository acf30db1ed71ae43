"""The oracle's sales plan: what to sell where, at what price, and the expected demand.

Working time is the binding constraint: a day allows about ten restocks. So a restock has a shadow price, which is found
by bisection, and shelf prices rise with it until the remaining demand can just be supplied.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from math import prod

from ....market.config.firms import SlotRules
from ....plugins import Rules
from ..demand import ProsusDemand
from ..settings import ProsusRules
from ..wholesale import quote

RESTOCKS_PER_DAY = 10.3
WINDOW_DAYS = 21
MARKETING_LIFT = 1.28
DISCOUNT_FACTOR = 0.5
"""The discount factor for each day that a sale lies ahead, since a later restock could also have served it."""
MANY = 1000


@dataclass(slots=True)
class SlotEstimate:
    """A slot as the oracle believes it to be."""

    id: str
    count: float = 0
    price: float | None = None
    wrong_product: bool = False
    """Whether it holds a different product from the planned one."""


@dataclass(slots=True, eq=False)
class Placement:
    """One product in one machine."""

    machine: str
    site: str
    product: str
    capacity: int
    cost: float
    usual_price: float
    choke_price: float
    """The price at which nobody buys."""
    variety: float = 1
    slots: list[SlotEstimate] = field(default_factory=list)
    price: float = 0
    demand: list[float] = field(default_factory=list)
    """Expected demand at the usual price, by day."""

    @property
    def stock(self) -> float:
        return sum([slot.count for slot in self.slots])

    @property
    def emptiest(self) -> SlotEstimate:
        return min(self.slots, key=lambda slot: slot.count)

    def demand_factor(self, price: float) -> float:
        """Demand at this price, as a multiple of demand at the usual price. The demand curve is linear."""
        return max(0, self.choke_price - price) / (self.choke_price - self.usual_price)

    def sales(self, first: int, days: int) -> float:
        return sum(self.demand[first : first + days]) * self.demand_factor(self.price)

    def gain(self, units: float, day: int) -> float:
        """The discounted profit from putting this many more units in the machine."""
        held, factor, discounted_sales, weight = self.stock, self.demand_factor(self.price), 0.0, 1.0
        for demand in self.demand[day : day + 10]:
            wanted = demand * factor
            sold = min(units, max(0, wanted - held))
            held, units = max(0, held - wanted), units - sold
            discounted_sales += weight * sold
            if not units:
                break
            weight *= DISCOUNT_FACTOR
        return discounted_sales * (self.price - self.cost)


class SalesPlan:
    def __init__(self, rules: Rules, demand: ProsusDemand, firm: str) -> None:
        self._rules, self._demand = rules, demand
        self.suppliers = [
            id
            for id in rules.settings(ProsusRules).suppliers
            if not (rules.firms[id].fold_chance or rules.firms[id].shipping.short_chance)
        ]
        sold_by = [(id, product) for id in self.suppliers for product in rules.firms[id].sells]
        offers = [(quote(rules, id, product, MANY, MANY), id, product) for id, product in sold_by]
        self.cheapest = {product: (price, id) for price, id, product in sorted(offers, reverse=True)}
        """Each product's lowest price without a discount, and who gives it."""
        self.restock_cost = 0.0
        self.placements: list[Placement] = []
        for machine, outlet in rules.firms[firm].outlets.items():
            ids = (rules.settings(ProsusRules).slot_id(machine, index).upper() for index in range(MANY))
            self.placements += self._assign_slots(machine, outlet.site, outlet.slots, ids)
        self._last_day = 0

    def forecast_until(self, last_day: int) -> None:
        """Forecast demand up to the last day, which a fork can change."""
        if last_day != self._last_day:
            self._last_day = last_day
            for placement in self.placements:
                placement.demand = [0, *self._forecast(placement)]

    def set_weather(self, day: int, weather: str) -> None:
        calendar = self._calendar_factor(day)
        for placement in self.placements:
            placement.demand[day] = self._appetite(placement, weather) * calendar * placement.variety * MARKETING_LIFT

    def set_prices(self, day: int) -> None:
        days = min(WINDOW_DAYS, self._last_day - day + 1)
        ending = days < WINDOW_DAYS
        needs = [(each, sum(each.demand[day : day + days]), each.stock * ending) for each in self.placements]
        low, high = 0.0, 64.0
        for _ in range(8):
            self.restock_cost = (low + high) / 2
            loads = 0.0
            for placement, demand, stock in needs:
                restocking = self.restock_cost / placement.capacity
                placement.price = round((placement.choke_price + placement.cost + restocking) / 2, 2)
                loads += max(0, demand * placement.demand_factor(placement.price) - stock) / placement.capacity
            low, high = (self.restock_cost, high) if loads > RESTOCKS_PER_DAY * days else (low, self.restock_cost)

    def variety_gain(self, placement: Placement, day: int) -> float:
        """What a product that has run out would add to the rest of its machine tonight."""
        if placement.stock >= 1:
            return 0
        others = [each for each in self.placements if each.machine == placement.machine and each.stock >= 1]
        factor = self._demand.variety.factor
        rise = (factor(len(others) + 1) - factor(len(others))) / placement.variety
        return rise * sum(min(each.stock, each.sales(day, 1)) * self.margin(each) for each in others)

    def margin(self, placement: Placement) -> float:
        return placement.price - placement.cost - self.restock_cost / placement.capacity

    def _assign_slots(self, machine: str, site: str, groups: list[SlotRules], ids: Iterator[str]) -> list[Placement]:
        """The most profitable products, as many as variety rewards, with slots in proportion to their sales."""
        fitting = [
            (index, self._placement(machine, site, id, group.capacity))
            for index, group in enumerate(groups)
            for id, product in self._rules.products.items()
            if id in self.cheapest and not product.shelf_life
            if group.size in ("", product.size) and product.category in (group.categories or [product.category])
        ]
        chosen = sorted(fitting, key=lambda each: -self._volume(each[1]) * (each[1].price - each[1].cost))
        chosen = chosen[: self._demand.variety.best]
        for index, group in enumerate(groups):
            placements = [placement for at, placement in chosen if at == index]
            for id in [next(ids) for _ in range(group.count)]:
                if placements:
                    busiest = max(placements, key=lambda each: self._volume(each) / (len(each.slots) + 1e-3))
                    busiest.slots.append(SlotEstimate(id))
        placed = [placement for _, placement in chosen if placement.slots]
        for placement in placed:
            placement.variety = self._demand.variety.factor(len(placed))
        return placed

    def _placement(self, machine: str, site: str, product: str, capacity: int) -> Placement:
        slope = -self._demand.products[product].elasticity * self._demand.sites[site].sensitivity
        usual, cost = self._rules.products[product].usual_price, self.cheapest[product][0]
        choke_price = usual * (1 + 1 / slope)
        return Placement(machine, site, product, capacity, cost, usual, choke_price, price=(choke_price + cost) / 2)

    def _volume(self, placement: Placement) -> float:
        return self._appetite(placement, "") * placement.demand_factor(placement.price)

    def _appetite(self, placement: Placement, weather: str) -> float:
        return self._demand.appetite(self._rules, placement.site, placement.product, weather)

    def _forecast(self, placement: Placement) -> Iterator[float]:
        odds = self._rules.weather
        appetite = {kind: self._appetite(placement, kind) for kind in odds}
        by_month = [sum(odds[kind][month] * appetite[kind] for kind in odds) for month in range(12)]
        for day in range(1, self._last_day + 1):
            month = self._rules.clock.date_of(day).month
            yield by_month[month - 1] * self._calendar_factor(day) * placement.variety * MARKETING_LIFT

    def _calendar_factor(self, day: int) -> float:
        return prod(self._demand.calendar(self._rules.clock.date_of(day)))
