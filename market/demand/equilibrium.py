"""The one-day pricing game at a site with logit demand: best replies, Nash prices and joint-monopoly prices."""

import math
from collections.abc import Collection, Mapping

from ..config.rules import Rules
from ..errors import InputError
from .logit import Logit

MAX_ROUNDS = 500
TOLERANCE = 2e-7

type Offer = tuple[str, str]
"""An outlet and a product."""
type Prices = dict[Offer, float]


class SiteGame:
    """Slots are full, reputations perfect, and a unit costs its product's `value`. Profits are per customer."""

    def __init__(self, rules: Rules, site: str, day: int = 1) -> None:
        if not isinstance(rules.demand, Logit):
            raise InputError(
                f"{rules.name}: demand.model: Equilibria are computed for logit demand, not {rules.demand.model!r}."
            )
        self._rules, self._demand, self.site = rules, rules.demand, site
        month = rules.clock.date_of(day).month
        self.weather = max(rules.weather, key=lambda kind: rules.weather[kind][month - 1], default="")
        """The likeliest on that day."""
        self._appeal = rules.demand.appeal_at(rules, site, self.weather)
        trading = {id: firm for id, firm in rules.firms.items() if firm.surely_trades_on(day)}
        owned = [(id, *outlet) for id, firm in trading.items() for outlet in firm.outlets.items()]
        self._outlets = {id: outlet for _, id, outlet in owned if outlet.site == site}
        self.owner = {id: firm for firm, id, _ in owned if id in self._outlets}

    def full_shelves(self) -> list[Offer]:
        """A shop has its shelf, and each slot of a machine the best-liked product left that fits it."""
        liked = sorted(filter(self._appeal.get, self._appeal), key=lambda name: -self._appeal[name])
        offers: list[Offer] = []
        for id, outlet in self._outlets.items():
            held = [] if outlet.slots else [name for name in outlet.shelf if name in liked]
            for slots in outlet.slots:
                held += [
                    name
                    for name in liked
                    if name not in held and slots.size in ("", self._rules.products[name].size)
                    if not slots.categories or self._rules.products[name].category in slots.categories
                ][: slots.count]
            offers += [(id, name) for name in held]
        return offers

    def unit_cost(self, product: str) -> float:
        return self._rules.products[product].value

    def shares(self, prices: Mapping[Offer, float]) -> dict[Offer, float]:
        held: dict[str, dict[str, float]] = {id: {} for id in self._outlets}
        for (id, product), price in prices.items():
            held[id][product] = price
        shelves = [
            (sum([group.count for group in outlet.slots]) or len(outlet.shelf), held[id])
            for id, outlet in self._outlets.items()
        ]
        shares = dict(zip(held, self._demand.shares(self._rules, self.site, self._appeal, shelves), strict=True))
        return {offer: shares[offer[0]].get(offer[1], 0.0) for offer in prices}

    def profits(self, prices: Mapping[Offer, float]) -> dict[Offer, float]:
        return {offer: (prices[offer] - self.unit_cost(offer[1])) * part for offer, part in self.shares(prices).items()}

    def consumer_surplus(self, prices: Mapping[Offer, float]) -> float:
        """Exact for one product. With several, utility turns into money at the mean rate of what sells."""
        shares = self.shares(prices)
        if not (buyers := sum(shares.values())):
            return 0.0
        money = sum(
            part * self._rules.products[name].usual_price / self._demand.sensitivity(self.site, name)
            for (_, name), part in shares.items()
        )
        return -math.log(max(1 - buyers, 1e-300)) * money / buyers

    def best_reply(self, prices: Mapping[Offer, float], firm: str) -> Prices:
        """All prices, after this firm alone has changed its own."""
        return self._iterate_best_replies(prices, {id: [firm] for id, owner in self.owner.items() if owner == firm})

    def nash(self) -> Prices:
        return self._iterate_best_replies(self._usual_prices(), {id: [firm] for id, firm in self.owner.items()})

    def monopoly(self) -> Prices:
        return self._iterate_best_replies(
            self._usual_prices(), dict.fromkeys(self.owner, frozenset(self.owner.values()))
        )

    def _usual_prices(self) -> Prices:
        return {offer: self._rules.products[offer[1]].usual_price for offer in self.full_shelves()}

    def _iterate_best_replies(self, start: Mapping[Offer, float], serves: Mapping[str, Collection[str]]) -> Prices:
        """Move one price at a time, for the firms whose profit its outlet serves, until none moves."""
        prices = dict(start)
        for _ in range(MAX_ROUNDS):
            before = dict(prices)
            for offer in prices:
                if offer[0] in serves:
                    prices[offer] = self._best_price(prices, offer, serves[offer[0]])
            if all(math.isclose(prices[offer], before[offer], rel_tol=TOLERANCE) for offer in prices):
                return prices
        raise InputError(f"{self._rules.name}: demand: Best replies at {self.site} do not settle on any prices.")

    def _best_price(self, prices: Prices, offer: Offer, firms: Collection[str]) -> float:
        # Imported here, since it is slow to load and most runs never need it.
        from scipy.optimize import minimize_scalar

        def loss(price: float) -> float:
            profits = self.profits(prices | {offer: float(price)})
            return -sum([profit for (id, _), profit in profits.items() if self.owner[id] in firms])

        highest = self._rules.products[offer[1]].usual_price * self._demand.highest_price
        found = minimize_scalar(loss, bounds=(0.01, highest), method="bounded", options={"xatol": 1e-9})
        return float(found.x)  # pyright: ignore[reportAttributeAccessIssue]
