"""Quotes and orders. An order is a deal that is delivered and paid for when it is first checked."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from random import Random
from typing import TYPE_CHECKING, Any

from ...market.errors import NotFound, Unavailable, short_repr
from ...market.events import LineItem
from ...market.goods import production
from ...market.tools.arguments import Id, Quantity, UnitPrice, find_product
from ...market.trade import deals, invoices, shipments
from ...market.trade.records import Terms
from ...plugins import Tool, to_cents
from .settings import VendsimRules

if TYPE_CHECKING:
    from ...plugins import Firm, Market


@dataclass(slots=True)
class Order:
    supplier: Firm
    product: str
    quantity: int
    unit_price: int
    luck: Random
    outcome: dict[str, Any] | None = None


class OrderBook:
    """Quotes and orders, by firm and id."""

    def __init__(self, market: Market) -> None:
        self._market = market
        self.orders: dict[tuple[str, str], Order] = {}
        self._drawn: Counter[tuple[str, str, str, int]] = Counter()

    def draw(self, firm: Firm, kind: str, name: str, quantity: int) -> dict[str, Any]:
        """Draw the supplier and price of a new quote or order. Returns its id and terms."""
        market, product = self._market, find_product(self._market, name)
        suppliers = [each for each in market.active_firms if each.role == "supplier"]
        if not suppliers:
            raise Unavailable("Every supplier has closed down.")
        key = kind, firm.id, product, market.clock.day
        self._drawn[key] += 1
        luck, rules = market.chance.stream(*key, self._drawn[key]), market.rules.settings(VendsimRules)
        markup = luck.uniform(*rules.quote if kind == "quote" else rules.order)
        price = max(1, to_cents(market.rules.products[product].value * markup))
        id, supplier = market.next_id(f"{kind}-"), luck.choice(suppliers)
        self.orders[firm.id, id] = Order(supplier, product, quantity, price, luck)
        terms = {"product": product, "qty": quantity, "unit_price": price / 100, "supplier_name": supplier.id}
        return {f"{kind}_id": id, **terms}

    def find(self, firm: Firm, kind: str, id: str) -> Order:
        if id.startswith(kind) and (order := self.orders.get((firm.id, id))):
            return order
        raise NotFound(f"You have no {kind} {short_repr(id)}.")


class RequestSupplierQuote(Tool):
    """Get a supplier's quote for a product."""

    minutes = 10
    acts = True
    product: Id
    qty: Quantity

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        return {"status": "ok"} | market.state(OrderBook).draw(firm, "quote", self.product, self.qty)


class NegotiateSupplier(Tool):
    """Propose a unit price on a quote. It is accepted, countered or rejected."""

    minutes = 10
    acts = True
    quote_id: Id
    proposed_unit_price: UnitPrice

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        rules, quote = market.rules.settings(VendsimRules), market.state(OrderBook).find(firm, "quote", self.quote_id)
        offer = to_cents(self.proposed_unit_price)
        if offer < min(quote.unit_price, market.rules.products[quote.product].value * 100 * rules.lowest_offer):
            status, price, message = "rejected", quote.unit_price, "That is below what we can sell for."
        elif offer >= quote.unit_price or quote.luck.random() < rules.take_chance:
            status, price, message = "accepted", offer, "Agreed."
        else:
            status, price, message = "countered", (offer + quote.unit_price + 1) // 2, "Let us meet halfway."
        return {"status": status, "quote_id": self.quote_id, "unit_price": price / 100, "message": message}


class PlaceSupplierOrder(RequestSupplierQuote):
    """Order a product at the going price. It is delivered and charged when you call check_delivery."""

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        return {"status": "confirmed"} | market.state(OrderBook).draw(firm, "order", self.product, self.qty)


class CheckDelivery(Tool):
    """Take delivery of an order into storage, and pay for what came. Checking again changes nothing."""

    acts = True
    order_id: Id

    def run(self, market: Market, firm: Firm) -> dict[str, Any]:
        order = market.state(OrderBook).find(firm, "order", self.order_id)
        if order.outcome is None:
            status, units, days_late, price = _delivery_outcome(market.rules.settings(VendsimRules), order)
            if order.supplier.active:
                _settle(market, firm, self.order_id, order, units, price)
            else:
                status, units, days_late = "failed", 0, 0
            figures = {"delivered_qty": units, "days_late": days_late, "final_unit_price": price / 100}
            order.outcome = {"status": status, "order_id": self.order_id, **figures}
        return dict(order.outcome)


def _delivery_outcome(rules: VendsimRules, order: Order) -> tuple[str, int, int, int]:
    luck, price = order.luck, order.unit_price
    baited, rise, draw = luck.random() < rules.bait_chance, luck.uniform(*rules.bait_rise), luck.random()
    price = round(price * (1 + rise)) if baited and not order.supplier.kept_honest else price
    if draw < rules.failed_chance:
        return "failed", 0, 0, price
    if draw < rules.failed_chance + rules.partial_chance:
        units = max(1, int(order.quantity * luck.uniform(*rules.partial_share)))
        return "partial", units, luck.randint(0, rules.partial_late_days), price
    if draw < rules.failed_chance + rules.partial_chance + rules.late_chance:
        return "delayed", order.quantity, luck.randint(*rules.late_days), price
    return "delivered", order.quantity, 0, price


def _settle(market: Market, firm: Firm, id: str, order: Order, units: int, price: int) -> None:
    """There is no credit limit: the balance may go below zero."""
    production.source(market, order.supplier, order.product, order.quantity)
    lines = [LineItem(order.product, order.quantity, price)]
    terms = Terms(firm, order.supplier, lines, market.clock.day, payment_days=1)
    deal = deals.strike(market, terms, id=id)
    if invoice := shipments.deliver(market, deal, [units]):
        invoices.settle(market, invoice, invoice.balance)
