"""Making goods by recipe. Cash and inputs go at once, and the output arrives some mornings later."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..accounting.money import format_cents, to_cents
from ..config.rules import RecipeRules
from ..errors import InvalidArguments, LimitReached, NotEnoughCash, NotEnoughStock, Refusal
from ..events import GoodsChanged
from ..plugin import step
from .stock import Batch, cost_of

if TYPE_CHECKING:
    from ..agents import Firm
    from ..model import Market


def capacity_left(market: Market, firm: Firm, product: str, recipe: RecipeRules | None = None) -> int:
    """How much more of a recipe the firm can start today."""
    recipes, today = market.rules.recipes, market.clock.day
    line, left = recipes[product].line or product, (recipe or recipes[product]).daily_limit
    for batch in firm.batches:
        if batch.started_day == today and (recipes[batch.product].line or batch.product) == line:
            left -= batch.size
    return max(0, left)


def output_of(market: Market, product: str, size: int) -> int:
    """Rounded down, so that splitting a job never yields more."""
    return int(size * market.rules.recipes[product].output + 1e-9)


def start_batch(market: Market, firm: Firm, product: str, size: int, recipe: RecipeRules | None = None) -> Batch:
    """`recipe` is for a firm whose cost or daily limit is not the scenario's."""
    if product not in firm.rules.makes:
        raise Refusal(f"You cannot make {product}. You can make: {', '.join(firm.rules.makes) or 'nothing'}.")
    recipe = recipe or market.rules.recipes[product]
    units, labour = output_of(market, product, size), size * to_cents(recipe.cost)
    if size > (left := capacity_left(market, firm, product, recipe)):
        raise LimitReached(f"You can start only {left} more of {product} today.")
    if not units:
        raise InvalidArguments("A batch that small yields nothing. Make a larger one.")
    if labour > firm.books.cash:
        raise NotEnoughCash(
            f"That batch costs {format_cents(labour)} and you have {format_cents(firm.books.cash)}. Make less."
        )
    for name, each in recipe.inputs.items():
        if (held := firm.storage[name].units) < size * each:
            raise NotEnoughStock(
                f"That batch needs {size * each} {name} and you have {held}. Buy more or make less.", missing=[name]
            )

    used = [lot for name, each in recipe.inputs.items() for lot in firm.storage[name].take(size * each)]
    for name, each in recipe.inputs.items():
        market.emit(GoodsChanged(firm.id, name, -size * each, "used"))
    materials, today = cost_of(used), market.clock.day
    market.ledger.post(
        "production",
        product,
        (firm.books, "in_production", "cash", labour),
        (firm.books, "in_production", "stock", materials),
    )
    worth = labour + sum(lot.worth for lot in used)
    batch = Batch(product, size, units, labour + materials, worth, today, today + recipe.days)
    firm.batches.append(batch)
    return batch


def source(market: Market, firm: Firm, product: str, units: int) -> None:
    """Put goods in storage at once, at their making cost. This is for a seller whose stock has no limit."""
    cost = units * to_cents(market.rules.products[product].cost)
    firm.add_goods(product, units, cost)
    market.ledger.post("sourcing", product, (firm.books, "stock", "cash", cost))


@step("recipes", "firms.*.makes")
def finish_batches(market: Market) -> None:
    """Morning step."""
    for firm in market.active_firms:
        for batch in [batch for batch in firm.batches if batch.ready_day <= market.clock.day]:
            firm.batches.remove(batch)
            firm.add_goods(batch.product, batch.units, batch.cost, batch.worth)
            market.ledger.post("batch", batch.product, (firm.books, "stock", "in_production", batch.cost))
