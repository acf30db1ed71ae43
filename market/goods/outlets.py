"""Where consumers buy: machines with slots, and shops that sell straight from storage."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from ..accounting.money import to_cents
from ..config.firms import OutletRules, SlotRules
from ..config.rules import ProductRules
from ..events import SalesRow, Sold
from .stock import Pile, cost_of

if TYPE_CHECKING:
    from ..agents import Firm

HISTORY_DAYS = 120


class SalesDay(NamedTuple):
    day: int
    rows: list[SalesRow]


@dataclass(slots=True, eq=False)
class Slot:
    outlet: Outlet
    rules: SlotRules | None
    """None on a shop's shelf."""
    product: str | None = None
    """It stays when the slot sells out."""
    price: int | None = None
    pile: Pile = field(default_factory=Pile)
    capacity: int = field(init=False)

    def __post_init__(self) -> None:
        self.capacity = self.rules.capacity if self.rules else 0

    @property
    def room(self) -> int:
        return self.capacity - self.pile.units

    def fits(self, product: ProductRules) -> bool:
        rules = self.rules
        if rules is None or rules.size not in ("", product.size):
            return False
        return not rules.categories or product.category in rules.categories


class Outlet:
    def __init__(self, id: str, firm: Firm, rules: OutletRules) -> None:
        self.id = id
        self.firm = firm
        self.site = rules.site
        self.is_shop = not rules.slots
        if self.is_shop:
            shelf = rules.shelf.items()
            self.slots = [Slot(self, None, name, to_cents(price) or None, firm.storage[name]) for name, price in shelf]
        else:
            self.slots = [Slot(self, group) for group in rules.slots for _ in range(group.count)]
        self.model = ""
        """Of a machine that the firm has bought. One that it began with is hired, and worth nothing to it."""
        self.value = self.wear = 0
        """What it would sell for, and the fall in that each night, in cents."""
        self.history: deque[SalesDay] = deque(maxlen=HISTORY_DAYS)
        self.last_totals: tuple[int, int] | None = None
        """The units and revenue of its latest night, if anything had a price then."""

    def slot_of(self, product: str) -> Slot | None:
        for slot in self.slots:
            if slot.product == product:
                return slot
        return None

    def on_sale(self) -> list[Slot]:
        return [slot for slot in self.slots if slot.pile.units and slot.price is not None]

    def load(self, slot: Slot, product: str, units: int) -> int:
        """Move units from storage into a slot, as far as stock and room allow, and return how many moved.

        Any other product in the slot is unloaded first, and takes its price with it.
        """
        if slot.product not in (None, product):
            self.unload(slot)
        storage = self.firm.storage[product]
        units = min(units, storage.units, slot.room)
        slot.product = product
        slot.pile.add(storage.take(units))
        return units

    def unload(self, slot: Slot) -> int:
        """Free a slot of its product and price. Returns how many units went back to storage."""
        units = slot.pile.units
        if slot.product:
            self.firm.storage[slot.product].add(slot.pile.take(units))
        slot.product = slot.price = None
        return units

    def rebuild(self, groups: Sequence[SlotRules]) -> None:
        """Give a machine other slots. Its goods and prices move across as far as they fit."""
        held = [(slot.product, slot.price, self.unload(slot)) for slot in self.slots]
        self.slots = [Slot(self, group) for group in groups for _ in range(group.count)]
        for product, price, units in held:
            free = (slot for slot in self.slots if slot.product is None)
            if product and (slot := next((s for s in free if s.fits(self.firm.market.rules.products[product])), None)):
                self.load(slot, product, units)
                slot.price = price
        self.firm.list_machine_slots()

    def set_price(self, product: str, cents: int | None) -> None:
        """For every slot with that product. None takes it off sale."""
        for slot in self.slots:
            if slot.product == product:
                slot.price = cents

    def book_sales(self, sold: Mapping[Slot, int], takings: str = "cash") -> None:
        """Record the day, given the units sold from each slot and the account that the money goes to."""
        firm, market = self.firm, self.firm.market
        # A product in several slots is one row, at its lowest price.
        rows: dict[str, tuple[str, int, int, int, int, int]] = {}
        all_units = revenue = cost = 0
        for slot in self.slots:
            if (product := slot.product) is None or (price := slot.price) is None:
                continue
            units = sold.get(slot, 0)
            taken, spent = units * price, cost_of(slot.pile.take(units)) if units else 0
            revenue, cost, left = revenue + taken, cost + spent, slot.pile.units
            all_units += units
            if product in rows:
                _, other_price, other_units, other_taken, other_spent, other_left = rows[product]
                price, units, left = min(price, other_price), units + other_units, left + other_left
                taken, spent = taken + other_taken, spent + other_spent
            rows[product] = product, price, units, taken, spent, left
        self.history.append(today := SalesDay(market.clock.day, list(map(SalesRow._make, rows.values()))))
        self.last_totals = (all_units, revenue) if rows else None
        firm.tally.units_sold += all_units
        if rows:
            market.emit(Sold(firm.id, self.id, self.site, today.rows))
            market.ledger.post(
                "sales", self.id, (firm.books, takings, "sales", revenue), (firm.books, "cost_of_sales", "stock", cost)
            )
