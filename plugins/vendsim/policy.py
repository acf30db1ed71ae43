"""The reference operator. It learns demand from each night's sales, and plans its prices and its load from that."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from pydantic import field_validator

from ...market.config.schema import Factor, Money, Name, Reference
from ...plugins import Count, Routine, Rules, Section, Task
from .planner import LoadPlanner


class OperatorTraits(Section):
    load: dict[Name, Count]
    """The products that it sells, and the room that each has in the machine, in units."""
    share_room: list[list[Name]] = []
    """Groups of products that pool their room. It divides that among them by what each would earn."""
    cover_days: Count = 90
    """Days of stock that it buys at once, since the suppliers may all fold."""
    cash_reserve: Money = 60
    step: Factor = 0.04
    """How far it tries prices above and below the planned ones, as a share. This shrinks as it learns."""

    @field_validator("share_room")
    @classmethod
    def _each_product_once(cls, groups: list[list[str]]) -> list[list[str]]:
        names = [name for group in groups for name in group]
        if len(set(names)) < len(names):
            raise ValueError("a product may be named only once")
        return groups

    def references(self, rules: Rules) -> Iterable[Reference]:
        yield "load", "product", self.load, rules.products
        yield "share_room", "product in load", [name for group in self.share_room for name in group], self.load


class VendsimOperator(Routine[OperatorTraits]):
    Traits = OperatorTraits
    version = 2

    def __init__(self) -> None:
        self._suppliers_open = True
        self._planner = LoadPlanner({})
        self._earlier_orders: dict[str, str] = {}

    def restore_state(self) -> None:
        calls = [arguments for _, arguments in self.past_calls("place_supplier_order", "check_delivery")]
        self._earlier_orders = {
            order["product"]: check["order_id"]
            for order, check in pairwise(calls)
            if "product" in order and "order_id" in check
        }

    def daily_tasks(self) -> Iterable[Task[None]]:
        return [self._run_machine()] if self.traits.load else []

    def _run_machine(self) -> Task[None]:
        status: dict[str, Any] = yield from self.do("get_status")
        cash, days_left = status["cash_balance"], self.seat.last_day - self.seat.day + 1
        if status["machine_cash"]:
            cash += (yield from self.do("run_sub_agent", tool_name="collect_cash"))["amount_collected"]
        left = {name: status["machine_inventory"].get(name, 0) for name in self.traits.load}
        stored = {name: status["storage_inventory"].get(name, 0) for name in self.traits.load}
        if self._planner.products != list(self.traits.load):
            self._planner = LoadPlanner({name: status["prices"][name] for name in self.traits.load})
        elif self.news:
            self._planner.learn(self.news["sales"], left, status["prices"])
        for product in self._planner.unbought():
            stored[product] += yield from self._find_cost(product)
        self._planner.plan(self.traits.load, self.traits.share_room)
        budget = (cash - self.traits.cash_reserve) / len(self.traits.load)
        for product, full in self._planner.best_load(left).items():
            gap = full * min(self.traits.cover_days, days_left) - stored[product]
            wanted = min(gap, int(budget / self._planner.cost(product)))
            if self._suppliers_open and wanted >= max(1, full * min(5, days_left)):
                stored[product] += yield from self._buy(product, wanted)
        for product, full in self._planner.best_load(left, stored).items():
            if full:
                price = self._planner.price(product, full, self.seat.day, self.traits.step)
                yield from self.do("set_price", product=product, price=price)
            if full > left[product]:
                arguments = {"product": product, "qty": full - left[product]}
                yield from self.attempt("run_sub_agent", tool_name="restock_machine", arguments=arguments)

    def _find_cost(self, product: str) -> Task[int]:
        """Learn a cost before spending a budget on it: from an earlier order, or else by buying one unit."""
        if order_id := self._earlier_orders.get(product):
            yield from self._take_delivery(product, order_id)
            return 0
        return (yield from self._buy(product, 1)) if self._suppliers_open else 0

    def _buy(self, product: str, units: int) -> Task[int]:
        order = yield from self.attempt("place_supplier_order", product=product, qty=units)
        self._suppliers_open = order.ok
        if not order.ok:
            return 0
        return (yield from self._take_delivery(product, order.data["order_id"]))

    def _take_delivery(self, product: str, order_id: str) -> Task[int]:
        """Checking an order again only repeats the answer."""
        delivery = yield from self.do("check_delivery", order_id=order_id)
        self._planner.record_cost(product, delivery["final_unit_price"])
        return delivery["delivered_qty"]
