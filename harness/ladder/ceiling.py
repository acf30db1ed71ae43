"""A score that no policy can pass. docs/ladder.md says what each bound relaxes and assumes."""

from collections import Counter
from math import log, log1p, sqrt
from statistics import fmean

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
    # Goods bought on credit can lift cash above net worth. The bound counts slots, which a shop does not have.
    if not isinstance(demand, Logit) or rules.score == "cash" or not all(each.slots for each in firm.outlets.values()):
        return None
    crowds: Counter[tuple[str, str]] = Counter()
    for day in market.preview_days():
        # Nothing that is ordered arrives before the second morning.
        for site in rules.sites if day > 1 or firm.stock else ():
            crowds[site, market.weather] += demand.footfall(market, site)[0]
    # Any tilt gives a true bound. This one is near the best if a quarter of customers bring in a usual price.
    spread = max(1, crowds.total()) / 4 * fmean(product.usual_price**2 for product in rules.products.values())
    dearest = demand.highest_price * max(product.usual_price for product in rules.products.values())
    tilt = min(sqrt(2 * log(1 / RISK) / spread), 1 / dearest)
    takings = sum(
        customers * log1p(tilt * _from_one_customer(market, demand, site, weather, tilt))
        for (site, weather), customers in crowds.items()
    )
    return (takings + log(1 / RISK)) / tilt - firm.rent * rules.days


def _from_one_customer(market: Market, demand: Logit, site: str, weather: str, tilt: float) -> float:
    """The expected margin is at most R if the odds of each choice, times its margin over R, add up to at most R."""
    rules, outlets = market.rules, market.outlets_at[site]
    liked = demand.appeal_at(rules, site, weather)
    if not liked:
        return 0
    appeal = np.array(list(liked.values()))
    usual = np.array([rules.products[id].usual_price for id in liked])
    value = np.array([rules.products[id].value for id in liked])
    cost = np.array([_lowest_cost(rules, id) for id in liked])
    own = [len(outlet.slots) for outlet in outlets if outlet.firm.id == rules.evaluated and outlet.slots]

    def tilted(margin: np.ndarray) -> np.ndarray:
        return np.expm1(tilt * margin) / tilt

    # A step of prices gets the pull of its lowest and the margin of its highest.
    steps = np.linspace(0, demand.highest_price, PRICE_STEPS + 1)
    pull = np.array([demand.price_effect(site, step) for step in steps[:-1]])
    margins = tilted(np.outer(usual, steps[1:]) - cost[:, None])
    rivals = sum(outlet.firm.id != rules.evaluated for outlet in outlets)
    rivals_odds = appeal * rivals**demand.loyalty * [demand.price_effect(site, each) for each in cost / usual]

    def excess(level: float) -> float:
        gains = appeal[:, None] * pull * np.maximum(0, margins - level)
        wholesale = rivals_odds @ np.maximum(0, tilted(value - cost) - level)
        return sum(_best_shelf(gains, np.minimum(1, pull), slots, demand.variety) for slots in own) + wholesale - level

    highest = float(max(margins.max(), tilted(value - cost).max()))
    return float(np.asarray(brentq(excess, 0, highest, xtol=TOLERANCE))) + 2 * TOLERANCE if excess(0) > 0 else 0


def _best_shelf(gains: np.ndarray, choice: np.ndarray, slots: int, variety: float) -> float:
    """The most that one product and price for each slot can gain, times the outlet's standing.

    High prices lower the standing. Paying a bonus for choice bounds the gain at each level of it (Lagrange).
    """
    bonuses = gains.max() * np.array([0, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.6, 1, 2])
    by_product = np.array([(gains + bonus * choice).max(axis=1) for bonus in bonuses])
    with_bonus = np.sort(by_product, axis=1)[:, -slots:].sum(axis=1)
    levels = np.linspace(0, 1, VARIETY_STEPS + 1)
    at_level = (with_bonus[:, None] - np.outer(bonuses, levels[:-1] * slots)).min(axis=0)
    return float((levels[1:] ** variety * at_level).max())


def _lowest_cost(rules: Rules, product: str) -> float:
    held = [firm.stock[product].unit_cost for firm in rules.firms.values() if product in firm.stock]
    recipe = rules.recipes.get(product)
    made = [recipe.cost / recipe.output] if recipe and recipe.output and not recipe.inputs else []
    return min([rules.products[product].cost, *held, *made])
