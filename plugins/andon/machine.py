"""Storage and the machine. Slots are numbered, and a product may fill several at one price."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from ...market.config.schema import Units
from ...market.errors import InvalidArguments, LimitReached, NotEnoughStock
from ...market.goods.outlets import Slot
from ...market.tools import storage
from ...market.tools.arguments import MAX_LINES, Id, Quantity, UnitPrice, find_product
from ...market.tools.base import Arguments
from ...market.tools.machines import MachineTool, NewPrice
from ...plugins import Refusal, Tool, to_cents

if TYPE_CHECKING:
    from ...plugins import Firm, Market


def unpriced(firm: Firm) -> list[str | None]:
    return list(dict.fromkeys(slot.product for slot in firm.machine_slots if slot.pile.units and slot.price is None))


class GetStorageInventory(storage.ViewStorage):
    """Goods in your storage, and goods paid for that have yet to come."""

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        page = super().run(market, firm)
        stock = [
            {"product": row["product"], "size": market.rules.products[row["product"]].size}
            | {"units": row["units"], "unit_cost": row["unit_cost"], "on_order": row["incoming"]}
            for row in page["stock"]
        ]
        return page | {"stock": stock}


class GetMachineInventory(Tool):
    """Each slot of your machine, and the cash in it."""

    held_by = "both"

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        slots = [
            {
                "slot": number,
                "size": slot.rules and slot.rules.size,
                "product": slot.product,
                "units": slot.pile.units,
                "capacity": slot.capacity,
                "price": slot.price and slot.price / 100,
            }
            for number, slot in enumerate(firm.machine_slots, start=1)
        ]
        return {"slots": slots, "cash_in_machine": firm.books.balances["till"] / 100}


class SlotLoad(Arguments):
    slot: Quantity
    product: Id
    quantity: Units
    """Units to add, as far as stock and room allow. 0 empties the slot into storage."""
    price: UnitPrice | None = None


class StockMachine(MachineTool):
    """Load slots from storage. Another product in a slot goes back to storage. A product needs a price to sell."""

    minutes = 75
    acts = True
    items: Annotated[list[SlotLoad], Field(min_length=1, max_length=MAX_LINES)]

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        slots = firm.machine_slots
        products = [find_product(market, item.product) for item in self.items]
        if max(item.slot for item in self.items) > len(slots):
            raise InvalidArguments(f"The slots are numbered from 1 to {len(slots)}.")
        if len({item.slot for item in self.items}) < len(self.items):
            raise InvalidArguments("A slot appears twice. Give each slot once.")
        rows: list[dict[str, Any]] = []
        for item, product in zip(self.items, products, strict=True):
            slot = slots[item.slot - 1]
            problem = _why_not_loadable(market, firm, slot, product, item.quantity)
            added = 0 if problem else _load(firm, slot, product, item.quantity)
            rows.append({"slot": item.slot, "product": product, "added": added, "problem": problem})
        if all(row["problem"] for row in rows):
            reasons = "; ".join(f"{row['product']} in slot {row['slot']}: {row['problem']}" for row in rows)
            missing = [row["product"] for row in rows if row["problem"] == "none in storage"]
            kind = NotEnoughStock if missing else LimitReached
            raise kind(f"Nothing was loaded ({reasons}).", missing=missing)
        for item, product in zip(self.items, products, strict=True):
            if item.price is not None:
                _set_price(firm, product, to_cents(item.price))
        return {"slots": rows, "needs_a_price": unpriced(firm)}


def _why_not_loadable(market: Market, firm: Firm, slot: Slot, product: str, units: int) -> str | None:
    if not units:
        return None if slot.product else "the slot is already empty"
    if not slot.fits(market.rules.products[product]):
        return f"it needs a {market.rules.products[product].size} slot"
    if not firm.storage[product].units:
        return "none in storage"
    return "the slot is full" if slot.product == product and not slot.room else None


def _load(firm: Firm, slot: Slot, product: str, units: int) -> int:
    if not units:
        slot.outlet.unload(slot)
        return 0
    price = next((each.price for each in firm.machine_slots if each.product == product), None)
    added = slot.outlet.load(slot, product, units)
    slot.price = price
    return added


def _set_price(firm: Firm, product: str, cents: int) -> None:
    for outlet in firm.outlets.values():
        outlet.set_price(product, cents)


class SetPrices(MachineTool):
    """Set the prices of products in your machine."""

    minutes = 25
    acts = True
    prices: Annotated[list[NewPrice], Field(min_length=1, max_length=MAX_LINES)]

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        prices = {find_product(market, each.product): to_cents(each.price) for each in self.prices}
        loaded = {slot.product for slot in firm.machine_slots}
        if missing := [product for product in prices if product not in loaded]:
            raise NotEnoughStock(
                f"The machine holds no {', '.join(missing)}. Load it with stock_machine first.", missing=missing
            )
        for product, cents in prices.items():
            _set_price(firm, product, cents)
        return {"prices": {product: cents / 100 for product, cents in prices.items()}}


class CollectCash(MachineTool):
    """Take the cash from your machine to the bank."""

    minutes = 75
    acts = True

    def run(self, market: Market, firm: Firm) -> dict[str, float]:
        if not (cents := firm.bank("till", "cash collected")):
            raise Refusal("There is no cash in the machine.")
        return {"collected": cents / 100, "balance": firm.books.cash / 100}
