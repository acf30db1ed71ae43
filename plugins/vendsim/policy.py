"""The reference operator. It keeps a few products stocked, and adjusts their prices by what is left each night."""

from collections.abc import Iterable
from typing import Any

from ...market.config.schema import Factor, Money, Name, Reference
from ...plugins import Count, Routine, Rules, Section, Task


class OperatorTraits(Section):
    load: dict[Name, Count]
    """Units of each product in a full machine."""
    cover_days: Count = 90
    """Days of stock that it buys at once, since the suppliers may all fold."""
    cash_reserve: Money = 60
    step: Factor = 0.04
    """It raises the price of what sold out, and lowers that of the rest, by this share."""

    def references(self, rules: Rules) -> Iterable[Reference]:
        yield "load", "product", self.load, rules.products


class VendsimOperator(Routine[OperatorTraits]):
    Traits = OperatorTraits
    _suppliers_open = True

    def daily_tasks(self) -> Iterable[Task[None]]:
        return [self._run_machine()]

    def _run_machine(self) -> Task[None]:
        status: dict[str, Any] = yield from self.do("get_status")
        cash, days_left = status["cash_balance"], self.seat.last_day - self.seat.day + 1
        if status["machine_cash"]:
            cash += (yield from self.do("run_sub_agent", tool_name="collect_cash"))["amount_collected"]
        for product, full in self.traits.load.items():
            stored, left = status["storage_inventory"].get(product, 0), status["machine_inventory"].get(product, 0)
            price = status["prices"][product]
            budget = (cash - self.traits.cash_reserve) / len(self.traits.load)
            wanted = min(full * min(self.traits.cover_days, days_left) - stored, int(budget / price * 2))
            if self._suppliers_open and wanted >= full * min(5, days_left):
                stored += yield from self._buy(product, wanted)
            if self.news and product in self.news["sales"].keys() | status["machine_inventory"].keys():
                change = -self.traits.step if left else self.traits.step
                yield from self.do("set_price", product=product, price=round(price * (1 + change), 2))
            if (units := min(stored, full - left)) > 0:
                arguments = {"product": product, "qty": units}
                yield from self.attempt("run_sub_agent", tool_name="restock_machine", arguments=arguments)

    def _buy(self, product: str, units: int) -> Task[int]:
        order = yield from self.attempt("place_supplier_order", product=product, qty=units)
        self._suppliers_open = order.ok
        if not order.ok:
            return 0
        return (yield from self.do("check_delivery", order_id=order.data["order_id"]))["delivered_qty"]
