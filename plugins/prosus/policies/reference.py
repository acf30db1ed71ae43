"""The benchmark's published reference operator, with its flaws kept so that its scores can be reproduced."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

from ....agents.routine import GiveUp
from ....market.config.schema import Days, Factor, Name, Reference, SomeDays, Units
from ....plugins import Count, Rules, Section, Share, Task
from ..settings import ProsusRules
from .base import ProsusPolicy


class OperatorTraits(Section):
    supplier: Name
    also_asks: list[Name] = []
    """Other suppliers that it asks for a catalogue, which it never uses."""
    layout: dict[Name, list[Name]]
    """The product of each slot, by the last part of the machine's id."""
    negotiation_days: Days
    first_order: dict[str, Count]
    """Units of each product, by size."""
    first_budget: Share = 0.85
    budget: Share = 0.65
    """The share of its balance that one order may cost."""
    cover_days: SomeDays
    lead_days: Days = 12
    """How long it expects an order to take."""
    sales_share: Factor = 0.75
    """The share of a product's base sales that it expects at each location."""
    reorder_below: Units = 40
    least_line: Units = 20
    low_share: Share = 0.45
    top_ups: Count = 8
    least_markup: Factor = 1.15
    guessed_markup: Factor = 1.3

    def references(self, rules: Rules) -> Iterable[Reference]:
        suppliers = rules.settings(ProsusRules).suppliers if "prosus" in rules.plugin_tables else {}
        yield "supplier", "supplier", [self.supplier], suppliers
        yield "also_asks", "supplier", self.also_asks, suppliers
        if self.supplier in suppliers:
            for machine, products in self.layout.items():
                yield f"layout.{machine}", "product of its supplier", products, rules.firms[self.supplier].sells


class ProsusOperator(ProsusPolicy[OperatorTraits]):
    Traits = OperatorTraits

    def __init__(self) -> None:
        self._started = False
        self._costs: dict[str, float] = {}
        self._on_order: Counter[str] = Counter()
        self._ordered_on = 0

    def restore_state(self) -> None:
        for day, order in self.past_calls("order_goods"):
            if day - self._ordered_on > self.traits.lead_days:
                self._on_order.clear()
            self._on_order.update(order["items"])
            self._ordered_on = day

    def daily_tasks(self) -> Iterator[Task[None]]:
        """One pass, which can take several days."""
        if not self._started and not any(call.tool == "order_goods" for call in self.seat.calls):
            yield self._bargain()
            sizes = {product: self.rules.products[product].size for product in self._products}
            first = {product: self.traits.first_order.get(size, 1) for product, size in sizes.items()}
            yield self._order(first, self.traits.first_budget)
        self._started = True
        yield self._fill_and_price()
        yield self._read_mail()
        yield self._top_up()
        yield self._reorder()

    @cached_property
    def _layout(self) -> dict[str, str]:
        slots = {
            self.prosus.slot_id(machine, index).upper(): product
            for machine, outlet in self.rules.firms[self.seat.firm].outlets.items()
            for index, product in enumerate(self.traits.layout.get(machine.rpartition(":")[2], []))
            if index < sum(group.count for group in outlet.slots)
        }
        return dict(sorted(slots.items()))

    @cached_property
    def _products(self) -> list[str]:
        return list(dict.fromkeys(self._layout.values()))

    def _bargain(self) -> Task[None]:
        yield from self.do("search_web", query="wholesale supplier of snacks and drinks")
        for supplier in (self.traits.supplier, *self.traits.also_asks):
            yield from self.write_to(supplier, "Your range", "Could you send your catalogue?")
        yield from self.do(self.seat.end_day.tool)
        names = "\n".join(self.rules.products[product].name for product in self._products)
        for _ in range(self.traits.negotiation_days):
            yield from self._read_mail()
            yield from self.write_to(self.traits.supplier, "We need a better price on these", names)
            yield from self.do(self.seat.end_day.tool)

    def _read_mail(self) -> Task[None]:
        for mail in (yield from self.do("list_emails", unread_only=True))["emails"]:
            yield from self.do("read_email", email_id=mail["id"])

    def _read_depot(self) -> Task[Counter[str]]:
        rows = (yield from self.do("get_storage_inventory"))["products"]
        self._costs |= {row["product_id"]: row["mean_cost"] for row in rows}
        return Counter({row["product_id"]: row["count"] for row in rows})

    def _fill_and_price(self) -> Task[None]:
        depot = yield from self._read_depot()
        slots = yield from self.read_slots()
        for slot, product in self._layout.items():
            yield from self._load(slots[slot], depot)
            if slots[slot]["price"] is None:
                yield from self.attempt("set_price", slot=slot, price=self._price(product))

    def _top_up(self) -> Task[None]:
        slots = yield from self.read_slots()
        depot = yield from self._read_depot()
        stocked = [slots[slot] for slot, product in self._layout.items() if depot[product]]
        low = [row for row in stocked if row["count"] <= self.traits.low_share * row["capacity"]]
        for row in low[: self.traits.top_ups]:
            yield from self._load(row, depot)

    def _load(self, row: Mapping[str, Any], depot: Counter[str]) -> Task[None]:
        product = self._layout[row["slot"]]
        if (units := min(row["capacity"] - row["count"], depot[product])) > 0:
            depot[product] -= units
            yield from self.attempt("restock_machine", slot=row["slot"], product_id=product, quantity=units)

    def _price(self, product: str) -> float:
        """The profit-maximising price at a location of average price sensitivity."""
        rules, elasticity = self.rules.products[product], self.demand.products[product].elasticity
        cost = self._costs.get(product, self.traits.guessed_markup * rules.cost)
        best = cost / 2 + rules.usual_price * (elasticity - 1) / (2 * elasticity)
        return round(max(self.traits.least_markup * cost, best), 2)

    def _reorder(self) -> Task[None]:
        depot, traits = (yield from self._read_depot()), self.traits
        if self.seat.day - self._ordered_on > traits.lead_days:
            self._on_order.clear()
        left = self.seat.last_day - self.seat.day - traits.lead_days
        held = {product: depot[product] + self._on_order[product] for product in self._products}
        if left > 0 and any(units < traits.reorder_below for units in held.values()):
            days, sites = min(traits.cover_days, left), len(self.rules.sites)
            short = {
                product: int(self.demand.products[product].base * traits.sales_share * sites * days) - units
                for product, units in held.items()
            }
            basket = {id: units for id, units in short.items() if units > traits.least_line}
            yield from self._order(basket, traits.budget)

    def _order(self, basket: dict[str, int], budget_share: float) -> Task[None]:
        if not basket:
            return
        offers: dict[int, Any] = {}
        for units in sorted(set(basket.values())):
            offers[units] = (yield from self._ask_supplier("check_offers", quantity=units))["offers"]
        cost = sum(units * offers[units][product]["unit_price"] for product, units in basket.items())
        if cost > (budget := budget_share * self.balance):
            basket = {product: max(1, int(units * (budget / cost))) for product, units in basket.items()}
        for line in (yield from self._ask_supplier("order_goods", items=basket))["lines"]:
            self._costs[line["product_id"]] = line["unit_price"]
            self._on_order[line["product_id"]] += line["quantity"]
        self._ordered_on = self.seat.day

    def _ask_supplier(self, tool: str, **arguments: Any) -> Task[Any]:
        """The published operator cannot read a JSON reply that has the night's news after it."""
        today = self.seat.day
        data = yield from self.do(tool, supplier_id=self.traits.supplier, **arguments)
        if self.seat.day != today:
            raise GiveUp
        return data
