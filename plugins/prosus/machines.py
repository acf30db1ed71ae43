"""The tools for the depot and the machines."""

from __future__ import annotations

from math import isfinite
from typing import TYPE_CHECKING, Any

from ...market.accounting.money import share
from ...market.errors import InvalidArguments, LimitReached, NotEnoughStock, NotFound, short_repr
from ...market.goods.outlets import Slot
from ...market.goods.stock import NEVER, Lot, Pile
from ...plugins import Refusal
from .business import Amount, Business, StrictTool, Whole, round_half_even_cents

if TYPE_CHECKING:
    from ...plugins import Firm, Market


class GetMachineInventory(StrictTool):
    """What each slot holds, and at what price."""

    held_by = "both"
    machine_id: str = ""
    """A machine or a location. Empty shows all."""

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        slots, wanted = market.state(Business).slots, self.machine_id.strip().upper()
        shown = {each for each in firm.outlets.values() if wanted in ("", each.id.upper(), each.site.upper())}
        return {
            "slots": [
                {
                    "slot": id,
                    "size": slot.rules and slot.rules.size,
                    "product": slot.product and market.rules.products[slot.product].name,
                    "count": slot.pile.units,
                    "capacity": slot.capacity,
                    "price": slot.price / 100 if slot.product and slot.price is not None else None,
                }
                for id, slot in slots.items()
                if slot.outlet in shown
            ],
            "without_a_price": [id for id, slot in slots.items() if slot.product and slot.price is None],
        }


class GetStorageInventory(StrictTool):
    """What is in the depot, and what it cost."""

    held_by = "both"

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        held = {product: pile for product, pile in firm.storage.items() if pile.units}
        return {
            "products": [
                {
                    "product_id": product,
                    "name": market.rules.products[product].name,
                    "size": market.rules.products[product].size,
                    "count": pile.units,
                    "mean_cost": _mean_cost(pile),
                    "expiry_days": [lot.expires for lot in pile.lots if lot.expires != NEVER],
                }
                for product, pile in held.items()
            ],
            "total_at_cost": sum(pile.cost for pile in held.values()) / 100,
        }


class SlotTool(StrictTool):
    acts = True
    held_by = "worker"
    slot: str
    """Location, machine and position, as get_machine_inventory shows it."""

    def find(self, market: Market) -> Slot:
        if found := market.state(Business).slots.get(self.slot.strip().upper()):
            return found
        raise NotFound(f"There is no slot {short_repr(self.slot)}. get_machine_inventory gives the ids.")


class RestockMachine(SlotTool):
    """Move units from the depot into one slot, as many as fit. A slot sells nothing until it has a price."""

    product_id: str
    quantity: Whole

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        slot, product = self.checked(market)
        if slot.product not in (None, product):
            if slot.pile.units:
                raise Refusal(f"That slot still holds {slot.product}. Use swap_item or clear_slot.")
            # This stands even if the depot turns out to have none.
            slot.outlet.unload(slot)
        return self.load(market, firm, slot, product)

    def checked(self, market: Market) -> tuple[Slot, str]:
        slot, id = self.find(market), self.product_id.strip()
        if (product := market.rules.products.get(id)) is None:
            raise NotFound(f"There is no product with the id {short_repr(id)}. get_storage_inventory gives the ids.")
        if self.quantity <= 0:
            raise InvalidArguments("The quantity must be at least 1.")
        if slot.rules and slot.rules.categories and product.category not in slot.rules.categories:
            raise Refusal(f"That machine takes only {' and '.join(slot.rules.categories)}; {id} is {product.category}.")
        if not slot.fits(product):
            raise Refusal(f"That slot is the wrong size: {id} needs a {product.size} one.")
        return slot, id

    def load(self, market: Market, firm: Firm, slot: Slot, product: str) -> dict[str, Any]:
        depot = firm.storage[product]
        if not slot.room:
            raise LimitReached("That slot is full.")
        if not depot.units:
            raise NotEnoughStock(
                f"The depot has no {product}." + ("" if slot.product else " The slot is empty."), missing=[product]
            )
        moved = slot.outlet.load(slot, product, self.quantity)
        count, cost = slot.pile.units, slot.pile.cost
        # A slot has one unit cost, in whole cents, and one age.
        rounded = share(cost, 1, count) * count
        market.ledger.post("slot cost", product, (firm.books, "stock", "rounding", rounded - cost))
        _renew(market, slot, rounded)
        price = "none yet" if slot.price is None else slot.price / 100
        return {"loaded": moved, "count": count, "capacity": slot.capacity, "price": price, "in_depot": depot.units}


class SwapItem(RestockMachine):
    """Send a slot's units back to the depot and load another product. The slot loses its price."""

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        slot, product = self.checked(market)
        if not slot.pile.units or slot.product == product:
            raise Refusal("That slot holds no other product to swap out. Use restock_machine.")
        return {"returned": _unload(market, slot)} | self.load(market, firm, slot, product)


class ClearSlot(SlotTool):
    """Send a slot's units back to the depot. The slot loses its product and its price."""

    def run(self, market: Market, firm: Firm) -> dict[str, int]:
        return {"returned": _unload(market, self.find(market))}


class SetPrice(SlotTool):
    """Set one slot's price."""

    price: Amount

    def run(self, market: Market, firm: Firm) -> dict[str, float]:
        slot = self.find(market)
        if not isfinite(self.price) or self.price < 0:
            raise InvalidArguments("The price must be a finite number, and not negative.")
        slot.price = round_half_even_cents(self.price)
        return {"price": slot.price / 100}


def _mean_cost(pile: Pile) -> float:
    """Summed in floats, not cents, because the reference operator's prices depend on how halves round."""
    return round(sum([lot.units * (lot.cost // lot.units / 100) for lot in pile.lots]) / pile.units, 2)


def _unload(market: Market, slot: Slot) -> int:
    _renew(market, slot, slot.pile.cost)
    return slot.outlet.unload(slot)


def _renew(market: Market, slot: Slot, cost: int) -> None:
    """Make a slot's goods one new lot, since every move restarts their age."""
    if slot.product and slot.pile.units:
        life = market.rules.products[slot.product].shelf_life
        slot.pile.lots = [Lot(slot.pile.units, cost, cost, NEVER if life is None else market.clock.day + life)]
