"""The most profitable prices for an outlet on a day, under the true logit demand and its rivals' prices."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...market.config.changes import rules_on
from ...market.config.rules import Rules
from ...market.demand.logit import Logit
from ...market.events import DayClosed, SalesRow, Shocked, Sold, WeatherSet
from ..findings.history import History
from ..records.outlets import Size, sales_with_sizes
from ..records.sales import sells_to_order

type Array = NDArray[np.float64]

_SEARCH = (np.geomspace(0.3, 3.3, 17), np.geomspace(0.86, 1.16, 9), np.geomspace(0.96, 1.04, 9))
"""In each round every price in turn is tried at these multiples of itself."""
_MANY_SALES = 1e9


class Shelf(NamedTuple):
    """One outlet's pricing problem on one day. Each list has an item for each of its products. Money is in cents."""

    products: list[str]
    prices: list[float]
    costs: list[float]
    usual_prices: list[float]
    sensitivities: list[float]
    appeals: list[float]
    rival_weights: list[float]
    capacities: list[float]
    other_odds: float
    """Of buying a product that only its rivals had."""
    customers: float
    standing_per_choice: float
    loyalty: float
    variety: float
    highest_price: float


_BY_PRODUCT = ("prices", "costs", "usual_prices", "sensitivities", "appeals", "rival_weights", "capacities")


class Shelves:
    """The pricing problems that one firm faced."""

    def __init__(self, history: History, rules: Rules) -> None:
        run, self._rules, self._seed = history.run, rules, history.run.plan["seed"]
        self._to_order = sells_to_order(run)
        self._weather = {event.day: event.weather for event in run.events(WeatherSet)}
        self._reputations = {(close.firm, close.day + 1): close.reputation for close in run.events(DayClosed)}
        self._changed_on = {event.day for event in run.events(Shocked) if event.status != "announced"}
        self._rules_since: dict[int, Rules] = {0: rules}
        self._at: defaultdict[tuple[int, str], list[tuple[Sold, Size]]] = defaultdict(list)
        for sold, size in sales_with_sizes(run):
            self._at[sold.day, sold.site].append((sold, size))
        units, cents = Counter[str](), Counter[str]()
        for row in (row for sold in history.own(Sold) for row in sold.rows):
            units[row.product] += row.units
            cents[row.product] += row.cost
        self.costs = {id: cents[id] / units[id] if units[id] else 100 * p.value for id, p in rules.products.items()}
        """The mean cost of the units that it sold."""

    def rules_on(self, day: int) -> Rules:
        since = max((each for each in self._changed_on if each <= day), default=0)
        if since not in self._rules_since:
            self._rules_since[since] = rules_on(self._rules, self._seed, since)
        return self._rules_since[since]

    def shelf(self, own: Sold, rules: Rules, costs: Mapping[str, float]) -> Shelf:
        demand, site, weather = rules.settings(Logit), own.site, self._weather.get(own.day, "")
        appeal, rivals = demand.appeal_at(rules, site, weather), defaultdict[str, float](float)
        size = next(size for sold, size in self._at[own.day, site] if sold is own)
        for sold, (slots, _) in [each for each in self._at[own.day, site] if each[0] is not own]:
            effects = {
                name: demand.price_effect(site, name, price / 100 / rules.products[name].usual_price)
                for name, price, *_ in self._on_sale(sold, appeal)
            }
            standing = demand.standing(self._reputation(sold), sum(min(1, each) for each in effects.values()), slots)
            for name, effect in effects.items():
                rivals[name] += (standing * effect) ** (1 / demand.loyalty)
        rows = self._on_sale(own, appeal)
        names = [row.product for row in rows]
        return Shelf(
            products=names,
            prices=[row.price for row in rows],
            costs=[costs[name] for name in names],
            usual_prices=[100 * rules.products[name].usual_price for name in names],
            sensitivities=[demand.sensitivity(site, name) for name in names],
            appeals=[appeal[name] for name in names],
            rival_weights=[rivals[name] for name in names],
            capacities=[min(_MANY_SALES, max(size.capacity, row.units + row.left)) for row in rows],
            other_odds=sum(appeal[name] * each**demand.loyalty for name, each in rivals.items() if name not in names),
            customers=demand.expected_customers(site, rules.clock.date_of(own.day), weather),
            standing_per_choice=demand.standing(self._reputation(own), 1, size.slots),
            loyalty=demand.loyalty,
            variety=demand.variety,
            highest_price=demand.highest_price,
        )

    def _on_sale(self, sold: Sold, appeal: Mapping[str, float]) -> list[SalesRow]:
        return [row for row in sold.rows if appeal.get(row.product) and (self._to_order or row.units + row.left)]

    def _reputation(self, sold: Sold) -> float:
        return self._reputations.get((sold.firm, sold.day), 1)


class Margins:
    """`Logit.shares` for many shelves and trial prices at once. The axes are product, trial and shelf."""

    def __init__(self, shelves: Sequence[Shelf]) -> None:
        width = max(len(shelf.products) for shelf in shelves)

        def padded(name: str, filler: float) -> Array:
            rows = [getattr(shelf, name) + [filler] * (width - len(shelf.products)) for shelf in shelves]
            return np.ascontiguousarray(np.array(rows, dtype=float).T[:, None])

        self._of = {name: padded(name, 0 if name == "appeals" else 1) for name in _BY_PRODUCT}
        self._of |= {name: np.array([getattr(shelf, name) for shelf in shelves]) for name in Shelf._fields[-6:]}
        self.asked = self._of["prices"]

    def at(self, prices: Array) -> Array:
        """The expected gross margin of each trial on each shelf."""
        of, relative = self._of, prices / self._of["usual_prices"]
        sells = (of["appeals"] > 0) & (relative <= of["highest_price"])
        utility = of["sensitivities"] * (1 - relative)
        choice = (np.exp(np.minimum(0, utility)) * sells).sum(axis=0)
        standing = of["standing_per_choice"] * choice ** of["variety"]
        weight = standing ** (1 / of["loyalty"]) * np.exp(utility / of["loyalty"]) * sells
        nest = np.maximum(weight + of["rival_weights"], 1e-300)
        odds = of["appeals"] * nest ** of["loyalty"]
        wanted = of["customers"] * odds / (1 + of["other_odds"] + odds.sum(axis=0)) * (weight / nest)
        return (np.minimum(wanted, of["capacities"]) * (prices - of["costs"])).sum(axis=0)

    def best_prices(self) -> Array:
        """By coordinate ascent from the usual prices. A shelf keeps its own prices if the search finds none better."""
        best, highest = self._of["usual_prices"].copy(), self._of["usual_prices"] * self._of["highest_price"]
        shelves = np.arange(best.shape[2])
        for factors in _SEARCH:
            for product in range(len(best)):
                trials = np.repeat(best, len(factors), axis=1)
                trials[product] = np.minimum(trials[product] * factors[:, None], highest[product] * (1 - 1e-12))
                best[product, 0] = trials[product, self.at(trials).argmax(axis=0), shelves]
        return np.where(self.at(best) >= self.at(self.asked), best, self.asked)
