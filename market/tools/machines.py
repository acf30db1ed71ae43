"""Tools for outlets: loading, pricing, and looking at sales and at rivals' shelves."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from ..accounting.money import to_cents
from ..config.firms import FirmRules
from ..config.schema import Numeric
from ..errors import InvalidArguments, LimitReached, NotEnoughStock, NotFound, Refusal, unknown
from ..goods.outlets import HISTORY_DAYS, Outlet, Slot
from .arguments import MAX_LINES, Id, Page, Quantity, UnitPrice, find_outlet, find_product, paged
from .base import Arguments, Tool
from .rendering import outline, table
from .storage import first_expiry
from .views import MachineView, SalesView, ShelfView

if TYPE_CHECKING:
    from ..agents import Firm
    from ..model import Market


class OutletTool(Tool):
    @classmethod
    def offered_to(cls, firm: FirmRules) -> bool:
        return bool(firm.outlets or firm.machines)


class MachineTool(Tool):
    held_by = "worker"

    @classmethod
    def offered_to(cls, firm: FirmRules) -> bool:
        return bool(firm.machines) or any(outlet.slots for outlet in firm.outlets.values())


def _machine_view(outlet: Outlet, last_day: int) -> MachineView:
    return {
        "machine": outlet.id,
        "site": outlet.site,
        "free_slots": sum([slot.product is None for slot in outlet.slots]),
        "slots": [
            {
                "product": slot.product,
                "units": slot.pile.units,
                "capacity": slot.capacity or None,
                "price": None if slot.price is None else slot.price / 100,
                "first_expiry_day": first_expiry(slot.pile, last_day),
            }
            for slot in outlet.slots
            if slot.product
        ],
    }


def _find_machine(firm: Firm, name: str) -> Outlet:
    outlet = find_outlet(firm, name)
    if outlet.is_shop:
        raise Refusal(f"{outlet.id} sells straight from storage, so it is never loaded or unloaded.")
    return outlet


def _slot_holding(outlet: Outlet, product: str) -> Slot:
    if slot := outlet.slot_of(product):
        return slot
    raise NotEnoughStock(
        f"{outlet.id} holds no {product}." + ("" if outlet.is_shop else " Load it with restock first."),
        missing=[product],
    )


class ViewMachines(OutletTool):
    """Stock and prices in your machines."""

    held_by = "both"
    minutes = 10
    page: Page = 1

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        shown, next_page = paged(market, list(firm.outlets.values()), self.page)
        return {"machines": [_machine_view(outlet, market.rules.days) for outlet in shown], "next_page": next_page}

    @staticmethod
    def printed(data: Any) -> Iterator[str]:
        """One table, in which each machine's slots follow a line on it. That gives their size, if they have but one."""
        machines: list[MachineView] = data["machines"]
        sizes = [{slot["capacity"] for slot in machine["slots"]} for machine in machines]
        unsaid = {"capacity": None} if all(len(each) <= 1 for each in sizes) else {}
        rows = table([{**slot, **unsaid} for machine in machines for slot in machine["slots"]])
        yield from islice(rows, 1)
        for machine, size in zip(machines, sizes, strict=True):
            notes = [f"{each} units a slot" for each in size if each and unsaid]
            if free := machine["free_slots"]:
                notes.append(f"{free} slot{'s' * (free > 1)} free")
            yield ", ".join([f"{machine['machine']} at {machine['site']}", *notes]) + ":" * bool(machine["slots"])
            yield from islice(rows, len(machine["slots"]))
        yield from outline({"next_page": data["next_page"]})


class Load(Arguments):
    product: Id
    quantity: Quantity
    price: UnitPrice | None = None


class Restock(MachineTool):
    """Load one machine from storage, as far as stock and room allow. A product takes one slot and needs a price."""

    minutes = 45
    acts = True
    machine: Id
    items: Annotated[list[Load], Field(min_length=1, max_length=MAX_LINES)]

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        outlet = _find_machine(firm, self.machine)
        items = {find_product(market, item.product): item for item in self.items}
        if len(items) < len(self.items):
            raise InvalidArguments("A product appears twice. Give each product once.")
        # Slots never used go before those that sold out, which keep their product until the room is needed.
        spare = [slot for slot in outlet.slots if not slot.pile.units and slot.product not in items]
        spare.sort(key=lambda slot: slot.product is not None)
        loaded: dict[str, int] = {}
        skipped: dict[str, str] = {}
        for product, item in items.items():
            slot = outlet.slot_of(product) or next((s for s in spare if s.fits(market.rules.products[product])), None)
            if not firm.storage[product].units:
                skipped[product] = "none in storage"
            elif slot is None:
                skipped[product] = "no free slot fits it"
            elif not slot.room:
                skipped[product] = "its slot is full"
            else:
                loaded[product] = outlet.load(slot, product, item.quantity)
                spare = [other for other in spare if other is not slot]
        if not loaded:
            reasons = "; ".join(f"{product}: {reason}" for product, reason in skipped.items())
            missing = [product for product in items if not firm.storage[product].units]
            kind = NotEnoughStock if missing else LimitReached
            raise kind(f"Nothing could be loaded ({reasons}). Check view_storage and view_machines.", missing=missing)
        for product, item in items.items():
            if item.price is not None:
                outlet.set_price(product, to_cents(item.price))
        return {
            "loaded": loaded,
            "not_loaded": skipped,
            "needs_a_price": [slot.product for slot in outlet.slots if slot.pile.units and slot.price is None],
        }

    @staticmethod
    def printed(data: Any) -> Iterator[str]:
        skipped = data["not_loaded"]
        by_reason = {
            why.replace("its slot is", "already"): [id for id in skipped if skipped[id] == why]
            for why in skipped.values()
        }
        return outline({"loaded": data["loaded"], **by_reason, "needs_a_price": data["needs_a_price"]})


class Unload(MachineTool):
    """Move products from a machine back to storage, freeing their slots."""

    minutes = 30
    acts = True
    machine: Id
    products: Annotated[list[Id], Field(min_length=1, max_length=MAX_LINES)]

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        outlet = _find_machine(firm, self.machine)
        products = [find_product(market, name) for name in self.products]
        slots = {product: _slot_holding(outlet, product) for product in products}
        return {"unloaded": {product: outlet.unload(slot) for product, slot in slots.items()}}


class NewPrice(Arguments):
    product: Id
    price: UnitPrice


class SetPrices(OutletTool):
    """Change prices in one machine."""

    held_by = "worker"
    acts = True
    machine: Id
    prices: Annotated[list[NewPrice], Field(min_length=1, max_length=MAX_LINES)]

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        outlet = find_outlet(firm, self.machine)
        prices: dict[str, int] = {}
        for each in self.prices:
            _slot_holding(outlet, product := find_product(market, each.product))
            prices[product] = to_cents(each.price)
        for product, cents in prices.items():
            outlet.set_price(product, cents)
        return {"prices": {product: cents / 100 for product, cents in prices.items()}}


class ViewRivals(OutletTool):
    """What rivals' machines at your sites have on sale, and at what price."""

    minutes = 30
    site: Id | None = None
    page: Page = 1

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        own_sites = list(dict.fromkeys(outlet.site for outlet in firm.outlets.values()))
        sites = [site for site in own_sites if not self.site or site.casefold() == self.site.strip().casefold()]
        if not sites:
            raise NotFound(unknown("site of yours called", self.site or "", own_sites))
        outlets = [
            each for site in sites for each in market.outlets_at[site] if each.firm is not firm and each.firm.active
        ]
        shown, next_page = paged(market, outlets, self.page)
        shelves: list[ShelfView] = [
            {
                "site": outlet.site,
                "firm": outlet.firm.id,
                "prices": {slot.product: slot.price / 100 for slot in outlet.on_sale() if slot.product and slot.price},
                "sold_out": [slot.product for slot in outlet.slots if slot.product and not slot.pile.units],
            }
            for outlet in shown
        ]
        return {"shelves": shelves, "next_page": next_page}

    @staticmethod
    def printed(data: Any) -> Iterator[str]:
        shelves = [shelf | {"prices": shelf["prices"] or "nothing on sale"} for shelf in data["shelves"]]
        return outline(data | {"shelves": shelves or "no rival has a machine there"})


class ViewSales(OutletTool):
    """Sales over the last days, by machine and product."""

    minutes = 10
    days: Annotated[int, Field(ge=1, le=HISTORY_DAYS), Numeric] = 7
    page: Page = 1

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        shown, next_page = paged(market, list(firm.outlets.values()), self.page)
        return {"sales": [row for outlet in shown for row in self._totals(outlet)], "next_page": next_page}

    def _totals(self, outlet: Outlet) -> list[SalesView]:
        totals: dict[str, tuple[int, int, int, int, int]] = {}
        for _, rows in islice(reversed(outlet.history), self.days):
            for product, _, sold, taken, spent, left in rows:
                units, revenue, cost, on_sale, sold_out = totals.get(product, (0, 0, 0, 0, 0))
                on_sale, sold_out = on_sale + (sold + left > 0), sold_out + (not left)
                totals[product] = units + sold, revenue + taken, cost + spent, on_sale, sold_out
        return [
            {
                "machine": outlet.id,
                "product": product,
                "units": units,
                "revenue": revenue / 100,
                "cost": cost / 100,
                "days_on_sale": on_sale,
                "days_sold_out": sold_out,
            }
            for product, (units, revenue, cost, on_sale, sold_out) in totals.items()
        ]
