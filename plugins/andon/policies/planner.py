"""The shared planner, fitted to one machine that has slots of two sizes and may stand beside rivals."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ....agents.planning.estimates import DemandEstimates
from ....agents.planning.shelf import MARKUPS, Array, plan_shelf, revised_range, trial_markups

type RivalPrices = Mapping[str, Sequence[float]]
"""For each product, its price in every rival's machine that has it."""

RECENT = 0.2
"""The weight of the latest day in its running average of visitors."""
ALIKE = 0.5
"""A product sells too little to show its own response to price, so the other products' sales count this much."""
OPTIMISM, PRICE_TRIALS = 1.0, 0.1
"""How far doubt raises a product's value, and moves its price."""
DEAREST = 1.15
"""Haggling lowers prices as the year goes on, so it plans on no cost above this many times its average one."""
USUAL_COST = 0.5
"""As a share of the usual price, until it has bought something."""


class MachinePlanner:
    """No tool counts visitors, so it infers them from all of a day's sales, and counts an ordinary day's as 1.

    The machines that have a product are taken to share its buyers equally. Those sales depend on rivals' prices too, so
    they teach it nothing about its own: it plans the usual price there, and leaves the rest to the `pricing` trait.
    """

    def __init__(self, products: Mapping[str, Any], first_guess: float) -> None:
        self._names = list(products)
        self._rows = {name: row for row, name in enumerate(products)}
        self._sizes = [product["size"] for product in products.values()]
        self._usual_prices = np.array([product["usual_price"] for product in products.values()])
        self._estimates = DemandEstimates(len(products), max(first_guess, 0.01), ALIKE)
        self._demand = self._estimates.demand("machine")
        self._visitors = 1.0
        self._values = np.zeros(len(products))
        self.prices: dict[str, float] = {name: product["usual_price"] for name, product in products.items()}
        self.rates: dict[str, float] = {}
        """Units a day at the best price."""

    def learn(self, sales: Iterable[Any], prices: Mapping[str, float | None], rivals: RivalPrices) -> None:
        """Take in one night's sales, which were made at `prices`."""
        seen = [
            (self._rows[name], 1 if name in rivals else price / self._usual_prices[self._rows[name]], sale)
            for sale in sales
            if (price := prices.get(name := sale["product"])) and (sale["sold"] or sale["left"])
        ]
        shares = 1 / self._sellers(rivals)
        # Unless the day's visitors are allowed for, a busy season would be credited to its prices.
        usual = self._demand.per_visitor
        expected = sum(shares[row] * float(np.interp(markup, MARKUPS, usual[row])) for row, markup, _ in seen)
        visitors = (sum(sale["sold"] for _, _, sale in seen) + self._visitors) / (expected + 1)
        self._visitors += RECENT * (visitors - self._visitors)
        for row, markup, sale in seen:
            self._estimates.observe("machine", row, markup, sale["sold"], visitors * shares[row], not sale["left"])
        self._demand = self._estimates.demand("machine")

    def plan(self, slots: Sequence[Any], unit_costs: Mapping[str, float], rivals: RivalPrices, turn: int) -> None:
        """Set `prices` and `rates`. From one `turn` to the next, prices are tried on the other side of the best."""
        paid = [cost / self._usual_prices[self._rows[name]] for name, cost in unit_costs.items()]
        guesses = self._usual_prices * (sum(paid) / len(paid) if paid else USUAL_COST)
        costs = np.array([unit_costs.get(name, guess) for name, guess in zip(self._names, guesses, strict=True)])
        costs = np.minimum(costs, guesses * DEAREST)
        sellers = self._sellers(rivals)
        demand = replace(self._demand, per_visitor=self._demand.per_visitor * self._visitors / sellers[:, None])
        capacity = max((slot["capacity"] for slot in slots), default=1)
        plan = plan_shelf(demand, self._usual_prices, costs, 1, len(slots), capacity)
        if rivals:
            given = np.where(sellers > 1, 1, plan.markups)
            plan = plan_shelf(demand, self._usual_prices, costs, 1, len(slots), capacity, given)
        markups = np.where(sellers > 1, 1, trial_markups(plan.markups, demand, turn, PRICE_TRIALS))
        self.prices = dict(zip(self._names, (self._usual_prices * markups).tolist(), strict=True))
        self.rates = dict(zip(self._names, plan.units.round(6).tolist(), strict=True))
        # Beside rivals, sales are so thin that trying a product would tie up its cash for months.
        optimism = 0 if rivals else OPTIMISM
        self._values = (plan.profits * (1 + optimism * demand.level_doubt)).round(6)

    def _sellers(self, rivals: RivalPrices) -> Array:
        return np.array([1.0 + len(rivals.get(name, ())) for name in self._names])

    def best_first(self, products: Iterable[str]) -> list[str]:
        return sorted(products, key=lambda name: -self._values[self._rows[name]])

    def assortment(self, slots: Sequence[Any], kept: Iterable[str], for_sale: Collection[str]) -> list[str]:
        """The products in `kept`, and the best of those for sale in the other slots of each size."""
        held, available = [self._rows[name] for name in kept], [self._rows[name] for name in for_sale]
        chosen: list[int] = []
        for size, count in Counter(slot["size"] for slot in slots).items():
            own, others = ([row for row in rows if size == self._sizes[row]] for rows in (held, available))
            chosen += revised_range(own, self._values, others, count, swaps=0, margin=1)
        return self.best_first(self._names[row] for row in chosen)
