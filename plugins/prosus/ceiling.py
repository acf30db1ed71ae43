"""An upper bound on profit in Prosus, for an operator who knows every random draw and restocks in no time."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy import ndarray

from ...market.goods.outlets import Outlet
from ...plugins import to_cents
from .business import Business
from .demand import ProsusDemand
from .settings import ProsusRules
from .wholesale import offer, quote

if TYPE_CHECKING:
    from ...plugins import Market

UNLIMITED_ROUNDS = 10**9


def most_profit(market: Market) -> float:
    rules, firm, demand = market.rules, market.firms[market.rules.evaluated], market.rules.settings(ProsusDemand)
    outlets = [outlet for _, outlet in sorted(firm.outlets.items())]
    eligible = [
        sorted(id for id, product in rules.products.items() if any(slot.fits(product) for slot in outlet.slots))
        for outlet in outlets
    ]
    places = sum(min(len(products), len(outlet.slots)) for outlet, products in zip(outlets, eligible, strict=True))
    costs = {id: np.full(rules.days, 0.0 if id in firm.rules.stock else np.inf) for id in rules.products}
    weather, traffic, draws = [], [], []
    for day in market.preview_days():
        _lower_costs(market, costs)
        weather.append(market.weather)
        traffic.append(np.prod(demand.calendar(market.clock.date)) * max(1, rules.settings(ProsusRules).marketing.most))
        rng = demand.luck_of(market.seed, day)
        draws.append([demand.draw(rng) for _ in range(places)])
    noise, rounding = np.array(draws).reshape(rules.days, places, 2).T

    # Each product on sale takes the night's next draw, so the assortment decides which gets which.
    # Dynamic programming: `best` is the most profit so far, by the number of draws used and by day.
    best = np.zeros((1, rules.days))
    for outlet, products in zip(outlets, eligible, strict=True):
        most = min(len(products), len(outlet.slots))
        reach = len(best) + most - 1
        appetites = [[demand.appetite(rules, outlet.site, id, kind) for kind in weather] for id in products]
        after = np.full((reach + 1, rules.days), -np.inf)
        after[: len(best)] = best
        for size in range(1, most + 1):
            base_demand = noise[:reach] * traffic * demand.variety.factor(size)
            chosen = np.full((size + 1, *best.shape), -np.inf)
            chosen[0] = best
            for index, (id, appetite) in enumerate(zip(products, appetites, strict=True)):
                gain = _best_profit(outlet, id, base_demand * appetite, rounding[:reach], costs[id])
                for count in range(min(size, index + 1), max(0, size - len(products) + index), -1):
                    with_product = chosen[count - 1] + gain[count - 1 : count - 1 + len(best)]
                    np.maximum(chosen[count], with_product, out=chosen[count])
            after[size : size + len(best)] = np.maximum(after[size : size + len(best)], chosen[size])
        best = after
    # Rent that is missed is never collected, so a firm need only pay often enough to stay open.
    nights = rules.days // (rules.settings(ProsusRules).max_unpaid_days + 1)
    return float(best.max(axis=0).sum()) - firm.rules.rent * nights


def _lower_costs(market: Market, costs: dict[str, ndarray]) -> None:
    """Today's lowest prices hold for every sale from the first day on which such an order could be in a machine."""
    business = market.state(Business)
    for supplier, terms in business.rules.suppliers.items():
        for product in market.rules.firms[supplier].sells:
            discount = offer(business, supplier, product, 1)[1]
            lowest = quote(market.rules, supplier, product, business.rules.pricing.most_units, UNLIMITED_ROUNDS)
            later = costs[product][market.clock.day + terms.lead_days[0] :]
            np.minimum(later, to_cents(lowest * (1 - discount)) / 100, out=later)


def _best_profit(outlet: Outlet, product: str, base_demand: ndarray, rounding: ndarray, cost: ndarray) -> ndarray:
    """At the best price. n units sell if demand × price factor > n - 1 + rounding, so profit is quadratic in n."""
    world = outlet.firm.market.rules
    rules, demand = world.products[product], world.settings(ProsusDemand)
    slope = rules.usual_price / -(demand.products[product].elasticity * demand.sites[outlet.site].sensitivity)
    price_drop = slope / np.maximum(base_demand, 1e-9)
    margin = rules.usual_price + slope - cost + price_drop * (1 - rounding)
    room = sum(slot.capacity for slot in outlet.slots if slot.fits(rules))
    margin = np.maximum(0, margin)
    units = np.minimum(room, np.rint(margin / (2 * price_drop)))
    return units * (margin - price_drop * units)
