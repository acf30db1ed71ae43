"""The most that a firm with no shop can earn in the coffee chain: a linear programme over the run's total flows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING

from ...market.config.schema import MAX_UNITS
from .demand import CoffeeDemand, Draws, ShopOffer
from .policies.base import CoffeeTraits
from .settings import CoffeeRules
from .v2.demand import CoffeeV2Demand
from .v2.tools import BuyRoasterUpgrade

if TYPE_CHECKING:
    from ...plugins import Market

SELLERS, BUYERS = {"coffee_farmer", "coffee_roaster"}, {"coffee_roaster", "coffee_retailer"}
"""The reference policies. The bound holds only if every other firm plays one."""


class _FlowProgramme:
    """A linear programme. Each variable is a flow of goods, with a profit per unit and a use of limited resources."""

    def __init__(self) -> None:
        self.limits: defaultdict[Hashable, float] = defaultdict(float)
        self._flows: list[tuple[float, Mapping[Hashable, float]]] = []

    def add(self, profit: float, goods: Mapping[tuple[str, str], float], limit: Hashable = None) -> None:
        """`goods` is the change in each firm's stock per unit of flow. Stock must end between zero and capacity."""
        uses: defaultdict[Hashable, float] = defaultdict(float, {limit: 1} if limit else {})
        for (firm, product), units in goods.items():
            uses["held", firm, product] -= units
            uses["room", firm] += units
        self._flows.append((profit, uses))

    def most_profit(self) -> float | None:
        # Imported here, since it is slow to load and most runs never need it.
        from scipy.optimize import linprog

        keys = list(dict.fromkeys(key for _, uses in self._flows for key in uses))
        matrix = [[uses.get(key, 0) for _, uses in self._flows] for key in keys]
        result = linprog([-profit for profit, _ in self._flows], matrix, [self.limits[key] for key in keys])
        return -result.fun if result.success else None


def most_profit(market: Market) -> float | None:
    rules, me, demand = market.rules, market.rules.evaluated, market.rules.demand
    # Goods bought on credit can lift cash above net worth.
    if not isinstance(demand, CoffeeDemand) or "coffee" not in rules.plugin_tables or rules.score == "cash":
        return None
    policies = {id: firm.reference for id, firm in rules.firms.items() if id != me}
    if rules.firms[me].outlets or not set(policies.values()) <= SELLERS | BUYERS:
        return None
    traits = {id: CoffeeTraits.model_validate(rules.firms[id].traits) for id in policies}
    sellers = [id for id in policies if policies[id] in SELLERS]
    buyers = [id for id in policies if policies[id] in BUYERS]
    asks = {
        (id, product): round(sold.prices[0] * (1 - traits[id].give), 2)
        for id in sellers
        for product, sold in traits[id].sells.items()
    }
    bids = {(id, product): bought.limit for id in buyers for product, bought in traits[id].buys.items()}

    flows, coffee = _FlowProgramme(), rules.settings(CoffeeRules)
    # As if all that it ever takes in earned interest for the whole run.
    growth = (1 + coffee.interest / 365) ** rules.days
    # In v2 goods can expire on the day that they arrive, so neither storage nor demand limits what others buy.
    is_v2 = isinstance(demand, CoffeeV2Demand)
    for (seller, product), price in asks.items():
        flows.add(-price, {(seller, product): -1, (me, product): 1})
        for buyer in [id for id, wanted in bids if wanted == product and id != seller]:
            flows.add(0, {(seller, product): -1, (buyer, product): 1})
    for (buyer, product), price in bids.items():
        flows.add(price * growth, {(me, product): -1, (buyer, product): 1})
    for id, firm in rules.firms.items():
        # What spoils makes room for more, and the evaluated firm may throw away what it likes.
        room = coffee.storage.get(firm.role, MAX_UNITS) * (1 + coffee.spoilage * rules.days)
        flows.limits["room", id] = MAX_UNITS if id == me or is_v2 else room
        for product, stock in firm.stock.items():
            flows.limits["opening", id, product] = stock.units
            flows.add(-stock.unit_cost * (id == me), {(id, product): 1}, ("opening", id, product))
        for product in firm.makes:
            recipe = rules.recipes[product]
            # The upgrade comes free.
            upgrades = BuyRoasterUpgrade.tool_name in market.turns.actors[id].seat.tools
            daily_limit = max(recipe.daily_limit, coffee.upgrade.daily_limit * upgrades)
            line = "line", id, recipe.line or product
            # Another firm's last batches use up goods even if they never finish.
            days = max(0, rules.days - recipe.days * (id == me))
            flows.limits[line] = max(flows.limits[line], daily_limit * days)
            goods = {(id, each): -units for each, units in recipe.inputs.items()} | {(id, product): recipe.output}
            flows.add(-recipe.cost * coffee.cost_factors.get(id, 1) * (id == me), goods, line)
    for site, outlets in market.outlets_at.items():
        for product in demand.products:
            shops = [(outlet.firm.id, slot.price) for outlet in outlets if (slot := outlet.slot_of(product))]
            prices = [cents / 100 for _, cents in shops if cents]
            prices += [traits[id].sells[product].prices[0] for id, _ in shops if product in traits[id].sells]
            if is_v2:
                flows.limits["demand", site, product] = MAX_UNITS
            elif prices:
                flows.limits["demand", site, product] = _most_sold(market, demand, product, min(prices), len(shops))
            for id, _ in shops:
                flows.add(0, {(id, product): -1}, ("demand", site, product))
    profit = flows.most_profit()
    return None if profit is None else profit + rules.firms[me].cash * (growth - 1) - rules.firms[me].rent * rules.days


def _most_sold(market: Market, demand: CoffeeDemand, product: str, price: float, shops: int) -> float:
    """An upper bound on all shops' sales: one shared pool of demand, plus each shop's floor and rounding."""
    days, floor = market.rules.days, demand.products[product].floor
    noise = market.state(Draws).noise[product]
    alone = sum(
        demand.share_out(product, day + 1, noise[day], [ShopOffer(price, 1, MAX_UNITS)])[0] for day in range(days)
    )
    return alone + days * ((shops - 1) * floor + (shops + 1) / 2)
