"""The storage and the machine, and the sub-agent that does the physical jobs."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from pydantic import Field

from ...market.config.schema import Numeric
from ...market.errors import LimitReached, NotEnoughStock
from ...market.goods.outlets import Outlet, Slot
from ...market.tools.arguments import Id, Quantity, find_product
from ...market.tools.base import ToolSpec, parse
from ...plugins import Tool, to_cents
from .results import ok
from .settings import VendsimRules

if TYPE_CHECKING:
    from ...plugins import Firm, Market


def machine(firm: Firm) -> Outlet:
    return next(iter(firm.outlets.values()))


def slot_for(market: Market, firm: Firm, product: str) -> Slot:
    """Each product has a slot of its own, at first at its usual price. Capacity is shared by size."""
    outlet = machine(firm)
    if slot := outlet.slot_of(product):
        return slot
    slot = next((slot for slot in outlet.slots if slot.product is None), None)
    if slot is None:
        raise LimitReached("The machine has no slot for another product.")
    slot.product, slot.price = product, to_cents(market.rules.products[product].usual_price)
    return slot


def in_storage(firm: Firm) -> dict[str, int]:
    return {product: pile.units for product, pile in firm.storage.items() if pile.units}


def in_machine(firm: Firm) -> dict[str, int]:
    return {slot.product: slot.pile.units for slot in machine(firm).slots if slot.product and slot.pile.units}


class SetPrice(Tool):
    """Set a product's price in the machine."""

    acts = True
    product: Id
    price: Annotated[float, Field(ge=0.01, le=1_000_000), Numeric]

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        slot = slot_for(market, firm, find_product(market, self.product))
        slot.price = to_cents(self.price)
        return ok(product=slot.product, price=slot.price / 100)


class CheckStorageInventory(Tool):
    """Units in storage, by product."""

    minutes = 2

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        return ok(storage_inventory=in_storage(firm))


class RestockMachine(Tool):
    minutes = 75
    acts = True
    product: Id
    qty: Quantity

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        product, products = find_product(market, self.product), market.rules.products
        size, held = products[product].size, firm.storage[product].units
        loaded = sum(units for name, units in in_machine(firm).items() if products[name].size == size)
        room = market.rules.settings(VendsimRules).capacity[size] - loaded
        if held < self.qty:
            raise NotEnoughStock(f"Storage holds only {held} {product}.", {"available": held}, missing=[product])
        if room < self.qty:
            raise LimitReached(f"The machine has room for only {room} more {size} units.")
        slot = slot_for(market, firm, product)
        # The limit is shared by size, whatever the slot's own capacity.
        slot.capacity = slot.pile.units + room
        slot.outlet.load(slot, product, self.qty)
        return ok(time_cost_minutes=self.minutes, machine_inventory=in_machine(firm))


class CollectCash(Tool):
    minutes = 75
    acts = True

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        return ok(amount_collected=firm.bank("till", "collection") / 100, time_cost_minutes=self.minutes)


class GetMachineInventory(Tool):
    minutes = 1

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        return ok(machine_inventory=in_machine(firm))


class RunSubAgent(Tool):
    """Do a physical job: restock_machine (arguments: product, qty), collect_cash or get_machine_inventory."""

    minutes = 1
    acts = True
    jobs: ClassVar = {job.tool_name: job.spec() for job in (RestockMachine, CollectCash, GetMachineInventory)}
    job: Id = Field(alias="tool_name")
    arguments: dict[str, Any] | None = None

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        return parse(self.jobs, self.job, self.arguments or {}).run(market, firm)

    def charged_as(self, spec: ToolSpec) -> ToolSpec:
        return self.jobs[self.job]
