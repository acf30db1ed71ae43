"""A score that no policy can pass. docs/topics/baselines.md says what each bound relaxes and assumes."""

from collections import Counter
from math import inf, log, log1p, sqrt
from statistics import fmean
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from ...market.config.rules import Rules
from ...market.demand.logit import Logit
from ...market.model import Market
from ...market.registry import parts_of

RISK = 1e-9
"""The most that the chance can be that any one policy, in any one run, is lucky enough to pass the bound."""
PRICE_STEPS = 600
VARIETY_STEPS = 200
TOLERANCE = 1e-5


class _Crowd(NamedTuple):
    """All that decides what one customer does. Days on which it is the same are bounded together."""

    site: str
    appeal: tuple[float, ...]
    sensitivity: tuple[float, ...]
    loyalty: float
    variety: float
    highest_price: float


def ceiling(rules: Rules, seed: int) -> float | None:
    """For the evaluated firm, in currency units. None for a world that has no known bound."""
    market = Market(rules, parts_of(rules), seed, {})
    # Any plug-in may add a way to earn, so a bound holds only where there is no other plug-in than its own.
    most_profit, *others = [plugin.ceiling for plugin in market.parts.plugins.values()] or [_most_logit_profit]
    if others or not most_profit or (profit := most_profit(market)) is None:
        return None
    opening = market.firms[rules.evaluated].books.opening_worth / 100
    return round(max(0, opening + profit) - (opening if rules.score == "net_income" else 0), 2)


def _most_logit_profit(market: Market) -> float | None:
    """The most that logit customers can bring in, given the seed's weather and footfall.

    Each customer meets the best shelf there could be. What they then pick is still luck, which a Chernoff bound covers:
    margins m count as (exp(tilt × m) - 1) / tilt, and log(1 / RISK) / tilt is added.
    """
    rules, firm, demand = market.rules, market.firms[market.rules.evaluated].rules, market.rules.demand
    # A buyer's prepayment can lift cash above net worth. The bound counts slots, which a shop does not have,
    # and no rents.
    if (
        not isinstance(demand, Logit)
        or rules.score == "cash"
        or firm.lets
        or not all(each.slots for each in firm.outlets.values())
    ):
        return None
    crowds: Counter[_Crowd] = Counter()
    rent, costs = 0.0, dict.fromkeys(rules.products, inf)
    for day in market.preview_days():
        today = market.rules
        demand = today.settings(Logit)
        rent += today.firms[rules.evaluated].rent
        costs = {id: min(cost, _lowest_cost(today, id)) for id, cost in costs.items()}
        # Nothing that is ordered arrives before the second morning.
        for site in rules.sites if day > 1 or firm.stock else ():
            crowds[_crowd_at(today, site, market.weather)] += demand.footfall(market, site)[0]
    # Any tilt gives a true bound. This one is near the best if a quarter of customers bring in a usual price.
    spread = max(1, crowds.total()) / 4 * fmean(product.usual_price**2 for product in rules.products.values())
    highest_price = max((crowd.highest_price for crowd in crowds), default=1)
    tilt = min(
        sqrt(2 * log(1 / RISK) / spread), 1 / highest_price / max(each.usual_price for each in rules.products.values())
    )
    takings = sum(
        customers * log1p(tilt * _from_one_customer(rules, crowd, np.array(list(costs.values())), tilt))
        for crowd, customers in crowds.items()
    )
    # A buyer for events pays more than a product's value, but no more in all than it has.
    bookings = sum(each.cash for each in rules.firms.values() if each.reference == "organiser")
    return (takings + log(1 / RISK)) / tilt + bookings - rent


def _crowd_at(rules: Rules, site: str, weather: str) -> _Crowd:
    demand = rules.settings(Logit)
    liked = demand.appeal_at(rules, site, weather)
    appeal = tuple(liked.get(id, 0) for id in rules.products)
    sensitivity = tuple(demand.sensitivity(site, id) for id in rules.products)
    return _Crowd(site, appeal, sensitivity, demand.loyalty, demand.variety, demand.highest_price)


def _sizes_at(rules: Rules, site: str) -> tuple[list[list[int]], int]:
    """For each machine that the evaluated firm could have there, its possible slots. And the most rivals' outlets."""
    firm = rules.firms[rules.evaluated]
    models = [sum(group.count for group in model.slots) for model in firm.machines.values()]
    is_to_let = any(site in each.lets for each in rules.firms.values())
    own = [[sum(group.count for group in each.slots), *models] for each in firm.outlets.values() if each.site == site]
    outlets = sum(outlet.site == site for each in rules.firms.values() for outlet in each.outlets.values())
    return [models] if is_to_let and models else own, outlets - len(own) + is_to_let


def _from_one_customer(rules: Rules, crowd: _Crowd, cost: np.ndarray, tilt: float) -> float:
    """The expected margin is at most R if the odds of each choice, times its margin over R, add up to at most R."""
    appeal, sensitivity = np.array(crowd.appeal), np.array(crowd.sensitivity)
    usual = np.array([product.usual_price for product in rules.products.values()])
    value = np.array([product.value for product in rules.products.values()])
    own, rivals = _sizes_at(rules, crowd.site)

    def tilted(margin: np.ndarray) -> np.ndarray:
        return np.expm1(tilt * margin) / tilt

    # A step of prices gets the pull of its lowest and the margin of its highest.
    steps = np.linspace(0, crowd.highest_price, PRICE_STEPS + 1)
    pull = np.exp(np.outer(sensitivity, 1 - steps[:-1]))
    choice, margins = np.minimum(1, pull), tilted(np.outer(usual, steps[1:]) - cost[:, None])
    rivals_odds = appeal * rivals**crowd.loyalty * np.exp(sensitivity * (1 - cost / usual))

    def excess(level: float) -> float:
        gains = appeal[:, None] * pull * np.maximum(0, margins - level)
        wholesale = rivals_odds @ np.maximum(0, tilted(value - cost) - level)
        return sum(_best_shelf(gains, choice, sizes, crowd.variety) for sizes in own) + wholesale - level

    highest = float(max(margins.max(), tilted(value - cost).max()))
    return float(np.asarray(brentq(excess, 0, highest, xtol=TOLERANCE))) + 2 * TOLERANCE if excess(0) > 0 else 0


def _best_shelf(gains: np.ndarray, choice: np.ndarray, sizes: list[int], variety: float) -> float:
    """The most that one product and price for each slot can gain, times the outlet's standing, at any size.

    High prices lower the standing. Paying a bonus for choice bounds the gain at each level of it (Lagrange).
    """
    bonuses = gains.max() * np.array([0, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.6, 1, 2])
    by_product = np.array([(gains + bonus * choice).max(axis=1) for bonus in bonuses])
    levels, best = np.linspace(0, 1, VARIETY_STEPS + 1), 0.0
    for slots in set(sizes):
        with_bonus = np.sort(by_product, axis=1)[:, -slots:].sum(axis=1)
        at_level = (with_bonus[:, None] - np.outer(bonuses, levels[:-1] * slots)).min(axis=0)
        best = max(best, float((levels[1:] ** variety * at_level).max()))
    return best


def _lowest_cost(rules: Rules, product: str) -> float:
    held = [firm.stock[product].unit_cost for firm in rules.firms.values() if product in firm.stock]
    recipe = rules.recipes.get(product)
    made = [recipe.cost / recipe.output] if recipe and recipe.output and not recipe.inputs else []
    return min([rules.products[product].cost, *held, *made])
