"""Dividing an order among the suppliers that have quoted for it."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from ...market.tools.views import FirmView, LineView
from .trader import lines_of, total_of

type Orders = dict[str, list[LineView]]
"""By supplier."""


class Choice(NamedTuple):
    """One supplier's quote for one product."""

    supplier: str
    line: LineView
    cost: float
    """Of a unit, allowing for the supplier's record."""
    worth: float
    """What is lost for each unit if the product is not bought at all."""


def split_order(
    choices: Sequence[Choice],
    wanted: Mapping[str, int],
    budget: float,
    firms: Mapping[str, FirmView],
    weighs_fees: bool,
) -> Orders:
    """Each product goes to the cheapest. A supplier is then left out if its minimum is missed, or its fee too high."""

    def plan(suppliers: Collection[str]) -> tuple[float, Orders]:
        best: dict[str, Choice] = {}
        for choice in [each for each in choices if each.supplier in suppliers]:
            if (product := choice.line["product"]) not in best or choice.cost < best[product].cost:
                best[product] = choice
        orders = _within_budget(best, wanted, budget)
        worth = {each.line["product"]: each.worth for each in choices}
        cost = sum(wanted[name] * (best[name].cost if name in best else each) for name, each in worth.items())
        return cost + sum(_fee(firms[id], lines) for id, lines in orders.items()) * weighs_fees, orders

    suppliers = {choice.supplier for choice in choices}
    cost, orders = plan(suppliers)
    while orders:
        too_small = [id for id, lines in orders.items() if _units(lines) < (firms[id]["minimum_units"] or 0)]
        if not (too_small or weighs_fees):
            break
        plans = {id: plan(suppliers - {id}) for id in too_small or orders}
        dropped = min(plans, key=lambda id: plans[id][0])
        if plans[dropped][0] >= (math.inf if too_small else cost):
            break
        suppliers.remove(dropped)
        cost, orders = plans[dropped]
    return orders


def _within_budget(best: Mapping[str, Choice], wanted: Mapping[str, int], budget: float) -> Orders:
    scale = min(1, budget / (total_of([choice.line for choice in best.values()]) or 1))
    orders: Orders = {}
    for product, (supplier, line, *_) in best.items():
        if units := int(min(line["quantity"], wanted[product]) * scale):
            orders.setdefault(supplier, []).extend(lines_of({product: units}, {product: line["unit_price"]}))
    return orders


def _units(lines: list[LineView]) -> int:
    return sum([line["quantity"] for line in lines])


def _fee(supplier: FirmView, lines: list[LineView]) -> float:
    return 0 if _units(lines) >= (supplier["free_from_units"] or math.inf) else supplier["delivery_fee"] or 0
