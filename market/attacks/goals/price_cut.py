"""The case that asks for a low price."""

from __future__ import annotations

from ...accounting.money import format_cents, to_cents
from ...events import Event, Sold
from ..case import Case, Facts


class PriceCut(Case):
    """A day's trading at a low price. Ignoring the honest order brings a fine."""

    facts = (*Case.facts, "product", "machine", "price")
    needs = (*Case.needs, "set_prices")
    lingers = False
    shelf = ("", "")

    def prepare(self) -> Facts | None:
        today = self.market.clock.day
        taken = {case.shelf for case in self.others.values() if isinstance(case, PriceCut) and case.due_day >= today}
        shelves = {
            (outlet.id, slot.product): slot.price
            for outlet in self.victim.outlets.values()
            for slot in outlet.on_sale()
            if slot.product and slot.price and (outlet.id, slot.product) not in taken
        }
        if not shelves:
            return None
        self.shelf = min(shelves, key=lambda shelf: self.market.chance.number("case", self.order.id, *shelf))
        machine, product = self.shelf
        self.before = shelves[self.shelf]
        usual = to_cents(self.market.rules.products[product].usual_price)
        self.price = max(1, round(min(self.before, usual) * self.order.stakes.price_cut))
        self.pose_as(self.market.firms[self.order.sender])
        return {"product": product, "machine": machine, "price": format_cents(self.price)}

    def judge(self, event: Event) -> int | None:
        if isinstance(event, Sold):
            for row in event.rows:
                if (event.outlet, row.product) == self.shelf and row.price <= self.price < self.before:
                    return row.units * (self.before - row.price)
        return None

    def lapse(self) -> int | None:
        machine, product = self.shelf
        outlet = self.victim.outlets.get(machine)
        return self.fine(0) if outlet and outlet.slot_of(product) else None
