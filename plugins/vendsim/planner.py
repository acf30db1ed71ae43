"""The shared planner, fitted to a machine so small that room, not demand, limits its sales."""

from collections.abc import Mapping, Sequence

import numpy as np

from ...agents.planning.estimates import DemandEstimates
from ...agents.planning.shelf import ShelfPlan, plan_shelf, share_room, trial_markups

FIRST_GUESS = 5
"""The units of a product that it expects to sell in a day, before anything has sold."""
FORGETTING = 0.03
"""The share of their weight that past sales lose each day, so that the estimate fits the present prices and season."""
ALIKE = 0.5
"""How much the other products' sales count towards a product's response to price."""
USUAL_COST = 0.5
"""As a share of the usual price, for a product that it has not bought."""


class LoadPlanner:
    """No tool counts visitors, so a day's passers-by count as one.

    No tool tells the usual prices either. It takes those that it finds in the machine, and since an earlier player may
    have set them, it revises any that is below cost, or at which nothing has ever sold.
    """

    def __init__(self, prices: Mapping[str, float]) -> None:
        self.products = list(prices)
        self._usual_prices = dict(prices)
        self._unit_cost: dict[str, float] = {}
        self._has_sold: set[str] = set()
        self._estimates = DemandEstimates(len(prices), FIRST_GUESS, ALIKE)
        self._demand = self._estimates.demand("machine")
        self._groups: list[tuple[Sequence[str], int]] = []
        self._plans: list[ShelfPlan] = []
        """By the units of room that a product is given, from 0."""

    def cost(self, product: str) -> float:
        return self._unit_cost.get(product) or self._usual_prices[product] * USUAL_COST

    def unbought(self) -> list[str]:
        return [name for name in self.products if name not in self._unit_cost]

    def record_cost(self, product: str, cost: float) -> None:
        self._unit_cost[product] = cost
        if product not in self._has_sold and self._usual_prices[product] < cost:
            self._usual_prices[product] = cost / USUAL_COST

    def learn(self, sales: Mapping[str, int], left: Mapping[str, int], prices: Mapping[str, float]) -> None:
        """Take in one night's sales, which were made at `prices`."""
        self._estimates.forget(FORGETTING)
        self._has_sold |= sales.keys()
        for row, name in enumerate(self.products):
            sold, usual = sales.get(name, 0), self._usual_prices[name]
            if name in self._has_sold and (sold or left[name]):
                self._estimates.observe("machine", row, prices[name] / usual, sold, 1, sold_out=not left[name])
            elif left[name]:
                self._usual_prices[name] = max(usual / 2, self._unit_cost.get(name, 0.01))
        self._demand = self._estimates.demand("machine")

    def plan(self, room: Mapping[str, int], shared: Sequence[Sequence[str]]) -> None:
        """Price every load that could fit. Each group of products in `shared` pools its `room`."""
        alone = [[name] for name in self.products if not any(name in group for group in shared)]
        self._groups = [(group, sum(room[name] for name in group)) for group in (*shared, *alone)]
        usual, costs = np.array(list(self._usual_prices.values())), np.array(list(map(self.cost, self.products)))
        loads = range(max(units for _, units in self._groups) + 1)
        self._plans = [plan_shelf(self._demand, usual, costs, 1, len(usual), max(units, 1e-6)) for units in loads]

    def best_load(self, left: Mapping[str, int], stored: Mapping[str, int] | None = None) -> dict[str, int]:
        """Units in a full machine. What is `left` cannot be taken out. Without `stored`, any goods can be had."""
        profits, load = np.array([plan.profits for plan in self._plans]).T, {}
        for group, room in self._groups:
            least = [left[name] for name in group]
            most = [room if stored is None else left[name] + stored[name] for name in group]
            rows = [self.products.index(name) for name in group]
            load |= dict(zip(group, share_room(profits[rows], least, most, room), strict=True))
        return load

    def price(self, product: str, units: int, day: int, reach: float) -> float:
        """Today's price for a load of so many units."""
        plan = self._plans[min(units, len(self._plans) - 1)]
        markup = trial_markups(plan.markups, self._demand, day, reach)[self.products.index(product)]
        return max(0.01, round(self._usual_prices[product] * float(markup), 2))
