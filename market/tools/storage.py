"""Tools for products, storage and production."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from ..config.firms import FirmRules
from ..goods import production
from ..goods.stock import NEVER, Pile, cost_of
from ..trade.offers import earliest_delivery
from .arguments import Id, Page, Quantity, find_product, paged
from .base import Tool
from .rendering import outline, relabelled, table
from .views import ProductView, RecipeView, StockView

if TYPE_CHECKING:
    from ..agents import Firm
    from ..model import Market


def first_expiry(pile: Pile, last_day: int) -> int | None:
    """Only if it falls within the run."""
    day = pile.lots[0].expires if pile.lots else NEVER
    return day if day <= last_day else None


class ListProducts(Tool):
    """Every product, with its usual retail price, shelf life, and least days left on delivery."""

    page: Page = 1

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        shown, next_page = paged(market, list(market.rules.products.items()), self.page)
        products: list[ProductView] = [
            {
                "product": id,
                "name": product.name,
                "aliases": list(product.aliases),
                "category": product.category,
                "size": product.size,
                "usual_price": product.usual_price,
                "shelf_life": product.shelf_life,
                "min_life": product.min_life or None,
            }
            for id, product in shown
        ]
        return {"products": products, "next_page": next_page}

    @staticmethod
    def printed(data: Any) -> Iterable[str]:
        return outline(relabelled(data, shelf_life="shelf_life_days", min_life="least_days_left_on_delivery"))


class ViewStorage(Tool):
    """Goods in storage and on their way to it."""

    held_by = "both"
    page: Page = 1

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        incoming = firm.incoming()
        held = [(product, pile) for product, pile in firm.storage.items() if pile.units or incoming[product]]
        shown, next_page = paged(market, held, self.page)
        delivery_day, last_day, products = earliest_delivery(market, firm), market.rules.days, market.rules.products
        stock: list[StockView] = [
            {
                "product": product,
                "units": pile.units,
                "shippable": pile.good_through(products[product].fresh_through(delivery_day)),
                "unit_cost": round(cost_of(pile.lots) / pile.units) / 100 if pile.units else None,
                "first_expiry_day": first_expiry(pile, last_day),
                "incoming": incoming[product],
            }
            for product, pile in shown
        ]
        limit = firm.rules.storage and {
            "units": firm.rules.storage.units,
            "overflow_fee": firm.rules.storage.overflow_fee,
        }
        return {"stock": stock, "limit": limit, "next_page": next_page}

    @staticmethod
    def printed(data: Any) -> Iterator[str]:
        """Two columns are left out while they say nothing: all is fresh enough to ship, or nothing is on its way."""
        stock = data["stock"]
        unsaid = {"shippable": None} if all(row["shippable"] == row["units"] for row in stock) else {}
        unsaid |= {} if any(row["incoming"] for row in stock) else {"incoming": None}
        rows = relabelled([row | unsaid for row in stock], shippable="fresh_enough_to_ship_to_a_firm")
        yield from table(rows) if rows else ["Storage is empty."]
        if limit := data["limit"]:
            yield f"Beyond {limit['units']} units, each costs {limit['overflow_fee']:.2f} a night."
        yield from outline({"next_page": data["next_page"]})


class ProducerTool(Tool):
    @classmethod
    def offered_to(cls, firm: FirmRules) -> bool:
        return bool(firm.makes)


class ListRecipes(ProducerTool):
    """What you can make: inputs, cash cost and output for each unit of a batch, and today's capacity."""

    def run(self, market: Market, firm: Firm) -> dict[str, list[RecipeView]]:
        recipes = [(product, market.rules.recipes[product]) for product in firm.rules.makes]
        return {
            "recipes": [
                {
                    "product": product,
                    "inputs": dict(recipe.inputs),
                    "unit_cost": recipe.cost,
                    "output": recipe.output,
                    "days": recipe.days,
                    "left_today": production.capacity_left(market, firm, product),
                }
                for product, recipe in recipes
            ]
        }

    @staticmethod
    def printed(data: Any) -> Iterable[str]:
        return outline(relabelled(data, days="days_to_make", left_today="capacity_left_today"))


class Produce(ProducerTool):
    """Start a batch. Cash and inputs go now."""

    minutes = 10
    acts = True
    product: Id
    quantity: Quantity

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        batch = production.start_batch(market, firm, find_product(market, self.product), self.quantity)
        return {"product": batch.product, "units": batch.units, "cost": batch.cost / 100, "ready_day": batch.ready_day}
