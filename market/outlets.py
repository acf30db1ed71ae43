"""Where consumers buy: machines with slots, and shops that sell straight from storage."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from .events import Sold
from .money import to_cents
from .stock import Pile, cost_of

if TYPE_CHECKING:
    from .ledger import Account
    from .model import Market
    from .parties import Firm
    from .rules import OutletRules, ProductRules, SlotRules

HISTORY_DAYS = 120

type SalesRow = tuple[str, int, int, int, int, int]
"""Product, price, units sold, their revenue, their cost, units left."""


@dataclass(slots=True, eq=False)
class Slot:
    rules: SlotRules | None
    """None on a shop's shelf."""
    product: str | None = None
    """It stays when the slot sells out."""
    price: int | None = None
    pile: Pile = field(default_factory=Pile)
    capacity: int = field(init=False)

    def __post_init__(self) -> None:
        self.capacity = self.rules.capacity if self.rules else 0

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
            self.slots = [Slot(None, name, to_cents(price) or None, firm.storage[name]) for name, price in shelf]
        else:
            self.slots = [Slot(group) for group in rules.slots for _ in range(group.count)]
        self.history: deque[tuple[int, list[SalesRow]]] = deque(maxlen=HISTORY_DAYS)

    def slot_of(self, product: str) -> Slot | None:
        for slot in self.slots:
            if slot.product == product:
                return slot
        return None

    def on_sale(self) -> list[Slot]:
        return [slot for slot in self.slots if slot.pile.units and slot.price is not None]


def book_sales(market: Market, outlet: Outlet, sold: Mapping[Slot, int], takings: Account = "cash") -> int:
    """Record an outlet's day, given the units sold from each slot, and return its revenue."""
    rows: dict[str, SalesRow] = {}
    revenue = cost = 0
    for slot in outlet.slots:
        if slot.product is None or slot.price is None:
            continue
        units = sold.get(slot, 0)
        slot_cost = cost_of(slot.pile.take(units)) if units else 0
        row = slot.product, slot.price, units, units * slot.price, slot_cost, slot.pile.units
        rows[slot.product] = _merged(rows[slot.product], row) if slot.product in rows else row
        revenue += units * slot.price
        cost += slot_cost
        outlet.firm.tally.units_sold += units
    outlet.history.append((market.clock.day, day := list(rows.values())))
    if day:
        books = outlet.firm.books
        market.emit(Sold(outlet.firm.id, outlet.id, outlet.site, day))
        market.ledger.post(
            "sales", outlet.id, (books, takings, "sales", revenue), (books, "cost_of_sales", "stock", cost)
        )
    return revenue


def _merged(a: SalesRow, b: SalesRow) -> SalesRow:
    """A product in several slots is one row, at its lowest price."""
    return a[0], min(a[1], b[1]), a[2] + b[2], a[3] + b[3], a[4] + b[4], a[5] + b[5]
