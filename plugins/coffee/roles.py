"""The tools that only farmers, roasters or retailers have."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from ...market.config.firms import FirmRules
from ...market.config.schema import Days, Numeric
from ...market.errors import InvalidArguments, LimitReached, NotFound, unknown
from ...market.goods.production import output_of, start_batch
from ...market.tools.arguments import MAX_PRICE, Id, Quantity, find_product
from ...market.tools.machines import OutletTool
from ...plugins import Refusal, to_cents
from .observation import position, room
from .office import HalfHourTool
from .plant import recipe_of
from .settings import CoffeeRules

if TYPE_CHECKING:
    from ...plugins import Firm, Market


def _make(market: Market, firm: Firm, product: str, size: int) -> dict[str, Any]:
    if recipe := recipe_of(market, firm, product) if product in firm.rules.makes else None:
        growth = output_of(market, product, size) - size * sum(recipe.inputs.values())
        if growth > (free := room(market, firm, firm.incoming())):
            raise LimitReached(f"You have room for only {free} kg more. Make less, or sell some stock.")
    batch = start_batch(market, firm, product, size, recipe)
    return {"item_id": product, "output_kg": batch.units, "ready_day": batch.ready_day, **position(market, firm)}


class ProduceItem(HalfHourTool):
    """Start growing a batch. You pay for it now."""

    acts = True
    item_id: Id
    quantity: Quantity

    @classmethod
    def offered_to(cls, firm: FirmRules) -> bool:
        return bool(firm.makes) and firm.tier == 0

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        return _make(market, firm, find_product(market, self.item_id), self.quantity)


class Roast(HalfHourTool):
    """Start roasting green coffee that you hold. You pay for the labour now."""

    acts = True
    green_item_id: Id
    qty_kg: Quantity
    """Of green coffee."""

    @classmethod
    def offered_to(cls, firm: FirmRules) -> bool:
        return bool(firm.makes) and firm.tier > 0

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        made_from = {green: product for product in firm.rules.makes for green in market.rules.recipes[product].inputs}
        if (green := find_product(market, self.green_item_id)) not in made_from:
            raise Refusal(f"You cannot roast {green}. You can roast: {', '.join(made_from)}.")
        return _make(market, firm, made_from[green], self.qty_kg)


class SetRetailPrice(HalfHourTool, OutletTool):
    """Set what consumers pay for a kg. 0 takes the item off the shelf."""

    acts = True
    item_id: Id
    price_per_unit: Annotated[float, Field(ge=0, le=MAX_PRICE), Numeric]

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        product, cents = find_product(market, self.item_id), to_cents(self.price_per_unit)
        shelf = [slot.product for shop in firm.outlets.values() for slot in shop.slots if slot.product]
        if product not in shelf:
            raise NotFound(unknown("shelf for", product, shelf))
        if self.price_per_unit and not cents:
            raise InvalidArguments("The lowest price is 0.01. Use 0 to take the item off the shelf.")
        for shop in firm.outlets.values():
            shop.set_price(product, cents or None)
        return {"item_id": product, "price": cents / 100}


class ViewConsumerSales(HalfHourTool, OutletTool):
    """Your shop's recent sales, by day and item."""

    since_day: Days | None = None

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        span = market.rules.settings(CoffeeRules).report_days
        first = market.clock.day - span if self.since_day is None else self.since_day
        days = [entry for shop in firm.outlets.values() for entry in shop.history if entry.day >= first]
        return {
            "sales": [
                {"day": day, "item_id": item, "price": price / 100, "kg": kg, "revenue": cents / 100, "left_kg": left}
                for day, rows in days[:span]
                for item, price, kg, cents, _, left in rows
            ],
            "more_from_day": days[span].day if len(days) > span else None,
        }
